import { readFileSync } from 'node:fs';
import Database from 'better-sqlite3';
import fc from 'fast-check';
import { compileQuery } from '../../compiler/index.ts';
import { unpacker } from '../../runtime/input/batch.ts';
import { planFields } from '../../runtime/input/plan.ts';
import { Reader } from '../../runtime/input/reader.ts';
import { Fingerprinter } from '../../runtime/load/fingerprint.ts';
import { Pipeline, type ClosedWindow } from '../../runtime/stream/pipeline.ts';
import { recognise } from '../../runtime/stream/spill/files.ts';
import { openSpill } from '../../runtime/stream/spill/open.ts';
import { Spill } from '../../runtime/stream/spill/spill.ts';
import { workspace } from '../cli/support/cli.ts';
import { A_YEAR, COUNT, START } from './support.ts';

const lines = (...times: number[]) => times.map((t) => `{"ts":${START + t},"v":${t % 7},"k":"k${t % 3}"}\n`).join('');

interface Run {
  sql?: string;
  name?: string;
  time?: string;
  lateness?: number;
  wall?: number;
  pipe?: boolean;
  /** Stops as a kill would, after so many batches of two records. */
  dieAfter?: number;
  /** Ends as Ctrl-C would. */
  stopAfter?: number;
}

async function run(path: string, inputs: string[], options: Run = {}) {
  const { sql = COUNT, name, time, lateness, wall = A_YEAR, pipe, dieAfter, stopAfter } = options;
  const store = openSpill(path);
  try {
    store.exec('PRAGMA synchronous = OFF');
    const query = compileQuery(sql);
    const spill = new Spill(store, query, { name, time });
    const closed: ClosedWindow[] = [];
    const now = () => (START + wall) * 1000;
    const pipeline = new Pipeline([{ query, spill, onWindow: (window) => closed.push(window) }], { lateness, now });
    const files = [];
    for (const input of pipe ? [] : inputs) {
      const chunks = (async function* () {
        yield Buffer.from(input);
      })();
      files.push(await recognise(spill, 'input', chunks));
    }
    let batches = 0;
    for (const [index, input] of inputs.entries()) {
      const [file, fingerprinter, unpack] = [files[index], new Fingerprinter(), unpacker()];
      const reader = new Reader(planFields(pipeline.inputs, { time }), {
        every: 2,
        resume: file?.resume,
        consumed: (bytes) => fingerprinter.add(bytes),
        emit(batch) {
          if (batches++ >= (dieAfter ?? stopAfter ?? Infinity)) return;
          pipeline.take(
            { ...batch, backlog: false },
            unpack(batch)[0],
            file && { file, fingerprint: fingerprinter.value },
          );
        },
      });
      await reader.push(Buffer.from(input));
      await reader.end();
    }
    if (dieAfter === undefined) pipeline.end();
    return { closed, kept: spill.kept, resumed: files[0]?.resume?.line, counts: pipeline.queries[0].counts };
  } finally {
    store.close();
  }
}

function select(path: string, sql: string) {
  const database = new Database(path);
  try {
    return database.prepare(sql).raw().all();
  } finally {
    database.close();
  }
}

const counted = (path: string) => select(path, 'SELECT substr(window_start, 15, 2) + 0, n, partial FROM answer');
const newFile = () => workspace().path('spill.db');

test('the view has the windows in order, with typed values, for SQL and for get', async () => {
  const { path, run: command } = workspace();
  const sql = 'SELECT k AS "the key", count(*) AS n, avg(v) AS a FROM stream GROUP BY k WINDOW 1m ORDER BY k DESC';
  await run(path('s.db'), [lines(0, 1, 60)], { sql, name: 'by key' });
  expect(select(path('s.db'), 'SELECT *, typeof(n), typeof(a) FROM "by key"')).toEqual([
    ['2025-06-01T09:00:00Z', '2025-06-01T09:01:00Z', 'k1', 1, 1, 0, 'integer', 'real'],
    ['2025-06-01T09:00:00Z', '2025-06-01T09:01:00Z', 'k0', 1, 0, 0, 'integer', 'real'],
    ['2025-06-01T09:01:00Z', '2025-06-01T09:02:00Z', 'k0', 1, 4, 0, 'integer', 'real'],
  ]);
  expect(command('get', 's.db', 'by key', '--csv').stdout).toMatch(
    /^window_start,window_end,the key,n,a,partial\n.*k1,1,1,0\n/,
  );
  expect(command('get', 's.db', 'nothing').stderr).toContain('choose from by key');
});

test('a file is read again only from the first event of an open window', async () => {
  const [path, input] = [newFile(), lines(0, 30, 61, 59, 100, 131, 140, 150)];
  await run(path, [input], { dieAfter: 2 });
  expect(counted(path)).toEqual([]);
  await run(path, [input], { dieAfter: 3 });
  expect(counted(path)).toEqual([
    [0, 3, 0],
    [1, 2, 0],
  ]);
  const { resumed, closed, counts } = await run(path, [input]);
  expect([resumed, closed.length, counts.late]).toEqual([6, 1, 0]);
  expect(counted(path)).toEqual([
    [0, 3, 0],
    [1, 2, 0],
    [2, 3, 0],
  ]);
});

test('kills, stops and growth at any byte leave what an unbroken run does', async () => {
  const step = fc.oneof({ weight: 9, arbitrary: fc.integer({ min: -30, max: 45 }) }, fc.constantFrom(400, -400));
  const windows = fc.constantFrom('1m', 'HOPPING 1m EVERY 20s', 'ALL');
  const breaks = fc.array(fc.tuple(fc.constantFrom('dieAfter', 'stopAfter', 'grows'), fc.nat(12)), {
    minLength: 1,
    maxLength: 3,
  });
  const steps = fc.array(step, { minLength: 12, maxLength: 24 });
  await fc.assert(
    fc.asyncProperty(
      steps,
      windows,
      fc.constantFrom(0, 10_000, Infinity),
      fc.boolean(),
      breaks,
      async (by, window, lateness, split, stops) => {
        let time = 4000;
        const times = by.map((seconds) => (time += seconds));
        const inputs = split ? [lines(...times.slice(0, 5)), lines(...times.slice(5))] : [lines(...times)];
        const sql = `SELECT k, count(*), last(v), avg(v) FROM stream WHERE v <> 3 GROUP BY k HAVING count(*) <> 2 WINDOW ${window}`;
        const [broken, unbroken] = [newFile(), newFile()];
        let length = 50;
        for (const [kind, when] of stops) {
          length += kind === 'grows' ? 23 * when : 200;
          const sofar = [...inputs.slice(0, -1), inputs.at(-1)!.slice(0, length)];
          await run(broken, sofar, { sql, lateness, [kind]: when });
        }
        for (const path of [broken, broken, unbroken]) await run(path, inputs, { sql, lateness });
        expect(select(broken, 'SELECT * FROM answer')).toEqual(select(unbroken, 'SELECT * FROM answer'));
      },
    ),
    { seed: 1, numRuns: Number(process.env.RUNS ?? 25) },
  );
}, 600_000);

test('an event from the future stays in the window of its first arrival', async () => {
  const [path, input] = [newFile(), lines(0, 2 * A_YEAR, 1, 2)];
  await run(path, [input], { wall: 600 });
  await run(path, [input], { wall: 1200 });
  expect(counted(path)).toEqual([
    [0, 3, 0],
    [10, 1, 0],
  ]);
});

test('events stamped at their arrival are not stamped again', async () => {
  const [path, sql] = [newFile(), COUNT.replace('1m', '1000d')];
  for (let times = 0; times < 2; times++)
    await run(path, [lines(0, 1, 2)], { sql, time: 'arrival', wall: 200 * A_YEAR });
  expect(select(path, 'SELECT n, partial FROM answer')).toEqual([[3, 0]]);
});

test('after a pipe, just the windows that lost events are partial', async () => {
  const path = newFile();
  await run(path, [lines(0, 50, 71, 72)], { pipe: true, dieAfter: 2 });
  const { closed, counts } = await run(path, [lines(55, 80, 125)], { pipe: true });
  expect([closed.map(({ partial }) => partial), counts.late]).toEqual([[true, false], 1]);
  expect(counted(path)).toEqual([
    [0, 2, 0],
    [1, 1, 1],
    [2, 1, 0],
  ]);
});

test('a window that two files share keeps its fuller part, until it is given both', async () => {
  const [path, first, second] = [newFile(), lines(0, 60, 61), lines(62, 120)];
  await run(path, [first], { lateness: Infinity });
  expect((await run(path, [second], { lateness: Infinity })).kept).toBe(1);
  expect(counted(path)).toEqual([
    [0, 1, 0],
    [1, 2, 1],
    [2, 1, 0],
  ]);
  for (const inputs of [[first, second], [second]]) {
    await run(path, inputs, { lateness: Infinity });
    expect(counted(path)).toEqual([
      [0, 1, 0],
      [1, 3, 0],
      [2, 1, 0],
    ]);
  }
});

test('a stored window becomes partial once a run has died with more of its events', async () => {
  const path = newFile();
  await run(path, [lines(0, 1)], { pipe: true });
  await run(path, [lines(2, 3)], { pipe: true, dieAfter: 1 });
  await run(path, [lines(600)], { pipe: true });
  expect(counted(path)).toEqual([
    [0, 2, 1],
    [10, 1, 0],
  ]);
});

describe('refusals', () => {
  test('another query or other settings on the same name', async () => {
    const path = newFile();
    await run(path, [lines(0)]);
    await expect(run(path, [], { sql: COUNT.replace('1m', '5m'), name: 'ANSWER' })).rejects.toThrow(
      /holds another query.*WINDOW 1m/,
    );
    await expect(run(path, [], { time: 'when' })).rejects.toThrow(/holds another query.*settings/);
    await run(path, [lines(0, 60)], { sql: COUNT.replace('1m', '5m'), name: 'other' });
    expect([counted(path), select(path, 'SELECT n FROM other')]).toEqual([[[0, 1, 0]], [[2]]]);
  });

  test('a file that is something else, which stays as it is', () => {
    const { path, sql, write } = workspace();
    sql('mine.db', 'CREATE TABLE t (x)');
    write('app.log', lines(0, 1, 2, 3, 4, 5));
    for (const [name, message] of [
      ['mine.db', /not a spill file/],
      ['app.log', /app.log: this is not a SQLite database/],
    ] as const) {
      const before = readFileSync(path(name));
      expect(() => openSpill(path(name))).toThrow(message);
      expect(readFileSync(path(name))).toEqual(before);
    }
  });

  test('a second writer', () => {
    const path = newFile();
    const store = openSpill(path);
    expect(() => openSpill(path)).toThrow(/another stream is writing this file/);
    store.close();
    openSpill(path).close();
  });

  test.each([
    [{ sql: 'SELECT count(*) FROM stream' }, /no WINDOW/],
    [{ sql: 'SELECT count(*) AS Partial FROM stream WINDOW 1m' }, /its own column "Partial"/],
    [{ name: '_precomputing_rows_2' }, /does not start with _/],
  ])('what cannot be a view: %j', async (options, message) => {
    await expect(run(newFile(), [], options)).rejects.toThrow(message);
  });
});
