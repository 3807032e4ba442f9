// The shop's large join from each kind of table. DuckDB reads the same data files, without their logs.
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commitPath, LOG } from '../runtime/tables/log.ts';
import { type Benchmark, type Figure, seconds } from './figure.ts';
import { expectSame } from './checks.ts';
import { node, race, run, type Finished } from './measure.ts';
import { peer } from './peers.ts';
import { JOIN, LARGE, ours, raceAlike, theirs } from './query.ts';
import { shopFiles } from './shop.ts';
import { CLI, freshFile, POLICY, tradesFile } from './workspace.ts';

const NAMES = ['orders', 'items'];

const duckdb = async (sql: string): Promise<Finished> => run(await peer('DUCKDB'), ['-no-init', '-csv', '-c', sql]);

const figure = (label: string, [ourTime, theirTime]: readonly number[]): Figure => {
  const detail = `${seconds(ourTime)} against ${seconds(theirTime)}`;
  return { label, value: ourTime / theirTime, unit: 'x', better: 'lower', must: 4, goal: 1, detail };
};

/** `make` writes a table from its CSV file, and returns the pattern of its data files. */
function joining(kind: string, make: (csv: string, path: string) => Promise<string>): Benchmark {
  return async ({ runs }) => {
    const [csv, program] = [await shopFiles(LARGE), await peer('DUCKDB')];
    const paths = Object.fromEntries(
      NAMES.map((name) => [name, freshFile(`${name}.${kind.split(' ')[0].toLowerCase()}`)]),
    );
    const patterns: Record<string, string> = {};
    for (const name of NAMES) patterns[name] = await make(csv[name], paths[name]);
    const times = await raceAlike(
      runs,
      () => node(ours(paths, JOIN)),
      () => run(program, theirs(patterns, JOIN)),
    );
    return [figure(`large join, ${kind}: against DuckDB`, times)];
  };
}

async function makeDelta(csv: string, table: string): Promise<string> {
  await duckdb(`COPY (FROM '${csv}') TO '${table}' (FORMAT parquet, ROW_GROUPS_PER_FILE 4)`);
  const types: Record<string, string> = { BIGINT: 'long', DOUBLE: 'double', VARCHAR: 'string', DATE: 'date' };
  const { stdout } = await duckdb(`SELECT column_name, column_type FROM (DESCRIBE FROM '${table}/*.parquet')`);
  const described = stdout
    .trim()
    .split(/\r?\n/)
    .slice(1)
    .map((line) => line.split(','));
  const fields = described.map(([name, type]) => ({ name, type: types[type] }));
  const actions = [
    { protocol: { minReaderVersion: 1 } },
    { metaData: { schemaString: JSON.stringify({ type: 'struct', fields }) } },
    ...readdirSync(table).map((path) => ({ add: { path, size: statSync(join(table, path)).size } })),
  ];
  mkdirSync(join(table, LOG));
  writeFileSync(join(table, commitPath(0)), actions.map((action) => JSON.stringify(action)).join('\n'));
  return `${table}/*.parquet`;
}

function create(csv: string, table: string): Promise<Finished> {
  rmSync(table, { recursive: true, force: true });
  return node([CLI, 'table', 'create', table, '--input', csv]);
}

const creating: Benchmark = async ({ runs }) => {
  const [{ items }, table, copy] = [await shopFiles(LARGE), freshFile('created'), freshFile('copy.jsonl')];
  const times = await race(
    runs,
    async () => (await create(items, table)).seconds,
    async () => (await duckdb(`COPY (FROM '${items}') TO '${copy}'`)).seconds,
  );
  const digest = async (path: string): Promise<string[][]> => [
    [(await duckdb(`SELECT sum(hash(t)) FROM '${path}' t`)).stdout],
  ];
  expectSame('the table and the copy differ', await digest(copy), await digest(`${table}/*.jsonl`));
  return [figure("table create: against DuckDB's CSV to JSON", times)];
};

/** DuckDB needs an extension to read SQLite, so the peer is SQLite itself. */
const views: Benchmark = async ({ runs }) => {
  const file = freshFile('views.db');
  await node([CLI, 'put', '--policy', POLICY, file, '--input', await tradesFile({ trades: 2_000_000, symbols: 1000 })]);
  const sql = 'SELECT symbol, sum(n) AS n, max(price_max) AS high FROM trades_1m GROUP BY symbol ORDER BY symbol';
  const sides = [
    ['query', '--db', file],
    ['get', file],
  ].map((words) => () => node([CLI, ...words, sql, '--csv']));
  return [figure('query --db, a rollup: against SQLite', await raceAlike(runs, ...sides))];
};

export const TABLE_BENCHMARKS: Readonly<Record<string, Benchmark>> = {
  parquet: joining('Parquet', async (csv, path) => (await duckdb(`COPY (FROM '${csv}') TO '${path}'`), path)),
  delta: joining('Delta Lake', makeDelta),
  versioned: joining('versioned tables', async (csv, table) => (await create(csv, table), `${table}/*.jsonl`)),
  create: creating,
  views,
};
