// Takes what varies out of a message, so that most lines leave one of few texts for Drain to group.
import { Byte, decode } from '../input/bytes.ts';
import { byteTable, closerAt, wordEnd } from './line.ts';
import { bareValueEnd } from './pairs.ts';
import { replacer } from './patterns.ts';

/** A template covers so much of a message, and one wildcard stands for the rest. */
const enum Most {
  Words = 100,
  Bytes = 1000,
  /** Of a word in ASCII. A longer one is data. */
  WordBytes = 64,
  /** What a policy's masks are matched against. */
  MaskedBytes = 2000,
}

const enum Is {
  Break = 1,
  /** A digit, or another character that only data has. */
  Data = 2,
  Slash = 4,
  Dot = 8,
  Upper = 16,
  NotHex = 32,
  NotAscii = 64,
  /** At a word's end, it belongs to the sentence. */
  Punctuation = 128,
  StartsPath = 256,
}

const FLAGS = byteTable(
  [Is.Break, /[\0- ()[\]{}<>,;"=|]/],
  [Is.Data, /[\d@\\]/],
  [Is.Slash, /\//],
  [Is.Dot, /\./],
  [Is.Upper, /[A-Z]/],
  [Is.NotHex, /[^a-fA-F:-]/],
  [Is.NotAscii, /[\x80-\xff]/],
  [Is.Punctuation, /[.:!?']/],
  [Is.StartsPath, /[/~]/],
);

/** `<*>` as the low bytes of a word. */
const WILDCARD_WORD = 0x3e2a3c;

/** For a word without a digit: whether it is a path, a host's or a file's name, or a hex id. */
function isData(bytes: Uint8Array, from: number, to: number): boolean {
  let flags = 0;
  let slashes = 0;
  for (let at = from; at < to; at++) {
    flags |= FLAGS[bytes[at]];
    if (FLAGS[bytes[at]] & Is.Slash) slashes++;
  }
  if (slashes > 0) return slashes > 1 || (flags & Is.Dot) !== 0 || (FLAGS[bytes[from]] & Is.StartsPath) !== 0;
  if (flags & Is.NotAscii) return false;
  if (flags & Is.Dot && !(flags & Is.Upper)) return true;
  return to - from > Most.WordBytes || (!(flags & Is.NotHex) && to - from >= 8 && bytes[from] !== Byte.Minus);
}

const isMessageKey = (bytes: Uint8Array, from: number, to: number): boolean =>
  bytes[from] === 0x6d && (to - from === 3 || to - from === 7) && /^(msg|message)$/.test(decode(bytes, from, to));

export class Masker {
  /** The masked message: words with one space between them. */
  readonly bytes = new Uint8Array(Most.Bytes + 32);
  readonly view = new DataView(this.bytes.buffer);
  private readonly replacers: readonly ((text: string) => string)[];

  /** May throw `NotLoaded`. */
  constructor(masks: readonly string[]) {
    // A digit makes data of the word that it lands in.
    this.replacers = masks.map((mask) => replacer(mask, '0'));
  }

  /** Returns the length of the masked message. */
  mask(bytes: Uint8Array, from: number, to: number): number {
    if (this.replacers.length === 0) return this.maskData(bytes, from, to);
    let end = Math.min(to, from + Most.MaskedBytes);
    while (end < to && end > from && bytes[end] > Byte.Space) end--;
    const text = decode(bytes, from, end);
    const masked = this.replacers.reduce((result, replace) => replace(result), text);
    if (masked === text && end === to) return this.maskData(bytes, from, to);
    const { written } = ENCODER.encodeInto(end < to ? `${masked} 0` : masked, REPLACED);
    return this.maskData(REPLACED, 0, written);
  }

  private maskData(bytes: Uint8Array, from: number, to: number): number {
    const { bytes: out, view } = this;
    const flagsOf = FLAGS;
    let length = 0;
    let words = 0;
    /** Where the last wildcard ends. */
    let afterWildcard = -2;
    let mayHaveQuotes = true;
    for (let at = from; at < to;) {
      const first = bytes[at];
      let dataEnd = -1;
      if (first <= Byte.Space) {
        if (length > 0 && out[length - 1] !== Byte.Space) {
          out[length++] = Byte.Space;
          if (++words === Most.Words - 1) dataEnd = to;
        }
        at++;
      } else if (length >= Most.Bytes) dataEnd = to;
      else if (first === Byte.Quote || first === Byte.Apostrophe) {
        out[length++] = first;
        const opens = mayHaveQuotes && at > from && flagsOf[bytes[at - 1]] & Is.Break && bytes[at - 1] !== Byte.Equals;
        const closer = opens ? closerAt(bytes, first, at + 1, to) : to;
        if (closer < to) {
          view.setInt32(length, WILDCARD_WORD | (first << 24), true);
          length += 4;
          at = closer;
        } else if (opens) mayHaveQuotes = false;
        at++;
      } else if (flagsOf[first] & Is.Break) {
        out[length++] = first;
        at++;
      } else {
        let flags = 0;
        let end = at;
        // The word is copied in case it stays. A write past the end of `out` is dropped.
        for (let next; end < to && !((next = flagsOf[bytes[end]]) & Is.Break); end++) {
          flags |= next;
          out[length + end - at] = bytes[end];
        }
        const isKey = end < to && bytes[end] === Byte.Equals;
        let core = end;
        if (flags & Is.Punctuation) while (core > at && flagsOf[bytes[core - 1]] & Is.Punctuation) core--;
        const isPlainWord = (flags & (Is.Slash | Is.Dot | Is.NotHex)) === Is.NotHex && end - at <= Most.WordBytes;
        if (flags & Is.Data || length + end - at > Most.Bytes || (!isPlainWord && isData(bytes, at, core))) {
          dataEnd = isKey ? wordEnd(bytes, end, to) : core > at ? core : end;
        } else {
          const hasValue = isKey && !isMessageKey(bytes, at, end);
          length += end - at;
          at = end;
          if (end < to && bytes[end] === Byte.Space && words < Most.Words - 2) {
            // Most words end so, and need no further turn of the loop.
            out[length++] = bytes[at++];
            words++;
          } else if (hasValue) {
            out[length++] = bytes[at++];
            const isQuoted = at < to && (bytes[at] === Byte.Quote || bytes[at] === Byte.Apostrophe);
            dataEnd = isQuoted ? closerAt(bytes, bytes[at], at + 1, to) + 1 : bareValueEnd(bytes, at, to);
          }
        }
      }
      if (dataEnd < 0) continue;
      at = dataEnd;
      // 1,234 and 1,2,3 are each one piece of data.
      if (length === afterWildcard + 1 && out[afterWildcard] === Byte.Comma) length = afterWildcard;
      else {
        view.setInt32(length, WILDCARD_WORD, true);
        afterWildcard = length += 3;
      }
    }
    return length > 0 && out[length - 1] === Byte.Space ? length - 1 : length;
  }
}

const ENCODER = new TextEncoder();

/** A byte that is not UTF-8 comes back as three. */
const REPLACED = new Uint8Array(3 * Most.MaskedBytes + 8);
