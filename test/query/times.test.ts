import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { query } from '../../runtime/index.ts';
import { openStore } from '../../runtime/store/sqlite.ts';
import { DiskFolder } from '../../runtime/tables/disk.ts';
import { writeTable } from '../../runtime/tables/write.ts';
import { scratchFolder } from '../cli/support/cli.ts';
import { fixture } from '../tables/support.ts';

const spellings = [
  { id: 1, at: '2025-06-01T09:00:00Z', epoch: 1748768400 },
  { id: 2, at: '2025-06-01 09:00:00.000', epoch: 1748768400000 },
  { id: 3, at: '2025-06-01T11:00+02:00', epoch: 1748768399.5 },
  { id: 4, at: '2025-06-01T08:59:59.999999999Z', epoch: null },
  { id: 5, at: '2025-06-01', epoch: 1748736000 },
  { id: 6, at: '9999-12-31 00:00:00', epoch: null },
  { id: 7, at: 'never', epoch: null },
  { id: 8, at: null, epoch: null },
];

const idsOf = async (sql: string, zone?: string) => {
  const hours = [{ start: '2025-06-01T09:00:00Z' }];
  const mixed = spellings.map(({ id, at, epoch }) => ({ id, at: id === 1 ? epoch : at }));
  const edges = fixture('edges');
  return (await query(sql, { tables: { t: spellings, hours, mixed, edges }, zone })).rows.map(({ id }) => id);
};

// It comes first, while the code for such dates has not been loaded.
test('an array may hold dates that are not ISO 8601', async () => {
  const t = [{ day: '13/06/2025' }];
  expect((await query('SELECT * FROM t', { tables: { t } })).rows).toEqual(t);
});

test.each([
  ["t WHERE at = '2025-06-01 09:00'", [1, 2, 3]],
  ["t WHERE at < '2025-06-01T09:00:00Z'", [4, 5]],
  ["t WHERE at > '2025-06-01T10:59:59.999999998+02'", [1, 2, 3, 4, 6, 7]],
  ["t WHERE at BETWEEN '2025-06-01 00:00:01' AND '9999-12-31'", [1, 2, 3, 4, 6]],
  ["t WHERE at IN ('2025-06-01T00:00:00Z', 'never', NULL)", [5, 7]],
  ["t WHERE CASE at WHEN '2025-06-01 09:00' THEN TRUE END", [1, 2, 3]],
  ["t WHERE at BETWEEN DATE '2025-06-01' AND timestamp '2025-06-01 08:00'", [5]],
  ["t WHERE at = 'never'", [7]],
  ["t WHERE epoch >= '2025-06-01 09:00'", [1, 2]],
  ["mixed WHERE at = '2025-06-01 09:00'", [1, 2, 3]],
  ["t GROUP BY id HAVING max(at) = '2025-06-01 09:00'", [1, 2, 3]],
  ["t GROUP BY id HAVING max(epoch) < '2025-06-01 09:00'", [3, 5]],
  ['t JOIN hours h ON h.start = t.at', [1, 2, 3]],
  ['t JOIN hours h ON length(h.start) * 0 = t.id * 0 GROUP BY id HAVING max(at) < min(start)', [4, 5]],
])('FROM %s goes by time', async (rest, ids) => {
  expect(await idsOf(`SELECT id FROM ${rest} ORDER BY id`)).toEqual(ids);
});

test('a time without an offset is in the zone', async () => {
  expect(await idsOf("SELECT id FROM t WHERE at = '2025-06-01 11:00'", 'Europe/Berlin')).toEqual([1, 3]);
  expect(await idsOf("SELECT id FROM t WHERE at = '2025-06-01T07:00Z'", '+02:00')).toEqual([2]);
  expect(await idsOf("SELECT count(*) AS id FROM edges WHERE local = '1970-01-01T05:00Z'", 'America/New_York')).toEqual(
    [1],
  );
  const windowed = "SELECT count(*) FILTER (WHERE t.at = '2025-06-01 11:00') AS id FROM t WHERE id < 4 WINDOW 1d";
  const { rows } = await query(windowed, { tables: { t: spellings }, zone: 'Europe/Berlin', time: 'at' });
  expect(rows.map(({ id }) => id)).toEqual([2]);
});

test('other numbers are no times, and a time that is only chosen keeps its spelling', async () => {
  await expect(idsOf("SELECT id FROM t WHERE id > '2025-06-01'")).rejects.toThrow('it meets a number');
  expect(await idsOf("SELECT coalesce(at, '2025-06-01 09:00') AS id FROM t WHERE t.id = 8")).toEqual([
    '2025-06-01 09:00',
  ]);
});

test('a column of times is known in every kind of table, also after a NULL', async () => {
  const data = scratchFolder();
  const [csv, db] = [join(data, 'plain.csv'), join(data, 'own.db')];
  writeFileSync(csv, 'id,paid\n1,\n2,2025-06-01 00:00:00\n');
  mkdirSync(join(data, 'versioned/_delta_log'), { recursive: true });
  await writeTable(new DiskFolder(join(data, 'versioned')), 'CREATE', { inputs: [csv] });
  const store = openStore(db, { access: 'engine' });
  store.exec("CREATE TABLE own (id, paid); INSERT INTO own VALUES (1, NULL), (2, '2025-06-01 00:00:00')");
  store.close();
  const objects = [{ id: 1 }, { id: 2, paid: new Date('2025-06-01') }];
  const days = [{ day: 'unknown' }, { day: '2025-06-01' }];
  for (const name of ['plain', 'versioned', 'own', 'objects']) {
    const ask = async (sql: string) => (await query(sql, { data, db, tables: { objects, days } })).rows;
    expect([name, await ask(`SELECT id FROM ${name} JOIN days ON day = paid`)]).toEqual([name, [{ id: 2 }]]);
    expect(await ask(`SELECT count(*) AS n FROM ${name} WINDOW 1d`)).toEqual([
      { window_start: '2025-06-01T00:00:00Z', n: 1 },
    ]);
  }
});
