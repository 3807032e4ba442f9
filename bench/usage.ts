// A time counts only if the month's invoice equals a recount, and every counted report is kept whole.
import { baseline } from './baseline.ts';
import { expectSame, select } from './checks.ts';
import { seconds, type Benchmark } from './figure.ts';
import { WATCH_MEMORY, median, megabytesIn, node, race } from './measure.ts';
import { INVOICE_SQL, USAGE_MONTH, generateReports, recountUsage, usageCsv } from './usage-month.ts';
import { CLI, freshFile, generated, inProject } from './workspace.ts';

const POLICY = inProject('policies/usage.precompute');
const SOME_REFUSED = 3;

/** Numbered reports are applied as they came, and an export is sorted first. */
function usageMonth(name: string, numbered: boolean): Benchmark {
  return async ({ runs, trades }) => {
    const month = USAGE_MONTH;
    const csv = await generated('usage.csv', 'bench/usage-month.ts', { month, numbered }, usageCsv(month, numbered));
    const peaks: number[] = [];
    let file = '';
    const put = async (): Promise<number> => {
      file = freshFile('usage.db');
      const command = [CLI, 'put', '--policy', POLICY, '--sync', 'full', ...(numbered ? ['--seq'] : []), file];
      const done = await node([...WATCH_MEMORY, ...command], { stdin: csv, status: numbered ? SOME_REFUSED : 0 });
      peaks.push(megabytesIn(done.stderr));
      return done.seconds;
    };
    const theirs = await baseline(trades);
    const [time, baselineTime] = await race(runs, put, theirs.time);
    theirs.check();

    const reports = generateReports(month);
    const { lines, refused } = recountUsage(numbered ? reports : reports.sort((a, b) => a.time - b.time));
    expectSame('the recount and the invoice differ', lines, select(file, INVOICE_SQL));
    const counted = month.reports - refused.repeat - refused.late - refused.closed;
    expectSame('reports are missing', [[counted]], select(file, 'SELECT count(*) FROM usage'));

    const [speed, baselineSpeed] = [month.reports / time, trades / baselineTime];
    const detail = `${seconds(time)}; ${Math.round(speed)} reports/s against ${Math.round(baselineSpeed)} trades/s`;
    return [
      {
        label: `${name}: speed against the baseline's`,
        value: speed / baselineSpeed,
        unit: 'x',
        better: 'higher',
        must: 4.5,
        goal: 9,
        detail,
      },
      {
        label: `${name}: peak memory`,
        value: median(peaks),
        unit: ' MB',
        better: 'lower',
        must: 300,
        goal: 150,
        detail: '',
      },
    ];
  };
}

export const USAGE_BENCHMARKS: Readonly<Record<string, Benchmark>> = {
  usage: usageMonth('usage month, numbered', true),
  export: usageMonth('usage month, unsorted', false),
};
