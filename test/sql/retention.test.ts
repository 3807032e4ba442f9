import { compile } from '../../compiler/index.ts';
import { readTable, storedRows } from '../property/support/database.ts';
import { cell, NINE, RUNTIMES, times } from './file.ts';

const policy = (lines = '') => `
  stream m {
    key k  value v
    raw keep 30s  rollup 1s keep 20s  rollup 1m keep 2m quantiles v  samples 2 per 1m
    ${lines}
  }
  precompute n = count(m)`;

/** One event a second, with now and then one from a sender whose clock is a year ahead. */
const steady = (count, keyOf, leapAt = []) =>
  times(count, (at) => [
    NINE + at + (leapAt.includes(at) ? 365 * 86_400 : 0),
    keyOf(at),
    at % 50 === 49 ? 500 : at % 7,
  ]);

describe.each(RUNTIMES)('%s', (_, load) => {
  describe('the stored rows stop growing, with no cron job', () => {
    test.each([
      ['with steady keys', '', (count) => steady(count, (at) => `k${at % 3}`)],
      ['with a new key for each event', '', (count) => steady(count, (at) => `k${at}`)],
      [
        'with keys that come twice and never again',
        '',
        (count) => steady(count, (at) => `k${at}`).flatMap((event) => [event, event]),
      ],
      ['behind leaping events', '', (count) => steady(count, () => 'k', [1, 2, 100])],
      [
        'with late events',
        '',
        (count) => steady(count, () => 'k').map(([ts, ...rest], at) => [ts - (at % 4) * 25, ...rest]),
      ],
      [
        'with events too old to keep',
        '',
        (count) => steady(count, (at) => `k${at}`).map(([ts, ...rest]) => [2 * NINE - ts, ...rest]),
      ],
      ['with anomalies', 'anomalies v z > 4 warmup 20', (count) => steady(count, () => 'k')],
    ])('%s', (_, lines, events) => {
      const [early, later] = [600, 3000].map((count) => load(policy(lines), events(count)));
      expect(cell(later, 'SELECT value FROM n')).toBe(events(3000).length);
      expect(storedRows(later).length).toBeLessThan(1.2 * storedRows(early).length);
    });
  });

  test('advancing the clock removes the rows too', () => {
    const file = load(
      policy(),
      steady(300, (at) => `key${at % 3}`).flatMap((event) => [event, event]),
    );
    file.exec(`UPDATE m_clock SET ts = ${NINE + 86_400}`);
    expect(storedRows(file).length).toBeLessThan(10);
    expect(cell(file, 'SELECT value FROM n')).toBe(600);
  });

  test('the distill statements change no view, now or after more events', () => {
    const text = policy('anomalies v z > 4 warmup 20');
    const { distill, views } = compile(text);
    const [plain, distilled] = times(2, () =>
      load(
        text,
        steady(310, (at) => `k${at % 3}`, [5]),
      ),
    );
    const shown = (file) => views.map(({ name }) => readTable(file, name));
    expect(distill).toMatch(/DELETE/);
    expect(distill).not.toMatch(/CREATE/);
    distilled.exec(distill).exec(distill);
    expect(shown(distilled)).toEqual(shown(plain));
    expect(storedRows(distilled).length).toBeLessThanOrEqual(storedRows(plain).length);
    for (const file of [plain, distilled])
      file.exec(`INSERT INTO m VALUES (${NINE + 309}, 'k0', 1), (${NINE + 400}, 'k1', 2)`);
    expect(shown(distilled)).toEqual(shown(plain));
  });

  test('the distill statements run on a file without events', () => {
    const file = load(policy(), []);
    expect(storedRows(file.exec(compile(policy()).distill))).toEqual(storedRows(load(policy(), [])));
  });
});
