import { Failure } from '../../errors.ts';
import { Byte, isLineEnd } from '../../input/bytes.ts';

const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];
/** No JSON may have it, so a string with a line end in it stays invalid. */
const INVALID = 1;

function pastSpace(bytes: Uint8Array, from: number): number {
  let at = from;
  while (bytes[at] <= Byte.Space) at++;
  return at;
}

export const firstSign = (bytes: Uint8Array): number =>
  pastSpace(bytes, BYTE_ORDER_MARK.every((byte, at) => bytes[at] === byte) ? BYTE_ORDER_MARK.length : 0);

/**
 * Rewrites a JSON array of objects, or one object over several lines, as JSON lines in the same bytes, so that the reader
 * takes it as fast and with every digit. An element's line is then its place in the array. Other input stays as it is.
 */
export function flattenJson(bytes: Uint8Array): void {
  const start = firstSign(bytes);
  if (bytes[start] === Byte.OpenArray) {
    const next = bytes[pastSpace(bytes, start + 1)];
    if (next !== Byte.OpenObject && next !== Byte.CloseArray && next !== undefined) return;
    const end = valueEnd(bytes, start, true);
    if (pastSpace(bytes, end) !== bytes.length)
      throw new Failure(
        `the JSON array ${end > bytes.length ? 'is never closed' : 'has text after its end'}, so nothing was applied`,
      );
    bytes.fill(Byte.Space, 0, start + 1).fill(Byte.Space, end - 1);
  } else if (bytes[start] === Byte.OpenObject) {
    const end = valueEnd(bytes, start, false);
    if (pastSpace(bytes, end) === bytes.length && bytes.subarray(start, end).includes(Byte.LineFeed))
      valueEnd(bytes, start, true);
  }
}

/** Just past the bracket that closes the one at `start`, or past the end if none does. */
function valueEnd(bytes: Uint8Array, start: number, rewrites: boolean): number {
  const isArray = bytes[start] === Byte.OpenArray;
  for (let at = start, depth = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === Byte.Quote) {
      for (at++; at < bytes.length && bytes[at] !== Byte.Quote; at++) {
        if (bytes[at] === Byte.Backslash) at++;
        if (rewrites && bytes[at] <= Byte.Return && isLineEnd(bytes[at])) bytes[at] = INVALID;
      }
    } else if (byte === Byte.OpenObject || byte === Byte.OpenArray) depth++;
    else if (byte === Byte.CloseObject || byte === Byte.CloseArray) {
      if (--depth === 0) return at + 1;
    } else if (byte === Byte.Comma) {
      if (isArray && depth === 1) bytes[at] = Byte.LineFeed;
    } else if (rewrites && byte <= Byte.Return && isLineEnd(byte)) bytes[at] = Byte.Space;
  }
  return bytes.length + 1;
}
