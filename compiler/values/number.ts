// What counts as a number, in JavaScript and in SQL. The two halves must accept the same values.

/** Squares of such numbers can be summed without overflow. */
export const LARGEST_REAL = 1e120;

export const INTEGER_MIN = -(2n ** 63n);
export const INTEGER_MAX = 2n ** 63n - 1n;

/** A 64-bit integer: a number while that is exact, else a bigint. */
export type Integer = number | bigint;

export function narrow(value: bigint): Integer {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : value;
}

const NUMERIC_TEXT = /^[ \t-\r]*([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)[ \t-\r]*$/;

/** Numeric text as SQLite reads it: whole digits are exact to 64 bits. Undefined for any other text. */
export function parseNumber(text: string): number | bigint | undefined {
  const digits = NUMERIC_TEXT.exec(text)?.[1];
  if (digits === undefined) return undefined;
  const value = Number(digits);
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER || Math.abs(value) > 2 ** 63 || /[.eE]/.test(digits)) return value;
  const exact = BigInt(digits);
  return exact >= INTEGER_MIN && exact <= INTEGER_MAX ? exact : value;
}

function toNumber(value: unknown): number | bigint | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  if (typeof value === 'boolean') return Number(value);
  return typeof value === 'string' ? parseNumber(value.endsWith('%') ? value.slice(0, -1) : value) : undefined;
}

/** Undefined where `value` is unusable as a real. */
export function toReal(value: unknown): number | undefined {
  const real = Number(toNumber(value));
  return Math.abs(real) <= LARGEST_REAL ? real + 0 : undefined;
}

/** Undefined where `value` is unusable as an integer. */
export function toInteger(value: unknown): Integer | undefined {
  const number = toNumber(value);
  if (typeof number === 'bigint') return number >= INTEGER_MIN && number <= INTEGER_MAX ? narrow(number) : undefined;
  if (number === undefined || !Number.isInteger(number) || Math.abs(number) >= 2 ** 63) return undefined;
  return Number.isSafeInteger(number) ? number + 0 : BigInt(number);
}

/** Undefined where `value` is unusable as text. SQLite builds print fractions differently, so those are. */
export function toText(value: unknown): string | undefined {
  if (typeof value === 'string') return value.includes('\0') ? undefined : value.toWellFormed();
  return toInteger(value)?.toString();
}

/** Most of SQLite's functions and conversions stop at a NUL, and so would miss what follows it. */
export const hasNulSql = (x: string): string => `instr(${x}, x'00')`;

// A comparison with a CAST converts text only where all of it is a number, while the CAST itself takes any prefix.
const isNumericSql = (x: string): string =>
  `CAST(${x} AS NUMERIC) = iif(substr(${x}, -1) = '%', substr(${x}, 1, length(${x}) - 1), ${x}) AND NOT ${hasNulSql(x)}`;

// Text and blobs sort after every number, so BETWEEN passes plain numbers without a function call.
export const isRealSql = (x: string): string =>
  `(${x} BETWEEN -${LARGEST_REAL} AND ${LARGEST_REAL} OR ${isNumericSql(x)} AND abs(CAST(${x} AS REAL)) <= ${LARGEST_REAL})`;

const isWholeSql = (x: string): string =>
  `${x} = CAST(${x} AS INTEGER) AND (${x} > ${INTEGER_MIN} OR typeof(${x}) = 'integer')`;

export const isIntegerSql = (x: string): string =>
  `(typeof(${x}) = 'integer' OR (typeof(${x}) = 'real' OR ${isNumericSql(x)}) AND ${isWholeSql(`CAST(${x} AS NUMERIC)`)})`;

export const isTextSql = (x: string): string => `iif(typeof(${x}) = 'text', ${hasNulSql(x)} = 0, ${isWholeSql(x)})`;

/** A real that is whole and fits 64 bits becomes an integer. */
export const settledSql = (x: string): string => `iif(${x} = CAST(${x} AS INTEGER), CAST(${x} AS INTEGER), ${x})`;
