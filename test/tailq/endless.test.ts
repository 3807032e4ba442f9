import { spawnSync } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import { TAILQ } from '../cli/support/cli.ts';
import { at, jsonl, readings, tailqWorkspace, text, until } from './support.ts';

const { start, watch, write, shell, run } = tailqWorkspace();

const SUM = 'SELECT sum(v) AS s FROM stream WINDOW 1m';
const CLOSING = readings('09:00:30,1', '09:00:59,2', '09:01:10,4');

test('a window prints when it closes, under one header that later rows fit', async () => {
  const tailq = start(SUM);
  tailq.send(CLOSING);
  await tailq.prints(at('09:00:00'));
  expect(tailq.output.stdout).not.toContain(at('09:01:00'));
  tailq.send(readings('09:01:11,1000'));
  expect(await tailq.end()).toEqual({
    status: 0,
    stdout: text(
      'window_start               s',
      '--------------------  ------',
      '2025-06-01T09:00:00Z       3',
      '2025-06-01T09:01:00Z    1004',
    ),
    stderr: '2 rows\n',
  });
});

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
] as const)('%s closes the rest, and leaves half a line unread', async (signal, status) => {
  const tailq = start('--csv', SUM);
  tailq.send(`${CLOSING}{"ts":"${at('09:01:11')}","v":1`);
  await tailq.prints(at('09:00:00'));
  const stdout = text('window_start,s', `${at('09:00:00')},3`, `${at('09:01:00')},4`);
  expect(await tailq.stop(signal)).toEqual({ status, stdout, stderr: '' });
});

// The same steps as with windows of minutes, which would take three of them.
test('the last windows close while the input is idle', async () => {
  const sql = 'SELECT min(v) AS lo, max(v) AS hi FROM stream WINDOW HOPPING 2s EVERY 1s';
  const tailq = start('--csv', '--idle', '1s', '--lateness', '200ms', sql);
  tailq.send(readings('09:00:00.8,7', '09:00:01.2,8', '09:00:02.1,9'));
  await tailq.prints(',9,9\n');
  const rows = ['08:59:59,7,7', '09:00:00,7,8', '09:00:01,8,9', '09:00:02,9,9'].map((row) => row.replace(/[^,]+/, at));
  expect(await tailq.end()).toEqual({
    status: 0,
    stdout: text('window_start,lo,hi', ...rows),
    stderr: expect.stringContaining('idle'),
  });
});

test('faults are told while the input is open, and in total at its end', async () => {
  const tailq = start('--csv', 'SELECT sum(v) AS s, max(cpuu) AS c FROM stream WINDOW 1m');
  tailq.send(`${CLOSING}oops\n${jsonl({ ts: at('09:00:00'), v: 8 }, { ts: at('09:01:11'), v: 'n/a', cpu: 1 })}`);
  for (const note of [
    '1 line could not be read',
    'stdin: line 4',
    '1 late event',
    'type drift in v',
    'did you mean cpu?',
  ]) {
    await tailq.notes(note);
  }
  tailq.send('oops\n');
  expect((await tailq.end()).stderr).toContain('\n2 lines could not be read:\n  stdin: lines 4, 7');
});

const secondsOfEvents = (count: number) => Array.from({ length: count }, (_, ts) => jsonl({ ts, v: 1 })).join('');
const EACH_SECOND = 'SELECT sum(v) AS s FROM stream WINDOW 1s';

test('a slow reader holds the input back, which is not taken for idleness', async () => {
  const count = 400_000;
  const tailq = start('--csv', '--idle', '500ms', '--lateness', '0', EACH_SECOND);
  tailq.child.stdout.pause();
  tailq.child.stdin.end(secondsOfEvents(count));
  await until(
    () => tailq.child.stdout.readableLength > 0,
    () => 'no output',
  );
  await setTimeout(2500);
  expect(tailq.child.stdin.writableFinished).toBe(false);
  tailq.child.stdout.resume();
  const { status, stdout, stderr } = await tailq.ended;
  expect([status, stdout.split('\n').length, stderr]).toEqual([0, count + 2, '']);
});

test('a closed pipe ends it quietly, though the input stays open', async () => {
  const tailq = start('--csv', EACH_SECOND);
  tailq.child.stdout.destroy();
  tailq.send(secondsOfEvents(100));
  expect(await tailq.ended).toMatchObject({ status: 0, stderr: '' });
});

test('a named pipe is waited for, and Ctrl-C ends the wait', async () => {
  write('first.jsonl', jsonl({ time: 0, v: 1 }));
  shell('mkfifo used unused');
  const tailq = start('--csv', SUM, 'first.jsonl', 'used', 'unused');
  await tailq.notes('first.jsonl');
  shell(`sleep 0.3; echo '{"time":1,"v":2}' > used`);
  await tailq.notes('used');
  await setTimeout(300);
  expect(await tailq.stop()).toMatchObject({ status: 130, stdout: text('window_start,s', '1970-01-01T00:00:00Z,3') });
});

test('an endless input of which nothing can be read fails', async () => {
  const tailq = start(SUM);
  tailq.send('{"v":1}\n'.repeat(1000));
  expect(await tailq.ended).toMatchObject({ status: 1, stderr: expect.stringContaining('none of its first lines') });
});

describe('--spill', () => {
  const stored = (file: string, view: string) =>
    shell(`precomputing get ${file} "SELECT s, partial FROM ${view}" --csv`).stdout;

  test('a file that has grown is read on, and nothing counts twice', () => {
    const args = ['--csv', '--lateness', '10s', '--spill', 'grown.db', '--name', 'sums', SUM, 'grown.jsonl'];
    write('grown.jsonl', CLOSING);
    expect(run(...args).status).toBe(0);
    write('grown.jsonl', CLOSING + readings('09:01:20,8'));
    expect(run(...args)).toMatchObject({ status: 0, stderr: expect.stringContaining('grown.jsonl: resumed at line') });
    expect(stored('grown.db', 'sums')).toBe(text('s,partial', '3,0', '12,0'));
  });

  test('a file on stdin is known again, unless its start has been taken', () => {
    write('redirected.jsonl', CLOSING);
    const command = `tailq --spill redirected.db "${SUM}"`;
    expect(shell(`${command} < redirected.jsonl && ${command} < redirected.jsonl`).status).toBe(0);
    expect(stored('redirected.db', 'answer')).toBe(text('s,partial', '3,0', '4,0'));
    expect(shell(`(read -r first; ${command}) < redirected.jsonl`)).toMatchObject({ status: 1, stdout: '' });
  });

  test('after a crash on a pipe, the window that lost events is partial', async () => {
    const args = ['--csv', '--spill', 'piped.db', SUM];
    const first = start(...args);
    first.send(CLOSING);
    await first.prints(at('09:00:00'));
    await first.stop('SIGKILL');
    const second = start(...args);
    second.send(readings('09:01:20,8', '09:02:05,16'));
    expect((await second.end()).stderr).toContain(`${at('09:01:00')}: partial`);
    expect(stored('piped.db', 'answer')).toBe(text('s,partial', '3,0', '8,1', '16,0'));
  });
});

describe('--live', () => {
  test('draws nothing into a pipe', () => {
    write('live.jsonl', CLOSING);
    const { stdout, stderr } = run('--live', '--csv', SUM, 'live.jsonl');
    expect(stdout).toBe(run('--csv', SUM, 'live.jsonl').stdout);
    expect(stderr).toContain('not a terminal');
  });

  const hasScript = spawnSync('script', ['--version'], { encoding: 'utf8' }).stdout?.includes('util-linux');

  (hasScript ? test : test.skip)("redraws the open window on a terminal (needs util-linux's script)", async () => {
    write('drawn.jsonl', readings('09:00:30,111'));
    const command = `exec "${process.execPath}" "${TAILQ}" --live --follow "${SUM}" drawn.jsonl`;
    const terminal = watch('script', ['--quiet', '--return', '--command', command, '/dev/null']);
    await terminal.prints(' 111');
    write('drawn.jsonl', readings('09:00:30,111', '09:00:31,222'));
    await terminal.prints(' 333');
    terminal.send('\x03');
    const { status, stdout } = await terminal.ended;
    const afterLastErasure = stdout.split('\x1b[J').at(-1)!;
    expect([status, afterLastErasure]).toEqual([
      130,
      expect.stringMatching(/^window_start +s\r\n.*\r\n.*Z +333\r\n1 row\r\n$/),
    ]);
  });
});
