// A quota's table of limits, and its view.
import { column } from '../ir/expr.ts';
import { coalesce } from '../ir/logic.ts';
import type { QuotaSelect, View } from '../ir/program.ts';
import { WINDOW } from '../rules/grid.ts';
import { INTEGER_MAX } from '../values/number.ts';
import { expressionSql } from './expression.ts';
import { clauses, indent, list, subquery } from './layout.ts';
import { identifier } from './quote.ts';

/** A limit that is text would never be reached, and a key of another type never met, so the table takes neither. */
export function limitsSql({ name, columns, quota }: View, mark: string): string {
  const keys = columns.slice(0, -1).map(identifier);
  const definitions = keys.map((key, index) => {
    const type = (quota as QuotaSelect).table.key[index].of as string;
    return `${key} ${type.toUpperCase()} NOT NULL CHECK (typeof(${key}) = '${type}')`;
  });
  definitions.push(`lim NUMERIC NOT NULL CHECK (typeof(lim) IN ('integer', 'real'))`);
  if (keys.length > 0) definitions.push(`PRIMARY KEY (${keys.join(', ')})`);
  const table = `CREATE TABLE IF NOT EXISTS ${identifier(name)} ${mark} (\n${indent(definitions.join(',\n'))}\n)`;
  if (keys.length > 0) return `${table} WITHOUT ROWID;`;
  return `${table};\nCREATE UNIQUE INDEX IF NOT EXISTS ${identifier(`__one_${name}`)} ON ${identifier(name)} (lim IS NULL);`;
}

/**
 * Each limit is joined twice: to the row of the wall clock's period, which may not exist, and to all others. Either is
 * a range of the table's key, so asking for one customer's current row is one seek.
 */
export function quotaSql({ limits, table, used, period }: QuotaSelect, columns: readonly string[]): string {
  const keyNames = columns.slice(0, table.key.filter(({ of }) => of).length).map(identifier);
  const matches = keyNames.map((key, index) => `stored.${identifier(table.key[index].name)} = limits.${key}`);
  const window = `stored.${WINDOW.name}`;
  if (period) {
    const bound = (sign: string): string => `iif(kinds.is_current, kinds.start, ${sign}${INTEGER_MAX})`;
    matches.push(`${window} BETWEEN ${bound('-')} AND ${bound('')}`);
  }
  const now = period && expressionSql(period.now);
  const kinds = `SELECT is_current, ${now} AS start\nFROM (SELECT 0 AS is_current UNION ALL SELECT 1) LIMIT 2`;
  const start = coalesce(column(WINDOW, 'stored'), column({ name: 'start', type: 'whole' }, 'kinds'));
  const rows = clauses(
    list('SELECT', [
      ...keyNames.map((key) => `limits.${key} AS ${key}`),
      `${period ? expressionSql(period.label(start)) : 'NULL'} AS period`,
      `${period ? 'kinds.is_current' : '1'} AS "current"`,
      `coalesce(${expressionSql(used)}, 0) AS used`,
      'limits.lim AS lim',
    ]),
    `FROM ${identifier(limits)} AS limits`,
    period && `CROSS JOIN ${subquery(kinds)} AS kinds`,
    `LEFT JOIN ${identifier(table.name)} AS stored\n  ON ${matches.join('\n  AND ') || '1'}`,
    period && `WHERE kinds.is_current OR ${window} <> kinds.start`,
  );
  return `SELECT *, lim - used AS remaining, used >= lim AS reached\nFROM ${subquery(rows)}`;
}
