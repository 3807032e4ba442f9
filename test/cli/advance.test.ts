import { workspace } from './support/cli.ts';

function twoStreams() {
  const { create, run } = workspace();
  create(
    'm.db',
    `stream a { value v  raw keep 5m  rollup 1m keep 1h }  stream b { value v  future any }  precompute n = count(a)`,
    `INSERT INTO a VALUES ('2025-06-01T09:00:00Z', 1); INSERT INTO b VALUES ('2025-06-01T12:00:00Z', 1);`,
  );
  const values = (sql: string) => run('get', 'm.db', sql, '--csv').stdout.split('\n')[1].split(',').map(Number);
  return {
    advance: (...args: string[]) => run('advance', 'm.db', ...args),
    values,
    clocks: () => values('SELECT a.ts, b.ts FROM a_clock a, b_clock b'),
  };
}

const at = (time: string) => Date.parse(`2025-06-01T${time}Z`) / 1000;

test('moves every clock that is behind, expires rows and keeps answers', () => {
  const { advance, values, clocks } = twoStreams();
  expect(advance('--to', '2025-06-01 13:00:00.25+02:00')).toEqual({
    status: 0,
    stdout: '',
    stderr:
      'a: the clock is now 2025-06-01T11:00:00.25Z\nb: the clock is already at 2025-06-01T12:00:00Z, and stays there\n',
  });
  expect(clocks()).toEqual([at('11:00:00.250'), at('12:00:00')]);
  expect(values('SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM a_1m), value FROM n')).toEqual([0, 0, 1]);
});

test('--stream moves one clock, to an epoch number of any unit', () => {
  const { advance, clocks } = twoStreams();
  expect(advance('--stream', 'B', '--to', `${at('14:00:00')}000000000`).status).toBe(0);
  expect(clocks()).toEqual([at('09:00:00'), at('14:00:00')]);
});

test('"now" is the wall clock', () => {
  const { advance, clocks } = twoStreams();
  const before = Date.now() / 1000;
  advance('--to', 'now');
  expect(clocks()[0]).toBeGreaterThanOrEqual(before);
  expect(clocks()[0]).toBeLessThanOrEqual(Date.now() / 1000);
});

test.each([
  [['--to', 'tomorrow'], '"tomorrow" is not a time'],
  [['--to', '2025-02-31'], 'is not a time'],
  [['--to', '2200-01-01'], 'future'],
  [['--to', 'now', '--stream', 'c'], 'has no stream "c"; choose from a, b'],
])('%j is refused and moves nothing', (args, message) => {
  const { advance, clocks } = twoStreams();
  expect(advance(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(clocks()).toEqual([at('09:00:00'), at('12:00:00')]);
});
