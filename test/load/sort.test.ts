import { appendFileSync, readdirSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { compile } from '../../compiler/index.ts';
import { load } from '../../runtime/load/load.ts';
import { putWorkspace } from '../cli/support/put.ts';
import { check } from '../property/support/check.ts';

// The raw events show the order in which they were applied.
const POLICY = 'stream m { key k  value v integer  raw keep forever  leap any }  precompute n = count(m)';
const RAW = 'SELECT ts, k, CAST(v AS TEXT) FROM m';
const HEADER = 'ts,k,v\n';
const TINY = { runBytes: 700, blockBytes: 300, fanIn: 3 };

const csv = (rows) => rows.map((row) => `${row}\n`).join('');
const isUsable = ([ts, , v]) => ts !== 'x' && v !== 'x';
const inTimeOrder = (rows) => rows.filter(isUsable).toSorted(([a], [b]) => a - b);

/** Loads in this process, and stops after `checkpoints` of them. */
function loader({ path }) {
  const policy = compile(POLICY);
  return (names, checkpoints = Infinity, options = {}) => {
    const aborter = new AbortController();
    return load({
      policy,
      file: path('m.db'),
      inputs: names.map(path),
      sort: true,
      sync: 'normal',
      every: 4,
      sortLimits: TINY,
      signal: aborter.signal,
      onCheckpoint: () => --checkpoints <= 0 && aborter.abort(),
      ...options,
    });
  };
}

const row = fc.tuple(
  fc.oneof({ weight: 9, arbitrary: fc.integer({ min: -3, max: 12 }) }, { weight: 1, arbitrary: fc.constant('x') }),
  fc.constantFrom('a', 'b', 'é', 'a rather long key'),
  fc.constantFrom('1', '2', '3', '9007199254740993', 'x'),
);
const rows = fc.array(row, { maxLength: 60, size: 'max' });
const stops = fc.array(fc.integer({ min: 1, max: 6 }), { maxLength: 3 });

test('several files are applied in time order, ties as they came, however often the load is cut short', () =>
  check(
    25,
    fc.asyncProperty(fc.array(rows, { minLength: 1, maxLength: 3 }), stops, async (tails, stops) => {
      const space = putWorkspace();
      const run = loader(space);
      const files = tails.map((tail, index) => [[-4, `file ${index}`, '0'], ...tail]);
      const names = files.map((file, index) => (space.write(`${index}.csv`, HEADER + csv(file)), `${index}.csv`));
      for (const stop of stops) await run(names, stop);
      await run(names);
      await run(names);
      expect(space.rows(RAW)).toEqual(inTimeOrder(files.flat()));
      expect(
        space
          .rejects()
          .map(([, text]) => text)
          .sort(),
      ).toEqual(
        files
          .flat()
          .filter((row) => !isUsable(row))
          .map(String)
          .sort(),
      );
    }),
  ));

test('a file that grows between runs that are cut short counts each line once, as do its older copies', () =>
  check(
    25,
    fc.asyncProperty(fc.array(fc.tuple(rows, fc.integer({ min: 1, max: 6 })), { maxLength: 4 }), async (rounds) => {
      const space = putWorkspace();
      const run = loader(space);
      const all = [[-4, 'first', '0']];
      const copies: string[] = [];
      for (const [more, stop] of [...rounds, [[], Infinity]]) {
        all.push(...more);
        copies.push(`${copies.length}.csv`);
        space.write(copies.at(-1)!, HEADER + csv(all));
        await run([copies.at(-1)], stop);
      }
      await run(copies);
      expect(space.rows(RAW).map(String).sort()).toEqual(all.filter(isUsable).map(String).sort());
      expect(space.rejects()).toHaveLength(all.filter((row) => !isUsable(row)).length);
    }),
  ));

describe('a load that was cut short', () => {
  const descending = Array.from({ length: 30 }, (_, index) => [30 - index, 'a', '1']);
  async function cutShort(ending = '') {
    const space = putWorkspace();
    const run = loader(space);
    space.write('x.csv', HEADER + csv(descending) + ending);
    await run(['x.csv'], 1);
    expect(space.rows(RAW).length).toBeLessThan(10);
    return { ...space, run };
  }

  test('is finished even without --sort', async () => {
    const { run, rows } = await cutShort();
    await run(['x.csv'], Infinity, { sort: false });
    expect(rows(RAW)).toEqual(inTimeOrder(descending));
  });

  test('is not finished by other times, or once the file has been edited', async () => {
    const { run, write } = await cutShort();
    await expect(run(['x.csv'], Infinity, { time: 'v' })).rejects.toThrow('the same --time');
    write('x.csv', HEADER + csv(descending.slice(0, -1)));
    await expect(run(['x.csv'])).rejects.toThrow('would count twice');
  });

  test('reads a half line again if it had not come to it', async () => {
    const { run, rows, path } = await cutShort('99,z,12');
    appendFileSync(path('x.csv'), '34\n');
    await run(['x.csv']);
    expect(rows(RAW)).toEqual([...inTimeOrder(descending), [99, 'z', '1234']]);
  });

  test('names a half line that it had counted', async () => {
    const { run, path } = await cutShort('0,z,12');
    appendFileSync(path('x.csv'), '34\n');
    await expect(run(['x.csv'])).rejects.toThrow('line 32 had no line end');
  });
});

describe('put --sort', () => {
  const events = [
    [3, 'a', '1'],
    [1, 'b', '2'],
    [3, 'c', '3'],
    [2, 'd', '4'],
  ];

  test.each(['cat x.csv |', '< x.csv'])('sorts stdin and leaves no file behind: %s', (way) => {
    const { write, shell, rows, folder } = putWorkspace(POLICY);
    write('x.csv', HEADER + csv(events));
    expect(shell(`${way} "$NODE" "$CLI" put --policy m.precompute --sort`)).toMatchObject({
      status: 0,
      stdout: 'ready 0\nok 4\n',
    });
    expect(readdirSync(folder).sort()).toEqual(['m.db', 'm.precompute', 'x.csv']);
    expect(rows(RAW)).toEqual(inTimeOrder(events));
  });

  test('counts once what several inputs share', () => {
    const { write, load, rows } = putWorkspace(POLICY);
    write('old.csv', HEADER + csv(events.slice(0, 2)));
    write('x.csv', HEADER + csv(events));
    write('x.gz', gzipSync(HEADER + csv(events)));
    expect(load('old.csv', 'x.csv', 'x.gz', 'old.csv', '--sort').status).toBe(0);
    expect(rows(RAW)).toEqual(inTimeOrder(events));
  });

  test('names the file and line of what it cannot use', () => {
    const { write, load } = putWorkspace(POLICY);
    write('a.csv', `${HEADER}5,a,1\n`);
    write('b.csv', `${HEADER}6,a,1\n1,a,x\n`);
    expect(load('a.csv', 'b.csv', '--sort')).toMatchObject({
      status: 3,
      stderr: expect.stringMatching(/b.csv: line 3: .*\n +1,a,x/),
    });
  });

  test.each(['x,a,1', '1,a,0.5'])('fails and leaves no file if every line is like %s', (line) => {
    const { write, load, folder } = putWorkspace(POLICY);
    for (const count of [2, 30_000]) {
      write('x.csv', HEADER + `${line}\n`.repeat(count));
      expect(load('x.csv', '--sort')).toMatchObject({
        status: 1,
        stderr: expect.stringMatching(/x.csv: no.*\n +line 2/),
      });
      expect(readdirSync(folder)).not.toContain('m.db');
    }
  });

  test('counts every event once across kills', async () => {
    const { write, start, load, rows } = putWorkspace(POLICY);
    const many = Array.from({ length: 150_000 }, (_, index) => [(index * 7919) % 1000, 'a', String(index)]);
    write('x.csv', HEADER + csv(many));
    for (let round = 0; round < 2; round++) {
      const { child, nextLine, exited } = start('--sort', '--every', '777', '--input', 'x.csv');
      await nextLine();
      await nextLine();
      child.kill('SIGKILL');
      await exited;
    }
    expect(load('x.csv', '--sort').stderr).toContain('resumed');
    expect(rows(RAW).join()).toBe(inTimeOrder(many).join());
  });
});
