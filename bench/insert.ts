// A plain SQLite client, run as a process of its own: insert.js SCHEMA CSV FILE TRADES_A_TRANSACTION
// Prints the seconds that the INSERTs alone took.
import { readFileSync } from 'node:fs';
import Database from 'better-sqlite3';

const [schema, csv, file, perTransaction] = process.argv.slice(2);
const batch = Number(perTransaction);

const database = new Database(file);
database.exec(readFileSync(schema, 'utf8'));
database.pragma('journal_mode = WAL');
database.pragma('synchronous = FULL');
const insert = database.prepare('INSERT INTO trades VALUES (?, ?, ?, ?)');
const lines = readFileSync(csv, 'latin1').trimEnd().split('\n').slice(1);
const trades = lines.map((line) => {
  const [, ts, symbol, price, size] = line.split(',');
  return [BigInt(ts), symbol, Number(price), BigInt(size)] as const;
});

function insertAll(some: typeof trades): void {
  for (const [ts, symbol, price, size] of some) insert.run(ts, symbol, price, size);
}

const started = performance.now();
if (batch === 1) {
  insertAll(trades);
} else {
  const inTransaction = database.transaction(insertAll);
  for (let from = 0; from < trades.length; from += batch) inTransaction(trades.slice(from, from + batch));
}
console.log((performance.now() - started) / 1000);
database.close();
