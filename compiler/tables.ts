// A checked query over tables, as the planner takes it.
import type { Expression, Path } from '../grammar/syntax.ts';
import type { Expr } from './ir/expr.ts';
import type { Query } from './query.ts';

/** `any` is for values of mixed kinds, and for arrays and objects. */
export type ColumnType = 'integer' | 'real' | 'text' | 'boolean' | 'any';

export interface Column {
  /** One step, its name, unless it is nested. */
  readonly path: Path;
  readonly type: ColumnType;
}

export interface Schema {
  /** For plans and messages: `orders.csv`, `sales at version 3`. */
  readonly description: string;
  /** What `*` stands for. No two have the same name. */
  readonly columns: readonly Column[];
  /** A value inside a column, such as `req.ms`. Undefined where no row is known to have it. */
  nested?(path: Path): Column | undefined;
  /** The number of rows, or an estimate. */
  readonly rows: number;
  /** The names of the columns that look like times. */
  readonly times?: readonly string[];
}

/** Some of a query's relations, a bit for each. */
export type RelationSet = number;

export const isWithin = (some: RelationSet, all: RelationSet): boolean => (some & ~all) === 0;

/** One mention of a table in FROM or JOIN. */
export interface Relation {
  /** Its place among them. */
  readonly index: number;
  readonly table: string;
  /** The table's name, where it has no other. */
  readonly alias: string;
  readonly schema: Schema;
  /** Whether a `*` stands for its columns. */
  readonly showsAll: boolean;
}

export interface UsedColumn {
  /** That of the variable by which expressions read it. */
  readonly name: string;
  /** As a user would write it. */
  readonly label: string;
  readonly relation: Relation;
  readonly column: Column;
}

export interface Operand {
  readonly expr: Expr;
  readonly reads: RelationSet;
  readonly node: Expression;
}

/** A piece of WHERE or ON, between ANDs. */
export interface Predicate extends Operand {
  readonly text: string;
  /** For an equality, two values that are the same exactly where it holds. */
  readonly sides?: readonly [Operand, Operand];
}

export interface TableQuery {
  /** Without its WHERE. */
  readonly query: Query;
  readonly relations: readonly Relation[];
  /** One for each relation after the first. */
  readonly joins: readonly { readonly isLeft: boolean; readonly on: readonly Predicate[] }[];
  readonly where: readonly Predicate[];
  /** By the variable's name. */
  readonly columns: ReadonlyMap<string, UsedColumn>;
  /** What gives the variable `ts`, where something needs it. */
  readonly time: UsedColumn | undefined;
  /** The column that a part of the query's text is, if it is one. */
  columnAt(node: Expression): UsedColumn | undefined;
  /** For plans. */
  readonly written: {
    readonly items: readonly Expression[];
    readonly keys: readonly Expression[];
    readonly text: Readonly<Record<'keys' | 'calls' | 'having' | 'window' | 'order', string>>;
  };
}

/** The two sides of an equality by which rows of `left` find those of `right`, in that order. */
export function keyBetween(
  { sides }: Predicate,
  left: RelationSet,
  right: RelationSet,
): [Operand, Operand] | undefined {
  if (!sides || sides.some(({ reads }) => reads === 0)) return undefined;
  const [a, b] = isWithin(sides[0].reads, left) ? sides : [sides[1], sides[0]];
  return isWithin(a.reads, left) && isWithin(b.reads, right) ? [a, b] : undefined;
}
