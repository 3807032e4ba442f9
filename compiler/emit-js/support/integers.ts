// The rare side of integer arithmetic, for generated code. NULL is NaN.
import { INTEGER_MODULUS } from '../../ir/hash.ts';
import { type Integer, INTEGER_MAX, INTEGER_MIN, narrow } from '../../values/number.ts';

/** An integer that overflowed. Later steps must treat it as the real that it is in SQLite, however small it gets. */
export interface Overflowed {
  valueOf(): number;
}

export type Wide = Integer | Overflowed;

const overflowed = (real: number): Wide => (Number.isNaN(real) ? NaN : (Object(real) as Overflowed));

const isExact = (x: Wide): x is Integer => typeof x !== 'object' && x === x;

function widening(exactly: (a: bigint, b: bigint) => bigint, roughly: (a: number, b: number) => number) {
  return (a: Wide, b: Wide): Wide => {
    if (isExact(a) && isExact(b)) {
      const result = exactly(BigInt(a), BigInt(b));
      if (result >= INTEGER_MIN && result <= INTEGER_MAX) return narrow(result);
    }
    return overflowed(roughly(Number(a), Number(b)));
  };
}

export const addWide = widening(
  (a, b) => a + b,
  (a, b) => a + b,
);
export const subtractWide = widening(
  (a, b) => a - b,
  (a, b) => a - b,
);
export const multiplyWide = widening(
  (a, b) => a * b,
  (a, b) => a * b,
);

export function truncate(x: Wide): Integer {
  if (typeof x === 'bigint') return x;
  const whole = Math.trunc(Number(x));
  if (!(Math.abs(whole) > Number.MAX_SAFE_INTEGER)) return whole;
  return whole >= 2 ** 63 ? INTEGER_MAX : whole <= -(2 ** 63) ? INTEGER_MIN : BigInt(whole);
}

export function remainderWide(a: Wide, b: Wide): Wide {
  if (typeof a === 'number' && typeof b === 'number') return a % b;
  if (!isExact(a) || !isExact(b)) return overflowed(Number(a) % Number(b));
  return b === 0 ? NaN : narrow(BigInt(a) % BigInt(b));
}

/** What an INTEGER column makes of a value: a real that is back in range becomes an integer again. */
export function settle(x: Wide): Wide {
  if (typeof x === 'bigint') return x;
  return Math.abs(Number(x)) < 2 ** 63 ? truncate(x) : overflowed(Number(x));
}

export function integerDigest(x: Wide): number {
  return Number(remainderWide(truncate(x), INTEGER_MODULUS));
}

export const integerToText = (x: Integer): string | null => (isExact(x) ? String(x) : null);
