// Joins, by trying every pair of rows in the written order. Nothing is pushed down, hashed or reordered.
import { holds } from './expression.ts';
import type { Expr, Type, Value } from './model.ts';

export interface Table {
  /** In a query, each column is the field `name.column`. */
  name: string;
  types: Record<string, Exclude<Type, 'number'>>;
  rows: Record<string, Value>[];
}

export interface Join {
  table: Table;
  isLeft: boolean;
  on: Expr;
}

type Fields = Map<string, Value>;

const fieldsOf = ({ name, rows }: Table): Fields[] =>
  rows.map((row) => new Map(Object.entries(row).map(([column, value]) => [`${name}.${column}`, value])));

/** A field that a row lacks is NULL. */
export function joinedRows(first: Table, joins: Join[]): Fields[] {
  return joins.reduce(
    (rows, { table, isLeft, on }) =>
      rows.flatMap((left) => {
        const pairs = fieldsOf(table).map((right): Fields => new Map([...left, ...right]));
        const matches = pairs.filter((pair) => holds(on, pair, { inFile: false }));
        return matches.length === 0 && isLeft ? [left] : matches;
      }),
    fieldsOf(first),
  );
}
