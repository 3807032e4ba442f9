// What a bound value means as a time, a number or text. Each reader gives undefined for an unusable one.
import type { Field, Input, Value } from './model.ts';
import { instantOf } from './zone.ts';

export const LARGEST_REAL = 1e120;

export const fitsInteger = (value: bigint): boolean => BigInt.asIntN(64, value) === value;

export function numericText(text: string): bigint | number | undefined {
  const digits = text.replace(/%$/, '').replace(/^[ \t\n\r]+|[ \t\n\r]+$/g, '');
  if (/^[+-]?\d+$/.test(digits) && fitsInteger(BigInt(digits))) return BigInt(digits);
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(digits) ? Number(digits) : undefined;
}

export function wholeNumber(value: bigint | number): bigint | undefined {
  if (typeof value === 'bigint') return value;
  return Number.isInteger(value) && Math.abs(value) < 2 ** 63 ? BigInt(value) : undefined;
}

/** A number that is whole and fits is an integer. */
export const settled = <Other>(value: Other | number): Other | number | bigint =>
  typeof value === 'number' && Number.isInteger(value) && fitsInteger(BigInt(value)) ? BigInt(value) : value;

export function readInput(input: Input, type: Field['type']): Value | undefined {
  if (input === null) return null;
  if (typeof input === 'object') return undefined;
  if (type === 'any' && typeof input !== 'string') return settled(input);
  if (type === 'text' || type === 'any') {
    if (typeof input === 'string') return input.includes('\0') ? undefined : input;
    return wholeNumber(input)?.toString();
  }
  if (input === '') return null;
  const number = typeof input === 'string' ? numericText(input) : input;
  if (number === undefined) return undefined;
  if (type === 'integer') return wholeNumber(number);
  return Math.abs(Number(number)) <= LARGEST_REAL ? Number(number) : undefined;
}

function epochMicros(epoch: bigint | number): number | undefined {
  const size = Math.abs(Number(epoch));
  if (!(size < 1e19)) return undefined;
  if (size >= 1e17) {
    const nanos = BigInt(epoch);
    return Number((nanos - (((nanos % 1000n) + 1000n) % 1000n)) / 1000n);
  }
  // toFixed rounds the exact binary value, so no product is rounded on the way.
  const digits = size < 1e11 ? 6 : size < 1e14 ? 3 : 0;
  return Number(Number(epoch).toFixed(digits).replace('.', '')) + 0;
}

function isoMicros(text: string, zone?: string): number | undefined {
  const parts = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d+))?(?:Z|([+-]\d\d):?(\d\d))?$/.exec(text);
  if (!parts) return undefined;
  const [, day, time, fraction = '', offsetHours = '+00', offsetMinutes = '00'] = parts;
  if (!new Date(`${day}T${time}Z`).toJSON()?.startsWith(day)) return undefined;
  const written = Date.parse(`${day}T${time}${offsetHours}:${offsetMinutes}`) / 1000;
  return (
    (parts[4] || text.endsWith('Z') ? written : instantOf(written, zone)) * 1e6 +
    Number(`${fraction}000000`.slice(0, 6))
  );
}

/** Microseconds since 1970. */
export function readTime(input: Input, zone?: string): number | undefined {
  if (typeof input === 'object') return undefined;
  const epoch = typeof input !== 'string' ? input : input.endsWith('%') ? undefined : numericText(input);
  const micros = epoch === undefined ? isoMicros(String(input), zone) : epochMicros(epoch);
  const year = new Date(Math.floor((micros ?? NaN) / 1000)).getUTCFullYear();
  return year >= 1700 && year <= 2249 ? micros : undefined;
}
