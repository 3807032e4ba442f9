import { workspace } from './support/cli.ts';

const POLICY = 'stream m { key k  value v  raw keep 1h  rollup 1m keep forever }  precompute n = count(m)';
const EVENTS = `INSERT INTO m VALUES (60, 'a', 1.5), (61, 'a', 2), (125, 'b', 3);`;

function diff(first: string, second: string, secondPolicy = POLICY) {
  const { create, run } = workspace();
  create('a.db', POLICY, first);
  create('b.db', secondPolicy, second);
  return run('diff', 'a.db', 'b.db');
}

const keyed = (rows: string) => `CREATE TABLE t (k PRIMARY KEY, x); INSERT INTO t VALUES ${rows};`;

test("the triggers' file and the Engine's are the same, whatever the Engine recorded", () => {
  const { create, write, feed, run } = workspace();
  create('a.db', POLICY, EVENTS);
  write('m.precompute', POLICY);
  feed('ts,k,v\n60,a,1.5\n61,a,2\n62,a,oops\n125,b,3\n', 'put', '--policy', 'm.precompute', 'b.db');
  expect(run('diff', 'a.db', 'b.db')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^The same: \d+ rows/),
  });
});

test('one more event is a difference', () => {
  const { status, stdout } = diff(EVENTS, `${EVENTS} INSERT INTO m VALUES (126, 'c', 4);`);
  expect(stdout).toMatch(/k = 'c'.*: only in b\.db/);
  expect(status).toBe(1);
});

test.each([
  ['1', '1.0'],
  ['1', "'1'"],
  ['0.3', '0.30000000000000004'],
  ['0.0', '-0.0'],
  ['9007199254740992', '9007199254740993'],
  ['NULL', "''"],
  ["'a'", "x'61'"],
  ["x'00'", "x'01'"],
])('%s is not %s', (a, b) => {
  const { status, stdout } = diff(keyed(`(7, ${a})`), keyed(`(7, ${b})`));
  expect(stdout).toContain(`t: 1 row changed\n  k = 7: x ${a} against ${b}\n`);
  expect(status).toBe(1);
});

test('texts that differ only in undecodable bytes differ', () => {
  expect(diff(keyed(`(1, CAST(x'fe' AS TEXT))`), keyed(`(1, CAST(x'ff' AS TEXT))`)).status).toBe(1);
});

test('rows are matched by keys of any type, so a missing row is the only difference', () => {
  const keys = ['NULL', '-1', '2.5', '10', '9007199254740993', "''", "'\uFFFD'", "'😀'", "x''", "x'01'"];
  const rows = (some: string[]) => keyed(some.map((key) => `(${key}, 0)`).join());
  for (const key of keys) {
    const { stdout } = diff(rows(keys), rows(keys.filter((other) => other !== key).reverse()));
    expect(stdout).toContain(`t: 1 row only in a.db\n  k = ${key}: only in a.db\n`);
  }
});

test('a table without a key is compared in order, and many differences are summarised', () => {
  const table = (step: number) =>
    `CREATE TABLE t AS WITH c(n) AS (SELECT 0 UNION ALL SELECT n + ${step} FROM c LIMIT 5001) SELECT n FROM c;`;
  const { stdout } = diff(table(1), table(2));
  expect(stdout).toContain('t: 5,000 rows changed\n  row 2: n 1 against 2\n');
  expect(stdout).toContain('  and 4,997 more\n');
});

test('other policies, tables and columns are named', () => {
  const { status, stdout } = diff(
    'CREATE TABLE t (x); CREATE TABLE u (x);',
    'CREATE TABLE t (y);',
    'stream m { value v }',
  );
  expect(stdout).toContain('The files have different policies');
  expect(stdout).toContain('t: the columns differ\n  a.db: x\n  b.db: y\n');
  expect(stdout).toContain('u: only in a.db');
  expect(status).toBe(1);
});
