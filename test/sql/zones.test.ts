import { join } from 'node:path';
import { compile } from '../../compiler/index.ts';
import { findZone } from '../../compiler/values/zone-rules.ts';
import { dialOf } from '../../compiler/values/zone.ts';
import { open } from '../../runtime/index.ts';
import { connect, inFolder } from '../property/support/database.ts';
import { OpenEngine } from '../property/support/runtimes.ts';
import { offsetAt } from '../reference/zone.ts';
import { copyInMemory, install, rows, RUNTIMES } from './file.ts';

const second = (iso: string): number => Date.parse(iso) / 1000;

describe.each(RUNTIMES)('%s', (_, load) => {
  test.each([
    ['America/New_York', '2025-11-02 01:30:00', '2025-11-02T05:30Z'],
    ['America/New_York', '2025-11-02 02:00', '2025-11-02T07:00Z'],
    ['America/New_York', '2025-03-09 02:30:00.25', '2025-03-09T07:30:00.25Z'],
    ['America/New_York', '2025-03-09 03:00:00', '2025-03-09T07:00Z'],
    ['America/New_York', '2025-07-01', '2025-07-01T04:00Z'],
    ['America/New_York', '2025-07-01 12:00 UTC', '2025-07-01T12:00Z'],
    ['America/New_York', '2249-07-01 12:00', '2249-07-01T16:00Z'],
    ['Australia/Lord_Howe', '2024-10-06 02:10', '2024-10-05T15:40Z'],
    ['Pacific/Apia', '2011-12-30 12:00', '2011-12-30T22:00Z'],
    ['-03:30', '2025-07-01 12:00', '2025-07-01T15:30Z'],
  ])('in %s, %s is %s', (zone, local, instant) => {
    const file = load(`zone "${zone}"  stream m { raw keep forever  future any }`, [[local]]);
    expect(rows(file, 'SELECT ts FROM m')).toEqual([[second(instant)]]);
  });

  test('a change by half an hour cuts an hour short', () => {
    const policy = 'zone "Australia/Lord_Howe"  stream m { }  precompute h = count(m) per hour';
    const minutes = Array.from({ length: 150 }, (_, minute) => [second('2024-04-06T14:00Z') + 60 * minute]);
    expect(rows(load(policy, minutes), 'SELECT period, value FROM h')).toEqual([
      ['2024-04-07T01+11:00', 60],
      ['2024-04-07T01+10:30', 30],
      ['2024-04-07T02+10:30', 60],
    ]);
  });

  test('a day that was skipped has no row, and a time in an expression is local', () => {
    const policy = `zone "Pacific/Apia"  stream m { }  precompute d = count(m) where ts >= '2011-12-29 12:00' per day`;
    const hours = Array.from({ length: 48 }, (_, hour) => [second('2011-12-29T10:00Z') + 3600 * hour]);
    expect(rows(load(policy, hours), 'SELECT period, value FROM d')).toEqual([
      ['2011-12-29', 12],
      ['2011-12-31', 24],
    ]);
  });
});

test('a policy in UTC stores no zone', () => {
  const file = install('zone "Etc/UTC"  stream m { rollup 1d keep 1y }');
  expect(rows(file, "SELECT name FROM sqlite_master WHERE sql LIKE '%precomputing_zone%'")).toEqual([]);
});

test.each(['m_1h', 'm_1w', 'm_1mo', 'd'])('%s finds each open pane by its key', (view) => {
  const file = install(`zone "Europe/Paris"  precompute d = count(m) by k per day
    stream m { key k  rollup 1h keep 1y  rollup 1w keep 1y  rollup 1mo keep 1y }`);
  const plan = rows(file, `EXPLAIN QUERY PLAN SELECT * FROM ${view}`).map((step) => step[3]);
  expect(plan.filter((step) => /\bpane\b/.test(step))).toEqual([expect.stringMatching(/^SEARCH .*\(k=\?\)/)]);
});

test('a file keeps the rules that it was made with, in both runtimes', () => {
  const policy = 'zone "Europe/Paris"  stream m { }  precompute h = count(m) per hour  precompute d = count(m) per day';
  const before = { ...findZone('Asia/Kolkata')!, name: 'Europe/Paris' };
  inFolder((folder) => {
    const path = join(folder, 'm.db');
    const file = connect(path).exec(compile(policy, { storedZone: () => before }).sql);
    file.exec(compile(policy).sql);
    file.exec("INSERT INTO m VALUES ('2025-06-01T19:00:00Z')").close();
    const engine = new OpenEngine(path, compile(policy));
    engine.apply([{ stream: 0, ts: '2025-06-02 00:45:00', inputs: [] }]);
    engine.engine.checkpoint();
    engine.close();
    expect(rows(copyInMemory(path), 'SELECT * FROM h UNION ALL SELECT * FROM d')).toEqual([
      ['2025-06-02T00+05:30', 2],
      ['2025-06-02', 2],
    ]);
  });
});

test('the library reads times in the zone, and gives hours in the order of time', async () => {
  const policy = 'zone "Europe/Berlin"  stream m { }  precompute h = count(m) per hour';
  const file = await open(':memory:', { policy });
  for (const ts of ['2021-10-31 02:10', '2021-10-31T01:10Z', '2021-10-31 03:10']) file.put('m', { ts });
  file.advance('2021-10-31 04:00');
  expect(file.get('m_clock')).toEqual([{ ts: second('2021-10-31T03:00Z') }]);
  expect(file.get('h').map(({ period }) => period)).toEqual([
    '2021-10-31T02+02:00',
    '2021-10-31T02+01:00',
    '2021-10-31T03+01:00',
  ]);
  await file.close();
});

// These have had the shortest-lived offsets, and the most irregular ones.
test.each(['America/Boa_Vista', 'Africa/Casablanca', 'Asia/Gaza'])('every change of offset in %s is found', (name) => {
  const dial = dialOf(findZone(name)!);
  const days = Array.from({ length: 12_000 }, (_, index) => second('1995-01-01') + index * 3 * 86_400);
  const edges = dial.stretches.slice(1).flatMap(({ since }) => [since - 1, since]);
  expect([...days, ...edges].filter((instant) => dial.shiftAt(instant) !== offsetAt(instant, name))).toEqual([]);
});
