import type { SqlValue } from '../../store/store.ts';
import type { Value } from '../../stream/groups/results.ts';

export type Cell = SqlValue | Value;
export type Row = readonly Cell[];

export interface Rows {
  readonly columns: readonly string[];
  readonly rows: Iterable<Row>;
}

export const isNumber = (value: Cell): value is number | bigint =>
  typeof value === 'number' || typeof value === 'bigint';

/** Numbers keep every digit, and a blob is hexadecimal. */
export function cellText(value: Exclude<Cell, null>): string {
  if (typeof value === 'string') return value;
  return ArrayBuffer.isView(value) ? Buffer.from(value as Uint8Array).toString('hex') : String(value);
}

/** Returns a function that spells a row's cells one after another. Sorted rows repeat cells, which are spelled once. */
export function lineMaker(spell: (value: Cell, column: number) => string): (row: Row) => string {
  const above: Cell[] = [];
  const spelled: string[] = [];
  return (row) => {
    let line = '';
    for (let column = 0; column < row.length; column++) {
      if (row[column] !== above[column]) spelled[column] = spell((above[column] = row[column]), column);
      line += spelled[column];
    }
    return line;
  };
}
