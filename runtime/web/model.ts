// What the server tells the dashboard. Times are epoch seconds.

export type Cell = null | number | bigint | string;

/** The value that some keys must have. Integers are written as text. */
export type Filter = ReadonlyMap<string, string | null>;

/** The ranges to pick from, with their lengths. */
export const RANGES: ReadonlyMap<string, number> = new Map([
  ['5m', 300],
  ['15m', 900],
  ['1h', 3600],
  ['6h', 6 * 3600],
  ['1d', 86_400],
  ['7d', 7 * 86_400],
  ['30d', 30 * 86_400],
  ['1y', 365 * 86_400],
]);

export type Statistic = 'percentiles' | 'avg' | 'sum' | 'min' | 'max' | 'last' | 'change';

export interface ValueLayout {
  readonly name: string;
  /** Whether every event has it. */
  readonly isRequired: boolean;
  readonly hasPercentiles: boolean;
  readonly hasAnomalies: boolean;
  /** What the policy seems to care about most. */
  readonly statistic: Statistic;
}

/** Answers with the same keys, period and condition, which make one table. */
export interface AnswersLayout {
  readonly by: readonly string[];
  readonly period: string | null;
  readonly answers: readonly { readonly name: string; readonly definition: string }[];
}

export interface StreamLayout {
  readonly name: string;
  readonly keys: readonly string[];
  /** The key that is a log template's number. */
  readonly templateKey: string | null;
  readonly values: readonly ValueLayout[];
  /** Empty without rollups. */
  readonly ranges: readonly string[];
  readonly range: string;
  readonly answers: readonly AnswersLayout[];
  readonly quotas: readonly { readonly name: string; readonly by: readonly string[] }[];
  readonly queries: readonly { readonly name: string; readonly definition: string }[];
  /** The kinds of whole events that it keeps. */
  readonly kept: readonly ('anomaly' | 'sample' | 'stream')[];
  readonly isExact: boolean;
  /** An event as JSON, or null where the stream reads log lines. */
  readonly example: string | null;
}

export interface Layout {
  readonly file: string;
  readonly zone: string;
  readonly hasLogs: boolean;
  readonly streams: readonly StreamLayout[];
}

export interface Pulse {
  /** Changes when the layout must be read again. */
  readonly layout: string;
  /** Changes with nearly every write. */
  readonly version: string;
  /** For each stream. Null before its first event. */
  readonly clocks: readonly (number | null)[];
  readonly rejects: number;
}

/** The texts of the log templates that a reply mentions. */
export type Templates = readonly (readonly [id: Cell, text: string])[];

/** One page of rows. */
export interface Page {
  readonly columns: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
  readonly hasMore: boolean;
  readonly sort?: { readonly column: string; readonly descending: boolean };
  /** The latest first. */
  readonly periods?: readonly { readonly id: string; readonly label: string }[];
  readonly period?: string;
  readonly templates?: Templates;
  readonly notes?: readonly string[];
}

export const PAGE_ROWS = 10;

/** A rollup's columns, each with a cell for every step. */
export type Series = Readonly<Record<string, readonly Cell[]>>;

export interface Charts {
  /** Where each step starts, and then where the last one ends. Empty where there are no steps. */
  readonly edges: readonly number[];
  readonly step: string;
  readonly rollups: readonly string[];
  readonly total: Series;
  /** The busiest values of the key to split by. */
  readonly groups: readonly { readonly key: Cell; readonly series: Series }[];
  readonly hasMoreGroups: boolean;
  readonly templates?: Templates;
  readonly notes: readonly string[];
}

/** JSON, in which 64-bit integers and infinities survive. */
export const encode = (reply: unknown): string =>
  JSON.stringify(reply, (_, value: unknown) => {
    if (typeof value === 'bigint') return { $integer: String(value) };
    return value === Infinity || value === -Infinity ? { $real: String(value) } : value;
  });

export const decode = (text: string): unknown =>
  JSON.parse(text, (_, value: { $integer?: string; $real?: string } | null) =>
    value?.$integer ? BigInt(value.$integer) : value?.$real ? Number(value.$real) : value,
  );
