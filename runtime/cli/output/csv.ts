import { cellText, isNumber, type Cell } from './cell.ts';
import type { LineFormat } from './lines.ts';

const FORMULA_START = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;
const NEGATIVE_NUMBER = /^-\d+(?:\.\d+)?$/;

// Quotes also set empty text apart from NULL, and keep a cell whole where semicolons or tabs divide columns.
const NEEDS_QUOTES = /^$|^\s|\s$|[",;\t\r\n]/;

function csvCell(value: Cell): string {
  if (value === null) return '';
  const given = cellText(value);
  if (isNumber(value)) return given;
  const text = FORMULA_START.test(given) && !NEGATIVE_NUMBER.test(given) ? `'${given}` : given;
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const csvFormat = (columns: readonly string[]): LineFormat => ({
  before: columns.map((_, column) => (column === 0 ? '' : ',')),
  after: '',
  quotes: false,
  spell: csvCell,
});
