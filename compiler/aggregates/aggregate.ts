import type { Expr } from '../ir/expr.ts';
import type { Column } from '../ir/program.ts';

/** What is summarised: one field of each event. */
export interface Measure {
  /** Unique within the stream. */
  readonly name: string;
  /** Events for which it is NULL are skipped. */
  readonly value: Expr;
  readonly time: Expr;
  /** The relative error that a percentile may have. */
  readonly accuracy: number;
}

/** One number of a summary. Slots of the same name are the same slot, which is how aggregates share state. */
export interface Slot extends Column {
  /** The other slots that `merge` reads. */
  readonly needs?: readonly Slot[];
  /** Set where merging (a, b) and then c may differ from merging a and (b, c), as it does by rounding. */
  readonly dependsOnOrder?: boolean;
  readonly ofNoEvent: Expr;
  readonly ofOneEvent: Expr;
  /** `later` arrived after `earlier` and has at least one event. */
  merge(earlier: Summary, later: Summary): Expr;
}

export type Summary = (slot: Slot) => Expr;

/** State that is too large for slots: numbered cells, of which an event changes one. */
export interface Sketch {
  readonly name: string;
  readonly description: string;
  /** The costly part, worked out once for an event, however many sketches it enters. */
  readonly digest: Expr;
  /** Set where the cells are numbered below this multiple of 4, values are below 128, and the greater one is kept. */
  readonly bytes?: number;
  cell(digest: Expr): Expr;
  /** Above zero. */
  ofOneEvent(digest: Expr): Expr;
  merge(earlier: Expr, later: Expr): Expr;
  /** The SQL aggregate that does the same over many rows. */
  readonly mergeSql: 'sum' | 'max';
}

/** The cells in use of one group's sketch, in no order. */
export interface Cells {
  forEach(visit: (cell: number, value: number) => void): void;
}

/** A reading of one group's cells, in each language. Both must give the same number. */
export interface CellReader {
  /** Gets a FROM clause with the columns `_cell` and `_value`, and may use `$0`. */
  sql(from: string): string;
  /** NULL is NaN. */
  js(cells: Cells, ...operands: number[]): number;
}

export type ReadCells = (reader: CellReader, type: Expr['type'], operands?: readonly Expr[]) => Expr;

/** What can be asked of a group whose values are all kept. */
export interface KeptValues {
  distinctCount(): Expr;
  /** The least has rank 1. */
  atRank(rank: Expr): Expr;
}

export interface Aggregate {
  readonly name: string;
  /** Whether it works on the stream alone, on any key or value, or only on numbers. */
  readonly takes: 'events' | 'field' | 'number';
  /** The types other than numbers that a SELECT may give it. */
  readonly alsoTakes?: readonly Expr['type'][];
  slots(measure: Measure): readonly Slot[];
  sketch?(measure: Measure): Sketch;
  read(summary: Summary, measure: Measure, cells: ReadCells): Expr;
  /** Takes the place of `sketch` and `read` where the input is finite. */
  readExactly?(summary: Summary, measure: Measure, values: KeptValues): Expr;
}

/** Each slot once, with all that it needs. */
export function withNeeds(slots: readonly Slot[]): Slot[] {
  const all = slots.flatMap((slot) => [...withNeeds(slot.needs ?? []), slot]);
  return [...new Map(all.map((slot) => [slot.name, slot])).values()];
}

export const ofOneEvent: Summary = (slot) => slot.ofOneEvent;
