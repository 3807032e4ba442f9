// Parquet files that DuckDB writes, read here and by DuckDB.
import { query } from '../../runtime/index.ts';
import { duckdb } from './programs.ts';
import { workspace } from '../cli/support/cli.ts';

const { path, run } = workspace();

/** Each column, and how DuckDB must show it to agree where its own JSON has another spelling. */
const COLUMNS: [value: string, shown?: string][] = [
  ['(i % 200 - 100)::TINYINT'],
  ['(hash(i) % 65536)::USMALLINT'],
  ['(hash(i) >> 1)::BIGINT * (1 - i % 2 * 2)'],
  ['((hash(i) % 100000)::INT - 50000)::DECIMAL(9, 2) * 0.01', '$::VARCHAR::DOUBLE'],
  ["((hash(i) >> 2) || '.' || hash(i + 1) % 1000)::DECIMAL(38, 10)", '$::VARCHAR::DOUBLE'],
  ['((hash(i) % 100000) / 100)::FLOAT', '$::VARCHAR::DOUBLE'],
  ['i / 7'],
  ['i % 3 = 0'],
  ["repeat('é' || hash(i), i % 9)"],
  ["['a', 'b', 'c'][1 + i % 3]::ENUM('a', 'b', 'c')"],
  ['md5(i::VARCHAR)::UUID'],
  ["DATE '1969-01-01' + i::INT"],
  ["TIMESTAMP '1969-12-31 23:00:00' + to_milliseconds(i * 1250)", "replace($::VARCHAR, ' ', 'T')"],
  ['to_timestamp(i * 99991)', "strftime(make_timestamp(epoch_us($)), '%Y-%m-%dT%H:%M:%SZ')"],
  ["{n: i, more: {tags: [i::VARCHAR, NULL], day: DATE '2025-06-01'}}"],
  ['[range(i % 3), NULL, [hash(i) >> 2]::BIGINT[]]'],
  ["MAP {'k' || i % 5: {x: i}}"],
  [`('{"a":[' || (hash(i) >> 2) || ',true]}')::JSON`],
];

/** Keeps the digits of long integers, and spells other numbers one way. */
const parsed = (lines: string) =>
  lines
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line.replace(/(?<=[:,[])-?\d{16,}(?=[,\]}])/g, (digits) => `"${digits}"`)));

test.each(['COMPRESSION snappy', 'COMPRESSION brotli, PARQUET_VERSION V2', 'COMPRESSION uncompressed'])(
  '%s',
  (options) => {
    const file = path('t.parquet');
    const written = COLUMNS.map(([value], at) => `CASE WHEN hash(i + ${at}) % 5 > 0 THEN ${value} END AS c${at}`);
    const shown = COLUMNS.map(([, show = '$'], at) => `${show.replace('$', `c${at}`)} AS c${at}`);
    const { stdout, stderr } = duckdb()(
      ['-no-init', '-list', '-noheader'],
      `COPY (SELECT ${written} FROM range(6000) r(i)) TO '${file}' (ROW_GROUP_SIZE 4096, ${options});
     SELECT to_json(t) FROM (SELECT ${shown} FROM '${file}') t;`,
    );
    expect(stderr).toBe('');
    const ours = run('query', 'SELECT * FROM t', '--json');
    expect(ours.stderr).toBe('');
    // The wide decimals are reals on both sides, which one writes with a point.
    const rows = (text: string) => parsed(text).map((row) => JSON.stringify({ ...row, c4: Number(row.c4) }));
    const [expected, actual] = [rows(stdout), rows(ours.stdout)];
    expect(actual).toHaveLength(6000);
    const wrong = Math.max(
      0,
      expected.findIndex((row, at) => row !== actual[at]),
    );
    expect(actual[wrong]).toBe(expected[wrong]);
  },
);

test('filters pass over row groups, and over no row that DuckDB finds', async () => {
  const file = path('sorted.parquet');
  const conditions = [
    'id = 2048',
    '2047 >= id',
    'id BETWEEN 4000 AND 4096',
    'id IN (5, 2048)',
    'id > 6142.5',
    'id < 0',
    'wide >= 9007199254747135',
    'float >= 614.3',
    'float <= 204.8',
    'money = 20.47',
    'money >= 61.43',
    "name >= 'é06143'",
    "name = 'é02048'",
    "day = '1975-08-11'",
    "day <= '1970-01-01'",
    "local >= '1986-10-26 23:00:00'",
    "local < '1970-01-01'",
    "instant BETWEEN '1975-08-10' AND '1975-08-11 12:00'",
  ];
  const { stdout, stderr } = duckdb()(
    ['-no-init', '-list', '-noheader'],
    `COPY (SELECT i AS id, 9007199254740992 + i AS wide, (i / 10)::FLOAT AS float, (i / 100)::DECIMAL(9, 2) AS money,
         'é' || lpad(i::VARCHAR, 5, '0') AS name, DATE '1970-01-01' + i::INT AS day,
         make_timestamp(i * 86400000000 - 1) AS local, to_timestamp(i * 86400) AS instant
       FROM range(8192) r(i)) TO '${file}' (ROW_GROUP_SIZE 2048);
     ${conditions.map((condition) => `SELECT count(*) FROM '${file}' WHERE ${condition};`).join('\n')}`,
  );
  expect(stderr).toBe('');
  for (const [index, n] of stdout.trim().split('\n').map(Number).entries()) {
    const condition = conditions[index];
    const { rows, plan } = await query(`SELECT count(*) AS n FROM t WHERE ${condition}`, {
      tables: { t: file },
      analyze: true,
    });
    const read = Number(/Scan .* actual=(\d+)/.exec(plan!.text)![1]);
    expect({ condition, rows, readsAll: read === 8192 }).toEqual({ condition, rows: [{ n }], readsAll: false });
    expect(plan!.text).not.toMatch(/Scan .*estimate off/);
  }
});
