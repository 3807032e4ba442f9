import { appendFileSync, copyFileSync, renameSync, rmSync, truncateSync } from 'node:fs';
import { at, readings, tailqWorkspace, text } from './support.ts';

const SUM = 'SELECT count(*) AS n, sum(v) AS s FROM stream WINDOW 1m';
const rows = (...events: string[]) => text(...events.map((event) => event.replace(/[^,]+/, at)));

/** Follows a file whose first lines close a window, which shows that they have been read. */
async function following(name: string, content: string) {
  const space = tailqWorkspace();
  space.write(name, content);
  const tailq = space.start('--csv', '--follow', '--lateness', '0', SUM, name);
  await tailq.prints(at('08:59:00'));
  const append = (file: string, more: string) => appendFileSync(space.path(file), more);

  /** The row of 09:00, once a later event has closed it. */
  async function result(closing: string) {
    append(name, closing);
    await tailq.prints(at('09:00:00'));
    const { stdout, stderr } = await tailq.stop();
    return { row: /09:00:00Z,(.*)/.exec(stdout)![1], stderr };
  }

  // Stopping the process puts everything between two of its polls.
  function atOnce(change: () => void) {
    tailq.child.kill('SIGSTOP');
    change();
    tailq.child.kill('SIGCONT');
  }
  return { ...space, tailq, append, result, atOnce };
}

const CSV = `ts,v\n${rows('08:59:59,0', '09:00:01,1', '09:00:02,2')}`;
const JSONL = readings('08:59:59,0', '09:00:01,1', '09:00:02,2');
const [CSV_CLOSING, JSONL_CLOSING] = [rows('09:01:00,0'), readings('09:01:00,0')];

test('half a line waits for its other half', async () => {
  const { result } = await following('x.csv', `ts,v\n${rows('08:59:59,0', '09:00:01,5')}${at('09:00:02')},12`);
  expect(await result(`34\n${CSV_CLOSING}`)).toEqual({ row: '2,1239', stderr: '' });
});

test('a renamed file is drained before the new one is read', async () => {
  const { path, write, append, result } = await following('x.jsonl', JSONL);
  renameSync(path('x.jsonl'), path('x.jsonl.1'));
  write('x.jsonl', readings('09:00:04,8'));
  append('x.jsonl.1', readings('09:00:03,4'));
  expect(await result(JSONL_CLOSING)).toEqual({ row: '4,15', stderr: expect.stringContaining('x.jsonl: rotated') });
});

test('a file that is removed is read again when it comes back', async () => {
  const { path, result } = await following('x.jsonl', JSONL);
  rmSync(path('x.jsonl'));
  expect((await result(readings('09:00:03,4') + JSONL_CLOSING)).row).toBe('3,7');
});

test('a file that is rewritten to a greater length is read from its start', async () => {
  const { write, atOnce, result } = await following('x.csv', CSV);
  atOnce(() => write('x.csv', `v,ts\n${[4, 8, 16, 32].map((v) => `${v},${at('09:00:03')}\n`).join('')}`));
  expect(await result(`0,${at('09:01:00')}\n`)).toEqual({
    row: '6,63',
    stderr: expect.not.stringContaining('could not'),
  });
});

test('after a copy and truncation, the lines that only the copy has are read', async () => {
  const { path, write, append, atOnce, result } = await following('x.csv', CSV);
  atOnce(() => {
    append('x.csv', rows('09:00:03,4'));
    copyFileSync(path('x.csv'), path('x.csv.1'));
    write('x-2.csv', `ts,v\n${rows('09:00:00,100', '09:00:00,100', '09:00:00,100', '09:00:00,100')}`);
    write('x.csv', `ts,v\n${rows('09:00:04,8')}`);
  });
  expect((await result(CSV_CLOSING)).row).toBe('4,15');
});

test('the zeros that a writer leaves at the start of a truncated file are passed over', async () => {
  const { path, atOnce, result } = await following('x.jsonl', JSONL);
  atOnce(() => [0, 20_000_000].forEach((size) => truncateSync(path('x.jsonl'), size)));
  expect((await result(readings('09:00:03,4') + JSONL_CLOSING)).row).toBe('3,7');
});

test('a line that a rotation cut is reported, not counted', async () => {
  const { write, atOnce, result } = await following('x.csv', `${CSV}${at('09:00:03')},12`);
  atOnce(() => write('x.csv', 'ts,v\n'));
  expect(await result(CSV_CLOSING)).toEqual({
    row: '2,3',
    stderr: expect.stringContaining('line 5: the file was rotated'),
  });
});

test("several files are followed at once, and one's old lines do not make another's late", async () => {
  const { write, path, start } = tailqWorkspace();
  write('a.jsonl', readings('09:00:01,1', '09:01:01,2', '09:02:01,4', '09:02:02,8'));
  write('b.csv', `ts,v\n${rows('09:00:01,16', '09:01:01,32', '09:02:01,64')}`);
  write('c.jsonl', '');
  const tailq = start('--csv', '--follow', '--lateness', '0', SUM, 'a.jsonl', 'b.csv', 'c.jsonl');
  await tailq.prints(at('09:01:00'));
  appendFileSync(path('c.jsonl'), readings('09:03:00,128'));
  await tailq.prints(at('09:02:00'));
  expect(await tailq.stop()).toEqual({
    status: 130,
    stdout: `window_start,n,s\n${rows('09:00:00,2,17', '09:01:00,2,34', '09:02:00,3,76', '09:03:00,1,128')}`,
    stderr: '',
  });
});
