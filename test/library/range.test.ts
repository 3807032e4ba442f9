import { jest } from '@jest/globals';
import { open } from '../../runtime/index.ts';

const at = (time: string): string => `2025-06-01T${time}Z`;

async function filled(lines: string, events: object[], zone = 'UTC') {
  const file = await open(':memory:', { policy: `zone "${zone}"  stream m { key k  value v  leap any  ${lines} }` });
  for (const event of events) file.put('m', event);
  return file;
}

const columns = ({ rows }, ...names: string[]) => rows.map((row) => names.map((name) => row[name]));

/** One event for each of so many minutes from 09:00, whose value is its number. */
const minutes = (count: number) =>
  Array.from({ length: count }, (_, v) => ({ ts: Date.parse(at('09:00')) / 1000 + 60 * v, k: 'a', v }));

afterEach(() => jest.restoreAllMocks());

test('windows, keys and the open pane are merged by their events', async () => {
  const events = [{ ts: at('09:00'), k: 'a', v: 100 }, ...[1, 2, 3, 4].map((v) => ({ ts: at('09:01'), k: 'b', v }))];
  const file = await filled('rollup 1m keep forever quantiles v', events);
  expect(file.range('m', { step: '5m' }).rows).toMatchObject([
    { window_start: at('09:00:00'), n: 5, v_avg: 22, v_first: 100, v_last: 4, v_p50: expect.closeTo(3, 1), v_p99: 100 },
  ]);
});

test('a stream may have as many values as a policy allows', async () => {
  const names = Array.from({ length: 149 }, (_, index) => `v${index}`);
  const file = await filled(
    `${names.map((name) => `value ${name} optional`).join('  ')}  rollup 1m keep forever`,
    minutes(3),
  );
  expect(columns(file.range('m', { step: 'all' }), 'v_sum', 'v148_sum')).toEqual([[3, null]]);
});

test('anomalies are added up', async () => {
  const events = minutes(120).map((event) => ({ ...event, v: event.v % 50 === 49 ? 1000 : event.v % 3 }));
  const file = await filled('rollup 1m keep forever  anomalies v z > 6 warmup 20', events);
  expect(columns(file.range('m', { step: 'all' }), 'n', 'anomalies')).toEqual([[120, 2]]);
});

test('an end inside an expired window is widened, and one in a kept window is exact', async () => {
  const file = await filled('rollup 1m keep 1h  rollup 1h keep forever', minutes(240));
  const result = file.range('m', { from: at('09:20'), to: at('12:10'), step: 'all' });
  expect(columns(result, 'window_start', 'window_end', 'n')).toEqual([[at('09:00:00'), at('12:10:00'), 190]]);
  expect(result.coverage).toMatchObject({ widened: true, rollups: ['1m', '1h'], uncovered: [] });
});

test('a step that has partly expired shows the part that is kept, and is never filled', async () => {
  const file = await filled('rollup 1m keep 90m', minutes(240));
  const result = file.range('m', { from: at('09:00'), step: '1h', fill: 'null' });
  expect(columns(result, 'window_start', 'n')).toEqual([
    [at('11:29:00'), 31],
    [at('12:00:00'), 60],
  ]);
  expect(result.coverage.uncovered).toEqual([{ from: at('09:00:00'), to: at('11:29:00'), step: null }]);
});

test('nothing is uncovered before the first event, where a rollup shows when that was', async () => {
  const file = await filled('rollup 1m keep 1d  rollup 1h keep forever', minutes(5));
  expect(file.range('m', { from: '2025-05', step: '1m' }).coverage.uncovered).toEqual([]);
});

test('the default step covers the most, and has percentiles where that leaves a series', async () => {
  const file = await filled('rollup 1s keep 1h  rollup 1m keep 1d quantiles v  rollup 1d keep forever', minutes(3000));
  const stepFrom = (from?: string) => file.range('m', { from }).coverage.step;
  expect([undefined, 'latest-6h', 'latest-10m', 'latest-1m'].map(stepFrom)).toEqual(['1d', '5m', '1m', '1s']);
  expect(file.range('m', { from: 'latest-1m' }).coverage.withoutPercentiles).toEqual([{ value: 'v', steps: 61 }]);
});

test.each([
  ['null', [null, 10, null, null, 40, null]],
  ['previous', [null, 10, 10, 10, 40, 40]],
  ['linear', [null, 10, 20, 30, 40, null]],
] as const)('fill %s', async (fill, expected) => {
  const events = [
    { ts: at('09:01'), k: 'b', v: 10 },
    { ts: at('09:03'), k: null, v: 7 },
    { ts: at('09:04'), k: 'b', v: 40 },
  ];
  const file = await filled('rollup 1m keep forever', events);
  const { rows } = file.range('m', { from: at('09:00'), to: at('09:06'), step: '1m', by: 'k', fill });
  expect(rows.map(({ k }) => k)).toEqual(expected.flatMap(() => ['b', null]));
  expect(rows.filter(({ k }) => k === 'b').map(({ n, v_avg }) => [n, v_avg])).toEqual(
    expected.map((v, step) => [Number(step % 3 === 1), v]),
  );
});

test.each([
  ['today', '2025-03-31T00:00:00+02:00'],
  ['yesterday', '2025-03-30T00:00:00+01:00'],
  ['today+9h', '2025-03-31T09:00:00+02:00'],
  ['-48h', '2025-03-29T11:30:00+01:00'],
  ['now-2d', '2025-03-29T12:30:00+01:00'],
  ['1mo ago', '2025-02-28T12:30:00+01:00'],
  ['2025', '2025-01-01T00:00:00+01:00'],
])('%s is %s', async (from, expected) => {
  jest.spyOn(Date, 'now').mockReturnValue(Date.parse('2025-03-31T10:30:20Z'));
  const file = await filled('rollup 1m keep forever', [], 'Europe/Paris');
  expect(file.range('m', { from, to: '2026', step: '1m' }).coverage).toMatchObject({ from: expected, widened: false });
});

test('a file without events has no range', async () => {
  expect((await filled('rollup 1m keep 1d', [])).range('m')).toMatchObject({
    rows: [],
    coverage: { from: null, to: null },
  });
});

test.each([
  [{ from: '2000', step: '1m' }, 'limited to 1000000 steps'],
  [{ from: '2025-07', to: '2025-06' }, 'must be before'],
  [{ step: '0s' }, 'cannot be zero'],
  [{ step: 'hourly' }, 'is not a step'],
  [{ by: 'v' }, 'no key "v"'],
  [{ where: { k: 1.5 } }, 'is text'],
  [{ fill: 'zero' }, 'fill must be'],
  [{ form: 'today' }, 'did you mean "from"?'],
])('%j is refused', async (options, message) => {
  const file = await filled('rollup 1m keep forever', minutes(1));
  expect(() => file.range('m', options as object)).toThrow(message);
});
