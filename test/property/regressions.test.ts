// Shrunk failures of the properties, and states that they are too small to reach.
import { cell, NINE, rows, RUNTIMES, times } from '../sql/file.ts';
import { TAILQ, workspace } from '../cli/support/cli.ts';
import { filesMatch } from './support/agreement.ts';

const LEAST = -(2n ** 63n);

describe.each(RUNTIMES)('%s', (_, load) => {
  function computedKey(lines, ...inputs) {
    return cell(load(`stream s { ${lines}  rollup 1m keep 1h }`, [[NINE, ...inputs]]), 'SELECT k FROM s_1m');
  }

  test.each([-(2n ** 31n) - 1n, LEAST + 1n])('substr from %s gives the whole text', (start) => {
    expect(computedKey('field t text  field i integer  key k = substr(t, i)', 'ab', start)).toBe('ab');
  });

  test('an integer key takes the least integer, but not what is rounded to it', () => {
    const difference = 'field i integer  key k integer = -9223372036854775807 - i';
    expect(computedKey(difference, 1n)).toBe(LEAST);
    expect(() => computedKey(difference, 17n)).toThrow(/\bk\b/);
    expect(() => computedKey('field r real  key k integer = r', -(2 ** 63))).toThrow(/\bk\b/);
  });

  test('% takes an integer that has overflowed as the real that it has become', () => {
    expect(computedKey('field i integer  key k integer = (i * 4) % 10', 2n ** 62n)).toBe(2 ** 64 % 10);
    expect(computedKey('field i integer  key k integer = 9223372036854775807 % (i * 4) > 0', 2n ** 62n)).toBe(1);
    expect(computedKey('field i integer  key k integer = (i + 1) % 10', 2n ** 62n)).toBe(5);
  });

  test.each([
    ['r', [NINE, '12\0abc', 1]],
    ['i', [NINE, 1, '12\0']],
    ['ts', ['0\0', 1, 1]],
    ['ts', ['2025-06-01T09:00:00Z\0x', 1, 1]],
  ])('text that goes on after a NUL is unusable for %s', (field, event) => {
    expect(() => load('stream s { value r real  value i integer }', [event])).toThrow(new RegExp(`\\b${field}\\b`));
  });
});

test("another client's events survive a backlog that is too long for the Engine to replay", () => {
  const FIELDS = 40;
  const text = `
    stream s { key k  value v  ${times(FIELDS, (at) => `field f${at} integer`).join(' ')}  raw keep 5s  rollup 1m keep 1h }
    precompute total = sum(s.v) by k`;
  const padding = times(FIELDS, () => null);
  const steps = times(16_000, (at) => ({ stream: 0, ts: NINE + at / 50, inputs: [`k${at % 3}`, at / 10, ...padding] }));
  filesMatch({ text, steps }, [
    { action: 'apply', steps: 100 },
    { action: 'insert', steps: 100 },
    { action: 'apply', steps: steps.length },
  ]);
});

test('the first event of a slice goes straight to its window, also in an Engine that has just been opened', () => {
  const steps = [0, 0, 0, 7200].map((offset) => ({ stream: 0, ts: NINE + offset, inputs: [] }));
  filesMatch({ text: 'stream s { rollup 5m keep 10m  leap any }', steps }, [
    { action: 'reopen', steps: 3 },
    { action: 'apply', steps: 1 },
  ]);
  filesMatch({ text: 'stream s { rollup 5m keep 10m  leap any }', steps }, [{ action: 'apply', steps: 4 }]);
});

describe.each(RUNTIMES)('a query through %s', (_, load) => {
  const answer = (query, ...events) =>
    load(
      `precompute q = ${query}`,
      events.map((inputs) => [NINE, ...inputs]),
    );

  test('does not count a condition that is NULL', () => {
    const file = answer('SELECT count(x > 1) AS n FROM s WINDOW ALL', [0], [2], [null], ['n/a']);
    expect(cell(file, 'SELECT n FROM q')).toBe(2);
  });

  test('groups the least integer with the real that equals it', () => {
    const file = answer('SELECT x, count(*) AS n FROM s GROUP BY x WINDOW ALL', [-(2 ** 63)], [LEAST]);
    expect(rows(file, 'SELECT x, n FROM q')).toEqual([[LEAST, 2]]);
  });

  test('compares two fields that hold fractions too long to have a text', () => {
    const query = 'SELECT sum(x = y) AS same, sum(x <> y) AS other FROM s WINDOW ALL';
    const file = answer(query, [1 / 3, 1 / 3], [1 / 3, 2 / 3], [1 / 3, 'n/a'], [1 / 3, null]);
    expect(rows(file, 'SELECT same, other FROM q')).toEqual([[1, 2]]);
  });

  test.each(['SELECT x + 1 FROM s GROUP BY x WINDOW ALL', 'SELECT count(*) FROM s HAVING last(x) > 90 WINDOW ALL'])(
    'counts drift in what is read as a number only after grouping: %s',
    (query) => {
      const file = answer(query, ['12'], ['n/a'], [3]);
      expect(rows(file, 'SELECT * FROM _precomputing_drift')).toEqual([['s', 'x', 1, 1, 'n/a']]);
    },
  );
});

test.each(['', 'WINDOW ALL'])(
  'aggregates of ts pass over events that have no time, in a query that ends in "%s"',
  (window) => {
    const query = `SELECT min(ts) AS lo, count(ts) AS n, avg(ts) AS mean FROM stream ${window}`;
    const { stdout } = workspace(TAILQ).feed('{"a":1}\n{"ts":100}\n{"a":1}\n{"ts":200}\n', '--csv', query);
    expect(stdout).toBe('lo,n,mean\n100,2,150\n');
  },
);
