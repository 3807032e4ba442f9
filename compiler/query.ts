import type { Aggregate, Measure } from './aggregates/aggregate.ts';
import type { Expr } from './ir/expr.ts';
import type { InputField, Named } from './policy.ts';
import type { Zone } from './values/zone.ts';

/**
 * Windows start at `origin` plus a multiple of `step`, and are made of whole panes. These are places on a `Ruler`, which
 * are epoch seconds in UTC unless they count months.
 */
export interface Hops {
  readonly length: number;
  /** The same as `length` where they tumble. */
  readonly step: number;
  readonly pane: number;
  readonly origin: number;
  readonly inMonths: boolean;
  readonly zone: Zone;
}

/** One of GROUP BY. Its name is that of the variable by which a group's expressions read it. */
export interface GroupKey {
  readonly name: string;
  readonly expr: Expr;
}

/** One use of an aggregate. Its name is that of the variable that holds its result. */
export interface Call {
  readonly name: string;
  readonly aggregate: Aggregate;
  /** Its value is NULL for an event that the FILTER leaves out. */
  readonly measure: Measure;
}

export interface Item extends Named {
  readonly expr: Expr;
  /** The input whose values it shows unchanged, if there is one. */
  readonly shows?: InputField;
}

/** An input that is read as a number, so that text in it is counted as converted or rejected. */
export interface Drifting {
  readonly input: InputField;
  /** WHERE reads it so, and then every event counts. Otherwise only those that pass do. */
  readonly inWhere: boolean;
}

/**
 * A checked SELECT. An event's expressions read variables named after the inputs, and `ts` in microseconds. A group's
 * read those of the keys and calls.
 */
export interface Query {
  /** On one line. */
  readonly definition: string;
  readonly from: Named;
  /** In which times without an offset are read. */
  readonly zone: Zone;
  /** What it reads of an event. `*` is the input with the empty path, which is the whole event as JSON. */
  readonly inputs: readonly InputField[];
  readonly drifting: readonly Drifting[];
  readonly where: Expr | null;
  /** Without grouping there is a row for each event, and `items` and `order` are an event's expressions. */
  readonly isGrouped: boolean;
  readonly keys: readonly GroupKey[];
  readonly calls: readonly Call[];
  readonly items: readonly Item[];
  readonly having: Expr | null;
  readonly distinct: boolean;
  /** NULLs come last either way, and ties are in the order of the keys. */
  readonly order: readonly { readonly expr: Expr; readonly descending: boolean }[];
  /** Infinity where there is none. */
  readonly limit: number;
  readonly offset: number;
  /** Only a grouped query has one. */
  readonly window: Hops | 'all' | null;
  /** How long a file keeps a window after its end, in seconds, or Infinity. */
  readonly keep: number;
}
