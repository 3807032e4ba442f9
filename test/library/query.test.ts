import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PolicyError, query, UsageError } from '../../runtime/index.ts';
import { answer } from '../../runtime/query/query.ts';
import { type Table, TypesChanged } from '../../runtime/query/table.ts';
import { scratchFolder } from '../cli/support/cli.ts';
import { ask, catalogOf, typedTable } from '../query/support.ts';

test('arrays join files, and values keep their kinds', async () => {
  const path = join(scratchFolder(), 'devices.csv');
  writeFileSync(path, 'id,name\n9007199254740993,odd\n9007199254740992,even\n');
  const readings = [
    { id: 9007199254740993n, ok: true, at: new Date(0), req: { ms: 1.5, tags: ['x'] } },
    { id: 7, ok: false, req: null },
  ];
  const sql = 'SELECT r.*, req.ms, name FROM readings r LEFT JOIN devices d ON d.id = r.id ORDER BY r.id DESC';
  const { columns, rows } = await query(sql, { tables: { readings, devices: path } });
  expect(columns).toEqual(['id', 'ok', 'at', 'req', 'req.ms', 'name']);
  expect(rows).toEqual([
    { ...readings[0], at: '1970-01-01T00:00:00.000Z', 'req.ms': 1.5, name: 'odd' },
    { ...readings[1], at: null, 'req.ms': null, name: null },
  ]);
});

test('odd names stay columns', async () => {
  const t = [JSON.parse('{"__proto__":1,"a":2,"A":3,"*/ `${x}` $0":4}')];
  const { rows } = await query('SELECT * FROM t WHERE A = 3 ORDER BY a', { tables: { t } });
  expect(JSON.stringify(rows)).toBe(JSON.stringify(t));
});

test('a text key is not the number that it looks like', async () => {
  const tables = { a: [{ k: '012' }, { k: '12' }], b: [{ k: 12 }] };
  expect((await query('SELECT a.k FROM a JOIN b ON a.k = b.k', { tables })).rows).toEqual([{ k: '12' }]);
});

test('with windows, tables join on their own ts, and a bare one is the time', async () => {
  const a = [{ ts: '2025-06-01T09:00:10Z', window_start: 'x' }];
  const windowed = await query('SELECT max(ts) AS last FROM a JOIN a b ON a.ts = b.ts WINDOW 1h', { tables: { a } });
  expect(windowed.rows).toEqual([{ window_start: '2025-06-01T09:00:00Z', last: 1748768410 }]);
  const plain = await query('SELECT window_start, max(ts) AS ts FROM a GROUP BY window_start', { tables: { a } });
  expect(plain.rows).toEqual(a);
});

test('drift is counted alike under every plan', async () => {
  const tables = {
    a: [
      { k: 1, v: '5', w: 'x' },
      { k: 2, v: 'no', w: 'y' },
    ],
    b: [{ k: 1 }],
  };
  for (const pushdown of [true, false]) {
    const { drift } = await query('SELECT sum(w) FROM a JOIN b ON a.k = b.k WHERE v > 1', { tables, pushdown });
    expect(drift).toEqual([
      { path: 'a.v', converted: 1, rejected: 1, firstRejected: 'no' },
      { path: 'a.w', converted: 0, rejected: 1, firstRejected: 'x' },
    ]);
  }
});

test('explain gives the plan alone, and mistakes reject', async () => {
  const tables = { t: [{ a: 1 }] };
  const { rows, plan } = await query('SELECT a FROM t', { tables, explain: true });
  expect({ rows, text: plan?.text }).toEqual({ rows: [], text: 'Project a  (rows est=1)\n  Scan t [a]  (rows est=1)' });
  await expect(query('SELECT b FROM t', { tables })).rejects.toThrow(PolicyError);
  await expect(query('SELECT a FROM t', { tables: { t: [1] as never } })).rejects.toThrow(UsageError);
});

describe('a table whose type is guessed wrongly', () => {
  const COUNT = 150_000;
  const rows = Array.from({ length: COUNT }, (_, index) => ({ v: index < COUNT - 1 ? '01' : 'x' }));
  const truth = typedTable({ v: 'text' }, rows);
  const guess = typedTable({ v: 'integer' }, rows.slice(0, -1));
  const t: Table = {
    ...guess,
    async *scan(request) {
      yield* guess.scan(request);
      throw new TypesChanged(truth);
    },
    confirm: () => Promise.reject(new TypesChanged(truth)),
  };

  test.each([
    'SELECT v FROM t LIMIT 1',
    'SELECT v FROM t',
    'SELECT min(v) FROM t',
    "SELECT v FROM t WHERE v = '01' LIMIT 1",
  ])('gives only true rows for %s', async (sql) => {
    const { pages } = await answer(sql, catalogOf({ t }));
    const seen = new Set();
    for await (const page of pages) for (const [v] of page) seen.add(v);
    expect([...seen]).toEqual(sql.endsWith('v FROM t') ? ['01', 'x'] : ['01']);
  });

  test('is not read for a mistake that no type would mend', async () => {
    const unread = { ...t, confirm: () => Promise.reject(new Error('read')) };
    await expect(ask('SELECT w FROM t', { t: unread })).rejects.toThrow('unknown column "w"');
  });
});
