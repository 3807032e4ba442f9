import { writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { compile, open, PolicyError, UnusableEvent, UsageError } from '../../runtime/index.ts';
import { workspace } from '../cli/support/cli.ts';

const policy = `stream m where v >= 0 { key k  value v integer from req.v  raw keep 1m  rollup 1h keep forever }
precompute total = sum(m.v) by k  precompute n = count(m)`;

function committed(path: string) {
  const database = new Database(path);
  try {
    return database.prepare('SELECT value FROM n').pluck().get();
  } finally {
    database.close();
  }
}

test('get is current, by name, by key and in SQL', async () => {
  const file = await open(':memory:', { policy });
  expect(file.put('m', { ts: '2025-06-01T09:00:00Z', k: 'a', v: 1 })).toBe('counted');
  file.put('m', { ts: new Date('2025-06-01T09:00:01Z'), k: 200, req: { v: '2' } });
  file.put('m', { ts: 1748768402000n, v: 9007199254740993n });
  expect(file.put('m', { ts: 0, v: -1 })).toBe('not taken');
  expect(file.get('total')).toEqual([
    { k: '200', value: 2 },
    { k: 'a', value: 1 },
    { k: null, value: 9007199254740993n },
  ]);
  expect(file.get('total', { k: 'a' })).toEqual([{ k: 'a', value: 1 }]);
  expect(file.get('SELECT max(ts) AS ts FROM m')).toEqual([{ ts: 1748768402 }]);
  await file.close();
});

test("the policy's time format is used for its field, and not for ts", async () => {
  const file = await open(':memory:', { policy: 'stream m { time from day format "dd/MM/yyyy"  raw keep forever }' });
  file.put('m', { day: '02/01/1970' });
  file.put('m', { ts: 5 });
  expect(() => file.put('m', { day: 'soon' })).toThrow(UnusableEvent);
  expect(file.get('m')).toEqual([{ ts: 86400 }, { ts: 5 }]);
  await file.close();
});

test('a list of events, or a source that is not text, is a wrong call', async () => {
  const file = await open(':memory:', { policy: 'stream m { raw keep forever }' });
  expect(() => file.put('m', [{}, {}])).toThrow(UsageError);
  expect(() => file.put('m', {}, { source: 5 })).toThrow(UsageError);
  expect(() => file.get()).toThrow(UsageError);
  expect(file.get('m')).toEqual([]);
  await file.close();
});

test('an event without a time is stamped now', async () => {
  const file = await open(':memory:', { policy: compile(policy) });
  const before = Date.now() / 1000;
  file.put('m', { v: 1 });
  expect(file.get('m')[0].ts).toBeGreaterThanOrEqual(before);
  await file.close();
});

test('an unusable event throws, is kept, and uses up its number', async () => {
  const file = await open(':memory:', { policy });
  expect(() => file.put('m', { ts: 1, v: NaN }, { seq: 1 })).toThrow(UnusableEvent);
  expect(() => file.put('m', { ts: 'soon', v: 1n }, { seq: 2 })).toThrow(expect.objectContaining({ field: 'ts' }));
  file.put('m', { ts: 1, v: 1 }, { seq: 3 });
  expect(file.get('SELECT input FROM _precomputing_rejects')).toEqual([
    { input: '{"ts":1,"v":"NaN"}' },
    { input: '{"ts":"soon","v":"1"}' },
  ]);
  expect(file.get('n')).toEqual([{ value: 1 }]);
  await file.close();
});

test('sequence numbers are committed with the rows, and shared with put', async () => {
  const { path, feed } = workspace();
  const file = await open(path('m.db'), { policy, every: 'manual' });
  const send = (seq: number, allowGaps = false) => file.put('m', { ts: 1, v: 1 }, { source: 's', seq, allowGaps });
  expect([send(1), send(2), send(2)]).toEqual(['counted', 'counted', 'skipped']);
  expect(() => send(4)).toThrow('expected number 3');
  expect(() => file.put('m', { v: 1 }, { source: 's' })).toThrow(UsageError);
  expect([file.position('s'), committed(path('m.db'))]).toEqual([0, 0]);
  await file.checkpoint();
  expect([file.position('s'), committed(path('m.db'))]).toEqual([2, 2]);
  send(9, true);
  await file.close();
  expect(feed('', 'put', 'm.db', '--seq', '--source', 's').stdout).toContain('ready 9');
});

test('checkpoints come by themselves, after a time or a number of events', async () => {
  const { path } = workspace();
  const counted = await open(path('a.db'), { policy, every: 2 });
  for (let event = 0; event < 3; event++) counted.put('m', { v: 1 });
  expect(committed(path('a.db'))).toBe(2);
  const timed = await open(path('b.db'), { policy });
  timed.put('m', { v: 1 });
  while (timed.position() === 0) await setTimeout(10);
  expect(committed(path('b.db'))).toBe(1);
  await Promise.all([counted.close(), timed.close()]);
});

test('the Engine goes on from a clock that was advanced', async () => {
  const file = await open(':memory:', { policy });
  file.put('m', { ts: 1000, v: 1 });
  file.advance(2000);
  file.put('m', { ts: 1001, v: 2 });
  expect([file.get('m'), file.get('m_clock'), file.get('n')]).toEqual([[], [{ ts: 2000 }], [{ value: 2 }]]);
  await file.close();
});

test('an export opens as a file with every event and its own policy', async () => {
  const { path } = workspace();
  const file = await open(path('m.db'), { policy });
  file.put('m', { v: 1 });
  writeFileSync(path('copy.db'), await file.export());
  const copy = await open(path('copy.db'));
  expect(copy.get('n')).toEqual([{ value: 1 }]);
  await Promise.all([file.close(), copy.close()]);
});

test('keys stay apart past the number of texts that are held at once', async () => {
  const file = await open(':memory:', { policy: 'stream m { key k }  precompute n = count(m) by k', every: 'manual' });
  for (let event = 0; event < 320_000; event++) file.put('m', { ts: 1, k: `k${event % 160_000}` });
  expect(file.get('SELECT count(*) AS keys, min(value) AS least FROM n')).toEqual([{ keys: 160_000, least: 2 }]);
  await file.close();
});

test('mistakes are named, and leave the file free', async () => {
  const { path } = workspace();
  await expect(open(path('m.db'))).rejects.toThrow('pass its policy');
  await expect(open(path('m.db'), { policy: 'stream {' })).rejects.toThrow(PolicyError);
  const file = await open(path('m.db'), { policy });
  await expect(open(path('m.db'))).rejects.toThrow('another Engine');
  expect(() => file.put('x', {})).toThrow('no stream "x"');
  await file.close();
  await file.close();
  expect(() => file.put('m', { v: 1 })).toThrow('closed');
  await expect(open(path('m.db'), { policy: 'stream other { raw keep 1h }' })).rejects.toThrow(UsageError);
  await (await open(path('m.db'))).close();
});
