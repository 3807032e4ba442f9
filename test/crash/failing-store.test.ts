// The store fails at each of its calls in turn, in a checkpoint or between two.
import { copyFileSync } from 'node:fs';
import { compile } from '../../compiler/index.ts';
import { PrecomputedFile } from '../../runtime/library/file.ts';
import { startFeed } from '../../runtime/load/feed.ts';
import { closeInput } from '../../runtime/load/inputs.ts';
import { load } from '../../runtime/load/load.ts';
import { Loader } from '../../runtime/load/loader.ts';
import { loadSorted } from '../../runtime/load/sort/sorted-load.ts';
import { Tally } from '../../runtime/load/tally.ts';
import { openStore } from '../../runtime/store/sqlite.ts';
import { workspace } from '../cli/support/cli.ts';
import { connect, storedRows } from '../property/support/database.ts';

const compiled = compile(`stream m { key k  value v  raw keep 1m  rollup 1m keep 2m quantiles v  samples 1 per 1m }
precompute total = sum(m.v) by k`);

const EVERY = 3;
const events = [10, 20, 30, 70, 15, 200].map((ts, index) => ({ ts, k: 'ab'[index % 2], v: index === 1 ? 'x' : index }));
const FAULT = 'the store was made to fail';

/** Logs each call, and fails the one at `failAt`: before it is made, or after, as when a sync goes wrong. */
function watched(store, log: string[], failAt: number, when: string) {
  const attempt = (sql: string, call: () => unknown) => {
    const fails = log.push(sql) - 1 === failAt;
    if (fails && when === 'before') throw new Error(FAULT);
    const result = call();
    if (fails) throw new Error(FAULT);
    return result;
  };
  const prepare = (sql: string) => {
    const statement = store.prepare(sql);
    const calls = ['run', 'row', 'rows'].map((name) => [name, (given) => attempt(sql, () => statement[name](given))]);
    return { ...statement, ...Object.fromEntries(calls) };
  };
  return Object.assign(Object.create(store), { prepare, exec: (sql) => attempt(sql, () => store.exec(sql)) });
}

const byPut = (sort: boolean) => async (store, csv: string, acknowledge: () => void) => {
  const setting = { store, compiled, feed: startFeed([]), tally: new Tally(), every: { events: EVERY }, isNew: false };
  const loader = new Loader({ file: store.path, onCheckpoint: acknowledge }, setting);
  await loader.run(async () => {
    if (sort) return loadSorted(loader, [csv]);
    const input = await loader.open(csv);
    await loader.read(input).finally(() => closeInput(input.origin));
  });
};

/** Like a careless caller, it closes the file whatever was thrown. */
async function byLibrary(store, _: string, acknowledge: () => void) {
  const file = new PrecomputedFile(Object.assign(Object.create(store), { close() {} }), compiled, 'manual');
  try {
    for (let seq = file.position('s') + 1; seq <= events.length; seq++) {
      try {
        file.put('m', events[seq - 1], { source: 's', seq });
      } catch (error) {
        if ((error as Error).name !== 'UnusableEvent') throw error;
      }
      if (seq % EVERY === 0) await file.checkpoint().then(acknowledge);
    }
  } finally {
    await file.close();
  }
}

describe.each([
  ['put', byPut(false)],
  ['put --sort', byPut(true)],
  ['the library', byLibrary],
])('%s', (_, send) => {
  const { path, write } = workspace();
  write('old.csv', 'ts,k,v\n1,a,1\n2,b,2\n');
  write('new.csv', `ts,k,v\n${events.map((event) => `${Object.values(event)}\n`).join('')}`);
  // Rows that are in the file already make the Engine read in the middle of a batch.
  beforeAll(() => load({ file: path('start.db'), policy: compiled, inputs: [path('old.csv')] }));

  function state() {
    const connection = connect(path('m.db'));
    const rejects = connection.prepare('SELECT input FROM _precomputing_rejects').pluck().all();
    const rows = [...storedRows(connection), ...rejects].join('\n');
    connection.close();
    return rows;
  }

  async function run(failAt = -1, when = 'before') {
    const store = openStore(path('m.db'), { access: 'engine', sync: 'normal' });
    const [log, acknowledged]: string[][] = [[], []];
    const acknowledge = () => void acknowledged.push(failAt < 0 ? state() : log.at(-1)!);
    const error = await send(watched(store, log, failAt, when), path('new.csv'), acknowledge).catch((error) => error);
    store.close();
    return { log, acknowledged, error };
  }

  test('leaves a whole checkpoint, acknowledges only what is committed, and can be run again', async () => {
    const restart = () => copyFileSync(path('start.db'), path('m.db'));
    restart();
    const start = state();
    const { log, acknowledged: checkpoints } = await run();
    const states = [start, ...checkpoints];
    expect(new Set(states).size).toBe(1 + events.length / EVERY);
    const faults = log.flatMap((sql, at) => [[at, 'before'], ...(sql === 'COMMIT' ? [[at, 'after']] : [])]);
    expect(faults.length).toBeGreaterThan(30);
    for (const [at, when] of faults as [number, string][]) {
      restart();
      const { error, acknowledged } = await run(at, when);
      const commits = log.slice(0, at).filter((sql) => sql === 'COMMIT').length;
      const step = `${when} ${log[at]}`;
      expect([step, error?.message, acknowledged]).toEqual([
        step,
        expect.stringContaining(FAULT),
        Array(commits).fill('COMMIT'),
      ]);
      const left = state();
      // The library may still write the whole events that it had taken, when all that failed was a read before the next.
      if (send !== byLibrary || error.message !== FAULT)
        expect([step, left]).toEqual([step, states[commits + Number(when === 'after')]]);
      expect([step, (await run()).error, state()]).toEqual([step, undefined, states.at(-1)]);
    }
  });
});
