import { Byte, decode } from '../bytes.ts';
import type { Key } from './keys.ts';
import { MAX_NESTING } from './object.ts';
import { literalEnd, numberEnd, plainEnd, readNumber, stringEnd } from './tokens.ts';

/**
 * Checks JSON of any shape on one line, and notes where the values of wanted keys lie. It makes no objects. Methods
 * return where their part ends, or -1 if it is not valid. `depth` counts the arrays and objects around `at`.
 */
export class Walker {
  /** By slot, of the latest value. One that starts before its parent's belongs to an earlier parent. */
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  /** As `readNumber` leaves them. */
  readonly numbers: Float64Array;

  constructor(
    private readonly view: DataView,
    private readonly bytes: Uint8Array,
    root: Key,
  ) {
    this.starts = new Int32Array(root.all.length);
    this.ends = new Int32Array(root.all.length);
    this.numbers = new Float64Array(root.all.length);
  }

  /** The first brace of a line, or -1. */
  pastPrefix(from: number): number {
    for (let at = from; ; at++) {
      const byte = this.bytes[at];
      if (byte === Byte.OpenObject) return at;
      if (byte === Byte.LineFeed || byte === Byte.Return) return -1;
    }
  }

  pastBlanks(from: number): number {
    const { bytes } = this;
    let at = from;
    while (bytes[at] === Byte.Space || bytes[at] === Byte.Tab) at++;
    return at;
  }

  value(from: number, key: Key | undefined, depth: number): number {
    const { view } = this;
    const byte = this.bytes[from];
    let end;
    if (byte === Byte.Quote) end = stringEnd(view, from + 1);
    else if (byte <= Byte.Space) return (end = this.pastBlanks(from)) === from ? -1 : this.value(end, key, depth);
    else if (byte <= Byte.Nine)
      end = key === undefined ? numberEnd(view, from) : readNumber(view, from, this.numbers, key.slot);
    else if (byte === Byte.OpenObject) end = this.object(from, key, depth + 1);
    else if (byte === Byte.OpenArray) end = this.array(from, key, depth + 1);
    else end = literalEnd(view, from);
    if (key !== undefined) {
      this.starts[key.slot] = from;
      this.ends[key.slot] = end;
    }
    return end;
  }

  /** Reads a member, with the comma before it unless it is the first, or else moves to the closing brace. */
  step(from: number, isFirst: boolean, parent: Key | undefined, depth: number): number {
    const { bytes } = this;
    let at = this.pastBlanks(from);
    if (bytes[at] === Byte.CloseObject) return at;
    if (!isFirst) {
      if (bytes[at] !== Byte.Comma) return -1;
      at = this.pastBlanks(at + 1);
    }
    if (bytes[at] !== Byte.Quote) return -1;
    const plain = plainEnd(this.view, at + 1);
    const hasEscapes = bytes[plain] !== Byte.Quote;
    const nameEnd = hasEscapes ? stringEnd(this.view, plain) : plain + 1;
    if (nameEnd < 0) return -1;
    const colon = this.pastBlanks(nameEnd);
    if (bytes[colon] !== Byte.Colon) return -1;
    const key = hasEscapes
      ? parent?.members.get(JSON.parse(decode(bytes, at, nameEnd)) as string)
      : parent && this.memberOf(parent, at + 1, plain);
    return this.value(colon + 1, key, depth);
  }

  private object(from: number, key: Key | undefined, depth: number): number {
    if (depth > MAX_NESTING) return -1;
    for (let at = from + 1; (at = this.step(at, at === from + 1, key, depth)) >= 0;)
      if (this.bytes[at] === Byte.CloseObject) return at + 1;
    return -1;
  }

  private array(from: number, key: Key | undefined, depth: number): number {
    if (depth > MAX_NESTING) return -1;
    const { bytes } = this;
    let at = this.pastBlanks(from + 1);
    if (bytes[at] === Byte.CloseArray) return at + 1;
    for (let index = 0; (at = this.value(at, key?.elements.get(index), depth)) >= 0; index++, at++) {
      if (bytes[at] === Byte.Comma) continue;
      if (bytes[(at = this.pastBlanks(at))] !== Byte.Comma) return bytes[at] === Byte.CloseArray ? at + 1 : -1;
    }
    return -1;
  }

  private memberOf({ spelled }: Key, from: number, to: number): Key | undefined {
    const { bytes } = this;
    for (let index = 0; index < spelled.length; index++) {
      const { name, key } = spelled[index];
      if (name.length !== to - from) continue;
      let same = 0;
      while (same < name.length && name[same] === bytes[from + same]) same++;
      if (same === name.length) return key;
    }
    return undefined;
  }
}
