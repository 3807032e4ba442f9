// Reads the last price of one symbol after another, in a scattered order: lookup.js FILE
// Prints the microseconds that one read takes through the library and through a prepared SELECT.
import Database from 'better-sqlite3';
import { open } from '../runtime/index.ts';

const READS = 200_000;
const STRIDE = 7919;

const path = process.argv[2];
const database = new Database(path);
const prices = database.prepare('SELECT symbol, value FROM last_price').raw().all() as [string, number][];

function microsecondsEach(read: (symbol: string) => unknown): number {
  const started = performance.now();
  for (let index = 0; index < READS; index++) {
    const [symbol, price] = prices[(index * STRIDE) % prices.length];
    if (read(symbol) !== price) throw new Error(`the price of ${symbol} was read wrongly`);
  }
  return ((performance.now() - started) * 1000) / READS;
}

const select = database.prepare('SELECT value FROM last_price WHERE symbol = ?').pluck();
const sql = microsecondsEach((symbol) => select.get(symbol));
database.close();

const file = await open(path);
const library = microsecondsEach((symbol) => file.get('last_price', { symbol })[0].value);
await file.close();

console.log(JSON.stringify({ keys: prices.length, sql, library }));
