import { stringCell, textPosition } from '../../../compiler/emit-js/contract.ts';
import { type Any, settleNumber } from '../../../compiler/emit-js/support/any.ts';
import { parseNumber } from '../../../compiler/values/number.ts';
import { decode } from '../../input/bytes.ts';
import { withRoom } from '../../stream/groups/arrays.ts';
import type { Computed } from '../../stream/groups/values.ts';
import { checkLength } from './limit.ts';
import { TextList } from './text-list.ts';

/** An entry is its id, the number of its bytes, and the bytes, four a word. */
const HEADER = 2;

/** No UTF-8 has this byte. An entry that starts with it spells a number. */
const NUMBER_MARK = 0xff;

const RECENT = 2 ** 13;
const LONGEST_RECENT = 128;

/** So many bytes, each one more than it is so that 0 can be the end, make one exact double. */
const BYTES_PER_DIGIT = 6;

/** The last none to three bytes. */
const lastWord = (view: DataView, at: number, to: number): number => view.getInt32(at, true) & ~(-1 << (8 * (to - at)));

const encoder = new TextEncoder();

/**
 * Gives each distinct text an id, so that operators hold, hash and compare only numbers. The bytes are kept off the
 * heap, and a string is made only when one is asked for.
 *
 * A value's **code** is a double that is the same for equal values only: NaN for NULL, the id in a column of text, and
 * in any other a number itself. There text and numbers beyond the safe integers have `stringCell(id)`.
 */
export class Dictionary extends TextList {
  count = 0;
  /** Open addressing. A slot is a hash and the place of its entry, which is 0 where it is empty. */
  private slots = new Int32Array(2 * 256);
  private entries = new Int32Array(1024);
  private bytes = new Uint8Array(this.entries.buffer);
  private end = 1;
  private places = new Int32Array(256);
  private scratch = new Uint8Array(256);
  private scratchView = new DataView(this.scratch.buffer);
  private readonly recentIds = new Int32Array(RECENT).fill(-1);
  private readonly recentTexts = new Array<string>(RECENT);
  /** Differs between runs, so that no input can be made to collide. */
  private readonly seed = (Math.random() * 2 ** 32) | 0;

  /** Reads up to four bytes past the text. */
  hashOf(view: DataView, from: number, to: number): number {
    let hash = this.seed ^ (to - from);
    let at = from;
    for (; at + 4 <= to; at += 4) {
      hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    hash = Math.imul(hash ^ lastWord(view, at, to), 0x85ebca6b);
    hash = Math.imul(hash ^ (hash >>> 16), 0x9e3779b1);
    return hash ^ (hash >>> 15);
  }

  /** The entry that a search for the hash would try first. */
  firstEntry(hash: number): number {
    return this.slots[(hash & (this.slots.length - 2)) + 1];
  }

  /** Brings an entry into the cache. */
  touch(entry: number): number {
    return this.entries[entry + HEADER];
  }

  /** Unless it `adds`, an unknown text is -1. */
  idOfBytes(view: DataView, from: number, to: number, adds: boolean, hash = this.hashOf(view, from, to)): number {
    const whole = to - ((to - from) & 3);
    const rest = lastWord(view, whole, to);
    let at: number;
    const { slots, entries } = this;
    const mask = slots.length - 2;
    let slot = hash & mask;
    for (; slots[slot + 1] !== 0; slot = (slot + 2) & mask) {
      const entry = slots[slot + 1];
      if (slots[slot] !== hash || entries[entry + 1] !== to - from) continue;
      let word = entry + HEADER;
      for (at = from; at < whole && view.getInt32(at, true) === entries[word]; at += 4) word++;
      if (at === whole && entries[word] === rest) return entries[entry];
    }
    if (!adds) return -1;

    const entry = this.allot(to - from);
    let word = entry + HEADER;
    for (at = from; at < whole; at += 4) this.entries[word++] = view.getInt32(at, true);
    this.entries[word] = rest;
    slots[slot] = hash;
    slots[slot + 1] = entry;
    if (4 * this.count > slots.length) this.grow();
    return this.count - 1;
  }

  private allot(length: number): number {
    const entry = this.end;
    this.end += HEADER + (length >> 2) + 1;
    if (this.end > this.entries.length) {
      this.entries = withRoom(this.entries, checkLength(4 * this.end) / 4);
      this.bytes = new Uint8Array(this.entries.buffer);
    }
    if (this.count === this.places.length) this.places = withRoom(this.places, this.count + 1);
    this.places[this.count] = entry;
    this.entries[entry] = this.count++;
    this.entries[entry + 1] = length;
    return entry;
  }

  private grow(): void {
    const old = this.slots;
    const slots = (this.slots = new Int32Array(2 * old.length));
    const mask = slots.length - 2;
    for (let at = 0; at < old.length; at += 2) {
      if (old[at + 1] === 0) continue;
      let slot = old[at] & mask;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[at];
      slots[slot + 1] = old[at + 1];
    }
  }

  idOf(text: string | null, adds = true): number {
    return text === null ? NaN : this.idOfBytes(this.scratchViewFor(text), 0, this.encode(text), adds);
  }

  private scratchViewFor({ length }: string): DataView {
    if (3 * length + 4 > this.scratch.length) {
      this.scratch = new Uint8Array(6 * length + 4);
      this.scratchView = new DataView(this.scratch.buffer);
    }
    return this.scratchView;
  }

  private encode(text: string): number {
    const { scratch } = this;
    for (let at = 0; at < text.length; at++)
      if ((scratch[at] = text.charCodeAt(at)) >= 0x80) return encoder.encodeInto(text, scratch).written;
    return text.length;
  }

  text(position: number): string | null {
    if (position !== position) return null;
    const id = position | 0;
    if (this.recentIds[id & (RECENT - 1)] === id) return this.recentTexts[id & (RECENT - 1)];
    const from = this.startOf(id);
    const text = decode(this.bytes, from, from + this.lengthOf(id));
    if (text.length > LONGEST_RECENT) return text;
    this.recentIds[id & (RECENT - 1)] = id;
    return (this.recentTexts[id & (RECENT - 1)] = text);
  }

  private startOf(id: number): number {
    return 4 * (this.places[id] + HEADER);
  }

  private lengthOf(id: number): number {
    return this.entries[this.places[id] + 1];
  }

  /** Outside a column of text. */
  codeOf(value: Computed): number {
    if (value === null) return NaN;
    if (typeof value === 'string') return stringCell(this.idOf(value));
    const number = settleNumber(typeof value === 'boolean' ? Number(value) : value);
    if (typeof number === 'number' && !(Math.abs(number) > Number.MAX_SAFE_INTEGER)) return number;
    const length = this.encode(` ${number}`);
    this.scratch[0] = NUMBER_MARK;
    return stringCell(this.idOfBytes(this.scratchView, 0, length, true));
  }

  isText(id: number): boolean {
    return this.bytes[this.startOf(id)] !== NUMBER_MARK;
  }

  /** For a code that is not the number itself. */
  decoded(code: number): Any {
    const id = textPosition(code);
    const text = this.text(id) as string;
    return this.isText(id) ? text : (parseNumber(text.slice(1)) ?? Number(text.slice(1)));
  }

  /** Texts are in the order of their first digits, then of their second, and so on. A digit past the end is 0. */
  digit(id: number, depth: number): number {
    const start = this.startOf(id);
    const end = start + this.lengthOf(id);
    let digit = 0;
    for (let at = start + depth * BYTES_PER_DIGIT, left = BYTES_PER_DIGIT; left > 0; left--, at++)
      digit = digit * 257 + (at < end ? this.bytes[at] + 1 : 0);
    return digit;
  }
}
