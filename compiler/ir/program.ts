import type { Measure } from '../aggregates/aggregate.ts';
import type { Grouping } from '../lower/summaries.ts';
import type { Answer, Field, Named, Rollup, Stream } from '../policy.ts';
import type { Hops, Query } from '../query.ts';
import type { Expr, Type, ValueType } from './expr.ts';

/** What a policy does, as tables and the steps that change them. Both emitters print this and nothing else. */
export interface Program {
  readonly streams: readonly StreamProgram[];
}

export interface StreamProgram {
  readonly stream: Stream;
  readonly tables: readonly Table[];
  /** The one-row table that holds the clock. */
  readonly state: Table;
  /** Checks on an event's inputs. They read no table. */
  readonly admission: readonly Step[];
  /** What an event that passes them is given to. Its values read no table either. */
  readonly count: Step & { readonly kind: 'call' };
  /** Runs to move the clock, with the new time as its only input. */
  readonly advance: readonly Step[];
  /** Each comes after those that it calls. */
  readonly procedures: readonly Procedure[];
  readonly views: readonly View[];
  /** Where it counts text that was read as a number. */
  readonly drift?: Table;
  /** What a range is read from. A stream with rollups has panes. */
  readonly rollups: readonly StoredRollup[];
  readonly panes?: Table;
  readonly answers: readonly StoredGrouping[];
  readonly queries: readonly StoredQuery[];
}

export interface StoredGrouping {
  readonly grouping: Grouping;
  readonly table: Table;
  readonly sketches: ReadonlyMap<Answer, Table>;
}

export interface StoredQuery {
  readonly query: Named & Query;
  readonly table: Table;
  /** By the sketch's name. */
  readonly sketches: ReadonlyMap<string, Table>;
  /** Each of the query's own, as its slots are made from. */
  readonly measures: ReadonlyMap<Measure, Measure>;
}

export interface StoredRollup {
  readonly rollup: Rollup;
  readonly table: Table;
  /** For the values that have quantiles. */
  readonly sketches: ReadonlyMap<Field, Table>;
}

export interface Column {
  readonly name: string;
  readonly type: Type;
  /** For a `key`: the type of its field. */
  readonly of?: ValueType;
}

export interface Table {
  readonly name: string;
  /** What its rule calls it. The name may have more, to tell it from another stream's. */
  readonly suffix: string;
  readonly comment: string;
  /**
   * - `single`: one row, there from the start, with the `seed` values.
   * - `keyed`: rows are found by key.
   * - `windowed`: the same, and the key starts with a time, so old rows go cold.
   * - `appended`: rows arrive in key order, and steps never read them.
   * - `ids`: rows are found by an event's id, and most are sought only once.
   */
  readonly kind: 'single' | 'keyed' | 'windowed' | 'appended' | 'ids';
  /** Of type `whole` or `key`, or an id's own. */
  readonly key: readonly Column[];
  readonly columns: readonly Column[];
  readonly seed?: readonly Expr[];
  /** Readers look rows up by the fields that the key encodes. */
  readonly indexed?: boolean;
  readonly expiry?: Expiry;
}

/**
 * Rows whose `column` is below the horizon are deleted whenever the clock enters a new second; an appended table loses
 * only a run of them from its front. No step may write such a row, so what is stored depends on the clock alone and
 * not on when the deleting was done.
 */
export interface Expiry {
  readonly column: Column;
  readonly horizon: (clockSecond: Expr) => Expr;
}

export interface Procedure {
  readonly name: string;
  readonly comment: string;
  readonly parameters: readonly Column[];
  readonly steps: readonly Step[];
}

export type Assignment = readonly [Column, Expr];

export interface Row {
  readonly table: Table;
  readonly key: readonly Expr[];
}

export interface Refusal {
  readonly when: Expr;
  readonly field: string;
  readonly message: string;
  /** The event lacks the field. */
  readonly isMissing: boolean;
}

/** Why an exact stream does not count a usable event, in the order of the checks. */
export const DECLINED = ['repeat', 'late', 'closed'] as const;
export type Declined = (typeof DECLINED)[number];

/** A step with `when` does nothing unless that is true. All of its expressions see the state from before it. */
export type Step = { readonly comment?: string } &
  /** Ends the event at the first that holds. These come before any write. */
  (
    | { readonly kind: 'refuse'; readonly refusals: readonly Refusal[] }
    /** Leaves the procedure. */
    | { readonly kind: 'stop'; readonly when: Expr; readonly notTaken?: boolean }
    /** Only tells the Engine's caller. */
    | { readonly kind: 'noteTooOld'; readonly when: Expr }
    /** Changes a row if it exists; with `thenStop`, that also leaves the procedure. */
    | {
        readonly kind: 'update';
        readonly row: Row;
        readonly when?: Expr;
        readonly set: readonly Assignment[];
        readonly thenStop?: boolean;
        /** What the Engine's caller is told if it stops, as a place in `DECLINED`. */
        readonly declined?: Expr;
      }
    /** Only `set` can read the row. */
    | {
        readonly kind: 'upsert';
        readonly row: Row;
        readonly when?: Expr;
        readonly insert: readonly Expr[];
        readonly set: readonly Assignment[];
      }
    /** Adds a row, key first, that is made while at the row `from`. */
    | {
        readonly kind: 'append';
        readonly table: Table;
        readonly from: Row;
        readonly when?: Expr;
        readonly values: readonly Expr[];
      }
    /** With `from`, it happens only if that row exists, and its expressions can read the row. */
    | {
        readonly kind: 'call';
        readonly procedure: Procedure;
        readonly from?: Row;
        readonly when?: Expr;
        readonly values: readonly Expr[];
      }
  );

/** A name that users read. */
export interface View {
  readonly name: string;
  readonly kind:
    'stream' | 'clock' | 'rollup' | 'answer' | 'query' | 'sample' | 'anomaly' | 'refused' | 'limit' | 'quota';
  readonly stream: string;
  readonly description: string;
  readonly columns: readonly string[];
  /** The columns that sort it. Without any, its own order is the right one. */
  readonly order: readonly string[];
  /** Its rows are those of all of these. */
  readonly selects: readonly Select[];
  /** Stands in for the selects. */
  readonly grouped?: GroupedSelect;
  /** So does this, for a quota's view and for its limits, which are a table that the user fills. */
  readonly quota?: QuotaSelect;
  /** Users may delete its rows. This column of it is the key of the table that it shows. */
  readonly deletedBy?: string;
}

/** Each limit beside the rows of an answer's table, which is `stored`. */
export interface QuotaSelect {
  readonly limits: string;
  readonly table: Table;
  readonly used: Expr;
  /** The start of the wall clock's period, and how a period is named. */
  readonly period?: { readonly now: Expr; readonly label: (start: Expr) => Expr };
}

/** A query's rows, from a table of its panes. Its expressions over a group read the columns of the row `grouped`. */
export interface GroupedSelect extends Pick<Query, 'having' | 'distinct' | 'order' | 'limit' | 'offset'> {
  readonly table: Table;
  /** Only where a window has several panes. Then the `stored` row is a window's key alone. */
  readonly hops?: Hops;
  /** Which windows are shown, by the `stored` row. */
  readonly where?: Expr;
  /** The columns of `grouped`: the window, if there is one, and the keys, which together sort it, and the results. */
  readonly window?: Assignment;
  readonly keys: readonly Assignment[];
  readonly results: readonly GroupResult[];
  readonly values: readonly Expr[];
}

export interface GroupResult {
  readonly name: string;
  /** With hops, it reads the row `folded`, which starts as `initial` and takes in each `pane` of the window in turn. */
  readonly value: Expr;
  readonly folds: readonly { readonly name: string; readonly initial: Expr; readonly next: Expr }[];
}

export interface Select {
  /** Its row is `stored`. */
  readonly from?: Table;
  /** Its row is `pane`, all NULL where nothing matches. */
  readonly pane?: { readonly table: Table; readonly on: Expr };
  readonly values: readonly Expr[];
  readonly where?: Expr;
  /** Sorts the view's rows. */
  readonly arrival?: Expr;
}
