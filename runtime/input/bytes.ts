export const TAB = 9;
export const LF = 10;
export const CR = 13;
export const SPACE = 32;
export const QUOTE = 34;

export const isLineEnd = (byte: number): boolean => byte === LF || byte === CR;

const lenient = new TextDecoder('utf-8', { ignoreBOM: true });
const strict = new TextDecoder('utf-8', { ignoreBOM: true, fatal: true });

/** Bytes that are not UTF-8 become U+FFFD. */
export const decode = (bytes: Uint8Array, from: number, to: number): string => lenient.decode(bytes.subarray(from, to));

/** Whether `text`, which came from these bytes, lost some of them in decoding. */
export function isDamaged(text: string, bytes: Uint8Array, from: number, to: number): boolean {
  if (!text.includes('\uFFFD')) return false;
  try {
    strict.decode(bytes.subarray(from, to));
    return false;
  } catch {
    return true;
  }
}

/** The place of the first line end from `from` on, or else `to`. */
export function findLineEnd(bytes: Uint8Array, from: number, to: number): number {
  let at = from;
  while (at < to && !isLineEnd(bytes[at])) at++;
  return at;
}

/** LF, CRLF and CR each end one line. */
export function countLineEnds(bytes: Uint8Array, from: number, to: number): number {
  let count = 0;
  for (let at = from; at < to; at++) if (bytes[at] === CR || (bytes[at] === LF && bytes[at - 1] !== CR)) count++;
  return count;
}

/** For hot loops. The bundler writes out an enum's values, while a constant would be loaded and checked at each use. */
export const enum Byte {
  Tab = 9,
  LineFeed = 10,
  Return = 13,
  Space = 32,
  Quote = 34,
  Apostrophe = 39,
  OpenParenthesis = 40,
  CloseParenthesis = 41,
  Plus = 43,
  Comma = 44,
  Minus = 45,
  Point = 46,
  Zero = 48,
  Nine = 57,
  Colon = 58,
  Semicolon = 59,
  Less = 60,
  Equals = 61,
  Greater = 62,
  UpperT = 84,
  UpperZ = 90,
  OpenArray = 91,
  Backslash = 92,
  CloseArray = 93,
  LowerE = 101,
  LowerN = 110,
  LowerU = 117,
  OpenObject = 123,
  CloseObject = 125,
}

/** Writes the last `count` digits of a 32-bit number, and returns where they end. */
export function writeDigits(bytes: Uint8Array, from: number, value: number, count: number): number {
  for (let at = from + count - 1, rest = value; at >= from; at--) {
    const tens = (rest / 10) | 0;
    bytes[at] = Byte.Zero + rest - 10 * tens;
    rest = tens;
  }
  return from + count;
}
