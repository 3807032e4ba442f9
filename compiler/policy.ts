import type { Path, Span } from '../grammar/syntax.ts';
import type { Aggregate } from './aggregates/aggregate.ts';
import type { Expr } from './ir/expr.ts';
import type { Logs } from './logs.ts';
import type { Query } from './query.ts';
import type { Grid } from './rules/grid.ts';
import type { Zone } from './values/zone.ts';

/** A checked policy: names resolved, types known, defaults filled in. Lengths of time are seconds, or Infinity. */
export interface Policy {
  readonly text: string;
  /** The same for two texts that differ only in layout and comments. */
  readonly fingerprint: string;
  readonly zone: Zone;
  readonly streams: readonly Stream[];
  readonly logs: Logs | null;
}

/** Only a field that nobody declared is `any`: each of its values is text or a number, as it came. */
export type FieldType = 'text' | 'integer' | 'real' | 'any';

export interface Named {
  readonly name: string;
  readonly span: Span;
}

export interface Field extends Named {
  readonly role: 'id' | 'key' | 'value' | 'field';
  readonly type: FieldType;
  /** An event for which this is NULL is unusable. */
  readonly required: boolean;
}

export interface InputField extends Field {
  /** Where the readers find it: its own name, unless the policy says `from`. */
  readonly path: Path;
  /** Declared `optional`, or a plain `field`. A CSV header may lack such a column. */
  readonly optional: boolean;
  /** For `any`: it is only ever read as a number, so a format without types may take `1.50` or `012` for one. */
  readonly numeric?: boolean;
}

export interface ComputedField extends Field {
  /** Over the variables named after the inputs, and `ts`. */
  readonly expr: Expr;
  /** For an integer key: true where its formula gives a number that it cannot hold. */
  readonly isNotWhole?: Expr;
}

export interface Windows {
  readonly grid: Grid;
  readonly zone: Zone;
  readonly keep: number;
}

export interface Rollup extends Named, Windows {
  readonly quantiles: readonly Field[];
}

/** So many whole events per window and key. */
export interface Allowance extends Windows {
  readonly count: number;
}

export interface AnomalyRule {
  readonly value: Field;
  readonly log: boolean;
  readonly change: boolean;
  readonly threshold: number;
  readonly memory: number;
  readonly warmup: number;
  readonly kept: Allowance;
}

export type Period = 'hour' | 'day' | 'week' | 'month' | 'year';

export interface Answer extends Named {
  /** The declaration as written, on one line. */
  readonly definition: string;
  readonly aggregate: Aggregate;
  readonly field: Field | null;
  /** Answers with the same `identity` have the same condition. */
  readonly where: { readonly condition: Expr; readonly identity: string } | null;
  readonly by: readonly Field[];
  readonly period: Period | null;
}

/** A limit on an answer, for each group of its keys. */
export interface Quota extends Named {
  readonly answer: Answer;
}

/** What an exact stream declines to count. */
export interface Exactness {
  readonly id: { readonly field: InputField; readonly repeats: number } | null;
  readonly late: number;
  /** A period closes `close` after its end. */
  readonly period: { readonly unit: Period; readonly close: number; readonly zone: Zone } | null;
  /** Whether `rawKeep` runs from when an event's period closes, and not from its own time. */
  readonly rawUntilClosed: boolean;
}

/**
 * How a migrated stream is stored apart from its policy, because some of it has seen fewer events than the rest and so
 * cannot share their count. Plain data, which the file keeps.
 */
export interface Layout {
  /** Values that are summarised as if they were optional, since earlier events lacked them. */
  readonly sparse: readonly string[];
  /** Answers share a table only within a cohort. Those that are not listed are of cohort 0. */
  readonly cohorts: readonly (readonly [answer: string, cohort: number])[];
  /** A rollup's sketch of a value is whole from the window that starts at this epoch second. */
  readonly sketchedFrom: readonly (readonly [rollup: string, value: string, second: number])[];
}

export interface Stream extends Named {
  readonly layout?: Layout;
  /** What an event brings besides `ts`, in the order of the stream's columns: the id, keys, values, then fields. */
  readonly inputs: readonly InputField[];
  readonly computed: readonly ComputedField[];
  readonly keys: readonly Field[];
  readonly values: readonly Field[];
  readonly time: { readonly path: Path; readonly format: string | null } | null;
  /** The policy's. */
  readonly zone: Zone;
  readonly fromLogs: boolean;
  readonly where: Expr | null;
  /** Null where no raw events are kept. */
  readonly rawKeep: number | null;
  readonly rollups: readonly Rollup[];
  /** The sketches' relative error, as a fraction. */
  readonly accuracy: number;
  readonly samples: Allowance | null;
  readonly anomalies: readonly AnomalyRule[];
  readonly future: number;
  readonly leap: number;
  readonly exact: Exactness | null;
  readonly answers: readonly Answer[];
  readonly quotas: readonly Quota[];
  readonly queries: readonly (Named & Query)[];
}
