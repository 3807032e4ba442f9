// What a zone costs the trades policy, and how long a range takes to read.
import { readFileSync, writeFileSync } from 'node:fs';
import { TRADES_A_DAY } from '../runtime/demo/trades.ts';
import type { SqlValue } from '../runtime/store/store.ts';
import { insert, TRANSACTION } from './baseline.ts';
import { checkMinutes, expectSame, select } from './checks.ts';
import { seconds, type Benchmark, type Figure } from './figure.ts';
import { megabytesIn, node, race, WATCH_MEMORY } from './measure.ts';
import { CLI, freshFile, POLICY, tradesFile } from './workspace.ts';

function saved(name: string, text: string): string {
  const path = freshFile(name);
  writeFileSync(path, text);
  return path;
}

async function load(policy: string, csv: string): Promise<{ file: string; seconds: number }> {
  const file = freshFile('zone.db');
  return { file, ...(await node([CLI, 'put', '--policy', policy, '--seq', file], { stdin: csv })) };
}

const zone: Benchmark = async ({ runs, trades }) => {
  const policies = [saved('zoned.precompute', `zone "America/New_York"\n${readFileSync(POLICY, 'utf8')}`), POLICY];
  async function compared(label: string, time: (policy: string) => Promise<number>): Promise<Figure> {
    const [zoned, plain] = await race(runs, ...policies.map((policy) => () => time(policy)));
    const detail = `${seconds(zoned)} against ${seconds(plain)}`;
    return {
      label: `${label}: time against UTC's`,
      value: zoned / plain,
      unit: 'x',
      better: 'lower',
      must: 1.25,
      goal: 1.1,
      detail,
    };
  }
  const [day, some] = [{ trades: TRADES_A_DAY }, { trades }];
  const [dayCsv, someCsv] = [await tradesFile(day), await tradesFile(some)];
  return [
    await compared('put in a zone, whole day', async (policy) => {
      const done = await load(policy, dayCsv);
      expectSame(
        'put did not count every trade',
        [[day.trades]],
        select(done.file, 'SELECT sum(value) FROM day_trades'),
      );
      return done.seconds;
    }),
    await compared('triggers in a zone', async (policy) => {
      const done = await insert(saved('zone.sql', (await node([CLI, 'compile', policy])).stdout), someCsv, TRANSACTION);
      checkMinutes(done.file, some, 'policy');
      return done.seconds;
    }),
  ];
};

/** The file has a row for most of these trades in each rollup. */
const SPARSE = { trades: 300_000, symbols: 100_000 };

const range: Benchmark = async ({ runs }) => {
  const { file } = await load(POLICY, await tradesFile(SPARSE));
  const [[symbol, own]] = select(file, 'SELECT symbol, value FROM day_trades LIMIT 1');
  async function read(label: string, flags: string[], events: SqlValue, goal: number): Promise<Figure> {
    let peak = 0;
    const [time] = await race(runs, async () => {
      const done = await node([...WATCH_MEMORY, CLI, 'get', file, 'trades', '--json', ...flags]);
      const counts = [...done.stdout.matchAll(/"n":(\d+)/g)].map(([, n]) => Number(n));
      expectSame('the range lacks events', [[events]], [[counts.reduce((sum, n) => sum + n, 0)]]);
      peak = Math.max(peak, megabytesIn(done.stderr));
      return done.seconds;
    });
    return {
      label,
      value: time,
      unit: ' s',
      better: 'lower',
      must: 3 * goal,
      goal,
      detail: `at most ${Math.round(peak)} MB`,
    };
  }
  return [
    await read(
      'range of one key among 100,000, by minute',
      ['--step', '1m', '--where', `symbol=${String(symbol)}`],
      own,
      0.25,
    ),
    await read('range over 100,000 keys, by hour', ['--step', '1h'], SPARSE.trades, 1),
    await read('range over 100,000 keys, by 5 minutes', ['--step', '5m'], SPARSE.trades, 2),
  ];
};

export const ZONE_BENCHMARKS: Readonly<Record<string, Benchmark>> = { zone, range };
