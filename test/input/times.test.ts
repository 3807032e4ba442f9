import { jest } from '@jest/globals';
import { micros, readAll } from './support.ts';

async function read(times: string[], format?: string) {
  const policy = `stream t { time from at ${format ? `format "${format}"` : ''}  raw keep 1h }`;
  const { events, faults } = await readAll(policy, `at\n${times.map((time) => `"${time}"\n`).join('')}`);
  return [...events.map(([time]) => time), ...faults.map(({ reason }) => reason)];
}

afterEach(() => jest.restoreAllMocks());

test.each([
  'Fri, 13 Jun 2025 21:30:05 +0000',
  'Fri, 13 Jun 2025 16:30:05 EST',
  '13 Jun 2025 23:30:05 +0200 (CEST)',
  'Friday, 13-Jun-25 21:30:05 GMT',
  '[13/Jun/2025:14:30:05 -0700]',
  'Fri Jun 13 21:30:05 2025',
  'Fri Jun 13 21:30:05 UTC 2025',
  'June 13, 2025 at 9:30:05 PM',
  '2025/06/13 21:30:05',
  '6/13/2025 9:30:05 pm',
  '13/06/2025 21:30:05',
  '13.06.25 21:30:05',
  '20250613T213005Z',
  '2025-06-13 23:30:05 +0200 CEST',
  '2025-06-13T23:30:05+02:00[Europe/Paris]',
  'Fri Jun 13 2025 23:30:05 GMT+0200 (Central European Summer Time)',
])('%s', async (time) => {
  expect(await read([time])).toEqual([micros('2025-06-13T21:30:05Z')]);
});

test('day and month are told apart by another date of the file, or refused', async () => {
  expect(await read(['01/02/2025', '13/02/2025'])).toEqual([micros('2025-02-01'), micros('2025-02-13')]);
  expect(await read(['01/02/2025', '02/13/2025'])).toEqual([micros('2025-01-02'), micros('2025-02-13')]);
  expect(await read(['01/02/2025'])).toEqual([expect.stringContaining('ambiguous')]);
  expect(await read(['13/02/2025', '02/13/2025'])).toEqual([micros('2025-02-13'), expect.stringContaining('not')]);
});

test.each([
  ['dd/MM/yyyy HH:mm:ss.u', '01/02/2025 03:04:05.123456', micros('2025-02-01T03:04:05Z') + 123456],
  ['%m/%d/%Y at %H:%M %z', '01/02/2025 at 03:04 +0100', micros('2025-01-02T02:04Z')],
  ['yyyyMMdd', '20250201', micros('2025-02-01')],
  ['yyyyMMdd', '2025-02-01', expect.stringContaining('does not fit the format')],
])('format "%s" on %s', async (format, time, expected) => {
  expect(await read([time], format)).toEqual([expected]);
});

test.each(['45810.5625', '20250613', '202506132130'])(
  '%s is an epoch number only if the policy says so',
  async (time) => {
    await expect(read([time])).rejects.toThrow('in the 1970s');
    await expect(readAll('stream t { raw keep 1h }', `{"ts":${time}}\n`)).rejects.toThrow('in the 1970s');
    expect(await read([time], '%s')).toEqual([Number(time) * (time.length === 12 ? 1e3 : 1e6)]);
  },
);

test('a date without a year takes the latest that is not in the future', async () => {
  jest.spyOn(Date, 'now').mockReturnValue(Date.parse('2026-01-02T12:00Z'));
  expect(await read(['Dec 31 23:59:58', 'Jan  1 00:00:02', 'Jan  4 20:00:00', 'Feb 29 00:00:00'])).toEqual(
    ['2025-12-31T23:59:58Z', '2026-01-01T00:00:02Z', '2025-01-04T20:00:00Z', '2024-02-29T00:00:00Z'].map(micros),
  );
  expect(await read(['31.12. 10:00'], 'dd.MM. HH:mm')).toEqual([micros('2025-12-31T10:00Z')]);
});

describe('in a zone', () => {
  const policy = (format?: string) =>
    `zone "America/New_York"  stream t { time from at ${format ? `format "${format}"` : ''}  raw keep 1h }`;
  const INPUTS = [(time) => `at\n${`${time}\n`.repeat(50)}`, (time) => `{"at":"${time}"}\n`.repeat(50)];

  test.each([
    ['2025-11-02 01:30:00', '2025-11-02T05:30Z'],
    ['2025-03-09T02:30:00.5', '2025-03-09T07:30:00.5Z'],
    ['2025-03-09T02:30:00Z', '2025-03-09T02:30Z'],
    ['13/06/2025 21:30', '2025-06-14T01:30Z'],
    ['Fri Jun 13 21:30:05 UTC 2025', '2025-06-13T21:30:05Z'],
    ['13 Jun 2025 16:30:05 PST', '2025-06-14T00:30:05Z'],
    ['20250613T213005', '2025-06-14T01:30:05Z'],
    ['20250613T213005Z', '2025-06-13T21:30:05Z'],
    ['02.11.2025 01:30', '2025-11-02T05:30Z', 'dd.MM.yyyy HH:mm'],
    ['02.11.2025 01:30 +0000', '2025-11-02T01:30Z', '%d.%m.%Y %H:%M %z'],
    ['2025-11-02T01:30:00Z', '2025-11-02T01:30Z', '%Y-%m-%dT%H:%M:%SZ'],
  ] as string[][])('%s is %s', async (...[time, instant, format]) => {
    for (const input of INPUTS) {
      const { events } = await readAll(policy(format), input(time));
      expect(events.map(([read]) => read)).toEqual(Array(50).fill(micros(instant)));
    }
  });
});
