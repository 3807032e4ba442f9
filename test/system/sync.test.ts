// Needs strace.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { CLI } from '../cli/support/cli.ts';
import { numbered, putWorkspace } from '../cli/support/put.ts';

test('every ok comes after a sync of all that was written to the log', () => {
  const { folder, path, write } = putWorkspace();
  write('x.csv', `n,ts,v\n${numbered(1, 50)}`);
  const put = [process.execPath, CLI, 'put', '--policy', 'm.precompute', '--every', '10', '--input', 'x.csv'];
  execFileSync('strace', ['-y', '-o', 'trace', '-e', 'trace=write,writev,pwrite64,fsync,fdatasync', ...put], {
    cwd: folder,
  });
  const steps = readFileSync(path('trace'), 'utf8')
    .split('\n')
    .map((call) =>
      /"ok \d/.test(call) ? 'O' : !call.includes('m.db-wal>') ? '' : /^f(data)?sync/.test(call) ? 'S' : 'W',
    );
  expect(steps.join('')).toMatch(/^([WS]*WSO){5}S*$/);
});
