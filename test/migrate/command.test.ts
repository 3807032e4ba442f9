import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI, workspace } from '../cli/support/cli.ts';

test('a file that was loaded is not counted again once a stream has been added', () => {
  const { write, run } = workspace();
  const first = "stream a where kind = 'a' { rollup 1h keep forever }\nprecompute n = count(a)\n";
  write('first.precompute', first);
  write('second.precompute', `${first}stream b where kind = 'b' {}\nprecompute m = count(b)\n`);
  write('in.csv', 'ts,kind\n2025-06-01T09:00:00Z,a\n2025-06-01T09:00:01Z,b\n');
  run('put', '--policy', 'first.precompute', 'a.db', '--input', 'in.csv');
  expect(run('migrate', 'a.db', '--policy', 'second.precompute').status).toBe(0);
  expect(run('put', 'a.db', '--input', 'in.csv').stderr).toMatch(/loaded before/);
  run('put', 'a.db', '--stream', 'b', '--input', 'in.csv');
  expect(run('get', 'a.db', 'SELECT n.value AS a, m.value AS b FROM n, m', '--csv')).toMatchObject({
    stdout: 'a,b\n1,1\n',
    stderr: expect.stringMatching(/the stream b was added at/),
  });
  expect(run('migrate', 'a.db', '--policy', 'first.precompute')).toMatchObject({
    status: 2,
    stdout: expect.stringMatching(/^! drop +b /),
  });
});

test.each([
  ['whose where has changed', 's'],
  ['that replaces another', 't'],
])('a stream %s can be given the input again', (_, name) => {
  const { write, run } = workspace();
  write('first.precompute', 'stream s where v > 1 { value v }');
  write('second.precompute', `stream ${name} where v > 0 { value v }\nprecompute n = count(${name})`);
  write('in.csv', 'ts,v\n2025-06-01T09:00:00Z,1\n2025-06-01T09:00:01Z,2\n');
  run('put', '--policy', 'first.precompute', 'a.db', '--input', 'in.csv');
  run('migrate', 'a.db', '--policy', 'second.precompute', '--drop');
  expect(run('put', 'a.db', '--input', 'in.csv').stderr).toMatch(/counted 2 events/);
});

test('a kill in the middle leaves the old file whole', async () => {
  const { write, run, create, path, folder } = workspace();
  const policy = (lines: string) => `stream s { value v\n field note\n raw keep forever\n ${lines} }`;
  create(
    'a.db',
    policy(''),
    `WITH RECURSIVE i (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM i WHERE i < 60000)
     INSERT INTO s SELECT 1748768400 + i, i, printf('%400d', i) FROM i`,
  );
  copyFileSync(path('a.db'), path('before.db'));
  write('next.precompute', policy('field more\n rollup 1s keep forever quantiles v'));
  const child = spawn(process.execPath, [CLI, 'migrate', 'a.db', '--policy', 'next.precompute'], {
    cwd: folder,
    stdio: 'ignore',
  });
  const ended = once(child, 'exit');
  // Once the log has pages, the transaction has outgrown its cache and is well under way.
  while (child.exitCode === null && !statSync(path('a.db-wal'), { throwIfNoEntry: false })?.size) await sleep(1);
  child.kill('SIGKILL');
  expect((await ended)[1]).toBe('SIGKILL');
  expect(run('diff', 'a.db', 'before.db').status).toBe(0);
  expect(run('migrate', 'a.db', '--policy', 'next.precompute').status).toBe(0);
  expect(run('get', 'a.db', 'SELECT sum(n) AS n FROM s_1s', '--csv').stdout).toBe('n\n60001\n');
});
