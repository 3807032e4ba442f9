import { Byte, decode } from '../input/bytes.ts';

/** Where a field starts that a line lacks. */
export const ABSENT = -1;

/** One line, and where its fields are in it. The same object serves every line of an input. */
export class Line {
  bytes: Uint8Array = new Uint8Array(0);
  /** Of the same memory as `bytes`, which goes on for at least four bytes after `to`. */
  view: DataView = new DataView(this.bytes.buffer);
  from = 0;
  to = 0;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  /** The values of fields whose `start` is beyond their `end`: those that the line does not spell out. */
  readonly values: string[];

  constructor(readonly names: readonly string[]) {
    this.starts = new Int32Array(names.length);
    this.ends = new Int32Array(names.length);
    this.values = names.map(() => '');
  }

  /** Moves on to these bytes, without the white space around them. */
  begin(bytes: Uint8Array, view: DataView, from: number, to: number): void {
    this.bytes = bytes;
    this.view = view;
    this.from = from = skipSpace(bytes, from, to);
    while (to > from && bytes[to - 1] <= Byte.Space) to--;
    this.to = to;
    for (let field = 0; field < this.starts.length; field++) this.starts[field] = ABSENT;
  }

  /** An empty field is absent. */
  set(field: number, from: number, to: number): void {
    this.starts[field] = from < to ? from : ABSENT;
    this.ends[field] = to;
  }

  setValue(field: number, value: string): void {
    this.starts[field] = 0;
    this.ends[field] = -1;
    this.values[field] = value;
  }

  has(field: number): boolean {
    return this.starts[field] !== ABSENT;
  }

  isSpelled(field: number): boolean {
    return this.ends[field] >= 0;
  }

  isDash(field: number): boolean {
    return this.ends[field] === this.starts[field] + 1 && this.bytes[this.starts[field]] === Byte.Minus;
  }

  text(field: number): string {
    return this.isSpelled(field) ? decode(this.bytes, this.starts[field], this.ends[field]) : this.values[field];
  }
}

/** Finds a format's own fields. */
export interface LineFormat {
  /** The first of a line's `names`. */
  readonly names: readonly string[];
  /** Where `key=value` pairs are: in the field at this index, or in the whole line. */
  readonly pairsIn: number | 'line';
  /** Why a line is refused that does not fit. */
  readonly misfit: string;
  /** Whether the line fits. Of the `names`, only those that are `wanted` need be set. */
  split(line: Line): boolean;
}

export const isDigit = (byte: number): boolean => (byte - Byte.Zero) >>> 0 < 10;

export function skipSpace(bytes: Uint8Array, from: number, to: number): number {
  while (from < to && bytes[from] <= Byte.Space) from++;
  return from;
}

export function wordEnd(bytes: Uint8Array, from: number, to: number): number {
  while (from < to && bytes[from] > Byte.Space) from++;
  return from;
}

export function digitsEnd(bytes: Uint8Array, from: number, to: number): number {
  while (from < to && isDigit(bytes[from])) from++;
  return from;
}

/** The place of `byte`, or else `to`. */
export function find(bytes: Uint8Array, byte: number, from: number, to: number): number {
  while (from < to && bytes[from] !== byte) from++;
  return from;
}

/** The place of the first `closer` that no backslash escapes, or else `to`. */
export function closerAt(bytes: Uint8Array, closer: number, from: number, to: number): number {
  for (let byte; from < to && (byte = bytes[from]) !== closer;) from += byte === Byte.Backslash ? 2 : 1;
  return Math.min(from, to);
}

/** A table with each byte's flags: those of every pattern that it matches. */
export function byteTable(...classes: readonly (readonly [flag: number, pattern: RegExp])[]): Uint16Array {
  return Uint16Array.from({ length: 256 }, (_, byte) =>
    classes.reduce((flags, [flag, pattern]) => (pattern.test(String.fromCharCode(byte)) ? flags | flag : flags), 0),
  );
}
