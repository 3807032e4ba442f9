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
  cell(digest: Expr): Expr;
  ofOneEvent(digest: Expr): Expr;
  merge(earlier: Expr, later: Expr): Expr;
}

/** SQL over one group's cells. `query` gets a FROM clause with the columns `_cell` and `_value`, and may use `$0`. */
export type ReadCells = (query: (from: string) => string, type: Expr['type'], operands?: readonly Expr[]) => Expr;

export interface Aggregate {
  readonly name: string;
  /** Whether it works on the stream alone, on any key or value, or only on numbers. */
  readonly takes: 'events' | 'field' | 'number';
  slots(measure: Measure): readonly Slot[];
  sketch?(measure: Measure): Sketch;
  read(summary: Summary, measure: Measure, cells: ReadCells): Expr;
}

/** Each slot once, with all that it needs. */
export function withNeeds(slots: readonly Slot[]): Slot[] {
  const all = slots.flatMap((slot) => [...withNeeds(slot.needs ?? []), slot]);
  return [...new Map(all.map((slot) => [slot.name, slot])).values()];
}

export const ofOneEvent: Summary = (slot) => slot.ofOneEvent;
