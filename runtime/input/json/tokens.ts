// JSON's scalars, checked in their bytes. Each function returns where the token ends, or -1 if it is not valid.
// A line end is part of no token, so none of them reads more than eight bytes past its line.
import { Byte } from '../bytes.ts';
import { digitsIn, longQuotient, MAX_DECIMALS, POWERS_OF_TEN, valueOfDigits } from '../digits.ts';

const byteSet = (characters: string): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => Number(characters.includes(String.fromCharCode(byte))));
const ESCAPED = byteSet('"\\/bfnrt');
const HEX = byteSet('0123456789abcdefABCDEF');

/** `from` is just past the opening quote. */
export function stringEnd(view: DataView, from: number): number {
  for (let at = from; at >= 0; at = escapeEnd(view, at))
    if (view.getUint8((at = plainEnd(view, at))) === Byte.Quote) return (at + 1) | 0;
  return -1;
}

/** The place of the next quote, backslash or control character. */
export function plainEnd(view: DataView, from: number): number {
  for (let at = from; ;) {
    // The top bit of the first such byte.
    const word = view.getInt32(at, true);
    const next = view.getInt32(at + 4, true);
    const early = (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080;
    const late = (((next ^ 0x02020202) - 0x21212121) | ((next ^ 0x5c5c5c5c) - 0x01010101)) & ~next & 0x80808080;
    if ((early | late) === 0) {
      at = (at + 8) | 0;
      continue;
    }
    // No branch here, since the lengths of strings cannot be predicted.
    const inEarly = (32 - Math.clz32((early - 1) & ~early)) >> 3;
    const inLate = (32 - Math.clz32((late - 1) & ~late)) >> 3;
    return (at + inEarly + (inLate & -(inEarly >> 2))) | 0;
  }
}

function escapeEnd(view: DataView, at: number): number {
  if (view.getUint8(at) !== Byte.Backslash) return -1;
  const letter = view.getUint8(at + 1);
  if (ESCAPED[letter] === 1) return at + 2;
  if (letter !== Byte.LowerU) return -1;
  for (let digit = at + 2; digit < at + 6; digit++) if (HEX[view.getUint8(digit)] === 0) return -1;
  return at + 6;
}

const isExponent = (byte: number): boolean => (byte | 0x20) === Byte.LowerE;

function digitsEnd(view: DataView, from: number): number {
  let at = from;
  let count;
  do at = (at + (count = digitsIn(view.getInt32(at, true)))) | 0;
  while (count === 4);
  return at;
}

/** `at` is on the letter e. */
function exponentEnd(view: DataView, at: number): number {
  const sign = view.getUint8(at + 1);
  const first = sign === Byte.Plus || sign === Byte.Minus ? at + 2 : at + 1;
  const end = digitsEnd(view, first);
  return end === first ? -1 : end;
}

export function numberEnd(view: DataView, from: number): number {
  const first = (from + Number(view.getUint8(from) === Byte.Minus)) | 0;
  let at = digitsEnd(view, first);
  if (at === first || (view.getUint8(first) === Byte.Zero && at - first > 1)) return -1;
  if (view.getUint8(at) === Byte.Point) {
    const point = (at + 1) | 0;
    if ((at = digitsEnd(view, point)) === point) return -1;
  }
  return isExponent(view.getUint8(at)) ? exponentEnd(view, at) : at;
}

/** Like `numberEnd`, and leaves the value in `numbers[slot]`: NaN if it is past 2^53 or has to be read as text. */
export function readNumber(view: DataView, from: number, numbers: Float64Array, slot: number): number {
  const negative = view.getUint8(from) === Byte.Minus;
  const first = (from + Number(negative)) | 0;
  let at = first;
  let digits = 0;
  let decimals = 0;
  let count;
  do {
    const word = view.getInt32(at, true);
    at = (at + (count = digitsIn(word))) | 0;
    digits = digits * POWERS_OF_TEN[count] + valueOfDigits(word, count);
  } while (count === 4);
  if (at === first || (view.getUint8(first) === Byte.Zero && at - first > 1)) return -1;
  if (view.getUint8(at) === Byte.Point) {
    const point = (at = (at + 1) | 0);
    do {
      const word = view.getInt32(at, true);
      at = (at + (count = digitsIn(word))) | 0;
      digits = digits * POWERS_OF_TEN[count] + valueOfDigits(word, count);
    } while (count === 4);
    if ((decimals = at - point) === 0) return -1;
  }
  if (isExponent(view.getUint8(at)))
    return readExponent(view, at, negative ? 0 - digits : digits, decimals, numbers, slot);
  if (digits > Number.MAX_SAFE_INTEGER || decimals > MAX_DECIMALS)
    return readLongNumber(view, from, at, decimals, numbers, slot);
  numbers[slot] = (negative ? 0 - digits : digits) / POWERS_OF_TEN[decimals];
  return at;
}

function readExponent(
  view: DataView,
  from: number,
  digits: number,
  decimals: number,
  numbers: Float64Array,
  slot: number,
): number {
  const end = exponentEnd(view, from);
  let exponent = 0;
  for (let at = from + 1; at < end; at++) exponent = exponent * 10 + Math.max(0, view.getUint8(at) - Byte.Zero);
  const power = (view.getUint8(from + 1) === Byte.Minus ? 0 - exponent : exponent) - decimals;
  numbers[slot] = NaN;
  if (Math.abs(digits) > Number.MAX_SAFE_INTEGER || Math.abs(power) > MAX_DECIMALS) return end;
  const number = power < 0 ? digits / POWERS_OF_TEN[-power] : digits * POWERS_OF_TEN[power];
  if (Math.abs(number) <= Number.MAX_SAFE_INTEGER) numbers[slot] = number;
  return end;
}

/** Programs print doubles with 17 digits. The last few are gathered apart from the others. */
const LOW_DIGITS = 6;

function readLongNumber(
  view: DataView,
  from: number,
  to: number,
  decimals: number,
  numbers: Float64Array,
  slot: number,
): number {
  numbers[slot] = NaN;
  if (decimals === 0 || decimals > MAX_DECIMALS) return to;
  let high = 0;
  let low = 0;
  let scale = 1;
  for (let at = from; at < to; at++) {
    const digit = view.getUint8(at) - Byte.Zero;
    if (digit < 0) continue;
    if (at < to - LOW_DIGITS) high = high * 10 + digit;
    else {
      low = low * 10 + digit;
      scale *= 10;
    }
  }
  const size = longQuotient(high, scale, low, POWERS_OF_TEN[decimals]);
  if (high <= Number.MAX_SAFE_INTEGER && size <= Number.MAX_SAFE_INTEGER)
    numbers[slot] = view.getUint8(from) === Byte.Minus ? -size : size;
  return to;
}

/** An epoch number of 19 digits counts nanoseconds. NaN for any other number. */
export function microsOfNanos(view: DataView, from: number, to: number): number {
  if (to - from !== 19 || digitsEnd(view, from) !== to) return NaN;
  let micros = 0;
  for (let at = from; at < from + 16; at += 4) micros = micros * 10_000 + valueOfDigits(view.getInt32(at, true), 4);
  return micros;
}

const [TRUE, FALS, NULL] = ['true', 'fals', 'null'].map((text) =>
  new DataView(new TextEncoder().encode(text).buffer).getInt32(0, true),
);

export function literalEnd(view: DataView, at: number): number {
  const word = view.getInt32(at, true);
  if (word === TRUE || word === NULL) return at + 4;
  return word === FALS && view.getUint8(at + 4) === Byte.LowerE ? at + 5 : -1;
}
