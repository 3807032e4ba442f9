/** A power of ten up to here is exact, so one division by it rounds as `Number` does. */
export const MAX_DECIMALS = 22;
export const POWERS_OF_TEN = Float64Array.from({ length: MAX_DECIMALS + 1 }, (_, exponent) => Number(`1e${exponent}`));

/** Splits a double into halves whose products are exact. */
const SPLITTER = 2 ** 27 + 1;

/** What `a * b` loses in rounding, after Dekker. */
function productError(a: number, b: number): number {
  const aHigh = SPLITTER * a - (SPLITTER * a - a);
  const bHigh = SPLITTER * b - (SPLITTER * b - b);
  const [aLow, bLow] = [a - aHigh, b - bHigh];
  return aHigh * bHigh - a * b + aHigh * bLow + aLow * bHigh + aLow * bLow;
}

/** Far more than the error of the correction below, and far less than the distance between two doubles. */
const DOUBT = 2 ** -80;

/**
 * `(high * scale + low) / divisor`, rounded as `Number` would round it, for digits that are too many for one double.
 * All four must be exact. NaN where the result lies too near the middle of two doubles to tell.
 */
export function longQuotient(high: number, scale: number, low: number, divisor: number): number {
  const head = high * scale;
  const quotient = (head + low) / divisor;
  const rest = head - quotient * divisor + low + (productError(high, scale) - productError(quotient, divisor));
  const correction = rest / divisor;
  const result = quotient + (correction + quotient * DOUBT);
  return result === quotient + (correction - quotient * DOUBT) ? result : NaN;
}

/** How many bytes at the start of a word are digits. */
export function digitsIn(word: number): number {
  const others = ((word + 0x46464646) | (word - 0x30303030)) & 0x80808080;
  return (32 - Math.clz32((others - 1) & ~others)) >> 3;
}

/** The value of the first `count` bytes of a word. The multiplications join neighbours into pairs, and then the pairs. */
export function valueOfDigits(word: number, count: number): number {
  const spare = 16 - 4 * count;
  const digits = ((word & 0x0f0f0f0f) << spare) << spare;
  return Math.imul((Math.imul(digits, 2561) >> 8) & 0x00ff00ff, 6553601) >> 16;
}
