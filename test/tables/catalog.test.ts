import { copyFileSync, mkdirSync } from 'node:fs';
import { openCatalog, type CatalogOptions } from '../../runtime/query/sources/catalog.ts';
import { workspace } from '../cli/support/cli.ts';
import { fixture, scanned, withTable } from './support.ts';

const { folder, path, write, feed, create, sql, run } = workspace();
const rows = (name: string, options: CatalogOptions = {}) =>
  withTable({ data: folder, ...options }, name, (table) => scanned(table));

beforeAll(() => {
  for (const [name, n] of [
    ['one.csv', 1],
    ['Mixed.csv', 2],
    ['twice.csv', 3],
    ['.hidden.csv', 4],
    ['notes.md', 5],
    ['total.csv', 6],
  ])
    write(String(name), `n,m\n${n},0\n`);
  write('twice.jsonl', '{"n":7}\n');
  write('broken.parquet', 'no');
  copyFileSync(fixture('second'), path('columns.snappy.parquet'));
  mkdirSync(path('plain'));
  feed('{"n":1}', 'table', 'create', 'sales');
  feed('{"n":2}', 'table', 'append', 'sales');
  create(
    'app.db',
    `stream m { key k  key dev integer  value v integer  value x optional  raw keep 1d  rollup 1m keep forever quantiles v }
     precompute total = sum(m.v) by k
     precompute q = SELECT k, sum(v) AS s, min(x) AS least FROM m GROUP BY k WINDOW 1h keep 1d;`,
    `INSERT INTO m VALUES (60, 'a', 1, 9223372036854775807, 0.5), (60, 'a', 1, 9223372036854775807, NULL),
       (120, NULL, 9007199254740993, 9007199254740993, 2);
     CREATE TABLE own (a INTEGER); INSERT INTO own VALUES (1), ('x'), (x'ff'), (NULL)`,
  );
});

test("a folder's data files and tables have their names, and a broken one costs only itself", async () => {
  const catalog = openCatalog({ data: folder });
  expect((await catalog.names()).toSorted()).toEqual(['Mixed', 'broken', 'columns', 'one', 'sales', 'total', 'twice']);
  expect(await catalog.open('plain')).toBeUndefined();
  expect(await rows('mixed')).toEqual([[2, 0]]);
  expect((await rows('columns'))[0][0]).toBe(3);
  expect([await rows('sales', { version: 0 }), await rows('sales', { data: path('sales') })]).toEqual([
    [[1]],
    [[1], [2]],
  ]);
  await expect(rows('broken')).rejects.toThrow('broken.parquet cannot be read as Parquet');
});

test('a version that applies to no table is pointed out', () => {
  const notes = (name: string) => run('query', `SELECT n FROM ${name}`, '--version', '0', '--csv').stderr;
  expect([notes('one'), notes('sales')]).toEqual([expect.stringContaining('--version changes nothing'), '']);
});

test('a name that could be two tables is refused, until --table settles it', async () => {
  await expect(rows('twice')).rejects.toThrow(/could be .*twice.csv and .*twice.jsonl.*--table twice=/);
  await expect(rows('total', { db: path('app.db') })).rejects.toThrow(/could be the view total of .* and .*total.csv/);
  expect(await rows('twice', { tables: { twice: path('twice.jsonl') } })).toEqual([[7]]);
  expect(await rows('total', { db: path('app.db'), tables: { total: path('app.db') } })).toEqual(
    [
      [null, 9007199254740993n],
      ['a', 2 ** 64],
    ].reverse(),
  );
});

test('every view has the rows that SQLite gives it', async () => {
  const options = { db: path('app.db'), data: path('plain') };
  const spelled = (cells: unknown[]) => cells.map((cell) => String(cell ?? '')).join();
  for (const name of ['m', 'm_1m', 'm_clock', 'total', 'q']) {
    const expected = run('get', 'app.db', name, '--csv').stdout.trim().split('\n').slice(1);
    expect((await rows(name, options)).map(spelled).sort()).toEqual(expected.sort());
  }
  expect(await rows('own', options)).toEqual([[1], ['x'], ['\\xFF'], [null]]);
});

test('a query sees one state of a file', async () => {
  await withTable({ db: path('app.db'), data: folder }, 'own', async (table) => {
    sql('app.db', 'INSERT INTO own VALUES (5)');
    expect(await scanned(table)).toHaveLength(4);
  });
});
