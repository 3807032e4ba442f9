import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { Explained } from '../../compiler/plan/explain.ts';
import type { QuerySettings } from '../../runtime/query/query.ts';
import { JsonText } from '../../runtime/stream/groups/results.ts';
import { ask, typedTable } from '../query/support.ts';
import { differences, type Expected, type ExpectedView } from '../reference/expected.ts';
import { compare, Unspecified } from '../reference/expression.ts';
import { settled } from '../reference/inputs.ts';
import type { Value } from '../reference/model.ts';
import { queryView } from '../reference/query.ts';
import { joinedRows } from '../reference/tables.ts';
import { canonical } from '../reference/untyped.ts';
import { choice, oneOf, pick, upTo } from './generate/choices.ts';
import { joinCases, type JoinCase } from './generate/joins.ts';
import { INTEGERS, REALS, TEXTS } from './generate/values.ts';
import { check, runsOf } from './support/check.ts';

/** With no rows in the cache, small tables take the way of large ones. */
const SETTINGS: QuerySettings[] = [
  {},
  { pushdown: false, cachedRows: -1 },
  { reorder: false, mode: 'analyze' },
  { pushdown: false, reorder: false, cachedRows: -1, mode: 'analyze' },
  { nestedLoops: true },
];

const cellOf = (value: unknown): Value =>
  value instanceof JsonText ? BigInt(value.text === 'true') : settled(value as Value);

function expectedOf({ tables, joins, query, isOrdered }: JoinCase): ExpectedView | undefined {
  try {
    const events = joinedRows(tables[0], joins).map((fields) => ({
      fields,
      micros: Number(fields.get('t0.ts')) * 1e6,
    }));
    return { ...queryView(query, events, { inFile: false, accuracy: query.window ? 0.01 : 0 }), ordered: isOrdered };
  } catch (error) {
    if (error instanceof Unspecified) return undefined;
    throw error;
  }
}

const operatorsIn = ({ operator, inputs }: Explained): string[] => [operator, ...inputs.flatMap(operatorsIn)];

test("every planner setting, and nested loops, give the reference's rows", async () => {
  const operators = new Set<string>();
  let joinsWithRows = 0;
  await check(
    80,
    fc.asyncProperty(joinCases, async (drawn) => {
      const view = expectedOf(drawn);
      fc.pre(view !== undefined);
      // Whether such a column shows 200 or "200" depends on which came first.
      const isLoose = view!.columns.map((name) =>
        drawn.query.items.some((item) => item.name === name && item.expr.type === 'any'),
      );
      const loosened = <Cell>(row: Cell[]) => row.map((cell, at) => (isLoose[at] ? canonical(cell as Value) : cell));
      const byValue = (cell: Expected): Expected => (typeof cell === 'number' ? { low: cell, high: cell } : cell);
      for (const group of view!.groups.values()) group.rows = group.rows.map((row) => loosened(row).map(byValue));

      const tables = Object.fromEntries(
        drawn.tables.map(({ name, types, rows }, at) => [name, typedTable(types, rows, (at + rows.length) % 2 === 0)]),
      );
      for (const settings of SETTINGS) {
        const { columns, rows, plan } = await ask(drawn.sql, tables, settings);
        const found = differences(view!, { columns, rows: rows.map((row) => loosened(row.map(cellOf))) });
        assert.deepEqual(found, [], `${drawn.sql} with ${JSON.stringify(settings)}\n${found.join('\n')}`);
        if (settings.mode) assert.equal(plan.actualRows ?? 0, rows.length);
        for (const operator of operatorsIn(plan)) operators.add(operator);
      }
      if (drawn.joins.length > 0 && joinedRows(drawn.tables[0], drawn.joins).length > 1) joinsWithRows++;
    }),
  );
  expect([...operators].sort().join()).toBe(
    'Distinct,Filter,HashAggregate,HashJoin,Limit,NestedLoopJoin,Project,Scan,Sort,TopK',
  );
  expect(joinsWithRows).toBeGreaterThan(runsOf(10));
});

const SORTED = {
  integer: (drawn: number) => (drawn % 3 ? BigInt((drawn % 700) - 300) : pick(INTEGERS, drawn >> 2)),
  real: (drawn: number) => (drawn % 3 ? (drawn - 50_000) / 7 : pick(REALS, drawn >> 2)),
  text: (drawn: number) =>
    `${'a long shared start '.repeat(drawn % 2)}${pick(TEXTS, drawn >> 1)}${drawn % 5 ? drawn % 40 : ''}`,
} as const;

test('many rows sort as the reference sorts them, with and without a LIMIT', () => {
  const keys = upTo(
    3,
    fc.record({ type: oneOf('integer', 'real', 'text'), descending: oneOf(false, true), values: oneOf(3, 100_000) }),
    1,
  );
  return check(
    15,
    fc.asyncProperty(keys, oneOf(50, 400, 3000), choice, async (order, count, seed) => {
      const rows = Array.from({ length: count }, (_, id) => {
        const drawn = (at: number) => Math.imul(id * 4 + at + seed, 0x9e3779b1) >>> 12;
        const cells = order.map(({ type, values }, at) => [
          `c${at}`,
          drawn(at) % 17 ? SORTED[type](drawn(at) % values) : null,
        ]);
        return { id, ...Object.fromEntries(cells) };
      });
      const sign = (a: Value, b: Value, descending: boolean) =>
        a === null || b === null ? Number(a === null) - Number(b === null) : descending ? compare(b, a) : compare(a, b);
      const ids = rows
        .toSorted((a, b) =>
          order.reduce((found, { descending }, at) => found || sign(a[`c${at}`], b[`c${at}`], descending), 0),
        )
        .map(({ id }) => [id]);
      const t = typedTable(
        { id: 'integer', ...Object.fromEntries(order.map(({ type }, at) => [`c${at}`, type])) },
        rows,
        true,
      );
      const sql = `SELECT id FROM t ORDER BY ${order.map(({ descending }, at) => `c${at}${descending ? ' DESC' : ''}`)}`;
      assert.deepEqual((await ask(sql, { t })).rows, ids);
      assert.deepEqual((await ask(`${sql} LIMIT 20 OFFSET 5`, { t })).rows, ids.slice(5, 25));
    }),
  );
});
