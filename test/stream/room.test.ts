import { GroupKeys } from '../../runtime/stream/groups/group-keys.ts';
import { OTHER } from '../../runtime/stream/groups/results.ts';
import { aggregating, random, rowsOf, SECOND, times, windowsOf } from './aggregating.ts';

const COUNT = 'SELECT k, count(*) AS n FROM s GROUP BY k';

const keyed = (keys) => keys.map((k) => ({ ts: 0, k }));

function countsIn(records, { start, end }) {
  const counts = new Map();
  for (const { ts, k } of records)
    if (ts * SECOND >= start && ts * SECOND < end) counts.set(k, (counts.get(k) ?? 0) + 1);
  return counts;
}

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

describe('maxGroups', () => {
  test('folds further keys into a last row that no real key is taken for', () => {
    const records = keyed(['z', '__other__', 'a', 'b', 'a', null, 'z']);
    const [window] = windowsOf(`${COUNT} WINDOW 1m ORDER BY n DESC`, records, { maxGroups: 2 });
    expect(window.rows).toEqual([
      ['z', 2],
      ['__other__', 1],
      [OTHER, 4],
    ]);
    expect(window.folded).toEqual({ keys: 3, isEstimate: false, events: 4 });
    expect(rowsOf(`${COUNT} LIMIT 2`, records, { maxGroups: 2 }).map(([k]) => k)).toEqual(['__other__', 'z']);
  });

  test('estimates a large number of keys', () => {
    const [{ folded }] = windowsOf(COUNT, keyed(times(100_010, (index) => `key ${index}`)), { maxGroups: 10 });
    expect(folded).toMatchObject({ isEstimate: true, events: 100_000 });
    expect(Math.abs(folded!.keys / 100_000 - 1)).toBeLessThan(0.03);
  });

  test.each([0, 6])('in hopping windows a key has all of its events or no row, with %d s of disorder', (disorder) => {
    const next = random(3);
    const records = times(3000, (index) => ({ ts: index / 8 + disorder * next(), k: Math.floor(12 * next() ** 2) }));
    const windows = windowsOf(`${COUNT} WINDOW HOPPING 4s EVERY 1s`, records, { maxGroups: 3 });
    expect(windows.filter(({ folded }) => folded).length).toBeGreaterThan(300);
    for (const window of windows) {
      const counts = countsIn(records, window);
      const named = window.rows.filter(([k]) => k !== OTHER);
      expect(named).toEqual(named.map(([k]) => [k, counts.get(k)]));
      expect(named.length).toBeLessThanOrEqual(3);
      expect(total(window.rows.map(([, n]) => n))).toBe(total([...counts.values()]));
      expect(named.length + (window.folded?.keys ?? 0)).toBe(counts.size);
      if (disorder === 0) expect(new Set(named.map(([k]) => k))).toEqual(new Set([...counts.keys()].slice(0, 3)));
    }
  });
});

describe('top', () => {
  test('is exact while all keys fit', () => {
    const [window] = windowsOf(COUNT, keyed([...'cbdbcdda']), { top: 2 });
    expect(window).toMatchObject({ trimmed: { error: 0, events: 3 } });
    expect(window.rows).toEqual([
      ['b', 2],
      ['d', 3],
    ]);
  });

  test.each(['TUMBLING 20s', 'HOPPING 20s EVERY 10s'])('keeps within its bound over %s', (clause) => {
    const next = random(4);
    // The heavy keys come only once each pane is full.
    const records = times(80_000, (index) => ({
      ts: index / 2000,
      k: index % 20_000 > 5000 && next() < 0.3 ? `heavy ${Math.floor(5 * next())}` : `light ${index}`,
    }));
    for (const window of windowsOf(`${COUNT} WINDOW ${clause}`, records, { top: 5 })) {
      const counts = countsIn(records, window);
      const [all, { error, events }] = [total([...counts.values()]), window.trimmed!];
      expect(window.rows.map(([k]) => k)).toEqual(times(5, (index) => `heavy ${index}`));
      expect(error).toBeLessThanOrEqual(all / 1000);
      expect(total(window.rows.map(([, n]) => n)) + events).toBe(all);
      for (const [k, n] of window.rows) {
        expect(n).toBeLessThanOrEqual(counts.get(k));
        expect(n).toBeGreaterThanOrEqual(counts.get(k) - error);
      }
    }
  });
});

describe('key numbers', () => {
  test('are used again once their groups are gone', () => {
    const keys = new GroupKeys(2);
    const kept = keys.numberOfPair(keys.numberOf('kept'), keys.numberOf(7));
    for (let index = 0; index < 200_000; index++) {
      keys.numberOfPair(keys.numberOf(`key ${index}`), keys.numberOf(index));
      if (keys.needsSweep) keys.sweep((keep) => keep(kept));
    }
    expect(keys.end).toBeLessThan(20_000);
    expect(keys.valuesOf(kept)).toEqual(['kept', 7]);
  });

  test('stay right for open windows while others are freed', () => {
    const { add, close } = aggregating('SELECT k, j, count(*) FROM s GROUP BY k, j WINDOW HOPPING 2s EVERY 1s');
    const name = (second, index) => `${1000 + second} ${1000 + index}`;
    for (let ts = 0; ts < 30; ts++) {
      add(times(4000, (index) => ({ ts, k: index % 2 ? 'always' : name(ts, index / 2), j: 'j' })));
      const seconds = ts > 0 ? [ts - 1, ts] : [ts];
      const once = seconds.flatMap((second) => times(2000, (index) => `${name(second, index)},j,1`));
      expect(close(ts + 1)[0].rows.join(';')).toBe([...once, `always,j,${2000 * seconds.length}`].join(';'));
    }
  });
});
