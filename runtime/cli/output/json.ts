import type { Result } from '../../read/read.ts';
import type { SqlValue } from '../../store/store.ts';
import { printable } from '../terminal.ts';
import { cellText, isNumber } from './cell.ts';

/** `printable` writes JSON's own escapes, so the value is unchanged. */
export const jsonText = (value: unknown): string => printable(JSON.stringify(value));

function jsonCell(value: SqlValue): string {
  if (value === null) return 'null';
  // JSON has no word for infinity, and this is how SQLite writes it.
  return isNumber(value) ? String(value).replace('Infinity', '9e999') : jsonText(cellText(value));
}

/** A repeated name would hide the earlier column, so it gets a number, as in SQLite: n, n:1. */
function distinctNames(columns: readonly string[]): string[] {
  const taken = new Set(columns);
  return columns.map((column, index) => {
    if (columns.indexOf(column) === index) return column;
    let suffix = 1;
    while (taken.has(`${column}:${suffix}`)) suffix++;
    taken.add(`${column}:${suffix}`);
    return `${column}:${suffix}`;
  });
}

export function* jsonLines({ columns, rows }: Result): Generator<string> {
  const keys = distinctNames(columns).map(jsonText);
  for (const row of rows) yield `{${row.map((value, index) => `${keys[index]}:${jsonCell(value)}`).join(',')}}`;
}
