import { cellText, isNumber, lineMaker, type Cell, type Row } from './cell.ts';

const FORMULA_START = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;
const NEGATIVE_NUMBER = /^-\d+(?:\.\d+)?$/;

// Quotes also set empty text apart from NULL, and keep a cell whole where semicolons or tabs divide columns.
const NEEDS_QUOTES = /^$|^\s|\s$|[",;\t\r\n]/;

/** Most text is settled by this one test. */
const PLAIN = /^[\w/][\w/.:-]*$/;

function csvCell(value: Cell): string {
  if (value === null) return '';
  const given = cellText(value);
  if (isNumber(value) || PLAIN.test(given)) return given;
  const text = FORMULA_START.test(given) && !NEGATIVE_NUMBER.test(given) ? `'${given}` : given;
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const csvLineMaker = (): ((row: Row) => string) =>
  lineMaker((value, column) => (column === 0 ? csvCell(value) : `,${csvCell(value)}`));
