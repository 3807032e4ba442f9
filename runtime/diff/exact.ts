// Values in a form that keeps what the driver drops: whether a number is an integer, and the bytes of a text.
import type { SqlValue } from '../store/store.ts';

/** Reals, blobs and NULL stand for themselves; an integer is "i" and its digits; text is "t" and its bytes in hex. */
export type Exact = SqlValue;

export const exactSql = (x: string): string =>
  `CASE typeof(${x}) WHEN 'integer' THEN 'i' || ${x} WHEN 'text' THEN 't' || hex(${x}) ELSE ${x} END`;

const isText = (value: Exact): value is `t${string}` => typeof value === 'string' && value[0] === 't';
const isBlob = (value: Exact): value is Uint8Array => typeof value === 'object' && value !== null;

export function identical(a: Exact, b: Exact): boolean {
  return Object.is(a, b) || (isBlob(a) && isBlob(b) && Buffer.compare(a, b) === 0);
}

const rank = (value: Exact): number => (value === null ? 0 : isBlob(value) ? 3 : isText(value) ? 2 : 1);

/** SQLite's order under the BINARY collation. */
export function compare(a: Exact, b: Exact): number {
  if (a === b) return 0;
  if (rank(a) !== rank(b)) return rank(a) - rank(b);
  if (isBlob(a) && isBlob(b)) return Buffer.compare(a, b);
  const [x, y] = [a, b].map((value) => (typeof value === 'string' && !isText(value) ? BigInt(value.slice(1)) : value!));
  return x < y ? -1 : x > y ? 1 : 0;
}

const SHOWN_CHARACTERS = 60;

const shortened = (text: string): string =>
  text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}...` : text;

/** As an SQL literal, so that 1, 1.0 and '1' read differently. */
export function literal(value: Exact): string {
  if (value === null) return 'NULL';
  if (isBlob(value)) return `x'${shortened(Buffer.from(value).toString('hex'))}'`;
  if (isText(value)) return `'${shortened(Buffer.from(value.slice(1), 'hex').toString())}'`;
  if (typeof value === 'string') return value.slice(1);
  return Object.is(value, -0) ? '-0.0' : String(value).replace(/^-?\d+$/, '$&.0');
}
