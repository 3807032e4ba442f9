import { writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { TRADES_A_DAY, tradesCsv, type Market } from '../runtime/demo/trades.ts';
import { BASELINE, TRANSACTION, baseline, insert, type Written } from './baseline.ts';
import { BROWSER_BENCHMARKS } from './browser/benchmarks.ts';
import { checkAgainstDuckdb, checkMinutes, expectSame, select } from './checks.ts';
import { seconds, type Benchmark } from './figure.ts';
import { LOG_BENCHMARKS } from './logs/benchmarks.ts';
import { WATCH_MEMORY, median, megabytesIn, node, race, run, type RunOptions } from './measure.ts';
import { migration } from './migrate.ts';
import { peer } from './peers.ts';
import { QUERY_BENCHMARKS } from './query.ts';
import { SCALE_BENCHMARKS } from './scale.ts';
import { SERVE_BENCHMARKS } from './serve/benchmarks.ts';
import { TABLE_BENCHMARKS } from './tables.ts';
import { TAILQ_BENCHMARKS } from './tailq.ts';
import { USAGE_BENCHMARKS } from './usage.ts';
import { CLI, POLICY, built, freshFile, inProject, tradesFile } from './workspace.ts';
import { ZONE_BENCHMARKS } from './zones.ts';

const DAY: Market = { trades: TRADES_A_DAY };
const TEN_DAYS: Market = { trades: 10 * TRADES_A_DAY };
const KEYS = 100_000;

const NO_TRIGGERS = inProject('bench/no-triggers.sql');

async function put(stdin: RunOptions['stdin'], flags: string[] = [], nodeFlags: string[] = []): Promise<Written> {
  const file = freshFile('put.db');
  return { file, ...(await node([...nodeFlags, CLI, 'put', '--policy', POLICY, '--seq', ...flags, file], { stdin })) };
}

interface Side {
  file: string;
  time(): Promise<number>;
}

/** One side of a race. Keeps the file that it wrote last, for checking. */
function side(once: () => Promise<Written>): Side {
  const result: Side = {
    file: '',
    async time() {
      const done = await once();
      result.file = done.file;
      return done.seconds;
    },
  };
  return result;
}

const againstDuckdb: Benchmark = async ({ runs }) => {
  const csv = await tradesFile(DAY);
  const duckdb = await peer('DUCKDB');
  const ours = side(() => put(csv));
  const theirs = side(async () => {
    const file = freshFile('trades.duckdb');
    const options = { stdin: inProject('bench/duckdb.sql'), cwd: dirname(csv) };
    return { file, ...(await run(duckdb, ['-no-init', '-bail', file], options)) };
  });
  const [putTime, duckdbTime] = await race(runs, ours.time, theirs.time);
  await checkAgainstDuckdb(ours.file, theirs.file);
  const detail = `${seconds(putTime)} against ${seconds(duckdbTime)}`;
  const label = "put, whole day: time against DuckDB's";
  return [{ label, value: putTime / duckdbTime, unit: 'x', better: 'lower', must: 1, goal: 0.5, detail }];
};

const frequentCheckpoints: Benchmark = async ({ runs, trades }) => {
  const day = await tradesFile(DAY);
  const ours = side(() => put(day, ['--every', String(TRANSACTION), '--sync', 'full']));
  const theirs = await baseline(trades);
  const [putTime, baselineTime] = await race(runs, ours.time, theirs.time);
  checkMinutes(ours.file, DAY, 'policy');
  theirs.check();
  const [putSpeed, baselineSpeed] = [DAY.trades / putTime, trades / baselineTime];
  const detail = `${seconds(putTime)}; ${Math.round(putSpeed)} trades/s against ${Math.round(baselineSpeed)}`;
  const label = "put --every 10000: speed against the baseline's";
  return [{ label, value: putSpeed / baselineSpeed, unit: 'x', better: 'higher', must: 15, goal: 30, detail }];
};

function triggers(
  name: string,
  symbols: number | undefined,
  perTransaction: number,
  must: number,
  goal: number,
): Benchmark {
  return async ({ runs, trades }) => {
    const market = { trades, symbols };
    const csv = await tradesFile(market);
    const schema = freshFile('schema.sql');
    writeFileSync(schema, (await node([CLI, 'compile', POLICY])).stdout);
    const schemas = [schema, BASELINE, ...(perTransaction === 1 ? [NO_TRIGGERS] : [])];
    const sides = schemas.map((sql) => side(() => insert(sql, csv, perTransaction)));
    const [ours, theirs] = sides;
    const [ourTime, baselineTime, floor] = await race(runs, ...sides.map(({ time }) => time));
    checkMinutes(ours.file, market, 'policy');
    checkMinutes(theirs.file, market, 'baseline');
    const detail = `${seconds(ourTime)} against ${seconds(baselineTime)}${floor ? `; ${seconds(floor)} with no triggers` : ''}`;
    const label = `${name}: speed against the baseline's`;
    return [{ label, value: baselineTime / ourTime, unit: 'x', better: 'higher', must, goal, detail }];
  };
}

async function peakMegabytes(stdin: RunOptions['stdin'], { trades }: Market): Promise<number> {
  const { file, stderr } = await put(stdin, [], WATCH_MEMORY);
  expectSame('put did not count every trade', [[trades]], select(file, 'SELECT value FROM trades_total'));
  return megabytesIn(stderr);
}

const memory: Benchmark = async ({ runs }) => {
  const csv = await tradesFile(DAY);
  const [day] = await race(runs, () => peakMegabytes(csv, DAY));
  const tenDays = await peakMegabytes(tradesCsv(TEN_DAYS), TEN_DAYS);
  const limits = { unit: ' MB', better: 'lower', must: 200, goal: 120 } as const;
  return [
    { label: 'put, peak memory on one day', value: day, ...limits, detail: 'from a file' },
    { label: 'put, peak memory on ten days', value: tenDays, ...limits, detail: 'from a pipe, one run' },
  ];
};

const lookup: Benchmark = async ({ runs }) => {
  // Enough trades for every symbol to have some.
  const { file } = await put(await tradesFile({ trades: 20 * KEYS, symbols: KEYS }));
  const results: Record<'keys' | 'sql' | 'library', number>[] = [];
  for (let round = 0; round < runs; round++) results.push(JSON.parse((await node([built('lookup'), file])).stdout));
  expectSame('the number of keys is off', [[KEYS]], [[results[0].keys]]);
  const limits = { unit: ' us', better: 'lower', must: 20, goal: 5 } as const;
  const label = "one key's answer among 100,000";
  return [
    { label: `${label}, SQL`, value: median(results.map(({ sql }) => sql)), ...limits, detail: 'a prepared SELECT' },
    { label: `${label}, library`, value: median(results.map(({ library }) => library)), ...limits, detail: 'file.get' },
  ];
};

export const BENCHMARKS: Readonly<Record<string, Benchmark>> = {
  put: againstDuckdb,
  every: frequentCheckpoints,
  triggers: triggers('triggers', undefined, TRANSACTION, 1.5, 2.5),
  keys: triggers('triggers, 100,000 keys', KEYS, TRANSACTION, 0.6, 1.2),
  autocommit: triggers('triggers, autocommit', undefined, 1, 2, 3),
  memory,
  read: lookup,
  migrate: migration,
  ...SCALE_BENCHMARKS,
  ...USAGE_BENCHMARKS,
  ...ZONE_BENCHMARKS,
  ...LOG_BENCHMARKS,
  ...TAILQ_BENCHMARKS,
  ...QUERY_BENCHMARKS,
  ...TABLE_BENCHMARKS,
  ...SERVE_BENCHMARKS,
  ...BROWSER_BENCHMARKS,
};
