import { copyFileSync, mkdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { query } from '../../runtime/index.ts';
import { scratchFolder } from '../cli/support/cli.ts';
import { describeRealData, realFile } from '../real-data.ts';
import { fixture, rowsAt, withTable } from './support.ts';

const numbered = (version: number) => `_delta_log/${String(version).padStart(20, '0')}`;
const protocol = (minReaderVersion = 1, readerFeatures?: string[]) => ({
  protocol: { minReaderVersion, readerFeatures },
});
const struct = (types: Record<string, unknown>, stored: Record<string, string> = {}) => ({
  type: 'struct',
  fields: Object.entries(types).map(([name, type]) => ({
    name,
    type,
    metadata: { 'delta.columnMapping.physicalName': stored[name] },
  })),
});
const metaData = (schema: object, others = {}) => ({
  metaData: { schemaString: JSON.stringify(schema), partitionColumns: [], ...others },
});
const add = (name: string, others = {}) => ({
  add: { path: `${name}.parquet`, size: statSync(fixture(name)).size, ...others },
});
const IDS = metaData(struct({ id: 'long' }));

/** `files` are fixtures by their paths in the table. */
function delta(commits: Record<number, object[]>, files: Record<string, string> = {}) {
  const folder = scratchFolder();
  const at = (path: string) => (mkdirSync(dirname(join(folder, path)), { recursive: true }), join(folder, path));
  for (const [version, actions] of Object.entries(commits))
    writeFileSync(at(`${numbered(Number(version))}.json`), actions.map((action) => JSON.stringify(action)).join('\n'));
  for (const [path, name] of Object.entries({ 'first.parquet': 'first', 'second.parquet': 'second', ...files }))
    copyFileSync(fixture(name), at(path));
  return folder;
}

test('each version has its own files and columns', async () => {
  const table = delta([
    [protocol(), metaData(struct({ id: 'long', who: struct({ name: 'string' }) })), add('first')],
    [metaData(struct({ id: 'long', who: struct({ name: 'string', age: 'long' }), extra: 'string' })), add('second')],
    [{ remove: { path: 'first.parquet' } }, { txn: { appId: 'a' } }, { cdc: { path: 'changes.parquet' } }],
  ]);
  const last = [3, { json: '{"name":"bo","age":30}' }, 'x'];
  expect(await rowsAt(table, 0)).toEqual([
    [1, { json: '{"name":"ann"}' }],
    [2, null],
  ]);
  expect(await rowsAt(table, 1)).toEqual([[1, { json: '{"name":"ann","age":null}' }, null], [2, null, null], last]);
  expect(await rowsAt(table, 1, [['who', 'age']])).toEqual([[null], [null], [30]]);
  expect(await rowsAt(table)).toEqual([last]);
  await expect(rowsAt(table, 3)).rejects.toThrow('has no version 3; its newest is 2');
});

test('partition values have their types, and paths are URL-encoded', async () => {
  const types = { n: 'long', x: 'decimal(5,2)', on: 'boolean', day: 'date', at: 'timestamp', city: 'string' };
  const partitionValues = {
    n: '9007199254740993',
    x: '1.50',
    on: 'true',
    day: '2025-06-01',
    at: '2025-06-01 09:00:00.5',
    city: '012',
  };
  const table = delta(
    [
      [
        protocol(),
        metaData(struct(types), { partitionColumns: Object.keys(types) }),
        add('second', { path: 'city=a%20b%253A/c+d.parquet', partitionValues }),
        add('second', { partitionValues: { n: '', x: null, at: '2025-06-01T09:00:00.000000Z' } }),
      ],
    ],
    { 'city=a b%3A/c+d.parquet': 'second' },
  );
  expect(await rowsAt(table)).toEqual([
    [2n ** 53n + 1n, 1.5, true, '2025-06-01', '2025-06-01T09:00:00.500000Z', '012'],
    [null, null, null, null, '2025-06-01T09:00:00.000000Z', null],
  ]);
});

test.each([
  ['n >= 2', 1, 1],
  ["city IN ('a', 'b')", 2, 2],
  ["'b' <= city AND n = 2", 1, 1],
  ["at >= '2025-06-02T01:00+02:00'", 2, 2],
  ["at < '2025-05-01'", 0, 0],
  ['n IS NULL', 1, 3],
])('WHERE %s finds %i rows by reading %i partitions', async (condition, n, read) => {
  const partitions = [
    { n: '1', city: 'a', at: '2025-06-01 23:00:00' },
    { n: '2', city: 'b', at: '2025-07-01 00:00:00.5' },
    { n: null, city: null, at: null },
  ];
  const schema = struct({ n: 'long', city: 'string', at: 'timestamp' });
  const files = partitions.map((partitionValues, index) =>
    add('second', { path: `${index}.parquet`, partitionValues }),
  );
  const t = delta(
    [[protocol(), metaData(schema, { partitionColumns: ['n', 'city', 'at'] }), ...files]],
    Object.fromEntries(files.map(({ add }) => [add.path, 'second'])),
  );
  const { rows, plan } = await query(`SELECT count(*) AS n FROM t WHERE ${condition}`, {
    tables: { t },
    analyze: true,
  });
  expect(rows).toEqual([{ n }]);
  expect(plan!.text).toMatch(new RegExp(`Scan .* actual=${read} `));
});

test('with windows, a filter on ts is in seconds and not in the unit of the partitions', async () => {
  const table = metaData(struct({ ts: 'long' }), { partitionColumns: ['ts'] });
  const t = delta([[protocol(), table, add('second', { partitionValues: { ts: '1748768400000' } })]]);
  const { rows } = await query('SELECT count(*) AS n FROM t WHERE ts = 1748768400 WINDOW 1h', { tables: { t } });
  expect(rows).toEqual([{ window_start: '2025-06-01T09:00:00Z', n: 1 }]);
});

test('mapped columns are read by their physical names', async () => {
  const person = struct({ called: 'string' }, { called: 'name' });
  const schema = struct({ key: 'long', person, id: 'long' }, { key: 'id', person: 'who', id: 'col-9' });
  const mapped = (mode: string) =>
    delta([[protocol(2), metaData(schema, { configuration: { 'delta.columnMapping.mode': mode } }), add('second')]]);
  expect(await rowsAt(mapped('name'))).toEqual([[3, { json: '{"called":"bo"}' }, null]]);
  expect(await rowsAt(mapped('name'), undefined, [['person', 'called']])).toEqual([['bo']]);
  await expect(rowsAt(mapped('id'))).rejects.toThrow('columnMapping in the mode "id"');
});

test('a checkpoint in parts stands for the commits before it, once it has them all', async () => {
  const part = (version: number, index: number) =>
    `${numbered(version)}.checkpoint.000000000${index}.0000000002.parquet`;
  const table = delta(
    { 6: [{ remove: { path: 'first.parquet' } }] },
    { [part(5, 1)]: 'checkpoint-1', [part(5, 2)]: 'checkpoint-2', [part(6, 1)]: 'checkpoint-1' },
  );
  expect(await rowsAt(table, 5)).toEqual([
    [1, 'first'],
    [2, 'first'],
    [3, 'second'],
  ]);
  expect(await rowsAt(table)).toEqual([[3, 'second']]);
  await expect(rowsAt(table, 4)).rejects.toThrow('version 4 is no longer in the log');
});

test.each([
  ['deletionVectors', [protocol(3, ['timestampNtz', 'deletionVectors'])]],
  ['deletionVectors', [add('second', { deletionVector: { storageType: 'u' } })]],
  ['somethingNew', [protocol(3, ['somethingNew'])]],
  ['version 4 of the Delta Lake reader protocol', [protocol(4)]],
  ['"orc"', [metaData(struct({ id: 'long' }), { format: { provider: 'orc' } })]],
  ['the column type "interval"', [metaData(struct({ id: 'interval' }))]],
  ['the column "id" is not text', [metaData(struct({ id: 'string' }))]],
  ['inside the table', [add('second', { path: '%2E%2E/second.parquet' })]],
  ['inside the table', [add('second', { path: 'file:///second.parquet' })]],
])('a version is refused with %s, and the one before it reads', async (message, actions) => {
  const table = delta([[protocol(), IDS, add('first')], actions]);
  await expect(rowsAt(table)).rejects.toThrow(message);
  expect(await rowsAt(table, 0)).toEqual([[1], [2]]);
});

test('a missing commit or file is never passed over', async () => {
  await expect(rowsAt(delta({ 0: [protocol(), IDS], 2: [add('first')] }))).rejects.toThrow('01.json is missing');
  const table = delta([[protocol(), IDS, add('first')]]);
  rmSync(join(table, 'first.parquet'));
  await expect(rowsAt(table)).rejects.toThrow('version 0 cannot be read: first.parquet is gone');
  symlinkSync(fixture('first'), join(table, 'first.parquet'));
  await expect(rowsAt(table)).rejects.toThrow('leads out of the table');
});

describeRealData('tables that other writers made', () => {
  const values = async (name: string, version?: number) =>
    (await rowsAt(realFile(`delta-lake/${name}`), version)).flat().sort();

  test('with a delete', async () => {
    expect(await values('delta-0.8.0', 1)).toEqual([0, 1, 2, 4]);
    await expect(values('delta-0.8.0', 0)).resolves.toEqual([0, 1, 2, 3, 4]);
  });

  test('with a checkpoint', async () => {
    for (let version = 0; version <= 10; version++)
      expect(await values('simple_table_with_checkpoint', version)).toEqual(
        [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0].slice(0, version + 1).sort(),
      );
  });

  test('with partitions', async () => {
    const path = realFile('delta-lake/http_requests');
    const rows = await rowsAt(path);
    expect(await rowsAt(path, 0)).toEqual([]);
    expect(await withTable({ tables: { path } }, 'path', (table) => table.rows)).toBe(1581);
    expect(['2023-04-13', '2023-04-14'].map((day) => rows.filter(([date]) => date === day).length)).toEqual([
      144, 1437,
    ]);
    expect(rows.map((row) => row[8]).sort()[0]).toBe('2023-04-13T23:58:58Z');
  });
});
