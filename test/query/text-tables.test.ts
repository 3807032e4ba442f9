import { gzipSync } from 'node:zlib';
import { readTable } from './text-support.ts';

const csv = (...lines: string[]) => `${lines.join('\n')}\n`;
const PADDING = 30_000;

test.each([
  [['1', '-20', '', '0'], 'integer', [1, -20, null, 0]],
  [['9007199254740993', '2'], 'integer', [9007199254740993n, 2]],
  [['1', '2.50', '1e3', '.5'], 'real', [1, 2.5, 1000, 0.5]],
  [['1', '"1,234.5"', '$3', '(4)', '5%'], 'real', [1, 1234.5, 3, -4, 5]],
  [['12', '012'], 'text', ['12', '012']],
  [['1.5', '00.5'], 'text', ['1.5', '00.5']],
  [['1', '+4915112345678'], 'text', ['1', '+4915112345678']],
  [['1', '92233720368547758070'], 'text', ['1', '92233720368547758070']],
  [['0.5', '9007199254740993'], 'text', ['0.5', '9007199254740993']],
  [['1', 'Null'], 'text', ['1', 'Null']],
  [['$1', '€2'], 'text', ['$1', '€2']],
  [['true', 'FALSE', ''], 'boolean', [true, false, null]],
  [['true', '1'], 'text', ['true', '1']],
  [['', '""'], 'any', [null, null]],
  [['', '7'], 'integer', [null, 7]],
])('the CSV cells %j are %s, however late they come', async (cells, type, values) => {
  const lines = cells.map((cell) => `a,${cell}`);
  for (const padding of [0, 2000]) {
    const table = await readTable(csv('k,v', ...Array(padding).fill(lines[0]), ...lines));
    expect(table.types).toEqual({ k: 'text', v: type });
    expect(table.rows.map(([, v]) => v)).toEqual([...Array(padding).fill(values[0]), ...values]);
  }
});

test.each([
  [['1', 'null', '9007199254740993'], 'integer', [1, null, 9007199254740993n]],
  [['1', '2.5', '1e18'], 'real', [1, 2.5, 1e18]],
  [['1.0', '2'], 'real', [1, 2]],
  [['"a"', '""'], 'text', ['a', '']],
  [['true', 'false'], 'boolean', [true, false]],
  [['1', '"1"'], 'any', [1, '1']],
  [['0.5', '9007199254740993'], 'any', [0.5, 9007199254740993n]],
  [['null', '"a"'], 'text', [null, 'a']],
  [['true', '[1]'], 'any', [{ json: 'true' }, { json: '[1]' }]],
])('the JSON values %j are %s, however late they come', async (jsons, type, values) => {
  const lines = jsons.map((json) => `{"v":${json}}`);
  for (const padding of [0, 2000]) {
    const table = await readTable(csv(...Array(padding).fill(lines[0]), ...lines));
    expect(table.types).toEqual({ v: type });
    expect(table.rows.flat()).toEqual([...Array(padding).fill(values[0]), ...values]);
  }
});

test('a key that comes late is a column', async () => {
  const table = await readTable(csv(...Array(2000).fill('{"a":1}'), '{"a":2,"b":"x"}'));
  expect(table.types).toEqual({ a: 'integer', b: 'text' });
  expect(table.rows.at(-1)).toEqual([2, 'x']);
});

test.each([false, true])('the first quote comes late (gzipped: %s)', async (zipped) => {
  const text = csv('k,v', ...Array(PADDING).fill('a,0'), 'a,1', '"x,y",4', '"p\nq",8');
  const { rows, notes } = await readTable(zipped ? gzipSync(text) : text);
  expect(rows.slice(PADDING)).toEqual([
    ['a', 1],
    ['x,y', 4],
    ['p\nq', 8],
  ]);
  expect(notes).toEqual([]);
});

test('a late word and an ambiguous number are named', async () => {
  const { notes } = await readTable(csv('a,b', ...Array(2000).fill('1,2'), 'n/a,"1,234"'));
  expect(notes).toEqual([
    expect.stringMatching(/"a" is text, since "n\/a" is not a number/),
    expect.stringMatching(/"b" is text, since "1,234" may have decimals or thousands/),
  ]);
});

test('a row of totals is pointed out', async () => {
  expect((await readTable('k,v\na,1\nTotal,1\n')).notes).toEqual([expect.stringContaining('looks like a total')]);
  expect((await readTable('k,v\nTotal,1\nTotal Recall,1\n')).notes).toEqual([]);
});

test('a late number settles the decimal mark', async () => {
  const { rows } = await readTable(csv('a;b', ...Array(2000).fill('x;2'), 'x;1.234', 'x;0,5'));
  expect(rows.slice(-2).map(([, b]) => b)).toEqual([1234, 0.5]);
});

test('an unreadable line is reported once, and does not count for the types', async () => {
  const { rows, types, notes } = await readTable(csv('k,v', 'a,1', 'b,x,y', 'c', ...Array(2000).fill('d,2'), 'e,2.5'));
  expect([rows.length, types.v]).toEqual([2002, 'real']);
  expect(notes.join('\n')).toMatch(/^2 lines could not be read.*line 3: .*too many.*line 4: .*too few/s);
});

test.each([
  ['Sales\n\nname,city\nAda,Paris\n', ['name', 'city']],
  ['Sales,,\nMade on,2025-06-01,\na,b,c\n1,2,3\n4,5,6\n7,8,9\n', ['a', 'b', 'c']],
  ['name\nAda\nname\n', ['name']],
  [',a\n0,x\n1,y\n', ['column1', 'a']],
  ['a,a,a_2,,\n1,2,3,,\n', ['a', 'a_3', 'a_2']],
  ['country,2019,2020\nFR,1,2\n', ['country', '2019', '2020']],
  ['a;b\n1,5;2,5\n3,5;4,5\n', ['a', 'b']],
  ['a,b\n', ['a', 'b']],
  ['name\nAda\nSmith, John\nBob\n', ['name']],
  ['id,tags\nx,a|b|c\ny,d|e|f\nz,,g|h|i\n', ['id', 'tags']],
])('the header of %j', async (text, names) => {
  expect((await readTable(text)).names).toEqual(names);
});

test('CSV without a header needs --columns', async () => {
  await expect(readTable('north,1\nsouth,2\n')).rejects.toThrow(/holds values.*--columns/s);
  expect((await readTable('north,1\nsouth,2\n', { columns: ['k', 'v'] })).rows).toEqual([
    ['north', 1],
    ['south', 2],
  ]);
});

test.each(['k\na\n', '{"k":"a"}\n'])('--set adds a column to %j', async (text) => {
  const set = [
    ['year', '2024'],
    ['zip', '012'],
    ['k', 'b'],
  ] as const;
  expect((await readTable(text, { set })).rows).toEqual([['a', 2024, '012']]);
});

test('declared types are kept to', async () => {
  const declared = { a: 'text', b: 'integer' } as const;
  expect((await readTable('a,b\n12,012\n', { declared })).rows).toEqual([['12', 12]]);
  await expect(readTable('a,b\n1,2\n1,2.5\n', { declared })).rejects.toThrow(
    /line 3: the value of "b" is not an integer/,
  );
});
