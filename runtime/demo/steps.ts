import { writeFile } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { compile } from '../../compiler/index.ts';
import policyText from '../../policies/trades.precompute';
import { load } from '../load/load.ts';
import type { Progress } from '../progress.ts';
import { ensureSchema } from '../store/schema.ts';
import { openStore } from '../store/sqlite.ts';
import { generateTrades, tradesCsv } from './trades.ts';

const TRANSACTION = 10_000;

export const policy = compile(policyText, { file: 'trades.precompute' });

export const writeTrades = (csv: string, trades: number): Promise<void> => writeFile(csv, tradesCsv({ trades }));

export const writePolicy = (path: string): Promise<void> => writeFile(path, policyText);

async function secondsOf(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

/** Does what `put --seq` does. Returns the seconds that it took. */
export function loadWithEngine(file: string, csv: string): Promise<number> {
  return secondsOf(() => load({ file, policy, inputs: [csv], seq: true }));
}

/** INSERTs the first trades of the day, as any SQLite client would. Returns the seconds that it took. */
export function loadWithTriggers(file: string, trades: number, progress?: Progress): Promise<number> {
  progress?.start('inserting', trades, 'events');
  return secondsOf(async () => {
    const store = openStore(file, { access: 'engine' });
    try {
      ensureSchema(store, policy);
      const insert = store.prepare('INSERT INTO trades (ts, symbol, price, size) VALUES (?, ?, ?, ?)');
      store.exec('BEGIN');
      for (const { seq, ts, symbol, cents, size } of generateTrades({ trades })) {
        insert.run([BigInt(ts), symbol, cents / 100, BigInt(size)]);
        if (seq % TRANSACTION !== 0) continue;
        store.exec('COMMIT; BEGIN');
        progress?.update(seq);
        // Lets Ctrl-C through.
        await setImmediate();
      }
      store.exec('COMMIT');
    } finally {
      store.close();
    }
  });
}
