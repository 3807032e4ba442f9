// The rare side of the types `any` and `number`, for generated code.
import { INTEGER_MAX, INTEGER_MIN, narrow, toInteger, toReal } from '../../values/number.ts';
import { isTextCell, textPosition, WIDE } from '../contract.ts';
import type { Wide } from './integers.ts';

export type Any = string | number | bigint | null;

/** The value of a cell that holds no plain number. */
export function cellValue(cell: number, texts: readonly string[], wide: Map<number, bigint>, at: number): Any {
  if (cell === WIDE) return wide.get(at) as bigint;
  return isTextCell(cell) ? (texts[textPosition(cell)] ?? null) : null;
}

export function settleNumber(x: Wide): number | bigint {
  if (typeof x === 'bigint') return x;
  const real = Number(x) + 0;
  return Math.abs(real) > Number.MAX_SAFE_INTEGER && real >= -(2 ** 63) && real < 2 ** 63 ? BigInt(real) : real;
}

export const isFraction = (x: number | bigint): boolean => typeof x === 'number' && x === x && !Number.isSafeInteger(x);

/** The operations on integers take a boxed number for a real. */
export function combineNumbers(
  operation: (a: Wide, b: Wide) => Wide,
  a: number | bigint,
  b: number | bigint,
): number | bigint {
  return settleNumber(operation(isFraction(a) ? Object(a) : a, isFraction(b) ? Object(b) : b));
}

export function anyToNumber(x: Any): number | bigint {
  const real = toReal(x) ?? NaN;
  return Math.abs(real) > Number.MAX_SAFE_INTEGER ? settleNumber(toInteger(x) ?? real) : real;
}

export function numberToText(x: number | bigint | null): string | null {
  if (x === null || x !== x) return null;
  if (typeof x === 'bigint' || !isFraction(x)) return String(x);
  return Math.abs(x) >= 1e-4 && Math.abs(x) <= 1e9 && Math.floor(x * 1e6 + 0.5) / 1e6 === x ? String(x) : null;
}

const NINE = 57;

export function integerOrText(text: string): Any {
  if (!(text.charCodeAt(0) <= NINE) || !/^(0|-?[1-9]\d{0,18})$/.test(text)) return text;
  if (text.length < 16) return Number(text);
  const integer = BigInt(text);
  return integer >= INTEGER_MIN && integer <= INTEGER_MAX ? narrow(integer) : text;
}
