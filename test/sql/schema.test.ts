import { join } from 'node:path';
import { compile } from '../../compiler/index.ts';
import { connect, inFolder, readTable, storedRows } from '../property/support/database.ts';
import { cell, install, NINE, rows, times } from './file.ts';

const POLICY = `
  stream m {
    key k  value v  field note
    derive wanted = note LIKE 'a%'
    raw keep 1m  rollup 1s keep 1m  rollup 1m keep 1h quantiles v  rollup 1mo keep forever
    samples 2 per 1m  anomalies v log z > 3 warmup 5
  }
  precompute total = sum(m.v) by k
  precompute daily = max(m.v) by k per day
  precompute median = p50(m.v) by k
  precompute kinds = distinct(m.v) by k`;

const { sql, views } = compile(POLICY);
const EVENTS = `INSERT INTO m (ts, k, v, note) VALUES ${times(200, (at) => {
  const ts = at % 9 === 8 ? `'2025-06-01T09:00:0${at % 10}.5Z'` : NINE + (at >> 2) * 3;
  return `(${ts}, 'k${at % 2}', ${at % 41 === 40 ? 9000 : 1 + (at % 5)}, 'Abc')`;
})}`;

const filled = () => install(POLICY).exec(EVENTS);
const everything = (file) => [rows(file, 'SELECT name, sql FROM sqlite_master ORDER BY name'), storedRows(file)];

/** As a client does when a script fails. */
function expectFailure(file, script, message) {
  const before = everything(file);
  expect(() => file.exec(script)).toThrow(message);
  if (file.inTransaction) file.exec('ROLLBACK');
  expect(everything(file)).toEqual(before);
}

test('the file is in WAL mode and records its policy', () => {
  inFolder((folder) => {
    const file = connect(join(folder, 'm.db')).exec(sql);
    expect(cell(file, 'PRAGMA journal_mode')).toBe('wal');
    expect(rows(file, 'SELECT policy FROM _precomputing')).toEqual([[POLICY]]);
    expect(cell(file.exec(EVENTS), 'PRAGMA integrity_check')).toBe('ok');
    file.close();
  });
});

test('running the SQL again changes nothing', () => {
  const file = filled().exec(sql);
  expect(file.inTransaction).toBe(false);
  expect(everything(file)).toEqual(everything(filled()));
});

test('the same policy with other layout and comments counts as the same', () => {
  const file = filled().exec(compile(`# Measurements\n${POLICY.replaceAll('  ', '\n')}`).sql);
  expect(storedRows(file)).toEqual(storedRows(filled()));
});

test.each([
  ['one more answer', `${POLICY} precompute n = count(m)`],
  ['another retention', POLICY.replace('keep 1h', 'keep 2h')],
  ['another pattern', POLICY.replace('a%', 'A%b')],
  ['other streams', 'stream other { value x  rollup 1m keep 1h }'],
])('the SQL of a policy with %s changes nothing and points to migrate', (_, other) => {
  expectFailure(filled(), compile(other).sql, /migrate/);
});

describe("beside the user's own tables", () => {
  const OWN = `CREATE TABLE shops (k TEXT PRIMARY KEY, city); INSERT INTO shops VALUES ('k0', 'Oslo'); PRAGMA user_version = 7;`;

  test('both work, and can be joined', () => {
    const file = connect().exec(OWN).exec(sql).exec(EVENTS);
    const total = cell(filled(), `SELECT value FROM total WHERE k = 'k0'`);
    expect(rows(file, 'SELECT city, value FROM shops JOIN total USING (k)')).toEqual([['Oslo', total]]);
    expect(cell(file, 'PRAGMA user_version')).toBe(7);
  });

  test("a trigger of the user's can feed a stream", () => {
    const file = install(POLICY).exec(`
      CREATE TABLE orders (at, shop, amount);
      CREATE TRIGGER counted AFTER INSERT ON orders BEGIN INSERT INTO m (ts, k, v) VALUES (NEW.at, NEW.shop, NEW.amount); END;
      INSERT INTO orders VALUES (${NINE}, 'a', 1), (${NINE}, 'a', 2), (${NINE}, 'a', 4)`);
    expect(rows(file, 'SELECT k, value FROM total')).toEqual([['a', 7]]);
    expect(cell(file, 'SELECT last_insert_rowid()')).toBe(3);
  });

  test.each(['TABLE m (x)', 'TABLE total (x)', 'TABLE M_1M (x)', 'VIEW daily AS SELECT 1', 'VIEW m AS SELECT 1 AS ts'])(
    'a clash with %s fails and changes nothing',
    (object) => expectFailure(connect().exec(`${OWN} CREATE ${object}`), sql, /already|exists|clash|taken/),
  );
});

test.each([
  'trusted_schema = OFF',
  'recursive_triggers = ON',
  'foreign_keys = ON',
  'case_sensitive_like = ON',
  'reverse_unordered_selects = ON',
  'automatic_index = OFF',
])('PRAGMA %s changes no result', (pragma) => {
  const file = connect().exec(`PRAGMA ${pragma}`).exec(sql).exec(EVENTS);
  const shown = (from) => views.map(({ name }) => readTable(from, name).rows.map(String).sort());
  expect(shown(file)).toEqual(shown(filled()));
  expect(storedRows(file).sort()).toEqual(storedRows(filled()).sort());
});

test.each(['VACUUM', 'ANALYZE'])('%s between events changes no result', (statement) => {
  const later = `INSERT INTO m (ts, k, v) VALUES ${times(50, (at) => `(${NINE + 147 + at}, 'k0', ${at})`)}`;
  const shown = (from) => views.map(({ name }) => readTable(from, name));
  expect(shown(filled().exec(statement).exec(later))).toEqual(shown(filled().exec(later)));
});

describe("reading one key's answer scans no stored table", () => {
  const file = filled().exec('CREATE TABLE wanted (k TEXT)');
  const tables = rows(file, `SELECT name, rootpage FROM sqlite_master WHERE rootpage > 0 AND tbl_name <> 'wanted'`);

  /** The tables and indexes that the query reads from their start, other than those of a single row. */
  function scanned(query) {
    const program = rows(file, `EXPLAIN ${query}`);
    const rewound = program
      .filter(([, opcode]) => opcode === 'Rewind' || opcode === 'Last')
      .map(([, , cursor]) => cursor);
    const pages = program
      .filter(([, opcode, cursor]) => opcode === 'OpenRead' && rewound.includes(cursor))
      .map((step) => step[3]);
    return tables
      .filter(([, page]) => pages.includes(page))
      .map(([name]) => name)
      .filter((name) => !/clock/.test(name));
  }

  test('though reading every key does', () => expect(scanned('SELECT * FROM total')).not.toEqual([]));

  test.each(['total', 'daily', 'median', 'kinds'])('%s', (answer) => {
    expect(scanned(`SELECT * FROM ${answer} WHERE k = 'k0'`)).toEqual([]);
    expect(scanned(`SELECT * FROM ${answer} WHERE k IN ('k0', 'k1')`)).toEqual([]);
    expect(scanned(`SELECT value FROM wanted CROSS JOIN ${answer} USING (k)`)).toEqual([]);
    expect(scanned(`SELECT (SELECT value FROM ${answer} WHERE k = wanted.k) FROM wanted`)).toEqual([]);
    expect(scanned(`SELECT value FROM wanted LEFT JOIN ${answer} USING (k)`)).toEqual([]);
  });
});
