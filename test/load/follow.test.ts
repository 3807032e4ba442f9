import {
  appendFileSync,
  copyFileSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  utimesSync,
} from 'node:fs';
import { gzipSync } from 'node:zlib';
import { isRotationOf } from '../../runtime/load/follow/rotations.ts';
import { putWorkspace } from '../cli/support/put.ts';

/** Values are powers of two, so the total shows which events were counted. */
const lines = (...values: number[]) => values.map((value) => `1748768400,${value}\n`).join('');
const csv = (...values: number[]) => `ts,v\n${lines(...values)}`;

const running: { kill(signal: 'SIGKILL'): unknown }[] = [];
afterEach(() => running.splice(0).forEach((child) => child.kill('SIGKILL')));

function followSpace(content = csv(1, 2)) {
  const space = putWorkspace();
  const { path, write } = space;
  write('x.csv', content);
  let now = Date.now() / 1000;

  async function follow(count: number, ...inputs: string[]) {
    const { child, nextLine, exited } = space.start('--follow', '--input', ...(inputs.length ? inputs : ['x.csv']));
    running.push(child);
    let stderr = '';
    child.stderr.on('data', (more) => (stderr += more));
    async function reaches(count: number) {
      while (Number((await nextLine())?.split(' ')[1] ?? Infinity) < count);
    }
    await reaches(count);
    return {
      reaches,
      exited,
      stderr: () => stderr,
      // Stopping the process puts everything between two of its polls.
      atOnce(change: () => void) {
        child.kill('SIGSTOP');
        change();
        child.kill('SIGCONT');
      },
      kill: () => (child.kill('SIGKILL'), exited),
      async totalsAt(count: number) {
        await reaches(count);
        child.kill('SIGTERM');
        expect([await exited, stderr]).toEqual([143, expect.any(String)]);
        return space.totals();
      },
    };
  }

  const rename = (from: string, to: string) => renameSync(path(from), path(to));
  return {
    ...space,
    follow,
    rename,
    append: (name: string, more: string) => appendFileSync(path(name), more),
    /** As logrotate does it, with the older files compressed. */
    rotate(next: string, way: 'rename' | 'copy' = 'rename') {
      for (const number of [3, 2])
        if (existsSync(path(`x.csv.${number}.gz`))) rename(`x.csv.${number}.gz`, `x.csv.${number + 1}.gz`);
      if (existsSync(path('x.csv.1'))) {
        write('x.csv.2.gz', gzipSync(readFileSync(path('x.csv.1'))));
        utimesSync(path('x.csv.2.gz'), now, now);
        rmSync(path('x.csv.1'));
      }
      if (way === 'copy') copyFileSync(path('x.csv'), path('x.csv.1'));
      else rename('x.csv', 'x.csv.1');
      utimesSync(path('x.csv.1'), ++now, now);
      write('x.csv', next);
    },
  };
}

describe('half a line', () => {
  test.each([false, true])('waits for its other half; across a kill: %s', async (isKilled) => {
    const { follow, append, totals, rejects } = followSpace(`${csv(5)}1748768400,12`);
    let put = await follow(1);
    expect(totals()).toEqual([1, 5]);
    if (isKilled) put = (await put.kill(), await follow(1));
    append('x.csv', '34\n');
    expect([await put.totalsAt(2), rejects()]).toEqual([[2, 1239], []]);
  });

  test('that a run without --follow has counted is named once it grows', async () => {
    const { follow, load, append, totals } = followSpace(`${csv(5)}1748768400,12`);
    load('x.csv');
    const put = await follow(2);
    setTimeout(() => append('x.csv', '34\n'), 300);
    expect([await put.exited, put.stderr(), totals()]).toEqual([1, expect.stringContaining('line 3'), [2, 17]]);
  });

  test('that a rotation cut is kept as a reject', async () => {
    const { follow, rotate, rejects } = followSpace(`${csv(1)}1748768400,12`);
    const put = await follow(1);
    put.atOnce(() => rotate(csv(2), 'copy'));
    expect([await put.totalsAt(2), rejects()]).toEqual([[2, 3], [[3, '1748768400,12']]]);
  });
});

test('an old offset in a new file', async () => {
  const { follow, write, rejects } = followSpace();
  const put = await follow(2);
  put.atOnce(() => write('x.csv', csv(4, 8, 16)));
  expect([await put.totalsAt(5), rejects()]).toEqual([[5, 31], []]);
});

test('a renamed file is drained', async () => {
  const { follow, rotate, append } = followSpace();
  const put = await follow(2);
  rotate('');
  append('x.csv.1', lines(4));
  await put.reaches(3);
  append('x.csv.1', lines(8));
  append('x.csv', csv(16));
  expect(await put.totalsAt(5)).toEqual([5, 31]);
});

describe.each(['rename', 'copy'] as const)('three rotations by %s', (way) => {
  function rotateThrice({ append, rotate }) {
    append('x.csv', lines(4));
    for (const value of [8, 16, 32]) rotate(csv(value), way);
  }

  test('between two polls lose nothing, and an older file stays unread', async () => {
    const space = followSpace(csv(64));
    space.rotate(csv(1, 2), way);
    const put = await space.follow(2);
    put.atOnce(() => rotateThrice(space));
    expect(await put.totalsAt(6)).toEqual([6, 63]);
  });

  test('between two runs lose nothing', async () => {
    const space = followSpace(csv(64));
    space.rotate(csv(1, 2), way);
    await (await space.follow(2)).kill();
    rotateThrice(space);
    expect(await (await space.follow(2)).totalsAt(6)).toEqual([6, 63]);
  });
});

test('a copy and truncation while a rotation is being read loses nothing', async () => {
  const { follow, rotate, append } = followSpace();
  await (await follow(2)).kill();
  append('x.csv', lines(4));
  rotate(csv(8), 'copy');
  const put = await follow(3);
  put.atOnce(() => rotate(csv(16), 'copy'));
  expect(await put.totalsAt(5)).toEqual([5, 31]);
});

test('a copy and truncation of a file that was last seen empty loses nothing', async () => {
  const { follow, rotate, append, write } = followSpace('');
  write('other.csv', csv(1));
  // The second file is begun when the first has been seen to its end.
  const put = await follow(1, 'x.csv', 'other.csv');
  put.atOnce(() => (append('x.csv', csv(2)), rotate(csv(4), 'copy')));
  expect(await put.totalsAt(3)).toEqual([3, 7]);
});

test('a log that is named with its rotations and a copy counts once', async () => {
  const { follow, rotate, write, append } = followSpace();
  rotate(csv(4));
  write('backup.csv', csv(4));
  write('other.csv', csv(8));
  const put = await follow(4, 'x.csv', 'x.csv.1', './x.csv', 'backup.csv', 'other.csv');
  put.atOnce(() => (append('x.csv', lines(16)), rotate(csv(32))));
  await put.reaches(6);
  append('other.csv', lines(64));
  expect(await put.totalsAt(7)).toEqual([7, 127]);
});

test('a file that starts with the zeros of a truncation is resumed', async () => {
  const { follow, path, append } = followSpace('');
  truncateSync(path('x.csv'), 300_000);
  append('x.csv', csv(1, 2));
  await (await follow(2)).kill();
  append('x.csv', lines(4));
  expect(await (await follow(2)).totalsAt(3)).toEqual([3, 7]);
});

test('a fault in one file ends the others', async () => {
  const { follow, write, totals } = followSpace();
  write('bad.csv', 'ts,w\n1,1\n');
  const put = await follow(2, 'x.csv', 'bad.csv');
  expect([await put.exited, put.stderr(), totals()]).toEqual([1, expect.stringContaining('bad.csv: line 1'), [2, 3]]);
});

test.each([[[]], [['--input', 'x.csv', '--sort']]])('--follow with %j is wrong usage', (args) => {
  expect(followSpace().put('', '--follow', ...args)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--follow'),
  });
});

test('rotations are told by name from the logs of other writers', () => {
  const rotations = [
    'app.log.1',
    'app.log.2.gz',
    'app.log-20250601',
    'app.1.log',
    'app-2025-06-01T10-00-00.000.log.gz',
  ];
  const others = ['app.log', 'app-2.log', 'app-error.log', 'app.log.bak', 'app2.log', 'app.1.db', 'old/app.log.1'];
  expect([...rotations, ...others].filter((name) => isRotationOf(name, 'app.log'))).toEqual(rotations);
});
