// How time and memory grow with the input, and with the number of keys.
import { CSV_HEADER, TRADES_A_DAY, TRADES_A_SECOND, uniformFrom } from '../runtime/demo/trades.ts';
import { expectSame, select } from './checks.ts';
import { seconds, type Benchmark, type Figure } from './figure.ts';
import { WATCH_MEMORY, megabytesIn, node, race } from './measure.ts';
import { CLI, POLICY, freshFile, generated, tradesFile } from './workspace.ts';

const KEYS = 2_000_000;
const SORTED = 1_000_000;
const OPENING = Date.UTC(2025, 5, 2, 13, 30) / 1000;

interface Shape {
  readonly trades: number;
  /** Each trade has a symbol of its own, in no order, or else one of eight. */
  readonly distinct?: boolean;
  /** The most seconds by which a trade is out of place. */
  readonly disorder?: number;
}

function* csvOf({ trades, distinct, disorder = 0 }: Shape): Generator<Buffer> {
  const uniform = uniformFrom(1);
  let text = `${CSV_HEADER}\n`;
  for (let index = 0; index < trades; index++) {
    const ts = OPENING + Math.floor(index / TRADES_A_SECOND + disorder * uniform());
    // An odd multiplier gives every index another number.
    const symbol = (Math.imul(distinct ? index : index % 8, 0x9e3779b1) >>> 0).toString(36);
    text += `${index + 1},${ts},S${symbol},${(100 + uniform()).toFixed(2)},${1 + (index % 99)}\n`;
    if (text.length < 2 ** 20 && index < trades - 1) continue;
    yield Buffer.from(text);
    text = '';
  }
}

const fileOf = (shape: Shape): Promise<string> => generated('scale.csv', 'bench/scale.ts', shape, csvOf(shape));

interface Load {
  readonly file: string;
  readonly seconds: number;
  readonly megabytes: number;
}

async function put(csv: string, trades: number, ...flags: string[]): Promise<Load> {
  const file = freshFile('scale.db');
  const done = await node([...WATCH_MEMORY, CLI, 'put', '--policy', POLICY, file, ...flags, '--input', csv]);
  expectSame('put did not count every trade', [[trades]], select(file, 'SELECT value FROM trades_total'));
  return { file, seconds: done.seconds, megabytes: megabytesIn(done.stderr) };
}

function growth(what: string, usual: Load, tenfold: Load, must = 10): Figure[] {
  const limits = { unit: 'x', better: 'lower' } as const;
  const [time, memory] = [tenfold.seconds / usual.seconds, tenfold.megabytes / usual.megabytes];
  const megabytes = `${Math.round(tenfold.megabytes)} MB against ${Math.round(usual.megabytes)} MB`;
  const times = `${seconds(tenfold.seconds)} against ${seconds(usual.seconds)}, one run each`;
  return [
    { label: `ten times ${what}: time`, value: time, ...limits, must, goal: 10, detail: times },
    { label: `ten times ${what}: memory`, value: memory, ...limits, must: 10, goal: 1.5, detail: megabytes },
  ];
}

const tenDays: Benchmark = async () => {
  const load = async (trades: number): Promise<Load> => put(await tradesFile({ trades }), trades, '--seq');
  return growth('the trades', await load(TRADES_A_DAY), await load(10 * TRADES_A_DAY));
};

const sorting: Benchmark = async ({ runs }) => {
  const shuffled = async (trades: number): Promise<Load> =>
    put(await fileOf({ trades, disorder: (10 * trades) / TRADES_A_SECOND }), trades, '--sort');
  const nearly = await fileOf({ trades: SORTED, disorder: 2 });
  const side =
    (...flags: string[]) =>
    async (): Promise<number> =>
      (await put(nearly, SORTED, ...flags)).seconds;
  const [sorted, plain] = await race(runs, side('--sort'), side());
  const label = '--sort, nearly in order: added time a trade';
  const detail = `${seconds(sorted)} against ${seconds(plain)} unsorted`;
  return [
    { label, value: (1e6 * (sorted - plain)) / SORTED, unit: ' us', better: 'lower', must: 1, goal: 0.3, detail },
    // Sorting takes n log n.
    ...growth('the shuffled trades', await shuffled(SORTED), await shuffled(10 * SORTED), 12),
  ];
};

const distinctKeys: Benchmark = async ({ runs }) => {
  const load = async (trades: number): Promise<Load> => put(await fileOf({ trades, distinct: true }), trades);
  const [few, many] = [await load(KEYS / 10), await load(KEYS)];
  expectSame('the number of keys is off', [[KEYS]], select(many.file, 'SELECT count(*) FROM last_price'));
  const empty = freshFile('empty.db');
  await node([CLI, 'put', '--policy', POLICY, empty]);
  const trade = Buffer.from(`ts,symbol,price,size\n${OPENING + Math.floor(KEYS / TRADES_A_SECOND)},S0,100,1\n`);
  const reopen = (file: string) => async (): Promise<number> =>
    (await node([CLI, 'put', file], { stdin: [trade] })).seconds;
  const [full, bare] = await race(runs, reopen(many.file), reopen(empty));
  const lower = { better: 'lower' } as const;
  return [
    {
      label: '2,000,000 keys: peak memory',
      value: many.megabytes,
      unit: ' MB',
      ...lower,
      must: 512,
      goal: 512,
      detail: `${seconds(many.seconds)}, one run`,
    },
    {
      label: "2,000,000 keys: reopening against an empty file's",
      value: full / bare,
      unit: 'x',
      ...lower,
      must: 1.5,
      goal: 1.1,
      detail: `${seconds(full)} against ${seconds(bare)}, with one trade`,
    },
    ...growth('the keys', few, many),
  ];
};

export const SCALE_BENCHMARKS: Readonly<Record<string, Benchmark>> = {
  scale: tenDays,
  sort: sorting,
  distinct: distinctKeys,
};
