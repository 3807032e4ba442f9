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
