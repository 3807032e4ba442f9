import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { inFolder, storedDifferences } from '../property/support/database.ts';
import { describeRealData, realFile } from '../real-data.ts';
import { precomputing } from '../sql/command.ts';
import { copyInMemory, rows, throughTriggers } from '../sql/file.ts';
import { duckdb } from './programs.ts';

// From QuestDB's sample datasets.
const TRADES = realFile('coinbase/btc_trades.csv');

const POLICY = `
  stream trades {
    key symbol  value price  value amount
    derive notional = price * amount
    raw keep 5m  rollup 1s keep 1h  rollup 1m keep 90d
    anomalies price log change z > 6 memory 500 warmup 200 keep 5 per 1m
  }`;

/** The first seven columns are exact. The others depend on the order of summing. */
const CANDLES = `
  SELECT w, symbol, n, price_first, price_max, price_min, price_last, amount_sum, notional_sum, price_avg, price_stddev
  FROM trades_1m ORDER BY w, symbol`;
const EXACT_COLUMNS = 7;

const RECOUNT = `
  CREATE TABLE trades AS FROM read_csv('${TRADES.replaceAll("'", "''")}', types = { timestamp: 'TIMESTAMP' });
  SELECT epoch(date_trunc('minute', timestamp))::BIGINT AS w, symbol, count(*) AS n,
    first(price ORDER BY timestamp, rowid) AS open, max(price) AS high, min(price) AS low,
    last(price ORDER BY timestamp, rowid) AS close,
    sum(amount) AS volume, sum(price * amount) AS turnover, avg(price) AS mean, stddev_samp(price) AS deviation
  FROM trades GROUP BY ALL ORDER BY w, symbol;`;

describeRealData('real trades', () => {
  let recount, files;

  beforeAll(() => {
    const { stdout, stderr } = duckdb()(['-json'], RECOUNT);
    expect(stderr).toBe('');
    recount = JSON.parse(stdout).map(Object.values);
    const trades = parse(readFileSync(TRADES), { columns: true });
    files = {
      'the triggers': throughTriggers(
        POLICY,
        trades.map(({ timestamp, symbol, price, amount }) => [timestamp, symbol, price, amount]),
      ),
      put: inFolder((folder) => {
        writeFileSync(join(folder, 'trades.precompute'), POLICY);
        precomputing(folder, ['put', '--policy', 'trades.precompute', 'trades.db', '--input', TRADES]);
        return copyInMemory(join(folder, 'trades.db'));
      }),
    };
  });

  test.each(['put', 'the triggers'])("the one-minute candles through %s equal DuckDB's recount", (way) => {
    const candles = rows(files[way], CANDLES);
    expect(candles.reduce((sum, [, , n]) => sum + n, 0)).toBe(5882);
    const exact = (candle) => candle.slice(0, EXACT_COLUMNS);
    expect(candles.map(exact)).toEqual(recount.map(exact));
    candles.forEach((candle, row) => {
      for (let at = EXACT_COLUMNS; at < candle.length; at++) {
        expect(Math.abs(candle[at] - recount[row][at])).toBeLessThanOrEqual(1e-10 * recount[row][at]);
      }
    });
  });

  test('put and the triggers store the same bits', () => {
    expect(storedDifferences(files['the triggers'], files.put)).toEqual([]);
  });
});
