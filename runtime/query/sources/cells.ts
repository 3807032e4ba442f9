// From the values of a typed source to the cells of a batch.
import { jsonCell, MISSING, stringCell, WIDE } from '../../../compiler/emit-js/contract.ts';
import { LARGEST_REAL } from '../../../compiler/values/number.ts';
import { encodeAny } from '../../engine/events.ts';
import { decode, isDamaged } from '../../input/bytes.ts';
import { Unreadable } from '../../input/faults.ts';
import { loadCalendar, looksLikeTime, TimeReader } from '../../input/times.ts';
import type { ColumnType, PackedTexts, TimeColumn } from '../table.ts';

/** Cells, with the values of those that are WIDE by their index. */
export interface Cells {
  readonly cells: Float64Array;
  readonly wide: Map<number, bigint>;
}

export const newCells = (count: number): Cells => ({ cells: new Float64Array(count), wide: new Map() });

const BATCH_ROWS = 4096;
const BATCH_CELLS = 64 * 1024;

export const rowsPerBatch = (width: number): number => Math.min(BATCH_ROWS, Math.ceil(BATCH_CELLS / width));

const encoder = new TextEncoder();
const PADDING = 4;

/** Packed texts that grow. */
export class TextPack implements PackedTexts {
  bytes = new Uint8Array(1024);
  spans = new Int32Array(256);
  length = 0;
  private end = 0;

  add(text: string): number {
    const from = this.makeRoom(3 * text.length);
    const { bytes } = this;
    let size = 0;
    for (let code; size < text.length && (code = text.charCodeAt(size)) < 0x80; size++) bytes[from + size] = code;
    if (size < text.length) size = encoder.encodeInto(text, bytes.subarray(from)).written;
    return this.addWritten(from + size);
  }

  /** Takes as a text what was written from the place that `makeRoom` gave. */
  addWritten(to: number): number {
    return this.addSpan(this.end, (this.end = to));
  }

  /** Copies bytes in for `addSpan`, and returns where they start. */
  append(bytes: Uint8Array): number {
    const from = this.makeRoom(bytes.length);
    this.bytes.set(bytes, from);
    this.end += bytes.length;
    return from;
  }

  addSpan(from: number, to: number): number {
    if (2 * this.length === this.spans.length) {
      const spans = new Int32Array(4 * this.spans.length);
      spans.set(this.spans);
      this.spans = spans;
    }
    this.spans[2 * this.length] = from;
    this.spans[2 * this.length + 1] = to;
    return this.length++;
  }

  makeRoom(size: number): number {
    const needed = this.end + size + PADDING;
    if (needed >= 2 ** 31) throw new RangeError('a row group is limited to 2 GiB of text');
    if (needed > this.bytes.length) {
      const bytes = new Uint8Array(Math.max(needed, 2 * this.bytes.length));
      bytes.set(this.bytes.subarray(0, this.end));
      this.bytes = bytes;
    }
    return this.end;
  }
}

export const isUsableReal = (real: number): boolean => Math.abs(real) <= LARGEST_REAL;

export const unusableReals = (table: string, column: string): string =>
  `${table}: values of "${column}" that are NaN, infinite or beyond ${LARGEST_REAL} are read as NULL`;

/** `value` must be of the type, with an integer as a bigint only where a double cannot hold it. */
export function setCell(into: Cells, cell: number, type: ColumnType, value: unknown, texts: TextPack): void {
  if (value === null || value === undefined) into.cells[cell] = MISSING;
  else if (type === 'text') into.cells[cell] = texts.add(value as string);
  else if (type === 'any') setAny(into, cell, value, texts);
  else if (typeof value !== 'bigint' || type === 'real') into.cells[cell] = Number(value) + 0;
  else {
    into.cells[cell] = WIDE;
    into.wide.set(cell, value);
  }
}

function setAny(into: Cells, cell: number, value: unknown, texts: TextPack): void {
  if (typeof value === 'string') into.cells[cell] = stringCell(texts.add(value));
  else if (typeof value === 'object') into.cells[cell] = jsonCell(texts.add(jsonText(value)));
  else encodeAny(into, cell, value, (text) => texts.add(text));
}

/** Like `JSON.stringify`, but a bigint is a number with all its digits. */
function jsonText(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null || value instanceof Date) return JSON.stringify(value ?? null);
  if (value instanceof Uint8Array) return JSON.stringify(binaryText(value));
  if (Array.isArray(value)) return `[${value.map(jsonText).join(',')}]`;
  const members = Object.entries(value).map(([name, member]) => `${JSON.stringify(name)}:${jsonText(member)}`);
  return `{${members.join(',')}}`;
}

/** Bytes as the text that they spell, or else as `\x00\xFF`. */
export function binaryText(bytes: Uint8Array): string {
  const text = decode(bytes, 0, bytes.length);
  if (!isDamaged(text, bytes, 0, bytes.length)) return text;
  return Array.from(bytes, (byte) => `\\x${byte.toString(16).toUpperCase().padStart(2, '0')}`).join('');
}

/** So many of a table's first rows show which columns hold times. */
export const TELLING_ROWS = 100;

/** The columns whose first value looks like a time. It may throw `NotLoaded`. */
export function timesAmong(values: Iterable<readonly [name: string, value: unknown]>): string[] {
  const firsts = new Map<string, unknown>();
  for (const [name, value] of values) if (name && (value ?? '') !== '' && !firsts.has(name)) firsts.set(name, value);
  return [...firsts].flatMap(([name, value]) => (looksLikeTime(value) ? name : []));
}

/** Gives the microseconds of a column's value, or null where it is no time. */
export type TimeOf = (value: unknown) => number | null;

export async function timeReaderFor({ type, zone }: TimeColumn, format: string | undefined): Promise<TimeOf> {
  if (format !== undefined || type === 'text' || type === 'any') await loadCalendar();
  const reader = new TimeReader(format ?? null, { formatIn: 'option', optional: true, zone });
  return (value) => {
    try {
      return value === null || value === undefined ? null : reader.read(value);
    } catch (error) {
      if (error instanceof Unreadable) return null;
      throw error;
    }
  };
}
