// The view of a windowed query, as a chain of common tables.
import type { Expr } from '../ir/expr.ts';
import type { GroupedSelect, GroupResult, Table } from '../ir/program.ts';
import type { Hops } from '../query.ts';
import { expressionSql, PANE_OFFSETS } from './expression.ts';
import { clauses, list, parenthesised, subquery } from './layout.ts';
import { identifier } from './quote.ts';

const named = (value: Expr, name: string): string => `${expressionSql(value)} AS ${identifier(name)}`;

const keyNames = (table: Table): string[] => table.key.map(({ name }) => identifier(name));

/** Each window that has a pane, once for each key. */
function windowTables(table: Table, { length, step, pane, origin }: Hops): string[] {
  const [window, ...keys] = keyNames(table);
  const offsets = `SELECT 0 UNION ALL SELECT _offset + ${pane} FROM ${PANE_OFFSETS} WHERE _offset < ${length - pane}`;
  const windows = clauses(
    list('SELECT DISTINCT', [`${window} - _offset AS ${window}`, ...keys]),
    `FROM ${identifier(table.name)} AS pane, ${PANE_OFFSETS}`,
    step !== pane && `WHERE (pane.${window} - _offset - ${origin}) % ${step} = 0`,
  );
  return [`${PANE_OFFSETS} (_offset) AS ${subquery(offsets)}`, `_windows AS ${subquery(windows)}`];
}

/** Merges a window's panes oldest first, as `tailq` does, since sums of reals depend on their order. */
function foldedSql(table: Table, { length, pane }: Hops, { value, folds }: GroupResult): string {
  if (folds.length === 0) return expressionSql(value);
  const [window, ...keys] = keyNames(table);
  const isNext = [
    `pane.${window} = stored.${window} + folded._offset`,
    ...keys.map((key) => `pane.${key} = stored.${key}`),
  ];
  const folding = [
    list('SELECT', ['0', ...folds.map(({ initial }) => expressionSql(initial))]),
    'UNION ALL',
    list('SELECT', [`folded._offset + ${pane}`, ...folds.map(({ next }) => expressionSql(next))]),
    `FROM folded LEFT JOIN ${identifier(table.name)} AS pane ON ${isNext.join(' AND ')}`,
    `WHERE folded._offset < ${length}`,
  ];
  const columns = parenthesised(['_offset', ...folds.map(({ name }) => identifier(name))]);
  return subquery(
    clauses(
      `WITH RECURSIVE folded ${columns} AS ${subquery(folding.join('\n'))}`,
      `SELECT ${expressionSql(value)}`,
      `FROM folded WHERE folded._offset = ${length}`,
    ),
  );
}

export function groupedSql(select: GroupedSelect, names: readonly string[]): string {
  const { table, hops, where, window, keys, results, values, having, distinct, order, limit, offset } = select;
  const tables = hops ? windowTables(table, hops) : [];
  const grouping = [...(window ? [window] : []), ...keys];
  const groups = clauses(
    list('SELECT', [
      ...grouping.map(([{ name }, value]) => named(value, name)),
      ...results.map(
        (result) =>
          `${hops ? foldedSql(table, hops, result) : expressionSql(result.value)} AS ${identifier(result.name)}`,
      ),
      ...(grouping.length + results.length === 0 ? ['1'] : []),
    ]),
    `FROM ${hops ? '_windows' : identifier(table.name)} AS stored`,
    where && `WHERE ${expressionSql(where)}`,
  );
  tables.push(`_groups AS ${subquery(groups)}`);

  const ofWindow = window ? [`grouped.${window[0].name}`] : [];
  const byKeys = keys.map(([{ name }]) => `grouped.${identifier(name)} NULLS LAST`);
  // As it stands, a whole number would be taken for a column's position.
  const sortKey = (expr: Expr): string => `coalesce(${expressionSql(expr)}, NULL)`;
  const sorting = [
    ...order.map(({ expr, descending }) => `${sortKey(expr)}${descending ? ' DESC' : ''} NULLS LAST`),
    ...byKeys,
  ];
  let from = clauses('FROM _groups AS grouped', having !== null && `WHERE ${expressionSql(having)}`);
  const keepRanks = (name: string, partition: readonly string[], by: readonly string[], test: string): void => {
    const over = clauses(
      partition.length > 0 && list('PARTITION BY', partition),
      by.length > 0 && list('ORDER BY', by),
    );
    tables.push(
      `_with${name} AS ${subquery(clauses(`SELECT *, row_number() OVER ${subquery(over)} AS ${name}`, from))}`,
    );
    from = `FROM _with${name} AS grouped WHERE ${name} ${test}`;
  };
  if (distinct) keepRanks('_copy', values.map(sortKey), byKeys, '= 1');
  if (limit !== Infinity || offset > 0) {
    keepRanks(
      '_rank',
      ofWindow,
      sorting,
      limit === Infinity ? `> ${offset}` : `BETWEEN ${offset + 1} AND ${offset + limit}`,
    );
  }
  return clauses(
    list(hops ? 'WITH RECURSIVE' : 'WITH', tables),
    list(
      'SELECT',
      values.map((value, index) => named(value, names[index])),
    ),
    from,
    ofWindow.length + sorting.length > 0 && list('ORDER BY', [...ofWindow, ...sorting]),
  );
}
