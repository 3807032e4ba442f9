// Samples, sketches and baselines on inputs large enough to judge them. The inputs are seeded.
import { cell, NINE, rows, RUNTIMES, throughEngine, times } from './file.ts';

/** Park and Miller's generator. */
function uniform(seed) {
  return () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
}

function gaussian(seed) {
  const next = uniform(seed);
  return () => Math.sqrt(-2 * Math.log(next())) * Math.cos(2 * Math.PI * next());
}

const chiSquare = (counts, expected) => counts.reduce((sum, count) => sum + (count - expected) ** 2 / expected, 0);

describe('samples', () => {
  const policy = 'stream m { key k  value position integer  rollup 1m keep forever  samples 3 per 1m }';
  const [GROUPS, SIZE] = [3000, 20];

  test.each([
    ['windows', (group, position) => [NINE + 60 * group + position, 'k', position]],
    ['windows of tied events', (group, position) => [NINE + 60 * group, 'k', position]],
    ['keys', (group, position) => [NINE, `k${group}`, position]],
  ])('give every position the same chance, across %s', (_, event) => {
    const file = throughEngine(
      policy,
      times(GROUPS * SIZE, (at) => event(Math.floor(at / SIZE), at % SIZE)),
    );
    const counts = rows(file, 'SELECT count(*) FROM m_sample GROUP BY position').flat();
    expect(counts).toHaveLength(SIZE);
    // With 19 degrees of freedom, a fair choice exceeds 50 once in 7,000 times.
    expect(chiSquare(counts, (3 * GROUPS) / SIZE)).toBeLessThan(50);
    // A fair choice gives about 1,058 of the 1,140 possible sets.
    const sets = 'SELECT sum(1 << position) AS chosen FROM m_sample GROUP BY k, ts / 60';
    expect(cell(file, `SELECT count(DISTINCT chosen) FROM (${sets})`)).toBeGreaterThan(1000);
  });
});

describe.each(RUNTIMES)('percentiles through %s', (_, load) => {
  const normal = gaussian(7);
  const SHAPES = {
    'a long tail': () => Math.exp(4 + 2 * normal()),
    'both signs and zeros': () => Math.round(30 * normal()) / 4,
    'a hundred orders of magnitude': () => 10 ** Math.min(100, 20 * normal()),
  };

  test.each([
    ['a long tail', 1],
    ['both signs and zeros', 0.1],
    ['a hundred orders of magnitude', 5],
  ])('of %s are within %d%%', (shape, percent) => {
    const RANKS = { p1: 100, p50: 5000, p90: 9000, p99: 9900, p999: 9990 };
    const answers = Object.keys(RANKS).map((name) => `precompute ${name} = ${name}(m.v)`);
    const policy = `stream m { value v  rollup 1h keep 1d quantiles v  quantile accuracy ${percent}% } ${answers.join(' ')}`;
    const values = times(10_000, SHAPES[shape]);
    const file = load(
      policy,
      values.map((value, at) => [NINE + at / 4, value]),
    );
    const sorted = values.toSorted((a, b) => a - b);
    const expectNear = (sql, rank) =>
      expect(Math.abs(cell(file, sql) - sorted[rank - 1])).toBeLessThanOrEqual(
        Math.abs((sorted[rank - 1] * percent) / 100),
      );
    for (const [name, rank] of Object.entries(RANKS)) expectNear(`SELECT value FROM ${name}`, rank);
    for (const name of ['p50', 'p90', 'p99']) expectNear(`SELECT v_${name} FROM m_1h`, RANKS[name]);
  });
});

describe('distinct', () => {
  const next = uniform(3);
  const KINDS = [
    ['numbered names', 'key x', (at) => `user-${at}`],
    ['long texts that differ in the middle', 'key x', (at) => `${'é'.repeat(20)}${at}${'z'.repeat(40)}`],
    ['consecutive integers', 'value x integer', (at) => BigInt(at)],
    ['integers that differ in their high bits', 'value x integer', (at) => BigInt(at) << 40n],
    ['integers beyond a double', 'value x integer', (at) => 2n ** 62n + BigInt(at)],
    ['prices', 'value x', (at) => at / 100],
    ['tiny reals', 'value x', () => next() * 1e-30],
  ];

  test.each(KINDS)('of %s is about 2%% off, and nearly exact for small sets', (_, field, valueAt) => {
    const sizes = [10, 50, 300, 2000, 6000, 11_000, 20_000, 60_000];
    const policy = `stream m { key size integer  ${field} }  precompute d = distinct(m.x) by size`;
    const events = sizes.flatMap((size) => times(size, (at) => [NINE, size, valueAt(size + at)]));
    const estimates = rows(throughEngine(policy, [...events, ...events.slice(0, 3000)]), 'SELECT size, value FROM d');
    expect(estimates).toHaveLength(sizes.length);
    for (const [size, estimate] of estimates)
      expect(Math.abs(estimate - size)).toBeLessThanOrEqual(Math.max(1, 0.06 * size));
    const errors = estimates.map(([size, estimate]) => Math.abs(estimate / size - 1));
    expect(errors.reduce((sum, error) => sum + error) / errors.length).toBeLessThan(0.025);
  });
});

describe('anomalies', () => {
  const policy = (rule) => `stream m { value v  rollup 1h keep forever  anomalies v ${rule} keep 5 per 1h }`;
  const load = (rule, values) =>
    throughEngine(
      policy(rule),
      values.map((value, at) => [NINE + at / 100, value]),
    );
  const unusual = (file) => cell(file, 'SELECT sum(anomalies) FROM m_1h');

  test.each([
    ['', (x) => 1e6 + 5 * x],
    ['log', (x) => Math.exp(x)],
    ['change', (x, walk) => walk],
    ['log change', (x, walk) => 100 * Math.exp(walk / 1000)],
  ])('beyond "%s z > 3" are about 0.27%% of Gaussian data', (mode, valueOf) => {
    const normal = gaussian(11);
    let walk = 0;
    const values = times(200_000, normal).map((x) => valueOf(x, (walk += x)));
    const file = load(`${mode} z > 3`, values);
    expect(unusual(file) / values.length).toBeGreaterThan(0.0021);
    expect(unusual(file) / values.length).toBeLessThan(0.0036);
    expect(rows(file, 'SELECT abs(z) > 3 FROM m_anomaly')).toEqual(times(5, () => [1]));
  });

  test('a spike leaves the baseline alone, so the next one is found too', () => {
    const values = times(2000, gaussian(5)).with(1000, 1e9).with(1001, 12);
    const scores = rows(load('z > 6', values), 'SELECT z FROM m_anomaly ORDER BY ts').flat();
    expect(scores).toHaveLength(2);
    expect(scores[1]).toBeGreaterThan(10);
  });

  test('a lasting shift is unusual for `memory` events, and then normal', () => {
    const values = times(3000, gaussian(5)).map((x, at) => (at < 1000 ? x : x + 100));
    expect(unusual(load('z > 6 memory 300 warmup 100', values))).toBe(300);
  });

  test('nothing is judged while the variance is zero', () => {
    expect(unusual(load('z > 3 warmup 10', [...times(100, () => 0.1), 50]))).toBe(0);
  });
});
