import { statSync } from 'node:fs';
import { workspace } from './support/cli.ts';

const POLICY = `# Readings.
stream m { key k  value v  raw keep 1m  rollup 1m keep forever  anomalies v z > 4 warmup 10 }
precompute top = max(m.v) by k`;

function loaded(values: (number | string)[]) {
  const space = workspace();
  space.write('m.precompute', POLICY);
  const lines = values.map((value, index) => `${index + 1},${600 + index},a,${value}\n`);
  space.feed(`seq,ts,k,v\n${lines.join('')}`, 'put', '--policy', 'm.precompute', '--seq', '--source', 'probe', 'm.db');
  return space;
}

const steady = Array.from({ length: 120 }, (_, index) => index % 3);
const { run, path } = loaded([...steady, 'oops']);

test('stats counts rows, bytes, senders and rejects', () => {
  const { stdout, stderr } = run('stats', 'm.db', '--json');
  const rows = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(rows).toEqual(
    expect.arrayContaining([
      { kind: 'file', file: 'm.db', bytes: statSync(path('m.db')).size, rejects: 1 },
      { kind: 'stream', stream: 'm', clock: '1970-01-01T00:11:59Z' },
      expect.objectContaining({ kind: 'source', source: 'probe', seq: 121, newest: '1970-01-01T00:11:59Z' }),
      { kind: 'view', view: 'm', rows: 61 },
      { kind: 'view', view: 'm_1m', rows: 2 },
      { kind: 'table', table: '_precomputing_rejects', rows: 1, bytes: expect.any(Number) },
    ]),
  );
  expect(stderr).toBe('');
  expect(run('stats', 'm.db').stdout).toMatch(/^m_1m +2$/m);
});

test('stats warns when over 1% of events are anomalies', () => {
  expect(loaded([...steady, 50]).run('stats', 'm.db').stderr).toBe('');
  expect(loaded([...steady, 50, 50]).run('stats', 'm.db').stderr).toContain('1.6% of the events in m are anomalies');
});

test('stats reads a file without events', () => {
  const { create, run } = workspace();
  create('empty.db', POLICY);
  expect(run('stats', 'empty.db')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^m +NULL$/m),
    stderr: '',
  });
});

test('inspect shows the policy and the columns of each view', () => {
  const { stdout } = run('inspect', 'm.db');
  expect(stdout).toContain('  # Readings.\n  stream m {');
  expect(stdout).toMatch(/^ {2}top: .+\n {4}k, value$/m);
});

test('inspect --json gives the policy back as written', () => {
  const { policy, views } = JSON.parse(run('inspect', 'm.db', '--json').stdout);
  expect(policy).toBe(POLICY);
  expect(views).toContainEqual(expect.objectContaining({ name: 'top', kind: 'answer', columns: ['k', 'value'] }));
});
