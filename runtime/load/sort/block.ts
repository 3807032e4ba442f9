import { isTextCell, jsonCell, stringCell, textPosition } from '../../../compiler/emit-js/contract.ts';
import type { Events } from '../../engine/events.ts';
import { cellsPerEvent, type ReadPlan } from '../../input/plan.ts';

/** What a block knows of a record besides its cells. Its text is in the scratch file. */
export const [TIME, INPUT, OFFSET, LINE, TEXT_AT, TEXT_BYTES] = [0, 1, 2, 3, 4, 5];
export const FACTS = 6;

/** Records as plain data, which can be written to a file. */
export interface Block {
  readonly count: number;
  readonly facts: Float64Array;
  /** Per target. They share their texts. */
  readonly events: readonly Events[];
  readonly faults: ReadonlyMap<number, string> | null;
}

const BYTES_PER_TEXT = 32;

/** By the low bits of its old position, where a text may already be in the block that is being filled. */
const RECENT = new Int32Array(1 << 16);

/** Makes blocks from the records of others, each in the memory of the one before. */
export class BlockBuilder {
  count = 0;
  private facts: Float64Array;
  private events: Events[];
  private faults = new Map<number, string>();
  private textBytes = 0;
  private readonly widths: readonly number[];
  private readonly rowBytes: number;

  /** It has room for `bytes` at first, and grows. Room that is never used takes no memory. */
  constructor(
    private readonly plan: ReadPlan,
    bytes: number,
  ) {
    this.widths = plan.targets.map(cellsPerEvent);
    this.rowBytes = 8 * this.widths.reduce((sum, width) => sum + width, FACTS);
    const rows = Math.ceil(bytes / this.rowBytes);
    const texts: string[] = [];
    this.facts = new Float64Array(rows * FACTS);
    this.events = this.widths.map((width) => ({ cells: new Float64Array(rows * width), texts, wide: new Map() }));
  }

  get bytes(): number {
    return this.count * this.rowBytes + this.textBytes;
  }

  /** Adds the records `from` up to `to`, with only the texts that they use. */
  append(source: Block, from: number, to: number): void {
    const { count } = this;
    this.reserve(count + to - from);
    this.facts.set(source.facts.subarray(from * FACTS, to * FACTS), count * FACTS);
    source.events.forEach(({ cells, texts }, target) => {
      const width = this.widths[target];
      const added = this.events[target].cells.subarray(count * width, (count + to - from) * width);
      added.set(cells.subarray(from * width, to * width));
      this.plan.targets[target].fields.forEach(({ type }, field) => {
        if (type === 'text') this.renumberTexts(added, 1 + field, width, texts);
        else if (type === 'any') this.renumberUntyped(added, 1 + field, width, texts);
      });
    });
    this.addRarities(source, to - from, (index) => from + index);
  }

  /** The block of these records alone. It shares the texts of `source`. */
  pick(source: Block, rows: Int32Array): Block {
    this.reserve(rows.length);
    gather(source.facts, FACTS, rows, this.facts);
    source.events.forEach(({ cells }, target) => gather(cells, this.widths[target], rows, this.events[target].cells));
    this.addRarities(source, rows.length, (index) => rows[index]);
    return this.take(source.events[0].texts);
  }

  /** Returns the block, which is good until more records are added, and starts the next. */
  take(texts = this.events[0].texts): Block {
    const { count, facts, events, faults, widths } = this;
    const nextTexts: string[] = [];
    this.events = events.map(({ cells }) => ({ cells, texts: nextTexts, wide: new Map() }));
    this.faults = new Map();
    this.count = this.textBytes = 0;
    return {
      count,
      facts: facts.subarray(0, count * FACTS),
      events: events.map(({ cells, wide }, target) => ({
        cells: cells.subarray(0, count * widths[target]),
        texts,
        wide,
      })),
      faults: faults.size > 0 ? faults : null,
    };
  }

  /** Completes `count` records with their faults and wide integers. */
  private addRarities({ events, faults }: Block, count: number, rowOf: (index: number) => number): void {
    for (let index = 0; faults && index < count; index++) {
      const fault = faults.get(rowOf(index));
      if (fault === undefined) continue;
      this.faults.set(this.count + index, fault);
      this.textBytes += BYTES_PER_TEXT + fault.length;
    }
    events.forEach(({ wide }, target) => {
      const width = this.widths[target];
      for (let at = 0; wide.size > 0 && at < count * width; at++) {
        const integer = wide.get(rowOf(Math.floor(at / width)) * width + (at % width));
        if (integer === undefined) continue;
        this.events[target].wide.set(this.count * width + at, integer);
        this.textBytes += BYTES_PER_TEXT;
      }
    });
    this.count += count;
  }

  // The cells of an unreadable record may hold anything, so a position is checked before it is used.

  private renumberTexts(cells: Float64Array, first: number, width: number, texts: readonly string[]): void {
    for (let at = first; at < cells.length; at += width)
      if (cells[at] >= 0 && cells[at] < texts.length) cells[at] = this.positionOf(texts, cells[at] | 0);
  }

  private renumberUntyped(cells: Float64Array, first: number, width: number, texts: readonly string[]): void {
    for (let at = first; at < cells.length; at += width) {
      const cell = cells[at];
      if (isTextCell(cell) && textPosition(cell) < texts.length)
        cells[at] = (cell < 0 ? jsonCell : stringCell)(this.positionOf(texts, textPosition(cell) | 0));
    }
  }

  private positionOf(from: readonly string[], position: number): number {
    const { texts } = this.events[0];
    const text = from[position];
    const slot = position & (RECENT.length - 1);
    const known = RECENT[slot] - 1;
    if (known >= 0 && known < texts.length && texts[known] === text) return known;
    this.textBytes += BYTES_PER_TEXT + text.length;
    return (RECENT[slot] = texts.push(text)) - 1;
  }

  private reserve(rows: number): void {
    if (rows * FACTS <= this.facts.length) return;
    const grown = (old: Float64Array, width: number): Float64Array => {
      const array = new Float64Array(2 * rows * width);
      array.set(old);
      return array;
    };
    this.facts = grown(this.facts, FACTS);
    this.events = this.events.map((each, target) => ({ ...each, cells: grown(each.cells, this.widths[target]) }));
  }
}

function gather(from: Float64Array, width: number, rows: Int32Array, to: Float64Array): void {
  for (let index = 0, at = 0; index < rows.length; index++)
    for (let cell = rows[index] * width, end = cell + width; cell < end; cell++) to[at++] = from[cell];
}

/** Streams may take their times from different fields, and then the first decides. */
export function timeOf(events: readonly Events[], widths: readonly number[], row: number): number | undefined {
  for (let target = 0; target < events.length; target++) {
    const time = events[target].cells[row * widths[target]];
    if (Number.isFinite(time)) return time;
  }
  return undefined;
}
