import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { runCrashLab } from '../../runtime/demo/crash-lab.ts';
import { CLI, PROJECT, workspace } from '../cli/support/cli.ts';
import { runsOf, SEED } from '../property/support/check.ts';

test('a short crash lab ends with the file of an unbroken run and of the triggers', () => {
  const { run, folder } = workspace();
  const kills = runsOf(15);
  const { status, stdout, stderr } = run('demo', '--crash', '--trades=60000', `--kills=${kills}`, `--seed=${SEED}`);
  expect([status, stderr, readdirSync(folder)]).toEqual([0, '', []]);
  const landed = /(\d+) landed inside a checkpoint, (\d+) between two, and (\d+)/.exec(stdout)!.slice(1).map(Number);
  expect(landed.reduce((sum, count) => sum + count)).toBe(kills);
  expect(stdout.match(/bit for bit/g)).toHaveLength(2);
});

test.each([
  ['loses what it had acknowledged', 'rm -f "$4" "$4-wal" "$4-shm"', 'was acknowledged'],
  [
    'counts a trade too many',
    'echo 1748871000,ACME,1,1 | "$1" "$2" "$3" "$4" "$5" "$6" --source=other',
    'but the file has',
  ],
])('the lab notices a put that %s', async (_, mischief, complaint) => {
  const file = workspace().path('trades.db');
  const put = [process.execPath, CLI, 'put', file, '--policy', join(PROJECT, 'policies/trades.precompute'), '--seq'];
  const command = ['sh', '-c', `${mischief} >/dev/null; exec "$@"`, 'sh', ...put];
  await expect(runCrashLab({ command, file, trades: 20_000, kills: 3, seed: 1 })).rejects.toThrow(complaint);
});

test('--kills goes with --crash', () => {
  expect(workspace().run('demo', '--kills', '3')).toMatchObject({ status: 2, stdout: '' });
});
