import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { workspace } from '../cli/support/cli.ts';
import { rowsAt } from './support.ts';

const { run, feed, write, path } = workspace();
const files = (table: string) => readdirSync(path(table), { recursive: true }).sort();
const commit = (table: string, version: number) =>
  readFileSync(path(`${table}/_delta_log/${String(version).padStart(20, '0')}.json`), 'utf8');

test('the files are in the tinydelta format', () => {
  expect(feed('id,price,zip,paid\n9007199254740993,2,012,true\n2,2.50,,false\n', 'table', 'create', 'format')).toEqual({
    status: 0,
    stdout: 'version 0: 2 rows of id:int, price:float, zip:str, paid:bool\n',
    stderr: '',
  });
  const [, , part] = files('format');
  const data =
    '{"id":9007199254740993,"price":2.0,"zip":"012","paid":true}\n{"id":2,"price":2.5,"zip":null,"paid":false}\n';
  expect(part).toMatch(/^part-[\da-f]{32}\.jsonl$/);
  expect(readFileSync(path(`format/${part}`), 'utf8')).toBe(data);
  feed('id,price,zip,paid\n', 'table', 'overwrite', 'format');
  run('table', 'restore', 'format', '--version', '0');
  const add = `{"add":{"path":"${part}","size":${data.length},"numRecords":2}}`;
  const info = (operation: string, read: unknown) =>
    `{"commitInfo":{"timestamp":MS,"operation":"${operation}","readVersion":${read}}}`;
  const schema =
    '[{"name":"id","type":"int"},{"name":"price","type":"float"},{"name":"zip","type":"str"},{"name":"paid","type":"bool"}]';
  expect(
    [0, 1, 2].map((version) =>
      commit('format', version)
        .replace(/\d{13}/, 'MS')
        .replace(/"[\da-f-]{36}"/, 'UUID'),
    ),
  ).toEqual([
    `${info('CREATE', null)}\n{"metaData":{"id":UUID,"schema":${schema}}}\n${add}\n`,
    `${info('OVERWRITE', 0)}\n{"remove":{"path":"${part}"}}\n`,
    `${info('RESTORE', 1)}\n${add}\n`,
  ]);
  expect(run('table', 'history', 'format', '--csv').stdout).toMatch(
    /\n1,\d{4}-\S+Z,OVERWRITE,0,2,0,\n2,\S+,RESTORE,2,0,2,\n$/,
  );
});

test('types are inferred from all the rows of all the inputs', async () => {
  const late = `a,b\n${'1,1.50\n'.repeat(30_000)}1.5,x\n`;
  expect(feed(late, 'table', 'create', 'late').stdout).toContain('30,001 rows of a:float, b:str');
  expect((await rowsAt(path('late')))[0]).toEqual([1, '1.50']);
  const json = `${'{"a":1}\n'.repeat(30_000)}{"a":"x","b":{"c":[1]}}\n`;
  expect(feed(json, 'table', 'create', 'json').stdout).toContain('of a:str, b:str');
  feed('{"b":[2]}', 'table', 'append', 'json');
  expect((await rowsAt(path('json'))).slice(-3)).toEqual([
    ['1', null],
    ['x', '{"c":[1]}'],
    [null, '[2]'],
  ]);

  write('one.csv', 'n,id,later\n1,9007199254740993,\n');
  write('two.jsonl', '{"n":1.5,"id":0.5,"later":7,"new":true}\n');
  expect(run('table', 'create', 'both', '--input', 'one.csv', 'two.jsonl').stdout).toContain(
    'n:float, id:str, later:int, new:bool',
  );
  expect(await rowsAt(path('both'))).toEqual([
    [1, '9007199254740993', null, null],
    [1.5, '0.5', 7, true],
  ]);
});

test('types can be declared, and the readers take their flags', async () => {
  write('rows.gz', gzipSync(Buffer.from('7;caf\xe9;1,5\n', 'latin1')));
  const flags = ['--columns', 'zip,name,x', '--encoding', 'windows-1252', '--set', 'shop=3', '--input', 'rows.gz'];
  expect(run('table', 'create', 'flags', '--schema', 'zip:str,*', ...flags).stdout).toContain(
    'zip:str, name:str, x:float, shop:int',
  );
  expect(feed('X,ZIP\n2,8\n', 'table', 'append', 'flags').stderr).toContain('no column "name", so it is NULL');
  expect(await rowsAt(path('flags'))).toEqual([
    ['7', 'café', 1.5, 3],
    ['8', null, 2, null],
  ]);
  expect(feed('', 'table', 'create', 'empty', '--schema', 'a:integer').stdout).toBe('version 0: 0 rows of a:int\n');
  expect(feed('b\nx\n', 'table', 'overwrite', 'empty', '--schema', '*').stdout).toBe('version 1: 1 row of b:str\n');
  expect(await rowsAt(path('empty'))).toEqual([['x']]);
});

describe('a write that fails leaves the table as it was', () => {
  beforeAll(() => feed('id,ok\n1,true\n', 'table', 'create', 'strict'));

  test.each([
    ['append', `id,ok\n${'2,true\n'.repeat(50_000)}2.5,true\n`, /line 50002: .*"id" is not an integer/],
    ['append', 'id,ok\n2,maybe\n', /line 2: .*"ok" is not true or false/],
    ['append', 'id,ok\n2,true\n3,true,4\n', /line 3: .*too many cells/],
    ['append', 'id,okk\n2,true\n', /no column "okk"; did you mean "ok"/],
    ['append', `${'{"id":2}\n'.repeat(500)}{"id":2,"idd":3}\n`, /line 501: .*no column "idd"/],
    ['append', '{"id":true}\n', /line 1: .*"id" is not an integer/],
    ['overwrite', '{"id":2}\n{"id":', /line 2: .*JSON is not valid/],
    ['overwrite', '', /stdin is empty/],
    ['create', 'id,ok\n2,true\n', /is a table already/],
  ])('%s, case %#', (action, input, message) => {
    const before = files('strict');
    expect(feed(input, 'table', action, 'strict')).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
    expect(files('strict')).toEqual(before);
  });

  test('or makes none', () => {
    expect(feed('a,b\n1,x\n', 'table', 'create', 'new/table', '--schema', 'a:int,b:int').status).toBe(1);
    expect(existsSync(path('new'))).toBe(false);
  });
});

test("another writer's table is read and continued", async () => {
  mkdirSync(path('foreign/_delta_log'), { recursive: true });
  const data = '{"x": 1, "name": "caf\\u00e9"}\r\n{"name": null}\r\n';
  write('foreign/part-0.jsonl', data);
  write('foreign/part-1.jsonl', '{"x": 9}');
  write(
    `foreign/_delta_log/${'0'.repeat(20)}.json`,
    `{"commitInfo": {"timestamp": 1, "operation": "CREATE", "readVersion": null, "by": "other"}}
{"metaData": {"id": "x", "schema": [{"name": "name", "type": "str"}, {"name": "x", "type": "float"}]}}
{"add": {"path": "part-0.jsonl", "size": ${data.length}, "numRecords": 2}}`,
  );
  feed('name,x\nb,2.5\n', 'table', 'append', 'foreign');
  expect(await rowsAt(path('foreign'))).toEqual([
    ['café', 1],
    [null, null],
    ['b', 2.5],
  ]);
  write('foreign/part-0.jsonl', data.slice(0, -16));
  await expect(rowsAt(path('foreign'))).rejects.toThrow('part-0.jsonl is damaged');
});

test.each([
  [['apend', 't'], 'did you mean "append"'],
  [['append', 't', '--keep', '1'], '--keep goes with table vacuum'],
  [['restore', 't'], 'needs --version N'],
  [['vacuum', 't', '--keep', '0'], 'neither a number of versions'],
  [['create', 't', '--schema', 'a:flot'], 'did you mean "float"'],
])('table %j is wrong usage', (words, message) => {
  expect(run('table', ...words)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
