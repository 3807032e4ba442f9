// What an aggregation gives. Times are microseconds since 1970.
import type { InputField } from '../../../compiler/policy.ts';
import type { Zone } from '../../../compiler/values/zone.ts';

/** A boolean, an array or an object, which JSON output shows as it is. */
export class JsonText {
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }
}

/** Stands for the keys in the row of those that found no room. No event can hold it. */
export const OTHER = Object.freeze({ toString: (): string => '__other__' });

export type Value = string | number | bigint | null | JsonText | typeof OTHER;

/** The keys that came after a window was full. */
export interface Folded {
  readonly keys: number;
  /** Many keys are counted by a sample, to about 1%. */
  readonly isEstimate: boolean;
  readonly events: number;
}

/** What keeping only the heaviest keys has cost. */
export interface Trimmed {
  /** No key lacks more events than this, so 0 means that the rows are exact and are the heaviest. */
  readonly error: number;
  /** Those that are in no kept group. */
  readonly events: number;
}

export interface WindowResult {
  /** -Infinity and Infinity where the query has no windows in time. */
  readonly start: number;
  readonly end: number;
  /** Its start on the query's `Ruler`. */
  readonly place: number;
  /** In which its times are shown. */
  readonly zone: Zone;
  /** The select list, with `*` expanded. */
  readonly columns: readonly string[];
  /** In their final order. HAVING may leave none. */
  readonly rows: Value[][];
  /** Where this is set, the row of OTHER is last, unless HAVING or LIMIT left it out. */
  readonly folded: Folded | null;
  /** Set where `top` left any key out. */
  readonly trimmed: Trimmed | null;
}

/** Text where a number was wanted. */
export interface Drift {
  readonly input: InputField;
  readonly converted: number;
  readonly rejected: number;
  readonly firstRejected: string | null;
}

/** What an aggregation knows besides its groups. It is plain data, so that a later run can go on from it. */
export interface Tally {
  /** Events that passed WHERE after all of their windows had closed. */
  late: number;
  /** Those for which only some had. */
  partlyLate: number;
  /** For each of `Query.drifting`. */
  drift: { converted: number; rejected: number; firstRejected: string | null }[];
  /** For each of `Query.inputs`, the kinds of value that it has held, as bits. They decide how it is shown. */
  held: number[];
}
