import { cell, install, NINE, rows, RUNTIMES, times } from './file.ts';

const policy = (guards = '') => `
  stream m { raw keep 5m  rollup 1m keep 10m  rollup 1h keep forever  ${guards} }
  precompute n = count(m)`;

const clockOf = (file) => cell(file, 'SELECT ts FROM m_clock');
const at = (...offsets) => offsets.map((offset) => [NINE + offset]);
const DAY = 86_400;

describe.each(RUNTIMES)('%s', (_, load) => {
  test('the first event sets the clock, and a late one leaves it', () => {
    expect(clockOf(load(policy(), []))).toBeNull();
    expect(clockOf(load(policy(), at(0.25, -50)))).toBe(NINE + 0.25);
  });

  test('an event exactly `leap` ahead moves the clock, and one a microsecond further does not', () => {
    expect(clockOf(load(policy(), at(0, 3600)))).toBe(NINE + 3600);
    expect(clockOf(load(policy(), at(0, 3600.000001)))).toBe(NINE);
    expect(clockOf(load(policy('leap 10s'), at(0, 11)))).toBe(NINE);
    expect(clockOf(load(policy('leap any'), at(0, 100 * DAY)))).toBe(NINE + 100 * DAY);
  });

  test('a leaping event is counted at its own time and expires nothing', () => {
    const file = load(policy(), at(0, DAY, 1));
    expect(rows(file, 'SELECT w, n FROM m_1m ORDER BY w')).toEqual([
      [NINE, 2],
      [NINE + DAY, 1],
    ]);
    expect(rows(file, 'SELECT ts FROM m')).toEqual(at(0, DAY, 1));
  });

  test('ten leaps in a row move the clock to the earliest of them', () => {
    const nine = [5, 4, 3, 2, 6, 7, 8, 9, 10].map((days) => days * DAY);
    expect(clockOf(load(policy(), at(0, ...nine)))).toBe(NINE);
    expect(clockOf(load(policy(), at(0, ...nine, 11 * DAY)))).toBe(NINE + 2 * DAY);
    expect(clockOf(load(policy(), at(0, ...nine, -1, ...nine)))).toBe(NINE);
  });

  test('a late event updates the answers and the levels that keep its window, and brings none back', () => {
    const file = load(policy(), at(0, 1800, 1));
    expect(rows(file, 'SELECT w, n FROM m_1m')).toEqual([[NINE + 1800, 1]]);
    expect(rows(file, 'SELECT w, n FROM m_1h')).toEqual([[NINE, 3]]);
    expect(rows(file, 'SELECT ts FROM m')).toEqual(at(1800));
    expect(cell(file, 'SELECT value FROM n')).toBe(3);
  });

  test('an event more than `future` ahead of the wall clock is unusable', () => {
    const ahead = (seconds) => [[Date.now() / 1000 + seconds]];
    const counted = (guards, seconds) => cell(load(policy(guards), ahead(seconds)), 'SELECT value FROM n');
    expect(counted('', 280)).toBe(1);
    expect(() => counted('', 900)).toThrow(/(?=.*zone)(?=.*future)/);
    expect(counted('future 1h', 900)).toBe(1);
    expect(counted('future any', 1000 * DAY)).toBe(1);
  });
});

test.each(['DEFAULT VALUES', '(ts) VALUES (NULL)'])('INSERT INTO m %s is stamped now', (rest) => {
  const file = install(policy());
  const before = Date.now();
  file.exec(`INSERT INTO m ${rest}`);
  const stamp = cell(file, 'SELECT ts FROM m');
  expect(Math.round(stamp * 1000)).toBeGreaterThanOrEqual(before);
  expect(Math.round(stamp * 1000)).toBeLessThanOrEqual(Date.now());
  expect(clockOf(file)).toBe(stamp);
});

test.each([
  "'2025-06-01T09:00:00.25Z'",
  "'2025-06-01 11:00:00.2500009+0200'",
  "'2025-06-01T09:00:00.25'",
  ...[`${NINE}.25`, `'${NINE}.25'`, `${NINE}250`, `${NINE}250000`, `${NINE}250000999`],
])('%s reads back as seconds', (time) => {
  expect(cell(install(policy()).exec(`INSERT INTO m (ts) VALUES (${time})`), 'SELECT ts FROM m')).toBe(NINE + 0.25);
});

describe('updating the clock', () => {
  const started = () => install(policy()).exec(`INSERT INTO m (ts) VALUES (${NINE}), (${NINE})`);

  test('expires windows without an event, however far it goes', () => {
    const file = started().exec(`UPDATE m_clock SET ts = '2025-06-03T09:00:00Z'`);
    expect(clockOf(file)).toBe(NINE + 2 * DAY);
    expect(rows(file, 'SELECT ts FROM m UNION ALL SELECT w FROM m_1m')).toEqual([]);
    expect(rows(file, 'SELECT n FROM m_1h UNION ALL SELECT value FROM n')).toEqual([[2], [2]]);
  });

  test('ends a run of leaps', () => {
    const leaps = `INSERT INTO m (ts) VALUES ${times(9, () => `(${NINE + DAY})`)}`;
    expect(clockOf(started().exec(`${leaps}; UPDATE m_clock SET ts = ts + 1; ${leaps}`))).toBe(NINE + 1);
  });

  test.each([NINE - 1, "'2200-01-01T00:00:00Z'", "'soon'"])('to %s aborts', (time) => {
    const file = started();
    expect(() => file.exec(`UPDATE m_clock SET ts = ${time}`)).toThrow(/clock|ts must be a time/);
    expect(clockOf(file)).toBe(NINE);
  });
});
