import type { Result } from '../../read/read.ts';
import type { SqlValue } from '../../store/store.ts';
import { cellText } from './cell.ts';

const FORMULA_START = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;
const NEGATIVE_NUMBER = /^-\d+(?:\.\d+)?$/;

// Quotes also set empty text apart from NULL, and keep a cell whole where semicolons or tabs divide columns.
const NEEDS_QUOTES = /^$|^\s|\s$|[",;\t\r\n]/;

function csvCell(value: SqlValue): string {
  if (typeof value !== 'string') return value === null ? '' : cellText(value);
  const text = FORMULA_START.test(value) && !NEGATIVE_NUMBER.test(value) ? `'${value}` : value;
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function* csvLines({ columns, rows }: Result): Generator<string> {
  yield columns.map(csvCell).join(',');
  for (const row of rows) yield row.map(csvCell).join(',');
}
