import { Failure } from '../../errors.ts';
import { Byte, isLineEnd } from '../bytes.ts';
import type { Chunks } from '../decode.ts';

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

export function startsArray(bytes: Uint8Array): boolean {
  const start = firstSign(bytes);
  const next = bytes[pastSpace(bytes, start + 1)];
  return (
    bytes[start] === Byte.OpenArray && (next === Byte.OpenObject || next === Byte.CloseArray || next === undefined)
  );
}

const badArray = (isClosed: boolean, outcome = ''): Failure =>
  new Failure(`the JSON array ${isClosed ? 'has text after its end' : 'is never closed'}${outcome}`);

/**
 * Rewrites a JSON array of objects, or one object over several lines, as JSON lines in the same bytes, so that the reader
 * takes it as fast and with every digit. An element's line is then its place in the array. Other input stays as it is.
 */
export function flattenJson(bytes: Uint8Array): void {
  const start = firstSign(bytes);
  const isWhole = (): boolean => pastSpace(bytes, new Walk('nothing').through(bytes, start)) === bytes.length;
  // A line of text may start with a bracket too, so an array that starts with no object must prove to be one.
  if (startsArray(bytes) || (bytes[start] === Byte.OpenArray && bytes.includes(Byte.OpenObject) && isWhole())) {
    const end = new Walk('array').through(bytes, start);
    if (pastSpace(bytes, end) !== bytes.length) throw badArray(end <= bytes.length, ', so nothing was applied');
    bytes.fill(Byte.Space, 0, start);
  } else if (bytes[start] === Byte.OpenObject && bytes.subarray(start, -1).includes(Byte.LineFeed) && isWhole())
    new Walk('object').through(bytes, start);
}

/** The same for an array of any length. */
export async function* arrayAsLines(chunks: Chunks): Chunks {
  const walk = new Walk('array');
  let isClosed = false;
  for await (const chunk of chunks) {
    const end: number = isClosed ? 0 : walk.through(chunk, 0);
    isClosed = end <= chunk.length;
    if (isClosed && pastSpace(chunk, end) !== chunk.length) throw badArray(true);
    yield chunk;
  }
  if (!isClosed) throw badArray(false);
}

/** Goes through one array or object, which may come in pieces. */
class Walk {
  private depth = 0;
  private inString = false;
  private isEscaped = false;

  constructor(private readonly rewrites: 'array' | 'object' | 'nothing') {}

  /** Returns the place just past the bracket that closes it, or past the end if none does. */
  through(bytes: Uint8Array, from: number): number {
    const [isArray, rewrites] = [this.rewrites === 'array', this.rewrites !== 'nothing'];
    let { depth, inString, isEscaped } = this;
    for (let at = from; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte <= Byte.Return && rewrites && isLineEnd(byte)) bytes[at] = inString ? INVALID : Byte.Space;
      if (inString) {
        inString = isEscaped || byte !== Byte.Quote;
        isEscaped = !isEscaped && byte === Byte.Backslash;
      } else if (byte === Byte.Quote) inString = true;
      else if (byte === Byte.OpenObject || byte === Byte.OpenArray) {
        if (depth++ === 0 && isArray) bytes[at] = Byte.Space;
      } else if (byte === Byte.CloseObject || byte === Byte.CloseArray) {
        if (--depth > 0) continue;
        if (isArray) bytes[at] = Byte.Space;
        return at + 1;
      } else if (byte === Byte.Comma && isArray && depth === 1) bytes[at] = Byte.LineFeed;
    }
    Object.assign(this, { depth, inString, isEscaped });
    return bytes.length + 1;
  }
}
