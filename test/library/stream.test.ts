import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import Database from 'better-sqlite3';
import { PolicyError, Stream, UsageError } from '../../runtime/index.ts';
import { PROJECT, workspace } from '../cli/support/cli.ts';

const START = Date.UTC(2025, 5, 1, 9);
const at = (seconds: number) => new Date(START + seconds * 1000).toISOString();
const COUNT = 'SELECT count(*) AS n FROM stream WINDOW 1m';

const streams: Stream[] = [];
function stream(options?: ConstructorParameters<typeof Stream>[0]) {
  streams.push(new Stream(options));
  return streams.at(-1)!;
}
afterEach(() => Promise.allSettled(streams.splice(0).map((one) => one.close())));

async function collect<T>(items: AsyncIterable<T>) {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

test('latest is the last closed window, and current the open one', () => {
  const s = stream();
  const q = s.continuous('SELECT host, avg(req.ms) AS ms FROM stream GROUP BY host WINDOW TUMBLING 1m');
  const all = s.continuous('SELECT max(tags[0]) AS top FROM stream WINDOW ALL');
  s.write({ ts: at(3), host: 'b', req: { ms: 2 }, tags: [7] });
  s.write({ ts: at(40), host: 'b', 'req.ms': 4 });
  s.write({ ts: at(41), host: 'a', req: 'none' });
  expect(q.latest()).toEqual([]);
  s.write({ ts: at(70), host: 'a', req: { ms: 9 } });
  expect(q.latest()).toEqual([
    { window_start: '2025-06-01T09:00:00Z', host: 'a', ms: null },
    { window_start: '2025-06-01T09:00:00Z', host: 'b', ms: 3 },
  ]);
  expect(q.current()).toEqual([{ window_start: '2025-06-01T09:01:00Z', host: 'a', ms: 9 }]);
  expect(all.latest()).toEqual([{ top: 7 }]);
});

test('a query sees the events from its start on', () => {
  const s = stream();
  const early = s.continuous(COUNT);
  s.write({ ts: at(0) });
  const late = s.continuous(COUNT);
  s.write({ ts: at(1) });
  s.end();
  expect([early, late].map((q) => q.latest()[0].n)).toEqual([2, 1]);
});

describe('times', () => {
  test('come in every form, and under the usual names', () => {
    const s = stream();
    const q = s.continuous(COUNT);
    const forms = [
      at(1),
      '2025-06-01 11:00:01.5+02:00',
      '2025-06-01T09:00',
      new Date(START),
      START,
      String(START / 1000),
      BigInt(START) * 1000000n,
    ];
    for (const ts of forms) s.write({ ts });
    s.write({ '@timestamp': at(2) });
    for (const ts of ['soon', '2025-06-01T09:00:01Zx', '2025-06-01T09:00:0\u0131Z', '2025-02-31T09:00:01Z', {}])
      s.write({ ts });
    expect([q.current(), q.report().untimed]).toEqual([[{ window_start: '2025-06-01T09:00:00Z', n: 8 }], 5]);
  });

  test('one that is unreadable is none, for queries that need none', () => {
    const s = stream();
    const sql = 'SELECT count(*) AS n, max(ts) AS high FROM stream';
    const q = s.continuous(`${sql} WINDOW ALL`);
    for (const ts of ['soon', 100, 'later', 200]) s.write({ ts });
    for (const rows of [q.latest(), s.query(sql).rows]) expect(rows).toEqual([{ n: 4, high: 200 }]);
  });

  test('one that is absent is the arrival, which makes no other event late', () => {
    const s = stream({ time: 'meta.when', now: () => START + 3_600_000 });
    const q = s.continuous(COUNT);
    for (const when of [undefined, at(0), at(1), undefined, at(2)]) s.write({ meta: { when } });
    expect(q.report()).toMatchObject({ late: 0, clamped: 2 });
    expect(s.query(COUNT).rows.map(({ n }) => n)).toEqual([3, 2]);
  });

  test.each([undefined, 'arrival'])('a stream without any goes by the wall clock (time: %s)', (time) => {
    let now = START;
    const s = stream({ time, now: () => now });
    const q = s.continuous(COUNT);
    for (now of [START, START + 1000, START + 70_000]) s.write(time ? { ts: 0 } : {});
    expect(q.latest()).toEqual([{ window_start: '2025-06-01T09:00:00Z', n: 2 }]);
  });
});

describe('iteration', () => {
  const writeMinutes = (s: Stream, count: number) => {
    for (let minute = 0; minute < count; minute++) s.write({ ts: START + minute * 60_000 });
  };

  test('every iterator gets every window, however far behind it is', async () => {
    const s = stream();
    const q = s.continuous(COUNT);
    const collected = [collect(q), collect(q)];
    writeMinutes(s, 1500);
    s.end();
    expect((await Promise.all(collected)).map(({ length }) => length)).toEqual([1500, 1500]);
  });

  test('while nobody iterates, only the newest windows wait', async () => {
    const s = stream();
    const q = s.continuous(COUNT);
    writeMinutes(s, 1500);
    s.end();
    const windows = await collect(q);
    expect([windows.length, windows.at(-1), q.report().skipped]).toEqual([1000, q.latest(), 500]);
  });

  test('a window comes without further calls, and a new loop goes on after a break', async () => {
    const s = stream();
    const q = s.continuous(COUNT);
    setImmediate(() => writeMinutes(s, 4));
    for await (const rows of q) {
      expect(rows[0].window_start).toBe('2025-06-01T09:00:00Z');
      break;
    }
    s.end();
    expect(await collect(q)).toHaveLength(3);
  });

  test('silence closes a window', async () => {
    let now = START + 30_000;
    const s = stream({ now: () => now });
    const q = s.continuous(COUNT);
    s.write({ ts: now });
    now += 60_000;
    expect((await q[Symbol.asyncIterator]().next()).value).toEqual([{ window_start: '2025-06-01T09:00:00Z', n: 1 }]);
    expect(q.report().idle).toBe(true);
  });

  test('a stream that is left open does not keep the process alive', () => {
    const script = `import { Stream } from '${pathToFileURL(join(PROJECT, 'dist/index.js'))}';
      const s = new Stream(); s.continuous('${COUNT}'); s.write({});`;
    expect(spawnSync(process.execPath, ['--input-type=module', '-e', script], { timeout: 20_000 }).status).toBe(0);
  });
});

describe('the ring', () => {
  test('answers with its coverage, and counts distinct values exactly', () => {
    const s = stream({ ringEvents: 3000 });
    for (let id = 0; id < 10_000; id++) s.write({ ts: at(id), id });
    expect(s.query('SELECT count(DISTINCT id) AS n, min(id) AS low FROM stream')).toMatchObject({
      rows: [{ n: 3000, low: 7000 }],
      coverage: { first: '2025-06-01T10:56:40Z', last: '2025-06-01T11:46:39Z', events: 3000, missing: 7000 },
    });
  });

  test('is not changed by what the caller does to an event afterwards', () => {
    const s = stream();
    const event = { ts: new Date(START), req: { ms: 1 }, tags: [{ a: 'x' }, [0.5]], ok: true, none: null };
    const expected = JSON.parse(JSON.stringify(event));
    s.write(event);
    event.ts.setTime(0);
    event.req.ms = 2;
    event.tags.length = 0;
    expect(s.query('SELECT * FROM stream').rows).toEqual([expected]);
  });

  test('can be limited in size', () => {
    const s = stream({ ring: '1MB' });
    for (let id = 0; id < 30; id++) s.write({ id, body: 'x'.repeat(100_000) });
    expect(s.query('SELECT min(id) AS id FROM stream')).toMatchObject({
      rows: [{ id: 20 }],
      coverage: { missing: 20 },
    });
  });

  test('treats names that every object has as any others', () => {
    const s = stream();
    s.write('{"__proto__":{"v":1},"a":[1]}');
    expect(s.query('SELECT __proto__.v AS v, constructor AS c, a.map AS m FROM stream').rows).toEqual([
      { v: 1, c: null, m: null },
    ]);
  });
});

test('drift, absent paths, late events and folded keys are reported', () => {
  const s = stream({ maxGroups: 1 });
  const q = s.continuous('SELECT host, sum(t) AS t, max(cpuu) FROM stream GROUP BY host WINDOW 1m');
  for (const [seconds, t] of [
    [0, 20],
    [1, '22.5'],
    [50, 'n/a'],
    [80, 1],
    [2, 1],
  ] as const)
    s.write({ ts: at(seconds), t, host: `h${seconds}`, cpu: 1 });
  expect(q.latest().map(({ host, t }) => [host, t])).toEqual([
    ['h0', 20],
    ['__other__', 22.5],
  ]);
  expect(q.report()).toMatchObject({
    late: 1,
    folded: 2,
    drift: [{ path: 't', converted: 1, rejected: 1, firstRejected: 'n/a' }],
    absent: [{ path: 'cpuu', nearest: 'cpu' }],
  });
});

test('lines keep 64-bit integers, and a malformed one costs only itself', () => {
  const s = stream();
  for (const line of ['app | {"id":9007199254740993}\n', '{"id":', '', '{"id":9007199254740992}']) s.write(line);
  expect(s.query('SELECT max(id) - min(id) AS apart FROM stream').rows).toEqual([{ apart: 1 }]);
  expect(s.query('SELECT * FROM stream').rows[0]).toEqual({ id: 9007199254740993n });
  expect(s.report()).toEqual({ events: 2, malformed: 1, firstMalformed: '{"id":' });
});

test('texts that never repeat stay right when their table starts again', () => {
  const s = stream({ ringEvents: 0 });
  const q = s.continuous("SELECT count(*) AS n FROM stream WHERE k LIKE '%7' WINDOW ALL");
  for (let id = 0; id < 1000; id++) s.write({ k: `${'x'.repeat(10_000)}${id}` });
  expect(q.latest()).toEqual([{ n: 100 }]);
  expect(s.query('SELECT * FROM stream').coverage).toMatchObject({ events: 0, missing: 1000 });
});

test('wrong calls are refused, and count for nothing', () => {
  const s = stream();
  const q = s.continuous(COUNT);
  const circular: Record<string, unknown> = { ts: at(0) };
  circular.self = circular;
  for (const event of [null, 7, [{}], circular]) expect(() => s.write(event as object)).toThrow(UsageError);
  s.write({ ts: at(0), v: 1 });
  expect([q.current()[0].n, s.query('SELECT v FROM stream').rows]).toEqual([1, [{ v: 1 }]]);
  expect(() => s.continuous('SELECT count(*) FROM stream')).toThrow(/needs a WINDOW/);
  expect(() => s.query('SELEC 1')).toThrow(PolicyError);
  expect(() => new Stream({ latenes: '1s' } as object)).toThrow(/did you mean "lateness"/);
  expect(() => new Stream({ top: 0 })).toThrow(/top must be/);
  s.end();
  expect(() => s.write({})).toThrow(/has ended/);
});

describe('a spill', () => {
  test('stores each query under its name, and a restart marks the window that it splits', () => {
    const spill = workspace().path('metrics.db');
    const latest = [
      [0, 61],
      [62, 63],
    ].map((times) => {
      const s = stream({ spill });
      const q = s.continuous(COUNT);
      s.continuous('SELECT count(*) AS n FROM stream WINDOW 1h');
      expect(() => s.continuous(COUNT, { name: 'Answer' })).toThrow(/another query of this stream/);
      for (const seconds of times) s.write({ ts: at(seconds) });
      s.end();
      return q.latest()[0].partial;
    });
    expect(latest).toEqual([undefined, true]);
    const database = new Database(spill);
    expect(database.prepare('SELECT n, partial FROM answer').raw().all()).toEqual([
      [1, 0],
      [2, 1],
    ]);
    expect(database.prepare('SELECT n, partial FROM answer_2').raw().all()).toEqual([[2, 1]]);
    database.close();
  });

  test('that fails stops the stream, its iterators and later calls', async () => {
    const { path, sql } = workspace();
    const s = stream({ spill: path('metrics.db') });
    const q = s.continuous(COUNT);
    sql('metrics.db', 'DROP TABLE _precomputing_panes');
    s.write({ ts: at(0) });
    await expect(collect(q)).rejects.toThrow(/metrics.db: no such table/);
    expect(() => s.write({})).toThrow(/metrics.db: no such table/);
  });
});

test('text with a NUL is kept, and what JSON has no value for is NULL', () => {
  const s = stream();
  const sql = 'SELECT k, count(*) AS n FROM stream GROUP BY k WINDOW ALL';
  const q = s.continuous(sql);
  for (const k of ['a\0b', 'a\0c', 'a\0b', new Date(NaN), () => 1, 'null']) s.write({ k });
  const rows = [
    { k: 'a\0b', n: 2 },
    { k: 'a\0c', n: 1 },
    { k: 'null', n: 1 },
    { k: null, n: 2 },
  ];
  expect(q.latest()).toEqual(rows);
  expect(s.query(sql).rows).toEqual(rows);
});

test('a chunk of bytes is not taken for an event', () => {
  const s = stream();
  expect(() => s.write(Buffer.from('{"v":1}\n'))).toThrow('not bytes');
  expect(s.report().events).toBe(0);
});

test('a list of events is filtered by time, however times are spelled', () => {
  const s = stream();
  const times = [at(2), START + 40_000, '2025-06-01T11:00:10+02:00', at(50), 'n/a'];
  times.forEach((ts, id) => s.write({ ts, id }));
  const ids = (where) => s.query(`SELECT id, ts FROM stream WHERE ${where}`).rows.map(({ id }) => id);
  expect(ids("ts > '2025-06-01 09:00'")).toEqual([0, 1, 2, 3]);
  expect(ids("ts > '2025-06-01 09:00:30'")).toEqual([1, 3]);
  expect(ids("stream.ts NOT BETWEEN '2025-06-01' AND '2025-06-01T09:00:45Z'")).toEqual([3]);
  expect(ids("'2025-06-01T09:00:10Z' = ts OR ts = 'n/a'")).toEqual([2, 4]);
});
