// Queries over CSV files. A time counts only if both sides gave the same rows.
import { grouped } from '../runtime/cli/terminal.ts';
import type { Rows } from '../runtime/demo/mismatch.ts';
import { withObjects } from '../runtime/query/objects.ts';
import { answer } from '../runtime/query/query.ts';
import { openCatalog } from '../runtime/query/sources/catalog.ts';
import { expectSame } from './checks.ts';
import { type Benchmark, type Figure, seconds } from './figure.ts';
import { type Finished, megabytesIn, node, race, run, WATCH_MEMORY } from './measure.ts';
import { peer } from './peers.ts';
import { ITEMS_AN_ORDER, type Shop, shopFiles } from './shop.ts';
import { CLI } from './workspace.ts';

const SMALL: Shop = { orders: 100_000, keys: 'integer' };
export const LARGE: Shop = { orders: 1_000_000, keys: 'integer' };

export const JOIN = `SELECT o.region, count(*) AS n, sum(i.quantity * i.price) AS revenue
  FROM orders o JOIN items i ON i.order_id = o.id WHERE o.status = 'paid' AND i.quantity > 1 GROUP BY o.region ORDER BY o.region`;

const starJoin = (
  where: string,
): string => `SELECT c.segment, p.category, count(*) AS n, sum(i.quantity * i.price) AS revenue
  FROM items i JOIN orders o ON o.id = i.order_id JOIN customers c ON c.id = o.customer_id JOIN products p ON p.id = i.product_id
  WHERE ${where} GROUP BY c.segment, p.category ORDER BY c.segment, p.category`;

const SHAPES: readonly (readonly [label: string, shop: Shop, sql: string])[] = [
  ['star join', LARGE, starJoin("o.status <> 'refunded'")],
  ['text-key join', { ...LARGE, keys: 'text' }, JOIN],
  ['TopK', LARGE, 'SELECT id, order_id, quantity * price AS amount FROM items ORDER BY amount DESC, id LIMIT 10'],
  ['DISTINCT', LARGE, 'SELECT DISTINCT product_id, quantity FROM items ORDER BY product_id, quantity'],
  [
    'a group for each order',
    LARGE,
    'SELECT order_id, count(*) AS n, sum(quantity) AS units, avg(price) AS price FROM items GROUP BY order_id ORDER BY units DESC, order_id LIMIT 100',
  ],
];

type Paths = Readonly<Record<string, string>>;

export const ours = (paths: Paths, sql: string, ...flags: string[]): string[] => [
  ...[CLI, 'query', '--csv', ...flags, sql],
  ...Object.entries(paths).flatMap(([name, path]) => ['--table', `${name}=${path}`]),
];

/** Naming the files in the query spares DuckDB the second look at each that a view would cost. */
export const theirs = (paths: Paths, sql: string): string[] => [
  ...['-no-init', '-csv', '-c'],
  sql.replace(/(?<=FROM |JOIN )\w+/g, (name) => `'${paths[name].replaceAll("'", "''")}'`),
];

const rowsIn = (csv: string): Rows =>
  csv
    .trimEnd()
    .split(/\r?\n/)
    .slice(1)
    .map((line) => line.split(',').map((cell) => (/^[\d.]+$/.test(cell) ? Number(cell) : cell)));

/** The median time of each. */
export async function raceAlike(runs: number, ...sides: (() => Promise<Finished>)[]): Promise<number[]> {
  const outputs: string[] = [];
  const timed = sides.map((once, side) => async () => {
    const done = await once();
    outputs[side] = done.stdout;
    return done.seconds;
  });
  const times = await race(runs, ...timed);
  expectSame('the two sides differ', rowsIn(outputs[1]), rowsIn(outputs[0]));
  return times;
}

async function againstDuckdb(
  runs: number,
  label: string,
  shop: Shop,
  sql: string,
  must: number,
  goal: number,
): Promise<Figure> {
  const [paths, duckdb] = [await shopFiles(shop), await peer('DUCKDB')];
  const [ourTime, duckdbTime] = await raceAlike(
    runs,
    () => node(ours(paths, sql)),
    () => run(duckdb, theirs(paths, sql)),
  );
  const detail = `${seconds(ourTime)} against ${seconds(duckdbTime)}`;
  return {
    label: `${label}: against DuckDB`,
    value: ourTime / duckdbTime,
    unit: 'x',
    better: 'lower',
    must,
    goal,
    detail,
  };
}

const sizeOf = ({ orders }: Shop): string => `${grouped(orders)} orders, ${grouped(ITEMS_AN_ORDER * orders)} items`;

const joins: Benchmark = async ({ runs }) => [
  await againstDuckdb(runs, sizeOf(SMALL), SMALL, JOIN, 2, 1),
  await againstDuckdb(runs, sizeOf(LARGE), LARGE, JOIN, 2, 0.5),
];

const operators: Benchmark = async ({ runs }) => {
  const figures: Figure[] = [];
  for (const [label, shop, sql] of SHAPES) figures.push(await againstDuckdb(runs, label, shop, sql, 4, 1));
  return figures;
};

const memory: Benchmark = async ({ runs }) => {
  const [paths, duckdb] = [await shopFiles(LARGE), await peer('DUCKDB')];
  const [value, duckdbPeak] = await race(
    runs,
    async () => megabytesIn((await node([...WATCH_MEMORY, ...ours(paths, JOIN)])).stderr),
    async () => {
      const { stdout } = await run(duckdb, [...theirs(paths, JOIN), '-c', '.shell grep VmHWM /proc/$PPID/status']);
      return (Number(/VmHWM:\s*(\d+)/.exec(stdout)?.[1]) * 1024) / 1e6;
    },
  );
  const label = 'query, peak memory on the large join';
  return [
    {
      label,
      value,
      unit: ' MB',
      better: 'lower',
      must: 400,
      goal: Math.round(duckdbPeak),
      detail: "the goal is DuckDB's",
    },
  ];
};

const gain = (label: string, [fast, slow]: readonly number[]): Figure => {
  const detail = `${(1000 * fast).toFixed(1)} ms against ${(1000 * slow).toFixed(1)} ms`;
  return { label, value: slow / fast, unit: 'x', better: 'higher', must: 1, goal: 1, detail };
};

/** In this process and over arrays, since only the tests and this can ask for nested loops. */
async function hashAgainstLoop(runs: number, size: number): Promise<Figure> {
  const orders = Array.from({ length: size }, (_, id) => ({ id, region: `region ${id % 6}`, status: 'paid' }));
  const items = Array.from({ length: ITEMS_AN_ORDER * size }, (_, id) => ({
    order_id: (id * 7919) % size,
    quantity: id % 9,
    price: id % 500,
  }));
  const side = (nestedLoops: boolean) => async (): Promise<Finished> => {
    const started = performance.now();
    const { pages } = await answer(JOIN, withObjects({ orders, items }, openCatalog({})), { nestedLoops });
    let stdout = '\n';
    for await (const page of pages) stdout += `${page.join('\n')}\n`;
    return { seconds: (performance.now() - started) / 1000, stdout: `header${stdout}`, stderr: '' };
  };
  return gain(`hash join against nested loop, ${grouped(size)} orders`, await raceAlike(runs, side(false), side(true)));
}

const planner: Benchmark = async ({ runs }) => {
  const paths = await shopFiles(LARGE);
  const against = (flag: string, sql: string): Promise<number[]> =>
    raceAlike(
      runs,
      () => node(ours(paths, sql)),
      () => node(ours(paths, sql, flag)),
    );
  const figures: Figure[] = [];
  for (const size of [1000, 4000, 16_000]) figures.push(await hashAgainstLoop(runs, size));
  return [
    ...figures,
    gain('pushdown on against off', await against('--no-pushdown', starJoin("o.region = 'north' AND i.quantity = 9"))),
    gain('cost-based against written order', await against('--no-reorder', starJoin("p.category = 'category 7'"))),
  ];
};

export const QUERY_BENCHMARKS: Readonly<Record<string, Benchmark>> = {
  join: joins,
  operators,
  joinpeak: memory,
  planner,
};
