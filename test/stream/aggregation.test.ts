import Database from 'better-sqlite3';
import { compile, compileQuery } from '../../compiler/index.ts';
import { Aggregation } from '../../runtime/stream/groups/aggregation.ts';
import { JsonText } from '../../runtime/stream/groups/results.ts';
import { aggregating, eventsOf, random, rowsOf, SECOND, timed, times, windowsOf } from './aggregating.ts';

const values = (name, list) => list.map((value) => ({ ts: 0, [name]: value }));
const near = (value) => (value === null ? null : expect.closeTo(value, 9));

describe('windows', () => {
  test('close once each, in order, when the watermark reaches their end', () => {
    const { aggregation, add, close } = aggregating('SELECT k, sum(v) FROM s WHERE v > 0 GROUP BY k WINDOW 1m');
    expect([aggregation.openFrom, aggregation.nextStart]).toEqual([-Infinity, Infinity]);
    add([
      { ts: 200, k: 'a', v: 1 },
      { ts: -0.5, k: 'b', v: 2 },
      { ts: 100, k: 'b', v: -1 },
      { ts: -60, k: 'a', v: 4 },
      { ts: -1, k: 'b', v: 8 },
    ]);
    expect([aggregation.nextStart, aggregation.nextEnd]).toEqual([-60 * SECOND, 0]);
    expect(close(-0.001)).toEqual([]);
    expect(timed(close(0))).toEqual([
      [-60, 'a', 4],
      [-60, 'b', 10],
    ]);
    expect(close(239)).toEqual([]);
    expect(timed(close())).toEqual([[180, 'a', 1]]);
    expect(close()).toEqual([]);
  });

  test('an event is late once all of its windows have closed, with or without rows', () => {
    const { aggregation, add, close } = aggregating('SELECT count(*) FROM s WINDOW HOPPING 2m EVERY 1m');
    expect(close(130)).toEqual([]);
    add([{ ts: 59 }, { ts: 60 }, { ts: 119 }, { ts: 120 }]);
    expect(aggregation.tally).toMatchObject({ late: 1, partlyLate: 2 });
    expect(timed(close())).toEqual([
      [60, 3],
      [120, 1],
    ]);
  });

  test('a step need not divide the length', () => {
    expect(timed(windowsOf('SELECT count(*) FROM s WINDOW HOPPING 5s EVERY 2s', [{ ts: 4 }, { ts: 5 }]))).toEqual([
      [0, 1],
      [2, 2],
      [4, 2],
    ]);
  });

  test('those not yet asked for stay open', () => {
    const { aggregation, add, close } = aggregating('SELECT count(*) FROM s WINDOW 1s');
    add([{ ts: 0 }, { ts: 1 }]);
    aggregation.close(Infinity).next();
    add([{ ts: 0 }, { ts: 1 }]);
    expect(timed(close())).toEqual([[1, 2]]);
  });

  test('a peek changes nothing', () => {
    const { aggregation, add, close } = aggregating('SELECT k, count(*) FROM s GROUP BY k WINDOW HOPPING 2s EVERY 1s');
    expect(aggregation.peek()).toBeNull();
    add([0, 1, 5].map((ts) => ({ ts, k: 'a' })));
    expect(timed([aggregation.peek(), aggregation.peek(1.5 * SECOND)])).toEqual([
      [4, 'a', 1],
      [0, 'a', 2],
    ]);
    expect(aggregation.peek(3 * SECOND)).toBeNull();
    expect(timed(close()).map(([, , count]) => count)).toEqual([1, 2, 1, 1, 1]);
  });

  test('over all time there is a row without events, unless there are keys', () => {
    expect(rowsOf('SELECT count(*), sum(v), p50(v), count(DISTINCT v) FROM s WINDOW ALL', [])).toEqual([
      [0, null, null, 0],
    ]);
    expect(rowsOf('SELECT count(*), p50(v), count(DISTINCT v) FROM s', [])).toEqual([[0, null, 0]]);
    expect(windowsOf('SELECT k FROM s GROUP BY k', [])).toMatchObject([{ columns: ['k'], rows: [] }]);
  });

  test('without times, first and last go by arrival', () => {
    expect(rowsOf('SELECT first(v), last(v) FROM s WINDOW ALL', [{}, { v: 'x' }, { v: 2 }, { v: 3 }, {}])).toEqual([
      ['x', 3],
    ]);
  });

  test('many may be open at once, from events in any order', () => {
    const next = random(1);
    const seconds = times(20_000, (ts) => [next(), ts]).sort((a, b) => a[0] - b[0]);
    const windows = windowsOf(
      'SELECT max(ts) FROM s WINDOW 1s',
      seconds.map(([, ts]) => ({ ts })),
    );
    expect(timed(windows)).toEqual(times(20_000, (ts) => [ts, ts]));
  });

  test.each(['TUMBLING 20s', 'HOPPING 30s EVERY 4s', 'HOPPING 20s EVERY 1s', 'ALL'])(
    '%s gives what the triggers give',
    (window) => {
      const sql = `SELECT k, count(*) AS n, sum(v) AS s, avg(v) AS a, stddev(v) AS d, first(v) AS f, last(v) AS l,
      count(DISTINCT u) AS users, p90(v) AS p FROM s GROUP BY k WINDOW ${window}`;
      const next = random(2);
      const records = times(3000, (index) => ({
        ts: Math.floor(index / 50 + 9 * next()),
        k: 'abc'[Math.floor(3 * next() ** 3)],
        u: `user ${Math.floor(2000 * next())}`,
        v: next() < 0.1 ? null : (next() - 0.3) * 1000,
      }));
      const file = new Database(':memory:');
      file.exec(compile(`stream s { key k  key u  value v optional }  precompute q = ${sql}`).sql);
      const insert = file.prepare('INSERT INTO s (ts, k, u, v) VALUES (@ts, @k, @u, @v)');
      for (const record of records) insert.run(record);
      const stored = file.prepare('SELECT k, n, s, a, d, f, l, users, p FROM q').raw().all() as number[][];
      // Only the last bit of exp() may differ.
      expect(rowsOf(sql, records)).toEqual(stored.map((row) => row.with(8, near(row[8]))));
    },
  );

  test('long hopping windows take in the events that come between two closings', () => {
    const items = 'k, count(*), sum(v), stddev(v), max(v), first(v), last(v), p50(v), count(DISTINCT v)';
    const { aggregation, add, close } = aggregating(`SELECT ${items} FROM s GROUP BY k WINDOW HOPPING 150s EVERY 1s`);
    const next = random(5);
    const seen: { ts: number }[] = [];
    const hopped = times(400, (now) => {
      const records = times(3, () => ({ ts: now - Math.floor(100 * next() ** 4), k: next() < 0.5, v: next() }));
      seen.push(...records);
      add(records.slice(0, 1));
      aggregation.peek();
      add(records.slice(1));
      return { window: close(now + 1).at(-1)!, events: seen.filter(({ ts }) => ts > now - 150) };
    });
    for (const { window, events } of hopped.filter((_, now) => now % 7 === 0)) {
      const inOrder = events.toSorted((a, b) => a.ts - b.ts);
      const whole = rowsOf(`SELECT ${items} FROM s GROUP BY k WINDOW ALL`, inOrder) as number[][];
      expect(window.rows).toEqual(whole.map((row) => row.with(2, near(row[2])).with(3, near(row[3]))));
    }
  });

  test('queries can share one set of cells', () => {
    const queries = ['SELECT sum(a) FROM s', 'SELECT b.c, max(a) FROM s GROUP BY 1'].map((sql) => compileQuery(sql));
    const shared = queries[1].inputs;
    const events = eventsOf(
      shared,
      [1, 2, 4].map((a) => ({ a, b: { c: 'x' } })),
    );
    const rows = queries.map((query) => {
      const aggregation = new Aggregation(query, shared);
      aggregation.add(events, 1, 3);
      return aggregation.peek()?.rows;
    });
    expect(rows).toEqual([[[6]], [['x', 4]]]);
  });
});

describe('rows', () => {
  const counts = { a: 1, b: 3, c: 2, d: 3, e: 2 };
  const letters = Object.entries(counts).flatMap(([k, count]) => times(count, () => ({ ts: 0, k })));

  test('HAVING, ORDER BY, OFFSET and LIMIT apply within each window', () => {
    const sql = 'SELECT k, count(*) AS n FROM s GROUP BY k HAVING n > 1 WINDOW 1m ORDER BY n DESC LIMIT 2 OFFSET 1';
    const records = [...letters.toReversed(), { ts: 60, k: 'a' }, ...letters.map(({ k }) => ({ ts: 120, k }))];
    const shown = [
      ['d', 3],
      ['c', 2],
    ];
    expect(windowsOf(sql, records).map(({ rows }) => rows)).toEqual([shown, [], shown]);
  });

  test('DISTINCT comes before LIMIT', () => {
    expect(rowsOf('SELECT DISTINCT count(*) FROM s GROUP BY k LIMIT 2', letters)).toEqual([[1], [3]]);
    const records = times(9000, (index) => ({ v: index < 8000 ? index % 2 : `${index % 4}` }));
    expect(rowsOf('SELECT DISTINCT v FROM s ORDER BY v DESC LIMIT 3', records)).toEqual([[3], [2], [1]]);
  });

  test('a LIMIT among many rows keeps the first of those that tie', () => {
    const records = times(10_000, (id) => ({ id, v: (id * 7) % 1000 }));
    expect(rowsOf('SELECT id FROM s ORDER BY v DESC LIMIT 2 OFFSET 9', records)).toEqual([[9857], [714]]);
    expect(rowsOf('SELECT id FROM s LIMIT 0', records)).toEqual([]);
  });

  test('numbers sort before text, text by code point, and NULL last either way', () => {
    const sorted = [-1.5, 2, 10, 2n ** 53n + 1n, '', '02', 'a', '\uffff', '😀'];
    const records = values('k', [null, '2', ...sorted.toReversed()]);
    expect(rowsOf('SELECT k FROM s GROUP BY k', records).flat()).toEqual([...sorted, null]);
    expect(rowsOf('SELECT k FROM s GROUP BY k ORDER BY k DESC', records).flat()).toEqual([
      ...['😀', '\uffff', 'a', '', 9007199254740993n, 10, '02', 2, -1.5],
      null,
    ]);
  });

  test.each([
    ['text', ['aaaaaaaa', '~', 'é', '\uffff', '😀']],
    ['numbers and text', [-5, 0.5, 2n ** 60n, 'b']],
  ])('many rows of %s sort as few do', (_, stems) => {
    const step = (stem, index) =>
      typeof stem === 'string'
        ? `host ${stem}${1000 + index}`
        : stem + (typeof stem === 'bigint' ? BigInt(index) : index / 200);
    const sorted = stems.flatMap((stem) => times(100, (index) => step(stem, index)));
    const records = values('k', [null, ...sorted.map((_, index) => sorted[(index * 37) % sorted.length])]);
    expect(rowsOf('SELECT k FROM s GROUP BY k', records).flat()).toEqual([...sorted, null]);
    expect(rowsOf('SELECT k FROM s ORDER BY k DESC', records).flat()).toEqual([...sorted.toReversed(), null]);
  });

  test('numeric text sorts as its number, also in a file', () => {
    const sorted = ['-1.0', 2.5, '2.50', '007', '9%', 9.99, '10.50', '100.00', 200, 'n/a'];
    const shuffled = sorted.map((_, index) => sorted[(index * 7) % sorted.length]);
    expect(rowsOf('SELECT p FROM s ORDER BY p', values('p', shuffled)).flat()).toEqual(sorted);

    const sql = 'SELECT p FROM s GROUP BY p WINDOW ALL ORDER BY p DESC LIMIT 4';
    const file = new Database(':memory:');
    file.exec(compile(`precompute q = ${sql}`).sql);
    for (const p of shuffled) file.prepare('INSERT INTO s (ts, p) VALUES (0, ?)').run(p);
    const greatest = ['n/a', 200, '100.00', '10.50'];
    expect(rowsOf(sql, values('p', shuffled)).flat()).toEqual(greatest);
    expect(file.prepare('SELECT p FROM q').pluck().all()).toEqual(greatest);
  });

  test('what is worked out from a text is not taken for that of a later list of texts', () => {
    const { add, close } = aggregating(
      "SELECT upper(k), sum(v), max(CAST(k AS text)) FROM s WHERE k NOT LIKE 'x%' GROUP BY 1",
    );
    for (const [k, v] of [
      ['a', '1'],
      ['x', '2'],
      ['A', '4'],
      ['b', '9007199254740993'],
      ['a', '8'],
    ])
      add([
        { k, v },
        { k, v },
      ]);
    expect(close()[0].rows).toEqual([
      ['A', 26, 'a'],
      ['B', 18014398509481986n, 'b'],
    ]);
  });

  test('several keys, of any expression', () => {
    const records = [
      { a: 'X', b: 1, c: 'p' },
      { a: 'x', b: 2, c: 'p' },
      { a: 'x', c: 'p' },
      { b: 0, c: 'x' },
    ];
    expect(rowsOf('SELECT lower(a), b > 0, c, count(*) FROM s GROUP BY 1, 2, 3', records)).toEqual([
      ['x', 1, 'p', 2],
      ['x', null, 'p', 1],
      [null, 0, 'x', 1],
    ]);
  });

  test('64-bit keys and sums keep every digit', () => {
    const [even, odd] = [2n ** 53n, 2n ** 53n + 1n];
    const records = [
      { dev: odd, v: odd },
      { dev: even, v: 5 },
      { dev: odd, v: 2 },
    ];
    expect(rowsOf('SELECT dev, sum(v), p99(v) FROM s GROUP BY dev', records)).toEqual([
      [even, 5, 5],
      [odd, odd + 2n, odd],
    ]);
  });

  test('a key is shown as the kind of value that its input has held', () => {
    const keys = (list) => rowsOf('SELECT k FROM s GROUP BY k', values('k', list)).flat();
    expect(keys(['200', '30'])).toEqual(['30', '200']);
    expect(keys(['200', 200, 30])).toEqual([30, 200]);
    expect(keys([true, [1], 5])).toStrictEqual([5, new JsonText('[1]'), new JsonText('true')]);
    expect(keys([true, 'true'])).toEqual(['true']);
  });

  test('* has the fields in order of first appearance', () => {
    const lines = [
      '{"b": 1.50, "404":{"x":[1,"}"]} ,"a\\"":"\\u00e9,:"}',
      '{"__proto__":9007199254740993,"b":null,"b":true,"long":123456789012345678901}',
      '{}',
    ];
    const [{ columns, rows }] = windowsOf(
      'SELECT *, n FROM s ORDER BY n DESC',
      lines.map((line, n) => ({ line, n })),
    );
    expect(columns).toEqual(['b', '404', 'a"', '__proto__', 'long', 'n']);
    expect(rows).toStrictEqual([
      [null, null, null, null, null, 2],
      [new JsonText('true'), null, null, 9007199254740993n, '123456789012345678901', 1],
      [1.5, new JsonText('{"x":[1,"}"]}'), 'é,:', null, null, 0],
    ]);
  });

  test('DISTINCT * goes by the values, however they are written', () => {
    const records = values('line', ['{"a":1,"b":2}', '{"b":"2", "a":1.0, "c":null}', '{"a":2,"b":1}']);
    expect(rowsOf('SELECT DISTINCT * FROM s', records)).toEqual([
      [1, 2],
      [2, 1],
    ]);
  });
});

describe('percentiles and distinct counts', () => {
  const records = times(50_000, (index) => ({ ts: 0, v: ((index * 7919) % 50_000) + 1 }));
  const items = 'count(DISTINCT v), p0(v), p50(v), p999(v), p50(v) FILTER (WHERE v <= 10)';

  test('are exact without a window', () => {
    expect(rowsOf(`SELECT ${items} FROM s`, records)).toEqual([[50_000, 1, 25_000, 49_950, 5]]);
    expect(rowsOf('SELECT count(DISTINCT v) FROM s', values('v', [200, '200', '0200', null]))).toEqual([[2]]);
  });

  test('are near with one', () => {
    const [row] = rowsOf(`SELECT ${items} FROM s WINDOW ALL`, records) as number[][];
    const errors = [50_000, 1, 25_000, 49_950, 5].map((exact, index) => Math.abs(row[index] / exact - 1));
    expect(errors[0]).toBeLessThan(0.04);
    expect(Math.max(...errors.slice(1))).toBeLessThan(0.01);
  });
});

describe('drift', () => {
  test('is counted once for a path, with the first value rejected', () => {
    const { aggregation, add, close } = aggregating('SELECT count(*), sum(t), avg(t) FROM s WINDOW ALL');
    add(values('t', [20, 20.5, '22.5', 'n/a', null]));
    add(values('t', [true, 'a\0']));
    expect(close()[0].rows).toEqual([[7, 63, 21]]);
    expect(aggregation.drift).toMatchObject([
      { input: { name: 't' }, converted: 1, rejected: 3, firstRejected: 'n/a' },
    ]);
  });

  test('counts the events that WHERE leaves out only for what WHERE reads', () => {
    const { aggregation, add } = aggregating('SELECT sum(v) FROM s WHERE w > 0');
    add([
      { w: '0', v: 'left out' },
      { w: '5%', v: 'taken' },
    ]);
    expect(aggregation.drift.map(({ input, ...counts }) => [input.name, ...Object.values(counts)])).toEqual([
      ['w', 2, 0, null],
      ['v', 0, 1, 'taken'],
    ]);
  });
});
