import { column, type Expr, lookup } from '../ir/expr.ts';
import type { Column, Expiry, StreamProgram, Table } from '../ir/program.ts';
import { rowOf } from '../lower/builder.ts';
import { CLOCK } from '../rules/clock.ts';
import { secondOf } from '../rules/grid.ts';
import { INTEGER_MAX } from '../values/number.ts';
import { expressionSql } from './expression.ts';
import { clauses, subquery } from './layout.ts';
import { identifier } from './quote.ts';

/** A view whose trigger deletes an appended table's rows up to the key that is inserted. */
const trimmerOf = ({ name }: Table): string => `_${name}_trim`;

/** SQLite deletes in one pass only if the condition has no subquery, so the end of the run is passed in. */
export const trimmers = ({
  tables,
}: StreamProgram): { name: string; comment: string; parameters: Column[]; body: string }[] =>
  tables
    .filter(({ kind, expiry }) => kind === 'appended' && expiry)
    .map((table) => {
      const key = identifier(table.key[0].name);
      return {
        name: trimmerOf(table),
        comment: `Deletes the rows of ${table.name} that arrived before a given one.`,
        parameters: [table.key[0]],
        body: `DELETE FROM ${identifier(table.name)} WHERE ${key} < NEW.${key};`,
      };
    });

/** With `before`, the clock's second before it moved, a scan is skipped while its horizon stands still. */
function deleteSql(table: Table, expiry: Expiry, second: Expr, before?: Expr): string {
  const [name, time, first] = [table.name, expiry.column.name, table.key[0].name].map(identifier);
  const horizon = expressionSql(expiry.horizon(second));
  if (table.kind === 'appended') {
    const oldestKept = clauses(
      `SELECT ${first} FROM ${name}`,
      // As a subquery it is worked out once, and not for each row.
      `WHERE ${time} >= ${subquery(`SELECT ${horizon}`)}`,
      `ORDER BY ${first} LIMIT 1`,
    );
    const end = `coalesce(${subquery(oldestKept)}, ${INTEGER_MAX})`;
    return before
      ? clauses(`INSERT INTO ${identifier(trimmerOf(table))}`, `VALUES (${end});`)
      : clauses(`DELETE FROM ${name}`, `WHERE ${first} < ${end};`);
  }
  const hasMoved = before && time !== first ? `${horizon} IS NOT ${expressionSql(expiry.horizon(before))} AND ` : '';
  return clauses(`DELETE FROM ${name}`, `WHERE ${hasMoved}${time} < ${horizon};`);
}

const deleteAll = ({ tables }: StreamProgram, second: Expr, before?: Expr): string[] =>
  tables.flatMap((table) => (table.expiry ? [deleteSql(table, table.expiry, second, before)] : []));

/** The condition and body of a trigger on the clock's row, unless nothing ever expires. */
export function retentionTrigger(program: StreamProgram): { when: string; body: string } | undefined {
  const [now, before] = ['NEW', 'OLD'].map((row) => secondOf(column(CLOCK, row)));
  const statements = deleteAll(program, now, before);
  if (statements.length === 0) return undefined;
  return {
    when: `NEW.${CLOCK.name} IS NOT OLD.${CLOCK.name} AND ${expressionSql(now)} IS NOT ${expressionSql(before)}`,
    body: statements.join('\n'),
  };
}

/** The same deletions, as statements that stand by themselves. */
export const retentionStatements = (program: StreamProgram): string[] =>
  deleteAll(program, lookup(program.state, rowOf(program.state).key, secondOf(column(CLOCK))));
