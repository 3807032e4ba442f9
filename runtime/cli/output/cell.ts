import type { SqlValue } from '../../store/store.ts';

export const isNumber = (value: SqlValue): value is number | bigint =>
  typeof value === 'number' || typeof value === 'bigint';

/** Numbers keep every digit, and a blob is hexadecimal. */
export function cellText(value: Exclude<SqlValue, null>): string {
  return typeof value === 'object' ? Buffer.from(value).toString('hex') : String(value);
}
