// Events exactly on the edge of a rule, where generated ones seldom fall. The figures are worked out from the docs.
import { cell, NINE, rows, RUNTIMES, times } from './file.ts';

describe.each(RUNTIMES)('%s', (_, load) => {
  describe('retention', () => {
    const policy = 'stream m { raw keep 30s  rollup 1s keep 20s }';
    const seconds = times(101, (at) => [NINE + at]);

    test('keeps the instant that is exactly `keep` before the clock, and nothing older', () => {
      const file = load(policy, seconds);
      expect(rows(file, 'SELECT min(w), count(*) FROM m_1s')).toEqual([[NINE + 80, 21]]);
      expect(rows(file, 'SELECT min(ts), count(*) FROM m')).toEqual([[NINE + 70, 31]]);
    });

    test('takes a late event for that instant, and none older', () => {
      const file = load(policy, [[NINE + 100], ...[80, 79.999999, 70, 69.999999].map((at) => [NINE + at])]);
      expect(rows(file, `SELECT w - ${NINE}, n FROM m_1s ORDER BY w`).join(' ')).toBe('80,1 100,1');
      expect(rows(file, 'SELECT ts FROM m').flat()).toEqual([100, 80, 79.999999, 70].map((at) => NINE + at));
    });
  });

  test('a week ends on Sunday night', () => {
    const events = [['2025-06-01T23:59:59.999999Z'], ['2025-06-02T00:00:00Z']];
    const file = load('stream m { leap any }  precompute n = count(m) per week', events);
    expect(rows(file, 'SELECT period FROM n ORDER BY period').flat()).toEqual(['2025-05-26', '2025-06-02']);
  });

  describe('anomalies, after a warm-up to a mean of 2 and a variance of 1', () => {
    const policy = 'stream m { value v  rollup 1m keep forever  anomalies v z > 3 memory 4 warmup 4 keep 2 per 1m }';
    const after = (...values: number[]) =>
      load(
        policy,
        [1, 3, 1, 3, ...values].map((value) => [NINE, value]),
      );
    const scores = (file) => rows(file, 'SELECT z FROM m_anomaly').flat();

    test('the very next event is judged, and one just under the threshold is usual', () => {
      expect(scores(after(10))).toEqual([expect.closeTo(8, 9)]);
      expect(scores(after(4.999999))).toEqual([]);
    });

    test('a usual event moves the baseline by at most 1.5 deviations', () => {
      const [mean, variance] = [2 + 1.5 / 4, 3 / 4 + 1.5 ** 2 / 0.7785 / 4];
      expect(scores(after(4.5, 100))).toEqual([expect.closeTo((100 - mean) / Math.sqrt(variance), 9)]);
    });

    test('`memory` unusual events in a row start the baseline again, and the cap is filled', () => {
      const file = after(...times(6, () => 10));
      expect([cell(file, 'SELECT anomalies FROM m_1m'), scores(file).length]).toEqual([4, 2]);
    });
  });

  describe('an exact stream', () => {
    const counts = (lines: string, events) =>
      rows(load(`stream m exact { ${lines} }`, events), 'SELECT reason, n FROM m_refused').join(' ');

    test('takes an event exactly `late` behind the clock, and none older', () => {
      expect(counts('late 10s  raw keep 1h', [[NINE + 10], [NINE], [NINE - 0.000001]])).toBe('late,1');
    });

    test('knows a repeat for exactly `refuse repeats`', () => {
      const retryAt = (at: number) =>
        counts('id i refuse repeats 20s  late 10s  raw keep 1h', [
          [NINE, 'a'],
          [NINE + at, 'b'],
          [NINE + at, 'a'],
        ]);
      expect([retryAt(20), retryAt(21)]).toEqual(['repeat,1', '']);
    });
  });
});
