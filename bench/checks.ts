// A time counts only if the side that took it computed the right candles.
import Database from 'better-sqlite3';
import { mismatch, type Rows } from '../runtime/demo/mismatch.ts';
import { MINUTES_SQL, recountMinutes } from '../runtime/demo/recount.ts';
import { generateTrades, type Market } from '../runtime/demo/trades.ts';
import { run } from './measure.ts';
import { peer } from './peers.ts';

const BASELINE_MINUTES_SQL = `SELECT start, symbol, n, price_a, price_hi, price_lo, price_z, size_s, notional_s
  FROM candle WHERE len = 60 ORDER BY start, symbol`;

const CANDLE_COLUMNS = ['price', 'size', 'notional'].flatMap((value) =>
  ['sum', 'avg', 'min', 'max', 'first', 'last', 'stddev'].map((summary) => `${value}_${summary}`),
);

const DAILY_SQL = `SELECT symbol, period, o.value, h.value, l.value, v.value, t.value, n.value FROM day_open o
  JOIN day_high h USING (symbol, period) JOIN day_low l USING (symbol, period) JOIN day_volume v USING (symbol, period)
  JOIN day_turnover t USING (symbol, period) JOIN day_trades n USING (symbol, period) ORDER BY 1, 2`;

/** A query for our file, and the one for DuckDB's where it is not the same. */
const AGAINST_DUCKDB = [
  ...['1s', '1m', '1h'].map((level) => [`SELECT w, symbol, n, ${CANDLE_COLUMNS} FROM trades_${level} ORDER BY 1, 2`]),
  ['SELECT * FROM trades ORDER BY 1, 2, 3, 4', 'FROM raw ORDER BY ALL'],
  [DAILY_SQL, 'FROM daily ORDER BY 1, 2'],
  ['SELECT * FROM last_price ORDER BY 1'],
  ['SELECT * FROM trades_total'],
];

export function select(file: string, sql: string): Rows {
  const database = new Database(file, { fileMustExist: true });
  try {
    return database.prepare(sql).raw().all() as Rows;
  } finally {
    database.close();
  }
}

export function expectSame(what: string, expected: Rows, actual: Rows): void {
  const problem = expected.length === 0 ? 'no rows' : mismatch(expected, actual);
  if (problem !== undefined) throw new Error(`${what}: ${problem}`);
}

export function checkMinutes(file: string, market: Market, schema: 'policy' | 'baseline'): void {
  const minutes = select(file, schema === 'policy' ? MINUTES_SQL : BASELINE_MINUTES_SQL);
  expectSame(`the recount and the ${schema}'s candles differ`, recountMinutes(generateTrades(market)), minutes);
}

export async function checkAgainstDuckdb(file: string, duckdbFile: string): Promise<void> {
  for (const [ours, theirs = ours] of AGAINST_DUCKDB) {
    const { stdout } = await run(await peer('DUCKDB'), ['-no-init', '-json', duckdbFile, theirs]);
    const expected = (JSON.parse(stdout) as object[]).map((row) => Object.values(row));
    expectSame(`DuckDB and put differ on ${theirs}`, expected, select(file, ours));
  }
}
