import { jsonCell } from '../../compiler/emit-js/contract.ts';
import type { FieldType } from '../../compiler/policy.ts';
import { toInteger, toText } from '../../compiler/values/number.ts';
import { encodeAny, encodeCell, UNUSABLE, WIDE, type Events } from '../engine/events.ts';
import type { Batch, Rows } from './batch.ts';
import { HAS_NUL, MAX_RECORD_BYTES, TOO_LONG, Unreadable } from './faults.ts';
import { cellsPerEvent, type ReadPlan } from './plan.ts';
import { Texts, type TextNumbers } from './texts.ts';
import type { Window } from './window.ts';

const MAX_ROWS = 8192;
const MAX_CELLS = 64 * 1024;

/** So much of a record that is past the limit is kept. */
const KEPT_OF_TOO_LONG = 1024;

const BAD_SEQ = `the sequence number is not a whole number from 0 to ${Number.MAX_SAFE_INTEGER}`;

/** NaN where `value` is no sequence number. */
export function toSeq(value: unknown): number {
  const seq = typeof value === 'boolean' ? undefined : toInteger(value);
  return typeof seq === 'number' && seq >= 0 ? seq : NaN;
}

export interface Memory {
  /** How many batches can be in use at once. They take turns. */
  readonly batches: number;
  readonly allocate: (bytes: number) => ArrayBufferLike;
}

export const ONE_AT_A_TIME: Memory = { batches: 1, allocate: (bytes) => new ArrayBuffer(bytes) };

/** The most records in a batch. */
export function capacityOf({ targets }: ReadPlan): number {
  const cellsPerRow = targets.reduce((sum, target) => sum + cellsPerEvent(target), 0);
  return Math.min(MAX_ROWS, Math.ceil(MAX_CELLS / cellsPerRow));
}

export function allocateRows(plan: ReadPlan, bytes: Uint8Array, allocate: Memory['allocate']): Rows {
  const capacity = capacityOf(plan);
  const doubles = (perRow: number): Float64Array => new Float64Array(allocate(8 * perRow * capacity));
  return {
    cells: plan.targets.map(cellsPerEvent).map(doubles),
    seqs: doubles(1),
    lines: doubles(1),
    spans: new Int32Array(allocate(8 * capacity)),
    bytes,
  };
}

/** Collects records into batches. A format fills the cells of row `count`, then closes the record. */
export class BatchBuilder {
  readonly capacity: number;
  readonly widths: readonly number[];
  rows!: Rows;
  count = 0;
  /** The batch is to be closed at so many records. */
  limit: number;
  notes: string[] = [];

  private readonly pool: Rows[] = [];
  private built = 0;
  private events!: Events[];
  private faults: Map<number, string> | null = null;
  private hasUnusable = false;
  private restartsTexts = true;

  constructor(
    private readonly plan: ReadPlan,
    private readonly window: Window,
    readonly memory: Memory,
    readonly texts: TextNumbers = new Texts(),
  ) {
    this.widths = plan.targets.map(cellsPerEvent);
    this.limit = this.capacity = capacityOf(plan);
    this.begin();
  }

  setTime(target: number, time: number): void {
    this.rows.cells[target][this.count * this.widths[target]] = time;
  }

  setField(target: number, field: number, type: FieldType, value: unknown, row = this.count): void {
    const events = this.events[target];
    const cell = row * this.widths[target] + 1 + field;
    if (type === 'any') {
      encodeAny(events, cell, value, (text) => this.texts.numberOf(text));
      // A query would read it as NULL, and say nothing.
      if (events.cells[cell] === UNUSABLE) throw new Unreadable(HAS_NUL);
      return;
    }
    if (type !== 'text' || value === null || value === undefined) encodeCell(events, cell, type, value);
    else {
      const text = toText(value);
      events.cells[cell] = text === undefined ? UNUSABLE : this.texts.numberOf(text);
    }
    this.hasUnusable ||= events.cells[cell] === UNUSABLE;
  }

  /** Sets a field of type `any` to the text of a boolean, an array or an object. */
  setJson(target: number, field: number, json: string): void {
    this.setCell(target, field, jsonCell(this.texts.numberOf(json)));
  }

  setCell(target: number, field: number, cell: number): void {
    this.rows.cells[target][this.count * this.widths[target] + 1 + field] = cell;
    this.hasUnusable ||= cell === UNUSABLE;
  }

  cellAt(target: number, field: number): number {
    return this.rows.cells[target][this.count * this.widths[target] + 1 + field];
  }

  /** Gives a field the same value in every closed row from `first` on. */
  fillField(target: number, field: number, type: FieldType, value: unknown, first: number): void {
    const cells = this.rows.cells[target];
    const width = this.widths[target];
    for (let row = first, cell = first * width + 1 + field; row < this.count; row++, cell += width) {
      if (row === first || cells[cell - width] === WIDE) this.setField(target, field, type, value, row);
      else cells[cell] = cells[cell - width];
    }
  }

  setSeq(value: unknown): void {
    if (Number.isNaN((this.rows.seqs[this.count] = toSeq(value)))) throw new Unreadable(BAD_SEQ);
  }

  /** Takes the record from the window's place up to `end`, and moves the window past it. */
  closeRecord(end: number): void {
    this.addRow(end);
    this.window.skipTo(end);
    this.window.passLineEnd(end);
  }

  /** Like `closeRecord`, for a record that has no line end inside it. */
  closeLine(end: number): void {
    this.addRow(end);
    this.window.passLineEnd(end);
  }

  /** Like `closeRecord`, for a record that could not be read. */
  closeUnreadable(end: number, reason: string, seq: number): void {
    (this.faults ??= new Map()).set(this.count, reason);
    this.rows.seqs[this.count] = seq;
    this.closeRecord(end);
    const { spans } = this.rows;
    if (reason === TOO_LONG) spans[2 * this.count - 1] = spans[2 * this.count - 2] + KEPT_OF_TOO_LONG;
  }

  /** Closes the record as unreadable if it is past the limit, and tells whether it was. */
  refuseIfTooLong(end: number): boolean {
    const tooLong = end - this.window.at > MAX_RECORD_BYTES;
    if (tooLong) this.closeUnreadable(end, TOO_LONG, NaN);
    return tooLong;
  }

  private addRow(end: number): void {
    const { rows, window } = this;
    rows.lines[this.count] = window.line;
    rows.spans[2 * this.count] = window.at;
    rows.spans[2 * this.count++ + 1] = end;
  }

  /** Closes the batch. Call `begin` once its successor's memory is free. */
  build(backlog: boolean): Batch {
    const { rows, count, window, events } = this;
    const copies = count > 0 && !window.isInRing;
    const base = copies ? rows.spans[0] : 0;
    return {
      count,
      rows: copies ? { ...rows, bytes: window.bytes.slice(base, rows.spans[2 * count - 1]) } : rows,
      base,
      origin: window.offset,
      restartsTexts: this.restartsTexts,
      newTexts: this.texts.takeFresh(),
      wide: events.some(({ wide }) => wide.size > 0) ? events.map(({ wide }) => wide) : null,
      hasUnusable: this.hasUnusable,
      faults: this.faults,
      notes: this.notes,
      consecutive: this.plan.numbered && isConsecutive(rows.seqs, count),
      newest: this.plan.isTable
        ? -Infinity
        : Math.max(...rows.cells.map((cells, target) => newestTime(cells, this.widths[target], count))),
      end: { offset: window.offset + window.at, line: window.line },
      backlog,
      unterminated: window.ended && count > 0 && rows.spans[2 * count - 1] === window.end,
    };
  }

  begin(rows?: Rows): void {
    this.restartsTexts = this.built === 0 || this.texts.restartIfFull();
    const { batches, allocate } = this.memory;
    this.rows =
      rows ?? (this.pool[this.built++ % batches] ??= allocateRows(this.plan, this.window.ring.bytes, allocate));
    this.events = this.rows.cells.map((cells) => ({ cells, texts: [], wide: new Map() }));
    this.count = 0;
    this.hasUnusable = false;
    this.faults = null;
    this.notes = [];
  }
}

function isConsecutive(seqs: Float64Array, count: number): boolean {
  for (let row = 1; row < count; row++) if (seqs[row] !== seqs[row - 1] + 1) return false;
  return true;
}

function newestTime(cells: Float64Array, width: number, count: number): number {
  let newest = -Infinity;
  for (let cell = 0; cell < count * width; cell += width)
    if (cells[cell] > newest && cells[cell] !== UNUSABLE) newest = cells[cell];
  return newest;
}
