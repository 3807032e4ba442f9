import type { Events } from '../engine/events.ts';
import { decode } from './bytes.ts';

/** The memory of one batch, with an entry per record. It is used again once the batch has been dealt with. */
export interface Rows {
  /** Per target, as `Events` has them. */
  readonly cells: readonly Float64Array[];
  /** NaN where a record's number could not be read. */
  readonly seqs: Float64Array;
  readonly lines: Float64Array;
  /** Where each record starts and ends, in pairs, counted from `Batch.base` before the first of `bytes`. */
  readonly spans: Int32Array;
  readonly bytes: Uint8Array;
}

/** A place between two records. */
export interface Place {
  /** In the input as UTF-8, after any decompression. */
  readonly offset: number;
  readonly line: number;
}

/** A run of records, readable or not. Batches must be taken in order, because they share their texts. */
export interface Batch {
  readonly count: number;
  readonly rows: Rows;
  readonly base: number;
  /** The offset in the input from which the spans count. */
  readonly origin: number;
  /** Whether the texts of earlier batches are dropped before `newTexts` are added. */
  readonly restartsTexts: boolean;
  readonly newTexts: readonly string[];
  /** Per target, as `Events` has them. Null where there are none. */
  readonly wide: readonly Map<number, bigint>[] | null;
  /** False where no field's cell is UNUSABLE. */
  readonly hasUnusable: boolean;
  /** Why records could not be read, by row. Their cells mean nothing. */
  readonly faults: ReadonlyMap<number, string> | null;
  /** What the reader decided or noticed that the user should know. */
  readonly notes: readonly string[];
  /** Whether each sequence number is one more than the one before it. */
  readonly consecutive: boolean;
  /** The greatest time among the cells. */
  readonly newest: number;
  /** Whether it was closed for lack of room, so that more input is at hand. */
  readonly backlog: boolean;
  readonly end: Place;
  /** Whether its last record ends the input without a line end, and so may be half written. */
  readonly unterminated: boolean;
}

/** A record as the input had it. */
export function recordText({ rows, base }: Batch, row: number): string {
  return decode(rows.bytes, rows.spans[2 * row] - base, rows.spans[2 * row + 1] - base);
}

/** Where a record starts. A reader that resumes there gives that record first. */
export const placeOf = ({ rows, origin }: Batch, row: number): Place => ({
  offset: origin + rows.spans[2 * row],
  line: rows.lines[row],
});

const NONE_WIDE = new Map<number, bigint>();

/** Returns a function that gives each target's events, to be called once for every batch of one reader. */
export function unpacker(): (batch: Batch) => Events[] {
  let texts: string[] = [];
  return ({ rows, restartsTexts, newTexts, wide }) => {
    if (restartsTexts) texts = [];
    for (const text of newTexts) texts.push(text);
    return rows.cells.map((cells, target) => ({ cells, texts, wide: wide?.[target] ?? NONE_WIDE }));
  };
}
