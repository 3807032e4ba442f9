import { Failure } from '../errors.ts';
import { Byte } from './bytes.ts';
import { plainEnd } from './json/tokens.ts';
import { hashBytes, lastWord, RECENT_BITS, type TextNumbers } from './texts.ts';

const CACHE_BITS = 12;

const encoder = new TextEncoder();

/**
 * Numbers the texts of one batch without making strings: a text is a span of the input, which must be valid UTF-8
 * without NULs. A text that is not there as it stands is written to spare room. A cache finds most repeats.
 */
export class PackedNumbers implements TextNumbers {
  readonly recent = new Int32Array(4 << RECENT_BITS);
  count = 0;
  private spans: Int32Array = new Int32Array(0);
  private spare = 0;
  private spareEnd = 0;
  /** Each entry is the hash of a cell's bytes, where they start, their length, and the text's number. */
  private readonly cache = new Int32Array(4 << CACHE_BITS);

  constructor(
    private readonly bytes: Uint8Array,
    private readonly isJson: boolean,
  ) {}

  restart(spans: Int32Array, spare: number, spareEnd: number): void {
    Object.assign(this, { spans, spare, spareEnd, count: 0 });
    this.cache.fill(0);
    this.recent.fill(0);
  }

  find(view: DataView, from: number, to: number): number {
    const { cache } = this;
    const hash = hashBytes(0, view, from, to);
    const entry = (hash & ((1 << CACHE_BITS) - 1)) << 2;
    if (cache[entry] === hash && cache[entry + 2] === to - from && isSame(view, cache[entry + 1], from, to))
      return cache[entry + 3];
    const number = this.isJson ? this.addJson(view, from, to) : this.addCell(from, to);
    if (number >= 0) this.enter(hash, from, to, number);
    return number;
  }

  remember(view: DataView, from: number, to: number, number: number): void {
    this.enter(hashBytes(0, view, from, to), from, to, number);
  }

  private enter(hash: number, from: number, to: number, number: number): void {
    const { cache } = this;
    const entry = (hash & ((1 << CACHE_BITS) - 1)) << 2;
    cache[entry] = hash;
    cache[entry + 1] = from;
    cache[entry + 2] = to - from;
    cache[entry + 3] = number;
  }

  private addJson(view: DataView, from: number, to: number): number {
    const isPlain = this.bytes[from] === Byte.Quote && plainEnd(view, from + 1) === to - 1;
    return isPlain ? this.addSpan(from + 1, to - 1) : -1;
  }

  private addCell(from: number, to: number): number {
    const { bytes } = this;
    if (bytes[from] !== Byte.Quote)
      return mayBeSpace(bytes, from) || mayBeSpace(bytes, to - 1) ? -1 : this.addSpan(from, to);
    let at = from + 1;
    while (bytes[at] !== Byte.Quote) at++;
    return at === to - 1 && at > from + 1 ? this.addSpan(from + 1, at) : -1;
  }

  private addSpan(from: number, to: number): number {
    const { spans, count } = this;
    if (2 * count === spans.length) throw new Failure('there is no room for more texts');
    spans[2 * count] = from;
    spans[2 * count + 1] = to;
    return this.count++;
  }

  add(text: string): number {
    const { spare } = this;
    const { read, written } = encoder.encodeInto(text, this.bytes.subarray(spare, this.spareEnd));
    if (read < text.length) throw new Failure('there is no room for more texts');
    return this.addSpan(spare, (this.spare += written));
  }

  numberOf(text: string): number {
    return this.add(text);
  }

  takeFresh(): string[] {
    return [];
  }

  restartIfFull(): boolean {
    return false;
  }
}

function isSame(view: DataView, other: number, from: number, to: number): boolean {
  const distance = other - from;
  let at = from;
  for (; at + 4 < to; at += 4) if (view.getInt32(at, true) !== view.getInt32(at + distance, true)) return false;
  return lastWord(view, at, to) === lastWord(view, at + distance, to + distance);
}

/** Whether the character that has this byte could be one that `trim` removes. */
function mayBeSpace(bytes: Uint8Array, within: number): boolean {
  if (bytes[within] < 0x80) return bytes[within] <= Byte.Space;
  let at = within;
  while (bytes[at] < 0xc0) at--;
  const start = (bytes[at] << 8) | bytes[at + 1];
  return (
    start === 0xc2a0 || start === 0xe19a || start === 0xe280 || start === 0xe281 || start === 0xe380 || start === 0xefbb
  );
}
