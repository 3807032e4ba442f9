import { JsonText } from '../../stream/groups/results.ts';
import { printable } from '../terminal.ts';
import { cellText, isNumber, type Cell, type Row, type Rows } from './cell.ts';
import { type LineFormat, Lines } from './lines.ts';

/** `printable` writes JSON's own escapes, so the value is unchanged. */
export const jsonText = (value: unknown): string => printable(JSON.stringify(value));

const NEEDS_NO_ESCAPES = /^[ !#-[\]-~]*$/;

function jsonCell(value: Cell): string {
  if (value === null) return 'null';
  // JSON has no word for infinity, and this is how SQLite writes it.
  if (value === Infinity || value === -Infinity) return String(value).replace('Infinity', '9e999');
  const text = cellText(value);
  if (isNumber(value)) return text;
  if (value instanceof JsonText) return printable(text);
  return NEEDS_NO_ESCAPES.test(text) ? `"${text}"` : jsonText(text);
}

/** A repeated name would hide the earlier column, so it gets a number, as in SQLite: n, n:1. */
export function distinctNames(columns: readonly string[]): string[] {
  const taken = new Set(columns);
  return columns.map((column, index) => {
    if (columns.indexOf(column) === index) return column;
    let suffix = 1;
    while (taken.has(`${column}:${suffix}`)) suffix++;
    taken.add(`${column}:${suffix}`);
    return `${column}:${suffix}`;
  });
}

export const jsonFormat = (columns: readonly string[]): LineFormat => ({
  before: distinctNames(columns).map((name, column) => `${column === 0 ? '{' : ','}${jsonText(name)}:`),
  after: columns.length === 0 ? '{}' : '}',
  quotes: true,
  spell: jsonCell,
});

export function jsonLineMaker(columns: readonly string[]): (row: Row) => string {
  const lines = new Lines(jsonFormat(columns));
  return (row) => lines.add(row).take().trimEnd();
}

export function* jsonLines({ columns, rows }: Rows): Generator<string> {
  const lineOf = jsonLineMaker(columns);
  for (const row of rows) yield lineOf(row);
}
