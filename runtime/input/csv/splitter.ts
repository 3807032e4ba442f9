// Finds the cells of plain records: those on one line, with the right number of cells and no stray quotes.
import type { Rows } from '../batch.ts';
import { Byte } from '../bytes.ts';
import { scratch } from './scratch.ts';

const enum Size {
  /** So many bytes are searched for delimiters at once, each giving a bit of a mask. */
  Block = 32,
}

const enum Case {
  Bit = 0x20,
}

export interface Shape {
  readonly delimiter: number;
  readonly width: number;
  /** A record may end after so many cells. */
  readonly needed: number;
  readonly header: Header;
}

interface Header {
  /** Its ASCII letters and digits, in lower case. */
  readonly letters: Uint8Array;
  /** What the first four bytes of a line are, under the mask, if it starts with the first name in either case. */
  readonly word: number;
  readonly mask: number;
}

export function headerLike(names: readonly string[]): Header {
  const encoder = new TextEncoder();
  const [mask, word] = [new Uint8Array(4), new Uint8Array(4)];
  mask.fill(~Case.Bit, 0, encoder.encodeInto(/^[!-~]*/.exec(names[0] ?? '')![0], word).written);
  const [bits, opening] = [mask, word].map(({ buffer }) => new DataView(buffer).getInt32(0, true));
  const letters = encoder.encode(
    names
      .join('')
      .replace(/[^a-z\d]/gi, '')
      .toLowerCase(),
  );
  return { letters, word: opening & bits, mask: bits };
}

/** Where the line starts that follows the line end at `end`. */
export const lineAfter = (bytes: Uint8Array, end: number, complete: number): number =>
  bytes[end] === Byte.Return && end + 1 < complete && bytes[end + 1] === Byte.LineFeed ? end + 2 : end + 1;

/**
 * Splits at most `most` records from `start` on, and returns how many. A line ends just before `complete`, so no loop
 * can run past it.
 */
type Split = (start: number, complete: number, most: number, shape: Shape) => number;

export const split = ((): Split => {
  /** 1 for the bytes that a cell in quotes may start with: the quote, and the first bytes of white space. */
  const openers = new Uint8Array(256).fill(1, 0, Byte.Quote + 1);
  for (const byte of [0xc2, 0xe1, 0xe2, 0xe3, 0xef]) openers[byte] = 1;
  const fixed = { bytes: scratch.bytes, view: scratch.view, ends: scratch.ends, mayOpenQuotes: openers };

  /** The top bit of each byte that is the delimiter, or a control character up to CR. */
  const marksIn = (word: number, delimiters: number): number => {
    const low = word & 0x7f7f7f7f;
    return ~((((low ^ delimiters) + 0x7f7f7f7f) & (low + 0x72727272)) | word) & 0x80808080;
  };

  /** The multiplication gathers the marks of eight bytes in the top byte. */
  const search = (at: number, delimiters: number): number => {
    const { view } = fixed;
    const low = marksIn(view.getInt32(at, true), delimiters);
    return Math.imul((low >>> 4) | marksIn(view.getInt32((at + 4) | 0, true), delimiters), 0x00204081) >>> 24;
  };

  /** Where a cell ends, if it is on one line, has no NUL, and is either free of quotes or wholly inside them. Else -1. */
  const findCellEnd = (from: number, delimiter: number): number => {
    const { bytes } = fixed;
    let at = from;
    let byte = bytes[at];
    while (byte === Byte.Space) byte = bytes[++at];
    if (byte === Byte.Quote) {
      do {
        do byte = bytes[(at = (at + 1) | 0)];
        while (byte > Byte.Quote || (byte > Byte.Return && byte !== Byte.Quote) || byte === Byte.Tab);
        if (byte !== Byte.Quote) return -1;
      } while ((byte = bytes[++at]) === Byte.Quote);
    } else {
      while (byte !== delimiter && byte > Byte.Return && byte !== Byte.Quote) byte = bytes[(at = (at + 1) | 0)];
    }
    return byte === delimiter || byte === Byte.LineFeed || byte === Byte.Return ? at : -1;
  };

  /** Whether a line could be an empty row, or the header again. */
  const mayBeNoRecord = (from: number, { delimiter, header: { letters } }: Shape): boolean => {
    const { bytes, mayOpenQuotes } = fixed;
    let isEmpty = true;
    for (let at = from, matched = 0; ; at++) {
      const byte = bytes[at];
      if (byte === Byte.LineFeed || byte === Byte.Return) return isEmpty || matched === letters.length;
      const lower = byte | Case.Bit;
      const isLetterOrDigit = (lower >= 0x61 && lower <= 0x7a) || (byte >= Byte.Zero && byte <= Byte.Nine);
      if (isLetterOrDigit && (matched === letters.length || lower !== letters[matched++])) return false;
      isEmpty &&= mayOpenQuotes[byte] === 1 || (byte & 0xc0) === 0x80 || byte === delimiter;
    }
  };

  return function splitRecords(start, complete, most, shape) {
    const { bytes, view, ends, mayOpenQuotes } = fixed;
    const delimiter = shape.delimiter | 0;
    const width = shape.width | 0;
    const limit = complete | 0;
    const headerWord = shape.header.word | 0;
    const headerMask = shape.header.mask | 0;
    const delimiters = Math.imul(delimiter, 0x01010101);
    // A bit is set for each delimiter and control character in the block, from the current cell on.
    let block = (start - Size.Block) | 0;
    let mask = 0;
    let count = 0;
    for (let from = start | 0, entry = 0; count < most && from < limit; count = (count + 1) | 0) {
      const first = bytes[from];
      if (
        mayOpenQuotes[first] === 1 ||
        first === delimiter ||
        (view.getInt32(from, true) & headerMask) === headerWord
      ) {
        if (mayBeNoRecord(from, shape)) break;
      }
      const last = (entry + width) | 0;
      ends[entry] = (from - 1) | 0;
      let end = 0;
      let byte = 0;
      do {
        if (mayOpenQuotes[bytes[from]] === 1) {
          if ((end = findCellEnd(from, delimiter) | 0) < 0) return count;
          mask = 0;
          block = (end + 1 - Size.Block) | 0;
        } else {
          while (mask === 0) {
            block = (block + Size.Block) | 0;
            mask = search(block, delimiters) | (search((block + 8) | 0, delimiters) << 8);
            mask |= (search((block + 16) | 0, delimiters) << 16) | (search((block + 24) | 0, delimiters) << 24);
          }
          const lowest = mask & -mask;
          mask ^= lowest;
          end = (block + 31 - Math.clz32(lowest)) | 0;
        }
        ends[(entry = (entry + 1) | 0)] = end;
        byte = bytes[end];
        from = (end + 1) | 0;
      } while (byte === delimiter && entry < last);

      if (byte !== Byte.LineFeed || entry < last) {
        if (last - entry > width - shape.needed) break;
        while (entry < last) ends[++entry] = end;
        while (byte === delimiter) byte = bytes[++end];
        if (byte !== Byte.LineFeed && byte !== Byte.Return) break;
        from = lineAfter(bytes, end, limit) | 0;
        const isInBlock = from - block < Size.Block;
        mask = isInBlock ? mask & (-1 << (from - block)) : 0;
        block = isInBlock ? block : (from - Size.Block) | 0;
      }
      ends[(entry + 1) | 0] = end;
      entry = (entry + 2) | 0;
    }
    return count;
  };
})();

/** Gives `count` rows from `first` on the lines and spans of the records that have been split. */
export const notePlaces = (() => {
  const fixed = scratch;
  return ({ lines, spans }: Rows, first: number, count: number, stride: number, base: number, line: number): void => {
    const { ends } = fixed;
    const step = stride | 0;
    const last = (first + count) | 0;
    const shift = base | 0;
    for (let row = first | 0, entry = 0, number = +line; row < last; row = (row + 1) | 0) {
      lines[row] = number++;
      spans[row << 1] = shift + ends[entry] + 1;
      spans[(row << 1) | 1] = shift + ends[((entry = (entry + step) | 0) - 1) | 0];
    }
  };
})();
