import type { FieldType } from '../policy.ts';
import type { Zone } from '../values/zone.ts';
import type { Table } from './program.ts';

/**
 * - `integer` is exact to 64 bits and real beyond, as in SQLite.
 * - `number` is an integer where it is whole and fits 64 bits, and else a real.
 * - `any` is such a number or text.
 * - `whole` is an integer that is known to fit a double: a count, a time, a bucket.
 * - `key` is a field's value made fit for a primary key. It is never NULL and is only compared for equality.
 */
export type Type = ValueType | 'whole' | 'boolean' | 'key';
export type ValueType = FieldType | 'number';

/** Whether JavaScript has its NULL as `null`, and not as NaN. */
export const hasNull = (type: Type): boolean => type === 'text' || type === 'any' || type === 'boolean';

/**
 * A primitive, as a template in each language. `$0` is the first operand. In SQL, `#0` is an operand in a place that
 * needs no parentheses. In JavaScript, `?0` is an operand of which only "is it true" matters.
 *
 * Both forms must give the same bits, and neither may fail on any operand: emitters evaluate shared parts eagerly.
 * In JavaScript a NULL number is NaN, and NULL text or truth is `null`.
 */
export interface Operator {
  readonly sql: string;
  /** How tightly the SQL binds; see `Binding`. Without it, the form needs no parentheses. */
  readonly binding?: number;
  /** Absent for what only a view reads. */
  readonly js?: string;
  /** A shorter form of a condition, for where NULL and false are alike. */
  readonly jsTest?: string;
  /** The SQL is long or slow, so it is never repeated. */
  readonly costly?: boolean;
  /** Its one operand shares no part with the SQL around it. */
  readonly sealed?: boolean;
}

export const Binding = { or: 1, and: 2, not: 3, comparison: 4, sum: 5, product: 6, concatenation: 7 } as const;

export type Literal = number | bigint | string | boolean | null;

/** An event's time or one of its inputs, before it is known to be usable. */
export interface Input {
  readonly name: string;
  readonly type: FieldType | 'time';
  /** The time is cell 0. */
  readonly cell: number;
  /** For the time, where it has no offset. */
  readonly zone?: Zone;
}

/** Nodes are immutable, and one that is used twice is evaluated once. */
export type Expr = {
  readonly type: Type;
  readonly nullable: boolean;
  readonly depth: number;
  /** What to call it, should an emitter give it a name. */
  readonly label?: string;
} & (
  | { readonly kind: 'literal'; readonly value: Literal }
  | { readonly kind: 'variable'; readonly name: string }
  | { readonly kind: 'input'; readonly input: Input; readonly form: 'value' | 'key' | 'missing' | 'unusable' }
  /** Of the row that the step or lookup is at. Views say which `row`. */
  | { readonly kind: 'column'; readonly name: string; readonly row?: string }
  | { readonly kind: 'apply'; readonly operator: Operator; readonly operands: readonly Expr[] }
  /** `value` at a table's row, or NULL if there is none. */
  | { readonly kind: 'lookup'; readonly table: Table; readonly key: readonly Expr[]; readonly value: Expr }
  /** Only in views: `value` at the row of `table`, called `pane`, for which `on` holds. */
  | { readonly kind: 'inPane'; readonly table: Table; readonly on: Expr; readonly value: Expr }
  /** Only in views: a FROM clause over the cells of a sketch that belong to the `stored` row, or to its panes. */
  | { readonly kind: 'cells'; readonly table: Table; readonly overPanes?: 'sum' | 'max' }
);

export const literal = (value: Literal, type: Type): Expr => ({
  kind: 'literal',
  value,
  type,
  nullable: value === null,
  depth: 0,
});

export const variable = (name: string, type: Type, nullable = false): Expr => ({
  kind: 'variable',
  name,
  type,
  nullable,
  depth: 0,
});

export const column = ({ name, type }: { name: string; type: Type }, row?: string): Expr => ({
  kind: 'column',
  name,
  row,
  type,
  nullable: true,
  depth: 0,
});

export const lookup = (table: Table, key: readonly Expr[], value: Expr): Expr => ({
  kind: 'lookup',
  table,
  key,
  value,
  type: value.type,
  nullable: true,
  depth: 0,
});

export function apply(
  operator: Operator,
  type: Type,
  operands: readonly Expr[],
  nullable = operands.some((operand) => operand.nullable),
): Expr {
  const depth = operands.reduce((deepest, operand) => Math.max(deepest, operand.depth + 1), 1);
  return { kind: 'apply', operator, operands, type, nullable, depth };
}

/** SQL puts all of an expression into a subquery to name a part of it, where no index can help. This confines that. */
export const sealed = (expr: Expr): Expr => apply({ sql: '$0', js: '$0', sealed: true }, expr.type, [expr]);

export const labelled = (label: string, expr: Expr): Expr => ({ ...expr, label });

export const isLiteral = (expr: Expr, value: Literal): boolean => expr.kind === 'literal' && expr.value === value;

/** A function that replaces variables. What its arguments share, its results share. */
export function substitution(replace: (name: string) => Expr): (expr: Expr) => Expr {
  const done = new Map<Expr, Expr>();
  return function substitute(expr: Expr): Expr {
    if (expr.kind === 'variable') return replace(expr.name);
    if (expr.kind !== 'apply') return expr;
    const result = done.get(expr) ?? { ...expr, operands: expr.operands.map(substitute) };
    done.set(expr, result);
    return result;
  };
}

export function variablesOf(expr: Expr): Set<string> {
  const names = new Set<string>();
  substitution((name) => (names.add(name), expr))(expr);
  return names;
}

/** Each template's text and placeholders in turn. Every command that starts an Engine fills thousands. */
const templateParts = new Map<string, string[]>();
const MOST_TEMPLATES = 4096;

/** Fills a template in one pass, so that text in an operand is never read as a placeholder. */
export function fillTemplate(template: string, operand: (index: number, mark: string) => string): string {
  let parts = templateParts.get(template);
  if (!parts) {
    if (templateParts.size === MOST_TEMPLATES) templateParts.clear();
    templateParts.set(template, (parts = template.split(/([$#?])(\d+)/)));
  }
  let filled = parts[0];
  for (let at = 1; at < parts.length; at += 3) filled += operand(Number(parts[at + 1]), parts[at]) + parts[at + 2];
  return filled;
}
