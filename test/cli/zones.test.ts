import { query } from '../../runtime/index.ts';
import { TAILQ, workspace } from './support/cli.ts';

const { run, shell, write, sql } = workspace();
const EVENTS = [
  { ts: '2025-10-31 23:30', v: 1 },
  { ts: '2025-11-01T04:30Z', v: 2 },
  { ts: '2025-11-30 23:30', v: 4 },
  { ts: '2025-12-01 00:00', v: 8 },
];
write('t.csv', `ts,v\n${EVENTS.map(({ ts, v }) => `${ts},${v}\n`).join('')}`);

const ZONE = 'America/New_York';
const MONTHLY = 'SELECT sum(v) AS s FROM t WINDOW 1mo';
const MONTHS = [
  ['2025-10-01T00:00:00-04:00', 1],
  ['2025-11-01T00:00:00-04:00', 6],
  ['2025-12-01T00:00:00-05:00', 8],
];
const AS_CSV = `window_start,s\n${MONTHS.join('\n')}\n`;

test('query goes by its zone, over files and arrays', async () => {
  expect(run('query', '--zone', ZONE, '--csv', MONTHLY).stdout).toBe(AS_CSV);
  const { rows } = await query(MONTHLY, { zone: ZONE, tables: { t: EVENTS } });
  expect(rows.map(Object.values)).toEqual(MONTHS);
});

test('compile --sql keeps the zone in the file', () => {
  const inserts = `INSERT INTO t VALUES ${EVENTS.map(({ ts, v }) => `('${ts}', ${v})`)}`;
  sql('q.db', `${run('compile', '--zone', ZONE, '--sql', MONTHLY).stdout}${inserts}`);
  expect(run('get', 'q.db', 'SELECT window_start, s FROM answer', '--csv').stdout).toBe(AS_CSV);
});

test('a spill goes on in its zone, and in no other', () => {
  const spill = (zone: string) => `tailq --zone ${zone} --spill s.db --csv "${MONTHLY}" part.csv`;
  shell(`head -3 t.csv > part.csv; ${spill(ZONE)}; tail -2 t.csv >> part.csv; ${spill(ZONE)}`);
  expect(run('get', 's.db', 'SELECT window_start, s FROM answer WHERE NOT partial', '--csv').stdout).toBe(AS_CSV);
  expect(shell(spill('UTC'))).toMatchObject({ status: 2, stderr: expect.stringContaining(ZONE) });
});

test('"local" is the zone of the machine, and a misspelt one gets a suggestion', () => {
  expect(shell(`export TZ=${ZONE}; tailq --zone local --csv "${MONTHLY}" t.csv`).stdout).toBe(AS_CSV);
  expect(workspace(TAILQ).feed('', '--zone', 'Asia/Kolkatta', MONTHLY)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('did you mean "Asia/Kolkata"?'),
  });
});
