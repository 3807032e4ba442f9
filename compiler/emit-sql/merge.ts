// Statements that bring the rows of one table into another, for work on whole files.
import type { Slot } from '../aggregates/aggregate.ts';
import { column, type Expr, literal } from '../ir/expr.ts';
import { and, TRUE } from '../ir/logic.ts';
import type { Assignment, Column, Table } from '../ir/program.ts';
import { mergeInto } from '../lower/summaries.ts';
import { expressionSql } from './expression.ts';
import { identifier } from './quote.ts';
import { setSql } from './steps.ts';

/** Its expressions read the row `stored` of the table that the rows come from. */
export interface Transfer {
  readonly into: Table;
  /** For any of its columns, the key's included. A slot that is left out starts as that of no event, and the rest as NULL. */
  readonly values: readonly Assignment[];
  readonly where?: readonly Expr[];
  /** What becomes of a row that is there already. By default it takes the values. */
  readonly set?: readonly Assignment[];
}

/** A column of the row that has met another with its key. */
export const arriving = (stored: Column): Expr => column(stored, 'excluded');

/** The aggregates' own merge, as a transfer's `set`. */
export const mergedSlots = (slots: readonly Slot[]): Assignment[] => mergeInto(slots, arriving);

/** `from` is SQL for a table. SQLite takes its rows one at a time, so this needs no memory for them. */
export function transferSql({ into, values, where = [], set }: Transfer, from: string): string {
  const given = new Map(values.map(([{ name }, value]) => [name, value]));
  const selected = [...into.key, ...into.columns].map(
    (stored) => given.get(stored.name) ?? (stored as Partial<Slot>).ofNoEvent ?? literal(null, stored.type),
  );
  const changes =
    set ?? into.columns.filter(({ name }) => given.has(name)).map((stored): Assignment => [stored, arriving(stored)]);
  return `INSERT INTO ${identifier(into.name)}
SELECT ${selected.map(expressionSql).join(', ')}
FROM ${from} AS stored WHERE ${expressionSql(and(TRUE, ...where))}
ON CONFLICT DO ${changes.length > 0 ? `UPDATE ${setSql(changes)}` : 'NOTHING'}`;
}
