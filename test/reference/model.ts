// The reference evaluator's own idea of a policy and of what happens to it. Nothing here comes from the product.

/** As SQLite types them: a bigint is an integer and a number is a real. */
export type Value = null | bigint | number | string;

/** What a client may bind, usable or not. */
export type Input = Value | Uint8Array;

export type FieldType = 'text' | 'integer' | 'real';
/** An `any` is text or a number, as it came. A `number` is an integer whenever it is whole and fits, else a real. */
export type Type = FieldType | 'boolean' | 'any' | 'number';

export type Expr =
  | { kind: 'literal'; type: Type; value: Value }
  /** A `spelling` is how a query writes it, if not as its name. */
  | { kind: 'field'; type: Type; name: string; spelling?: string }
  | { kind: 'operation'; type: Type; operator: string; operands: Expr[] };

/** As written in a policy: `90s`, `1w`, `1mo`. */
export type Duration = string;

export interface Field {
  name: string;
  role: 'id' | 'key' | 'value' | 'field';
  type: FieldType | 'any';
  optional?: boolean;
  /** Makes a key computed, and a value a derive. */
  expr?: Expr;
  /** Declared only by its use in the stream's `where`. */
  implicit?: boolean;
}

export interface Rollup {
  window: Duration;
  keep: Duration | 'forever';
  quantiles: string[];
}

export interface Allowance {
  count: number;
  window: Duration;
}

export interface AnomalyRule {
  value: string;
  log: boolean;
  change: boolean;
  threshold: number;
  memory?: number;
  warmup?: number;
  keep?: Allowance;
}

export type Period = 'hour' | 'day' | 'week' | 'month' | 'year';

export interface Answer {
  name: string;
  aggregate: string;
  field?: string;
  where?: Expr;
  by: string[];
  per?: Period;
}

export interface Term {
  name: string;
  expr: Expr;
  spelling?: string;
}

export interface Call {
  name: string;
  /** `distinct` is count(DISTINCT ...). */
  aggregate: string;
  type: Type;
  operand?: Expr;
  filter?: Expr;
}

export interface Item extends Term {
  isAliased: boolean;
}

export interface Sort extends Omit<Term, 'name'> {
  descending: boolean;
}

export interface Hops {
  length: Duration;
  step: Duration;
}

/** Where there are keys or calls, the items, HAVING and ORDER BY read those by their names, and not the event's fields. */
export interface Query {
  name: string;
  zone?: string;
  sourceAlias?: string;
  distinct: boolean;
  items: Item[];
  where?: Expr;
  keys: Term[];
  calls: Call[];
  having?: Expr;
  window?: Hops | 'all';
  keep?: Duration;
  orderBy: Sort[];
  limit?: number;
  offset?: number;
}

export interface Exact {
  /** For the field whose role is `id`. */
  repeats?: Duration | 'forever';
  late?: Duration;
  period?: { unit: Period; close: Duration; zone?: string };
  /** Then the stream's `raw` runs from the closing. */
  rawUntilClosed?: boolean;
}

export interface Stream {
  name: string;
  /** The same for all streams and queries of a policy. */
  zone?: string;
  exact?: Exact;
  /** Declared only by its queries. */
  isImplied?: boolean;
  where?: Expr;
  /** In declared order. */
  fields: Field[];
  raw?: Duration | 'forever';
  rollups: Rollup[];
  accuracyPercent?: number;
  samples?: Allowance;
  anomalies: AnomalyRule[];
  future?: Duration | 'any';
  leap?: Duration | 'any';
  answers: Answer[];
  queries?: Query[];
}

export type Policy = Stream[];

/** An event has one input for each of `inputsOf(stream)`. A step without inputs advances the clock to `ts`. */
export interface Step {
  stream: number;
  ts: Input;
  inputs?: Input[];
}

/** An event that was counted. `fields` holds its inputs, its computed fields and `ts`. */
export interface Counted {
  micros: number;
  fields: Map<string, Value>;
}

const ROLES = ['id', 'key', 'value', 'field'];

/** The columns of the stream's own view, after `ts`. */
export const inputsOf = (stream: Stream): Field[] =>
  ROLES.flatMap((role) => stream.fields.filter((field) => field.role === role && !field.expr));

export const computedOf = (stream: Stream): Field[] => stream.fields.filter((field) => field.expr);
export const keysOf = (stream: Stream): Field[] => stream.fields.filter((field) => field.role === 'key');
export const valuesOf = (stream: Stream): Field[] => stream.fields.filter((field) => field.role === 'value');

/** The same for two lists of values only if their types and values are. */
export const identityOf = (values: readonly unknown[]): string =>
  JSON.stringify(values.map((value) => `${typeof value} ${String(value)}`));

export const keyOf = (event: Counted, names: readonly string[]): Value[] =>
  names.map((name) => event.fields.get(name) ?? null);

export function groupBy<Item>(items: readonly Item[], label: (item: Item) => unknown[]): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const identity = identityOf(label(item));
    if (!groups.get(identity)?.push(item)) groups.set(identity, [item]);
  }
  return groups;
}
