import { workspace } from './support/cli.ts';

const { run, create } = workspace();
create(
  'm.db',
  'zone "Europe/Paris"  stream m { key k  value v  rollup 1m keep 1h  rollup 1h keep forever  leap any }',
  `INSERT INTO m VALUES ('2025-06-01 09:00:10', 'a', 1), ('2025-06-01 09:00:20', 'a', 2), ('2025-06-01 09:30', 'b', 9),
     ('2025-06-01 11:00:10', 'a', 4), ('2025-06-01 11:02', 'b\u001b', 8)`,
);
const get = (...args: string[]) => run('get', 'm.db', 'm', ...args);

test('a range prints rows, and says what they rest on', () => {
  const { status, stdout, stderr } = get(
    '--from',
    '2025-06-01 09:00',
    '--step',
    '1m',
    '--by',
    'k',
    '--where',
    'k=a',
    '--csv',
  );
  expect([status, stdout.split('\n')]).toEqual([
    0,
    [
      'w,window_start,window_end,k,n,anomalies,v_sum,v_avg,v_min,v_max,v_first,v_last,v_stddev',
      '1748768400,2025-06-01T11:00:00+02:00,2025-06-01T11:01:00+02:00,a,1,0,4,4,4,4,4,4,',
      '',
    ],
  ]);
  expect(stderr.split('\n')).toEqual([
    '2025-06-01T09:00:00+02:00 to 2025-06-01T11:03:00+02:00 in steps of 1m, from the 1m rollup',
    'not covered: 2025-06-01T09:00:00+02:00 to 2025-06-01T10:02:00+02:00; --step 1h reaches further',
    '',
  ]);
});

test('a plot leaves a gap where there are no events, unless it is filled', () => {
  const drawn = (...args: string[]) => get('--step', '1h', '--plot', 'v_max', ...args).stdout;
  const columnsUsed = (chart: string) =>
    new Set(chart.split('\n').flatMap((line) => [...line.matchAll(/[\u2801-\u28ff]/g)].map(({ index }) => index))).size;
  expect(drawn()).toMatch(/^v_max\n +9 ┤.*\n( +│\n){12} +8 ┤/);
  expect(columnsUsed(drawn())).toBe(2);
  expect(columnsUsed(drawn('--fill', 'linear'))).toBeGreaterThan(40);
  expect(drawn('--by', 'k').match(/^v_max.*/gm)).toEqual(['v_max  k=a', 'v_max  k=b', 'v_max  k=b\\u001b']);
});

test('a filter alone narrows a view', () => {
  expect(run('get', 'm.db', 'm_1h', '--where', 'k=b', '--json').stdout).toMatch(/^{.*"k":"b","n":1,.*}\n$/);
});

test.each([
  [['--step', '90s'], '--step: no rollup fits into 90s'],
  [['--from', '-1hr'], '--from: "-1hr" is not a time'],
  [['--plot', 'v_mx'], 'did you mean "v_max"?'],
  [['--step', '1h', '--where', 'k'], 'write it as KEY=VALUE'],
])('%s is refused', (args, message) => {
  expect(get(...args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
});
