import { Byte, decode } from '../input/bytes.ts';
import { byteTable, closerAt, wordEnd, type Line } from './line.ts';

const enum Is {
  InKey = 1,
  BeforeKey = 2,
  Opening = 4,
  Closing = 8,
  Pause = 16,
  Upper = 32,
}

const FLAGS = byteTable(
  [Is.InKey, /[\w.@\x80-\xff-]/],
  [Is.BeforeKey, /[\0- ([{,;|]/],
  [Is.Opening, /[([{]/],
  [Is.Closing, /[)\]}]/],
  [Is.Pause, /[,;|]/],
  [Is.Upper, /[A-Z]/],
);

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', '\\': '\\', '"': '"', "'": "'" };

const unescaped = (text: string): string =>
  text.replace(/\\(?:u([\da-fA-F]{4})|(.))/gs, (escape, code?: string, letter?: string) =>
    code ? String.fromCharCode(parseInt(code, 16)) : (ESCAPES[letter!] ?? escape),
  );

function keyEnd(bytes: Uint8Array, from: number, to: number): number {
  while (from < to && FLAGS[bytes[from]] & Is.InKey) from++;
  return from;
}

/** In prose, a value without quotes also ends at a bracket that it did not open, and at a comma before a space or a pair. */
export function bareValueEnd(bytes: Uint8Array, from: number, to: number): number {
  let at = from;
  for (let nesting = 0; at < to && bytes[at] > Byte.Space; at++) {
    const flags = FLAGS[bytes[at]];
    if (flags & Is.InKey) continue;
    if (flags & Is.Opening) nesting++;
    else if (flags & Is.Closing && nesting-- === 0) break;
    else if (flags & Is.Pause && nesting === 0) {
      const next = keyEnd(bytes, at + 1, to);
      if (next === at + 1 ? next === to || bytes[next] <= Byte.Space : next < to && bytes[next] === Byte.Equals) break;
    }
  }
  return at;
}

/** Finds `key=value` and `key="quoted value"`. Keys ignore ASCII case, and a field keeps the first value that it gets. */
export class Pairs {
  /** If it is set, it collects every key. */
  keysSeen: Set<string> | undefined;
  private readonly keys: Uint8Array[];
  /** The fields to fill, by the length of their names. */
  private readonly fieldsByLength: (number[] | undefined)[] = [];

  constructor(
    names: readonly string[],
    fields: readonly number[],
    private readonly isProse: boolean,
  ) {
    this.keys = names.map((name) => new TextEncoder().encode(name));
    for (const field of fields) (this.fieldsByLength[this.keys[field].length] ??= []).push(field);
  }

  read(line: Line, from: number, to: number): void {
    const { bytes } = line;
    for (let at = from; at < to; at++) {
      const key = at;
      at = keyEnd(bytes, key, to);
      if (bytes[at] !== Byte.Equals || at === key || at === to) continue;
      if (key > from && !(FLAGS[bytes[key - 1]] & Is.BeforeKey)) continue;
      this.keysSeen?.add(decode(bytes, key, at));
      const field = this.fieldOf(bytes, key, at);
      const first = bytes[++at];
      const isQuoted = at < to && (first === Byte.Quote || (first === Byte.Apostrophe && this.isProse));
      const value = isQuoted ? at + 1 : at;
      if (isQuoted) at = closerAt(bytes, first, value, to);
      else at = this.isProse ? bareValueEnd(bytes, at, to) : wordEnd(bytes, at, to);
      if (field < 0 || line.has(field)) continue;
      line.set(field, value, at);
      if (isQuoted && hasBackslash(bytes, value, at)) line.setValue(field, unescaped(line.text(field)));
    }
  }

  private fieldOf(bytes: Uint8Array, from: number, to: number): number {
    const fields = to - from < this.fieldsByLength.length ? this.fieldsByLength[to - from] : undefined;
    for (let index = 0; fields !== undefined && index < fields.length; index++) {
      const key = this.keys[fields[index]];
      let at = from;
      while (at < to && (bytes[at] | (FLAGS[bytes[at]] & Is.Upper)) === key[at - from]) at++;
      if (at === to) return fields[index];
    }
    return -1;
  }
}

function hasBackslash(bytes: Uint8Array, from: number, to: number): boolean {
  for (let at = from; at < to; at++) if (bytes[at] === Byte.Backslash) return true;
  return false;
}
