import fc from 'fast-check';
import { parseRing, parseSpan } from '../../runtime/stream/options.ts';
import { A_YEAR, COUNT, running, START } from './support.ts';

describe('the watermark', () => {
  test('closes a window when the clock less the lateness reaches its end, and drops what comes after', () => {
    const { write, seen, counts, pipeline } = running(COUNT);
    write(0, 30, 69, 59);
    expect(seen()).toEqual([]);
    write(70, 58);
    expect(seen()).toEqual([[0, 3]]);
    pipeline.end();
    expect(seen()).toEqual([
      [0, 3],
      [60, 2],
    ]);
    expect(counts().late).toBe(1);
  });

  test('passes windows without events too', () => {
    const { write, counts } = running(COUNT);
    write(0, 1, 600, 601, 300);
    expect(counts().late).toBe(1);
  });

  test('goes by events that WHERE leaves out', () => {
    const { write, seen } = running('SELECT count(*) FROM stream WHERE v = 1 WINDOW 1m');
    write({ t: 0, v: 1 }, 40, 80);
    expect(seen()).toEqual([[0, 1]]);
  });

  test('never moves with endless lateness', () => {
    const { write, seen, pipeline } = running(COUNT, { lateness: Infinity });
    write(600, 601, 660, 700, 0);
    expect(seen()).toEqual([]);
    pipeline.end();
    expect(seen()).toEqual([
      [0, 1],
      [600, 2],
      [660, 2],
    ]);
  });

  test('tells a partly late hopping event from a late one', () => {
    const { write, counts } = running('SELECT count(*) FROM stream WINDOW HOPPING 2m EVERY 1m', { lateness: 0 });
    write(60, 61, 125, 70, 50);
    expect(counts()).toMatchObject({ late: 1, partlyLate: 1 });
  });

  test('waits while it is held', () => {
    const { write, seen, wait, pipeline } = running(COUNT);
    pipeline.holding = true;
    write(0, 50, 100, 150, 1);
    wait(1);
    expect(seen()).toEqual([]);
    pipeline.holding = false;
    wait(1);
    expect(seen()).toEqual([
      [0, 3],
      [60, 1],
    ]);
  });
});

describe('bad clocks', () => {
  test.each([
    ['first', [9000, 0, 1, 2]],
    ['later', [0, 1, 9000, 2]],
  ])('a lone %s event far ahead costs the others nothing', (_, times) => {
    const { write, seen, counts, pipeline } = running(COUNT);
    write(...times);
    pipeline.end();
    expect(seen()).toEqual([
      [0, 3],
      [9000, 1],
    ]);
    expect(counts()).toMatchObject({ late: 0, leaps: 1 });
  });

  test('a sparse stream trails by one event', () => {
    const { write, seen } = running(COUNT);
    write(0, 600, 1200, 1800);
    expect(seen()).toEqual([
      [0, 1],
      [600, 1],
    ]);
  });

  test('the wall clock agrees with a leap at once', () => {
    const { write, seen, wall } = running(COUNT);
    wall.seconds = 9001;
    write(0, 1, 9000);
    expect(seen()).toEqual([[0, 2]]);
  });

  test('an event from the future is counted at its arrival by every query, and moves nothing', () => {
    const { write, seen, counts, pipeline } = running([COUNT, COUNT.replace('1m', '1h')]);
    write(0, 1, 2 * A_YEAR, 2 * A_YEAR, 2);
    pipeline.end();
    for (const query of [0, 1])
      expect(seen(query)).toEqual([
        [0, 3],
        [A_YEAR, 2],
      ]);
    expect(counts()).toMatchObject({ clamped: 2, late: 0 });
    expect(pipeline.queries[1].counts.clamped).toBe(2);
  });

  test('the watermark stays behind the wall clock, and follows it', () => {
    const { write, seen, wall, wait } = running(COUNT);
    wall.seconds = 50;
    write(45, 200, 201, 49);
    wait(19);
    expect(seen()).toEqual([]);
    wait(1);
    expect(seen()).toEqual([[0, 2]]);
  });

  test('an event without a time is in no window in time, but in WINDOW ALL', () => {
    const { write, closed, counts, pipeline } = running([COUNT, 'SELECT count(*) FROM stream WINDOW ALL']);
    write(0, {}, 1);
    pipeline.end();
    expect(closed.map(([{ rows }]) => rows)).toEqual([[[2]], [[3]]]);
    expect(counts().untimed).toBe(1);
  });
});

describe('idling', () => {
  test('closes each window as its time passes, and says so once', () => {
    let silences = 0;
    const sql = 'SELECT min(v), max(v) FROM stream WINDOW HOPPING 2m EVERY 1m';
    const { write, seen, wait, closed } = running(sql, { idle: 1000, onIdle: () => silences++ });
    write({ t: 50, v: 7 }, { t: 70, v: 8 }, { t: 125, v: 9 });
    expect([5, 59, 1, 60].map((seconds) => (wait(seconds), seen().length))).toEqual([2, 2, 3, 4]);
    expect(seen()).toEqual([
      [-60, 7, 7],
      [0, 7, 8],
      [60, 8, 9],
      [120, 9, 9],
    ]);
    expect(closed[0].map(({ cause }) => cause)).toEqual(['watermark', 'idle', 'idle', 'idle']);
    expect(silences).toBe(1);
  });

  test('starts only after its time, which each event begins again', () => {
    const { write, seen, wait } = running(COUNT);
    write(58, 59);
    wait(29);
    write(59);
    wait(29);
    expect(seen()).toEqual([]);
    wait(1);
    expect(seen()).toEqual([[0, 3]]);
  });

  test.each([
    ['nothing agreed with', 0, 0],
    ['came from the future', 2 * A_YEAR, A_YEAR],
  ])('closes the window of a lone event that %s', (_, time, start) => {
    const { write, seen, wait } = running(COUNT);
    write(time);
    wait(70);
    expect(seen()).toEqual([[start, 1]]);
  });
});

test('results do not depend on how events come in runs, nor on other queries', () => {
  const sql = 'SELECT count(*), last(v) FROM stream WINDOW HOPPING 1m EVERY 20s';
  const step = fc.oneof(
    { weight: 8, arbitrary: fc.integer({ min: -40, max: 50 }) },
    fc.constantFrom(500, -500, 2 * A_YEAR),
  );
  fc.assert(
    fc.property(fc.array(step, { minLength: 20, maxLength: 60 }), (steps) => {
      let time = 0;
      const events = steps.map((by, v) => ({ t: by > A_YEAR ? by : (time += by), v }));
      const [together, singly] = [running([sql, 'SELECT sum(w) FROM stream WINDOW 7s']), running(sql)];
      together.write(...events);
      for (const event of events) singly.write(event);
      expect(together.seen()).toEqual(singly.seen());
      for (const { pipeline } of [together, singly]) pipeline.end();
      expect([together.seen(), together.counts()]).toEqual([singly.seen(), singly.counts()]);
    }),
    { seed: 1, numRuns: 60 },
  );
});

describe('the ring', () => {
  const sql = 'SELECT count(*), first(k), sum(v) FROM stream';

  test('keeps the newest events, and says what it lacks', () => {
    const { write, closed, pipeline } = running(sql, { ring: { events: 1500 } });
    for (let t = 0; t < 5000; t += 2) write({ t, k: `k${t}`, v: 1 }, { t: t + 1, k: true, v: 1 });
    pipeline.end();
    expect(closed[0][0]).toMatchObject({
      rows: [[1500, 'k3500', 1500]],
      coverage: { events: 1500, missing: 3500, first: (START + 3500) * 1e6, last: (START + 4999) * 1e6 },
    });
  });

  test('can be limited in size, and keeps wide integers', () => {
    const { write, pipeline } = running(sql, { ring: { bytes: 2500 } });
    write(...['a', 'b', 'c'].map((letter) => ({ k: letter.repeat(1000), v: 2n ** 60n + 1n })));
    expect(pipeline.queries[0].peek()).toMatchObject({
      rows: [[2, 'b'.repeat(1000), 2n ** 61n + 2n]],
      coverage: { events: 2, missing: 1, first: null, last: null },
    });
  });
});

test('lengths of time and sizes are read, or refused by name', () => {
  expect(['0', '500ms', '1.5s', '5m', 'never', 20].map((text) => parseSpan('--idle', text))).toEqual([
    0,
    500,
    1500,
    300_000,
    Infinity,
    20,
  ]);
  expect(['50000', '64MB', '1 KiB'].map((text) => parseRing('--ring', text))).toEqual([
    { events: 50_000 },
    { bytes: 2 ** 26 },
    { bytes: 1024 },
  ]);
  for (const bad of ['10', '-1s', '', NaN]) expect(() => parseSpan('--idle', bad)).toThrow(/^--idle: /);
  for (const bad of ['1.5', '-1', 'MB']) expect(() => parseRing('--ring', bad)).toThrow(/^--ring: /);
});
