import { query } from '../../runtime/index.ts';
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
