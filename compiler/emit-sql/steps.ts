import { type Expr, isLiteral } from '../ir/expr.ts';
import type { Assignment, Row, Step } from '../ir/program.ts';
import { expressionSql, matchSql, SqlScope } from './expression.ts';
import { clauses, indent, list, parenthesised, subquery } from './layout.ts';
import { comment, identifier, textLiteral } from './quote.ts';

const condition = (when: Expr | undefined): Expr | undefined => (when && !isLiteral(when, true) ? when : undefined);

function whereSql(row: Row, when: Expr | undefined): string {
  if (!when) return `WHERE ${matchSql(row)}`;
  const scope = new SqlScope([when]);
  return clauses(
    `WHERE ${matchSql(row)}`,
    `AND ${scope.needsDefinitions(when) ? expressionSql(when) : scope.conjunct(when)}`,
  );
}

/** The assignments that share large parts are made together, from one subquery. */
export function setSql(assignments: readonly Assignment[]): string {
  const scope = new SqlScope(assignments.map(([, value]) => value));
  const together = assignments.filter(([, value]) => scope.needsDefinitions(value));
  const items = assignments
    .filter((assignment) => !together.includes(assignment))
    .map(([{ name }, value]) => `${identifier(name)} = ${scope.sql(value)}`);
  if (together.length > 0) {
    items.push(
      `${parenthesised(together.map(([{ name }]) => identifier(name)))} = ${subquery(scope.select(together.map(([, value]) => value)))}`,
    );
  }
  return list('SET', items);
}

/** VALUES where it can be: SQLite copies the rows of a SELECT to a temporary table before it runs a trigger on them. */
function rowsSql(values: readonly Expr[], when: Expr | undefined, from?: Row): string {
  if (from)
    return clauses(
      list('SELECT', values.map(expressionSql)),
      `FROM ${identifier(from.table.name)}`,
      whereSql(from, when),
    );
  return when
    ? new SqlScope([...values, when]).select(values, when)
    : `VALUES ${parenthesised(values.map(expressionSql))}`;
}

function statements(step: Step): string[] {
  switch (step.kind) {
    case 'refuse': {
      const whens = step.refusals.map(
        ({ when, message }) => `WHEN ${expressionSql(when)}\n  THEN RAISE(ABORT, ${textLiteral(message)})`,
      );
      return whens.length > 0 ? [`SELECT CASE\n${indent(whens.join('\n'))}\nEND`] : [];
    }
    case 'stop':
      return [clauses('SELECT RAISE(IGNORE)', `WHERE ${expressionSql(step.when)}`)];
    case 'noteTooOld':
      return [];
    case 'update': {
      const update = clauses(
        `UPDATE ${identifier(step.row.table.name)}`,
        setSql(step.set),
        whereSql(step.row, condition(step.when)),
      );
      return step.thenStop ? [update, 'SELECT RAISE(IGNORE) WHERE changes() > 0'] : [update];
    }
    case 'upsert': {
      // A client's OR IGNORE or OR REPLACE would override an OR clause here, but not ON CONFLICT.
      const onConflict = step.set.length > 0 ? `ON CONFLICT DO UPDATE ${setSql(step.set)}` : 'ON CONFLICT DO NOTHING';
      return [
        clauses(
          `INSERT INTO ${identifier(step.row.table.name)}`,
          rowsSql([...step.row.key, ...step.insert], condition(step.when)),
          onConflict,
        ),
      ];
    }
    case 'append':
    case 'call': {
      const { name } = step.kind === 'call' ? step.procedure : step.table;
      return [clauses(`INSERT INTO ${identifier(name)}`, rowsSql(step.values, condition(step.when), step.from))];
    }
  }
}

/** The statements of a trigger. */
export function stepsSql(steps: readonly Step[]): string {
  const paragraphs = steps.map((step) => {
    const body = statements(step).map((statement) => `${statement};`);
    return body.length > 0 ? [...(step.comment ? [comment(step.comment)] : []), ...body].join('\n') : '';
  });
  return paragraphs.filter(Boolean).join('\n\n') || 'SELECT NULL;';
}
