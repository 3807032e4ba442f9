// A month of usage reports, with retries, late reports and kills, against a recount.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  generateReports,
  INVOICE_SQL,
  recountUsage,
  reportLine,
  USAGE_HEADER,
  USAGE_MONTH,
} from '../../bench/usage-month.ts';
import { PROJECT } from '../cli/support/cli.ts';
import { putWorkspace } from '../cli/support/put.ts';

const POLICY = readFileSync(join(PROJECT, 'policies/usage.precompute'), 'utf8');
const KILLS = 4;

function expectRecount({ rows }, reports) {
  const { lines, refused } = recountUsage(reports);
  expect(rows(INVOICE_SQL)).toEqual(lines);
  expect({ late: 0, closed: 0, ...Object.fromEntries(rows('SELECT * FROM usage_refused')) }).toEqual(refused);
  const kept = refused.late + refused.closed;
  expect(rows('SELECT count(*) FROM usage_refused_event')).toEqual([[kept]]);
  expect(rows('SELECT count(*) FROM usage')).toEqual([[reports.length - refused.repeat - kept]]);
  return refused;
}

test('373,351 reports, sent again from "ready" after each kill', async () => {
  const space = putWorkspace(POLICY);
  const reports = generateReports(USAGE_MONTH);
  const lines = reports.map((report, index) => `${index + 1},${reportLine(report)}`);
  for (let round = 1; round <= KILLS + 1; round++) {
    const { child, exited, nextLine } = space.start('--seq', '--every', '23456');
    const position = async () => Number((await nextLine()).split(' ')[1]);
    const unacknowledged = lines.slice(Math.max(0, (await position()) - 100));
    child.stdin.write(unacknowledged.join(''));
    if (round > KILLS) child.stdin.end();
    else {
      while ((await position()) < (round * reports.length) / (KILLS + 1));
      setTimeout(() => child.kill('SIGKILL'), 15 * round);
    }
    expect(await exited).toBe(round > KILLS ? 3 : null);
  }
  expect(Math.min(...Object.values(expectRecount(space, reports)))).toBeGreaterThan(10);
  expect(space.rows('SELECT closed_through FROM usage_clock')).toEqual([['2025-06']]);
}, 180_000);

test('an export in any order loses nothing, and gives the file that the triggers do', () => {
  const space = putWorkspace(POLICY);
  const reports = generateReports({ reports: 5000, customers: 5 }).reverse();
  space.write('export.csv', `${USAGE_HEADER}\n${reports.map(reportLine).join('')}`);
  expect(space.load('export.csv').status).toBe(0);
  reports.sort((a, b) => a.time - b.time);
  expect(expectRecount(space, reports)).toMatchObject({ late: 0, closed: 0 });

  const values = reports.map((report) => `('${reportLine(report).trim().replaceAll(',', "','")}')`);
  space.create('triggers.db', POLICY, `INSERT INTO usage VALUES ${values}`);
  expect(space.run('diff', 'm.db', 'triggers.db').status).toBe(0);
});
