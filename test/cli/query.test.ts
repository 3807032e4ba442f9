import { workspace } from './support/cli.ts';

const shop = workspace();
const query = (...words: string[]) => shop.run('query', ...words);
const lines = (count: number, lineOf: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${lineOf(index)}\n`).join('');

shop.write('a.csv', 'id,k\n1,x\n2,y\n3,\n');
shop.write('b.csv', 'k,v\nx,10\n,99\n');
shop.write('big.csv', `id,k,word\n${lines(150_000, (id) => `${id},${id % 50},w${(id * 7919) % 150_000}`)}`);

test('IS NULL is not pushed below a LEFT JOIN', () => {
  const sql = 'SELECT a.id FROM a LEFT JOIN b ON a.k = b.k WHERE b.k IS NULL ORDER BY a.id';
  expect(query(sql, '--csv')).toEqual({ status: 0, stdout: 'id\n2\n3\n', stderr: '' });
  expect(query(sql, '--csv', '--no-pushdown', '--no-reorder').stdout).toBe('id\n2\n3\n');
});

test('NULL keys do not join, and no input still gives one row', () => {
  const sql = 'SELECT count(*) AS n, sum(b.v) AS s FROM a JOIN b ON a.k = b.k WHERE a.id > 1';
  expect(query(sql, '--json').stdout).toBe('{"n":0,"s":null}\n');
});

test.each([0, 30_000])('the first quote comes after %i rows', (before) => {
  shop.write('t.csv', `k,v\n${'a,0\n'.repeat(before)}a,1\na,2\n"x,y",4\n"p\nq",8\n`);
  const ran = query('SELECT count(*) AS n, sum(v) AS s, count(DISTINCT k) AS d FROM t', '--csv');
  expect(ran).toEqual({ status: 0, stdout: `n,s,d\n${before + 4},15,3\n`, stderr: '' });
});

test('--analyze --json has the rows, and the rows and times of each operator', () => {
  const { columns, rows, plan } = JSON.parse(
    query('--analyze', '--json', 'SELECT * FROM a JOIN b ON a.k = b.k').stdout,
  );
  expect({ columns, rows }).toEqual({
    columns: ['id', 'a.k', 'b.k', 'v'],
    rows: [{ id: 1, 'a.k': 'x', 'b.k': 'x', v: 10 }],
  });
  const [join] = plan.inputs;
  expect(join).toMatchObject({
    operator: 'HashJoin',
    detail: 'a.k = b.k',
    actualRows: 1,
    inputs: [{ actualRows: 3 }, { actualRows: 2 }],
  });
  expect(join.timeMs).toBeCloseTo(join.selfMs + join.inputs[0].timeMs + join.inputs[1].timeMs, 2);
});

test('a LIMIT stops the scan, whose estimate is then not called wrong', () => {
  const { stdout } = query('--analyze', 'SELECT word FROM big LIMIT 7');
  expect(stdout).toMatch(/Scan big \[word\] {2}\(rows est=1\d{5} actual=7 {2}time=[\d.]+ms self=[\d.]+ms\)\n$/);
});

test('a long result is whole and in order, and a closed pipe ends it quietly', () => {
  const sorted = Array.from({ length: 150_000 }, (_, id) => `w${id}`).sort();
  expect(query('--csv', 'SELECT word FROM big ORDER BY word').stdout === `word\n${sorted.join('\n')}\n`).toBe(true);
  const endless = 'precomputing query --csv "SELECT a.id FROM big a JOIN big b ON a.k = b.k" | head -2';
  expect(shop.shell(endless)).toEqual({ status: 0, stdout: 'id\n0\n', stderr: '' });
});

test('long texts that a join repeats are printed within a small heap', () => {
  shop.write('notes.csv', `k,note\n0,${'x'.repeat(100_000)}\n`);
  const sql = 'SELECT note FROM big JOIN notes ON notes.k = big.k';
  const { stdout, stderr } = shop.shell(`"$NODE" --max-old-space-size=96 "$CLI" query --csv "${sql}" | wc -l`);
  expect({ lines: Number(stdout), stderr }).toEqual({ lines: 3001, stderr: '' });
});

test.each([
  [
    '--max-memory',
    '"$NODE" "$CLI" query --max-memory 60MB',
    'SELECT a.id, b.id FROM big a JOIN big b ON a.k = b.k ORDER BY 2',
    /60 MB of --max-memory, for the rows that it sorts/,
  ],
  [
    'the heap',
    '"$NODE" --max-old-space-size=48 "$CLI" query',
    'SELECT p50(a.id) FROM big a JOIN big b ON a.k = b.k',
    /heap of 48 MB .* for its groups/,
  ],
  [
    'the heap, with groups',
    '"$NODE" --max-old-space-size=48 "$CLI" query',
    'SELECT sum(a.id) FROM big a JOIN big b ON a.k = b.k GROUP BY a.id, b.id',
    /heap of 48 MB/,
  ],
  [
    'the heap, with windows',
    '"$NODE" --max-old-space-size=48 "$CLI" query --time a.id',
    'SELECT count(*) FROM big a JOIN big b ON a.k = b.k GROUP BY b.word WINDOW 1s',
    /for its windows/,
  ],
])('a query that outgrows %s says so', (_, command, sql, message) => {
  const { status, stdout, stderr } = shop.shell(`${command} "${sql}"`);
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
  expect(stderr).toMatch(/^precomputing: the query needs more memory than .*\n$/);
  expect(stderr).toMatch(message);
});

test('text where a number is wanted, and rows without a time, are reported', () => {
  shop.write('cpu.csv', 'at,cpu\n2025-06-01T09:00:10Z,40\n2025-06-01T09:01:00Z,61%\n2025-06-01T09:02:00Z,n/a\n,7\n');
  const { stdout, stderr } = query('--csv', 'SELECT avg(cpu) AS cpu FROM cpu WINDOW 5m');
  expect(stdout).toBe('window_start,cpu\n2025-06-01T09:00:00Z,50.5\n');
  expect(stderr).toContain('1 row had no time in at');
  expect(stderr).toContain('type drift in cpu: 2 converted from text, 1 rejected as not a number ("n/a")');
});

test.each([
  [['SELECT nope FROM a'], 'unknown column "nope" in a.csv'],
  [['--table', 'a.csv', 'SELECT * FROM a'], '--table takes a name and a path'],
  [['--table', 't=a.csv', '--table', 't=b.csv', 'SELECT * FROM t'], '--table t is given twice'],
  [['--version', 'last', 'SELECT * FROM a'], '"last" is not a version'],
  [['--max-memory', 'lots', 'SELECT * FROM a'], '"lots" is not a size'],
  [['--explain', '--csv', 'SELECT * FROM a'], 'a plan has no CSV'],
])('%j is wrong usage', (words, message) => {
  expect(query(...words)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
});
