// Generated queries over generated CSV files, in the part of SQL where the dialect and DuckDB mean the same.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { uniformFrom } from '../../runtime/demo/trades.ts';
import { query } from '../../runtime/index.ts';
import { scratchFolder } from '../cli/support/cli.ts';
import { runsOf, SEED } from '../property/support/check.ts';
import { duckdb } from './programs.ts';

const uniform = uniformFrom(SEED);
const below = (limit: number) => Math.floor(uniform() * limit);
const oneOf = <Option>(...options: Option[]) => options[below(options.length)];
const some = <Item>(least: number, most: number, make: (index: number) => Item) =>
  Array.from({ length: least + below(most - least + 1) }, (_, index) => make(index));

const SIZES = { tiny: 4, small: 30, medium: 150, large: 600 };
const WORDS = ['ant', 'Bee', 'cat', 'dog, big', 'éel', 'say "hi"', '日本', 'ant hill'];

function csvOf(rows: number): string {
  const orNull = (cell: unknown, id: number) => (id > 0 && below(8) === 0 ? '' : cell);
  const word = () => `"${oneOf(...WORDS).replaceAll('"', '""')}"`;
  // Quarters add up without rounding in any order.
  const rowOf = (id: number) => [
    id,
    ...[below(40), `key${below(60)}`, below(21) - 10, below(400) / 4 + 0.25, word()].map((cell) => orNull(cell, id)),
  ];
  return `id,k,code,n,r,word\n${some(rows, rows, rowOf).join('\n')}\n`;
}

class Expressions {
  constructor(private readonly aliases: string[]) {}

  column = (...names: string[]) => `${oneOf(...this.aliases)}.${oneOf(...names)}`;

  number = (depth = 1): string =>
    depth === 0 || below(2) === 0
      ? this.column('id', 'k', 'n', 'r')
      : oneOf(
          () => `(${this.number(0)} ${oneOf('+', '-', '*')} ${this.number(depth - 1)})`,
          () => `(${this.column('k', 'n')} % 3)`,
          () => `coalesce(${this.number(0)}, ${below(5)})`,
          () => `length(${this.column('word')})`,
          () => `CASE WHEN ${this.condition(0)} THEN ${this.number(0)} END`,
        )();

  text = () =>
    oneOf(
      this.column('word', 'code'),
      this.column('word'),
      `substr(${this.column('word')}, 1, 2)`,
      `(${this.column('code')} || '!')`,
    );

  value = () => (below(3) === 0 ? this.text() : this.number());

  condition = (depth = 2): string =>
    depth > 0 && below(3) === 0
      ? oneOf(
          `(${this.condition(depth - 1)} ${oneOf('AND', 'OR')} ${this.condition(depth - 1)})`,
          `NOT (${this.condition(depth - 1)})`,
        )
      : oneOf(
          () =>
            `${this.number(depth)} ${oneOf('<', '<=', '>', '>=', '<>')} ${oneOf(this.number(0), String(below(20)))}`,
          () => `${this.column('k', 'word', 'n', 'id')} IS ${oneOf('', 'NOT ')}NULL`,
          () => `${this.column('word')} ${oneOf('=', '<>', '<', '>=')} '${oneOf(...WORDS)}'`,
          () => `${this.column('n')} ${oneOf('IN (1, 2, -3)', 'NOT IN (0, 5)', 'BETWEEN -5 AND 5')}`,
          () => `${this.column('code')} LIKE 'key${below(6)}%'`,
        )();

  aggregate = () =>
    oneOf(
      'count(*)',
      `count(${oneOf('', 'DISTINCT ')}${this.value()})`,
      `${oneOf('sum', 'avg')}(${this.number()})`,
      `${oneOf('min', 'max')}(${this.value()})`,
    ) + (below(5) === 0 ? ` FILTER (WHERE ${this.condition(1)})` : '');
}

function generatedQuery(): string {
  const aliases = some(1, 4, (index) => `t${index}`);
  const from = aliases.map((alias, index) => {
    const table = `${oneOf(...Object.keys(SIZES).slice(0, index < 2 ? 4 : 3))} ${alias}`;
    if (index === 0) return table;
    const [earlier, own] = oneOf(['k', 'k'], ['k', 'id'], ['id', 'k'], ['code', 'code'], ['r', 'id']);
    const also = some(0, 1, () => ` AND ${new Expressions(aliases.slice(0, index + 1)).condition(1)}`);
    return `${oneOf('JOIN', 'LEFT JOIN')} ${table} ON t${below(index)}.${earlier} = ${alias}.${own}${also}`;
  });
  const { value, aggregate, condition } = new Expressions(aliases);
  const isGrouped = below(2) === 0;
  const keys = some(isGrouped ? 0 : 1, 2, value);
  const items = [...keys, ...(isGrouped ? some(1, 3, aggregate) : [])];
  const positions = (count: number) => some(count, count, (index) => index + 1);
  return [
    `SELECT ${oneOf('', '', 'DISTINCT ')}${items.map((item, index) => `${item} AS c${index}`).join(', ')} FROM ${from.join(' ')}`,
    ...some(0, 2, (index) => `${index === 0 ? 'WHERE' : 'AND'} ${condition()}`),
    isGrouped && keys.length > 0 ? `GROUP BY ${positions(keys.length)} ${oneOf('', '', 'HAVING count(*) > 1')}` : '',
    `ORDER BY ${positions(items.length).map((position) => `${position}${oneOf('', ' DESC')}`)}`,
    oneOf('', '', 'LIMIT 5', 'LIMIT 40 OFFSET 3'),
  ].join(' ');
}

test('generated queries give the rows that DuckDB gives', async () => {
  const data = scratchFolder();
  const loads = Object.entries(SIZES).map(([name, rows]) => {
    writeFileSync(join(data, `${name}.csv`), csvOf(rows));
    return `CREATE TABLE ${name} AS FROM '${join(data, name)}.csv';`;
  });
  const queries = some(runsOf(150), runsOf(150), generatedQuery);
  const script = [...loads, ...queries.map((sql) => `${sql};\n.print ---`)].join('\n');
  const { stdout, stderr } = duckdb()(['-no-init', '-jsonlines'], script);
  expect(stderr).toBe('');
  // For no rows, DuckDB prints a lone brace.
  const answers = stdout.split('---\n').map((lines) => lines.split('\n').filter((line) => line.endsWith('}')));
  // DuckDB prints a sum of integers in quotes. Its averages may differ in the last bit.
  const cellOf = (cell: unknown) =>
    typeof cell === 'number' || /^-?[\d.]+$/.test(String(cell)) ? Number(Number(cell).toPrecision(12)) + 0 : cell;
  const cellsOf = (row: object) => Object.values(row).map(cellOf).join('|');
  for (const [index, sql] of queries.entries()) {
    const { rows } = await query(sql, { data, reorder: index % 4 !== 1, pushdown: index % 4 !== 2 });
    expect([sql, ...rows.map(cellsOf)]).toEqual([sql, ...answers[index].map((line) => cellsOf(JSON.parse(line)))]);
  }
  expect(answers.filter((rows) => rows.length > 1).length).toBeGreaterThan(queries.length / 3);
});
