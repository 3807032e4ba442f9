// Parquet files that DuckDB writes, read here and by DuckDB.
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
