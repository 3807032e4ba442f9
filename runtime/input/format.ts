import type { BatchBuilder } from './builder.ts';
import type { CsvState } from './csv/csv.ts';
import type { JsonState } from './json/lines.ts';
import type { ReadPlan } from './plan.ts';
import type { Window } from './window.ts';

/** What a format works on. */
export interface Reading {
  readonly plan: ReadPlan;
  readonly window: Window;
  readonly builder: BatchBuilder;
}

/** What the start of an input has decided, as plain data with which another reader can go on at a later record. */
export type FormatState = CsvState | JsonState;

/** Reads the records of one input. */
export interface Format {
  /**
   * Moves records from the window to the builder until the batch is at its limit or more bytes are needed. `impatient`
   * says that the input has paused, so a record that may never end should not hold back the ones after it.
   * May throw `NotLoaded`, between two records.
   */
  read(impatient: boolean): void;
  /** Whether it holds a record back to see the next line. It is told of a pause at once, unless a line is half there. */
  readonly looksAhead?: boolean;
  /** Given once another reader could take over at any record. */
  readonly state?: FormatState | undefined;
  /** What is worth saying when the input pauses, or at `last` when no more of it will be read. */
  notes(last: boolean): string[];
}
