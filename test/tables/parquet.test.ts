import { readFileSync } from 'node:fs';
import type { Path } from '../../grammar/syntax.ts';
import { Failure } from '../../runtime/errors.ts';
import { query } from '../../runtime/index.ts';
import type { Table } from '../../runtime/query/table.ts';
import { saved } from '../query/text-support.ts';
import { fixture, rowsAt, scanned, withTable } from './support.ts';

const inFile = <T>(name: string, use: (table: Table) => T | Promise<T>) =>
  withTable({ tables: { t: fixture(name) } }, 't', use);
const edge = async (...path: Path) => (await rowsAt(fixture('edges'), undefined, [path])).flat();

test.each(['snappy', 'plain', 'overflowing', 'encoded'])('%s.parquet has the rows that were written', async (name) => {
  const expected = Array.from({ length: 300 }, (_, row) => {
    const values = [
      row % 5 === 0 ? 0 - (row % 3) : BigInt(row % 5) * 2n ** 60n - BigInt(row % 3),
      (row - 20) / 100,
      row / 8,
      `né ${row % 50}`.repeat(row % 4),
      row % 2 === 0,
      new Date((row - 2) * 1000).toISOString().replace('.000', ''),
      { json: JSON.stringify([0, 1].slice(0, row % 3)) },
    ];
    return [row, ...values.map((value) => (row % 7 === 3 ? null : value))];
  });
  expect(await rowsAt(fixture(name))).toEqual(expected);
});

test('numbers keep their digits', async () => {
  expect(await edge('long')).toEqual([-(2n ** 63n), 2n ** 63n - 1n, 2n ** 53n + 1n]);
  expect(await edge('unsigned')).toEqual(['18446744073709551615', 2n ** 63n - 1n, 7]);
  expect(await edge('word')).toEqual([2 ** 32 - 1, 0, null]);
  expect(await edge('money')).toEqual([-0.1, Number('12345678901234567890.123'), 0.3]);
  expect(await edge('whole')).toEqual([`1${'0'.repeat(30)}`, -(2n ** 53n) - 1n, -1]);
  expect(await edge('float')).toEqual([0.1, 16777216, -1.5e-30]);
});

test('NaN and infinity are NULL, with a note', async () => {
  await inFile('edges', async (table) => {
    expect(await scanned(table, [['double']])).toEqual([[null], [null], [0]]);
    expect(table.notes!()).toEqual([expect.stringContaining('"double" that are NaN')]);
  });
});

test('dates and times are text that sorts as they do', async () => {
  expect(await edge('day')).toEqual(['1969-12-31', '1970-01-01', '9999-12-31']);
  expect(await edge('clock')).toEqual(['00:00:00', '23:59:59.5', null]);
  expect(await edge('local')).toEqual([
    '1969-12-31T23:59:59.999999999',
    '1970-01-01T00:00:00',
    '2025-06-01T09:00:00.123456789',
  ]);
  expect(await edge('instant')).toEqual(
    ['01.000', '01.500', '01.550'].map((seconds) => `1970-01-01T00:00:${seconds}Z`),
  );
});

test('a time is given in microseconds', async () => {
  const times = (name: string) =>
    inFile('edges', async (table) => {
      for await (const { cells } of table.scan({ columns: [], time: table.nested!([name]) })) return [...cells];
    });
  expect(await times('local')).toEqual([-1, 0, 1748768400123456]);
  expect(await times('day')).toEqual([-86400e6, 0, NaN]);
  expect(await times('bytes')).toEqual([NaN, NaN, NaN]);
});

test('bytes are text where they spell one', async () => {
  expect(await edge('bytes')).toEqual(['abc', '\\xFF\\x00', '']);
  expect(await edge('nothing')).toEqual([null, null, null]);
});

test('nested columns are JSON, and paths lead into them', async () => {
  expect(await edge('req')).toEqual([
    { json: '{"ms":5,"user":{"id":9007199254740993},"path":["a",null]}' },
    null,
    { json: '{"ms":null,"user":null,"path":[]}' },
  ]);
  expect(await edge('req', 'ms')).toEqual([5, null, null]);
  expect(await edge('req', 'user', 'id')).toEqual([2n ** 53n + 1n, null, null]);
  expect(await edge('req', 'path', 0)).toEqual(['a', null, null]);
  expect(await edge('attrs', 'k')).toEqual([1.5, null, null]);
  await inFile('edges', (table) => {
    expect(table.nested!(['req', 'ms'])?.type).toBe('integer');
    expect([table.nested!(['req', 'mss']), table.nested!(['long', 'x'])]).toEqual([undefined, undefined]);
  });
});

test('a sample comes from every row group', async () => {
  await inFile('snappy', async (table) => {
    const firsts = [];
    for await (const { cells } of table.sample!({ columns: table.columns })) firsts.push(cells[1]);
    expect(firsts).toEqual([0, 170]);
  });
});

test('a damaged file is read or refused by name, and never crashes the reader', async () => {
  const bytes = readFileSync(fixture('overflowing'));
  await expect(rowsAt(saved(bytes.subarray(0, -10)))).rejects.toThrow(/t cannot be read as Parquet: it does not end/);
  let refused = 0;
  for (let at = 5; at < bytes.length; at += 97) {
    await rowsAt(saved(bytes.with(at, bytes[at] ^ 0x55))).catch((error) => {
      expect(error).toBeInstanceOf(Failure);
      refused++;
    });
  }
  expect(refused).toBeGreaterThan(20);
});

test.each([
  ['snappy', "at >= '1970-01-01 00:04:57'", 1],
  ['snappy', "at = '1970-01-01T01:00:05+01:00'", 1],
  ['snappy', "at BETWEEN '1970-01-01T00:00:04.5Z' AND '1970-01-01T00:00:06.5Z'", 2],
  ['snappy', "at < '1970-01-01'", 2],
  ['edges', "instant >= '1970-01-01T00:00:01Z'", 3],
  ['edges', "instant IN ('1970-01-01 00:00:01.5', '1970-01-01 00:00:01.5504')", 1],
  ['edges', "local <= '1970-01-01 00:00:00.000'", 2],
  ['edges', "day >= '1970-01-01 00:00:00' AND day < '1970-01-01 09:00'", 1],
])('in %s.parquet, %s goes by time and not by spelling', async (name, condition, n) => {
  const { rows } = await query(`SELECT count(*) AS n FROM t WHERE ${condition}`, { tables: { t: fixture(name) } });
  expect(rows).toEqual([{ n }]);
});
