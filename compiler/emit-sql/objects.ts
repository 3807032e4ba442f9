// The tables, views and triggers of one stream.

import { isLiteral } from '../ir/expr.ts';
import type { Column, Procedure, Select, StreamProgram, Table, View } from '../ir/program.ts';
import { decodedKey } from '../lower/event.ts';
import { CLOCK } from '../rules/clock.ts';
import { expressionSql } from './expression.ts';
import { groupedSql } from './grouped.ts';
import { clauses, indent, list, parenthesised, subquery } from './layout.ts';
import { comment, identifier, textLiteral } from './quote.ts';
import { limitsSql, quotaSql } from './quota.ts';
import { retentionTrigger, trimmers } from './retention.ts';
import { stepsSql } from './steps.ts';

/** SQLite stores it with each public view, which tells that view from a user's own of the same name. */
export const VIEW_MARK = '/* precomputing */';

/** BLOB is SQLite's word for a column that converts nothing. */
const AFFINITIES: Partial<Record<Column['type'], string>> = { text: 'TEXT', real: 'REAL', any: 'BLOB' };

const columnSql = ({ name, type, of }: Column): string => `${identifier(name)} ${AFFINITIES[of ?? type] ?? 'INTEGER'}`;

/** A trigger or index is named by its role and its owner. No stream's name starts with `_`, so no table has such a name. */
export const attachedName = (owner: string, role: string): string => identifier(`__${role}_${owner}`);

export function tableSql(table: Table): string {
  const name = identifier(table.name);
  const hasRowid = table.key.length === 1 && table.key[0].type === 'whole';
  const primaryKey = `PRIMARY KEY (${table.key.map((key) => identifier(key.name)).join(', ')})`;
  const indexedKeys = table.indexed ? table.key.filter(({ of }) => of) : [];
  const decoded = indexedKeys.map((key) => `${columnSql(decodedKey(key))} AS (nullif(${identifier(key.name)}, x''))`);
  // As defaults, the seed can be run again on a migrated file, whose table may have other columns.
  const seeded = table.columns.map((own, index) => {
    const seed = table.seed?.[index];
    return seed && !isLiteral(seed, null) ? `${columnSql(own)} DEFAULT (${expressionSql(seed)})` : columnSql(own);
  });
  const definitions = [...table.key.map(columnSql), ...seeded, ...decoded];
  const parts = [
    comment(table.comment),
    `CREATE TABLE IF NOT EXISTS ${name} (\n${indent([...definitions, primaryKey].join(',\n'))}\n)${hasRowid ? '' : ' WITHOUT ROWID'};`,
  ];
  if (table.seed) parts.push(`INSERT INTO ${name} (${table.key[0].name}) VALUES (1) ON CONFLICT DO NOTHING;`);
  if (table.indexed) {
    const fields = indexedKeys.map((key) => identifier(decodedKey(key).name));
    parts.push(
      `${clauses(`CREATE INDEX IF NOT EXISTS ${attachedName(table.name, 'keys')}`, `ON ${name} ${parenthesised(fields)}`)};`,
    );
  }
  return parts.join('\n');
}

function selectSql(
  { from, pane, values, where }: Select,
  names: readonly string[],
  extra: readonly string[] = [],
): string {
  return clauses(
    list('SELECT', [
      ...values.map((value, index) => `${expressionSql(value)} AS ${identifier(names[index])}`),
      ...extra,
    ]),
    from && `FROM ${identifier(from.name)} AS stored`,
    pane && `LEFT JOIN ${identifier(pane.table.name)} AS pane\n  ON ${expressionSql(pane.on)}`,
    where && `WHERE ${expressionSql(where)}`,
  );
}

function unionSql({ columns, selects }: View): string {
  const [first] = selects;
  if (selects.length === 1)
    return clauses(selectSql(first, columns), first.arrival && `ORDER BY ${expressionSql(first.arrival)}`);

  const order = identifier(`_${'_'.repeat(Math.max(...columns.map((shown) => shown.search(/[^_]|$/))))}arrival`);
  const parts = selects.map((select) =>
    selectSql(select, columns, select.arrival && [`${expressionSql(select.arrival)} AS ${order}`]),
  );
  return clauses(
    list('SELECT', columns.map(identifier)),
    `FROM ${subquery(parts.join('\nUNION ALL\n'))}`,
    `ORDER BY ${order}`,
  );
}

function viewSql(view: View): string {
  const { name, description, columns, grouped, quota } = view;
  const heading = comment(`${name}: ${description}.`);
  if (view.kind === 'limit') return `${heading}\n${limitsSql(view, VIEW_MARK)}`;
  const query = quota ? quotaSql(quota, columns) : grouped ? groupedSql(grouped, columns) : unionSql(view);
  return `${heading}\nCREATE VIEW IF NOT EXISTS ${identifier(name)} ${VIEW_MARK} AS\n${query};`;
}

const triggerSql = (owner: string, role: string, moment: string, body: string, when?: string): string =>
  `CREATE TRIGGER IF NOT EXISTS ${attachedName(owner, role)} ${moment} ON ${identifier(owner)}${when ? `\nWHEN ${when}` : ''}\nBEGIN\n${indent(body)}\nEND;`;

const forbid = (view: View, action: 'INSERT' | 'UPDATE' | 'DELETE', reason: string): string =>
  triggerSql(
    view.name,
    action.toLowerCase(),
    `INSTEAD OF ${action}`,
    `SELECT RAISE(ABORT, ${textLiteral(`${view.name}: ${reason}`)});`,
  );

function deletionSql({ name, selects: [select], deletedBy }: View): string[] {
  if (deletedBy === undefined) return [];
  const table = select.from as Table;
  const body = `DELETE FROM ${identifier(table.name)} WHERE ${identifier(table.key[0].name)} = OLD.${identifier(deletedBy)};`;
  return [triggerSql(name, 'delete', 'INSTEAD OF DELETE', body)];
}

/** SQL has no procedures, so each is an empty view with a trigger, and a call is an INSERT. */
function procedureSql({ name, comment: purpose, parameters }: Omit<Procedure, 'steps'>, body: string): string {
  const names = parenthesised(parameters.map((parameter) => identifier(parameter.name)));
  const view = `CREATE VIEW IF NOT EXISTS ${identifier(name)} ${names} AS\n${list(
    'SELECT',
    parameters.map(() => 'NULL'),
  )} WHERE 0;`;
  return [comment(purpose), view, triggerSql(name, 'run', 'INSTEAD OF INSERT', body)].join('\n');
}

export function streamSql(program: StreamProgram): string {
  const { stream, tables, state, views, procedures } = program;
  const [events, clock] = ['stream', 'clock'].map((kind) => views.find((view) => view.kind === kind) as View);
  const retention = retentionTrigger(program);
  const heading = (title: string): string =>
    `${'-'.repeat(80)}\n${comment(`${stream.name}: ${title}`)}\n${'-'.repeat(80)}`;
  const counted =
    'a counted event is part of the answers, so it cannot be changed or deleted; retention removes old ones';
  return [
    heading("storage. Times (_ts) are microseconds, windows (_w) are epoch seconds, and x'' is a NULL key."),
    ...tables.map(tableSql),
    heading('the names to read'),
    ...views.map(viewSql),
    heading('what an INSERT does'),
    `${comment('Checks an event and gives its fields their types.')}\n${triggerSql(events.name, 'insert', 'INSTEAD OF INSERT', stepsSql([...program.admission, program.count]))}`,
    forbid(events, 'UPDATE', counted),
    forbid(events, 'DELETE', counted),
    ...views.flatMap(deletionSql),
    ...procedures.toReversed().map((procedure) => procedureSql(procedure, stepsSql(procedure.steps))),
    triggerSql(clock.name, 'update', 'INSTEAD OF UPDATE', stepsSql(program.advance)),
    ...trimmers(program).map((trimmer) => procedureSql(trimmer, trimmer.body)),
    ...(retention
      ? [
          `${comment('Retention runs whenever the clock enters a new second.')}\n${triggerSql(state.name, 'retention', `AFTER UPDATE OF ${CLOCK.name}`, retention.body, retention.when)}`,
        ]
      : []),
  ].join('\n\n');
}
