import { accessSync, constants, copyFileSync, existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { constants as osConstants, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { mismatch } from '../../demo/mismatch.ts';
import { MINUTES_SQL, recountMinutes } from '../../demo/recount.ts';
import { loadWithEngine, loadWithTriggers, writeTrades } from '../../demo/steps.ts';
import { TRADES_A_DAY, generateTrades } from '../../demo/trades.ts';
import { diffFiles } from '../../diff/diff.ts';
import { Failure, UsageError } from '../../errors.ts';
import { read } from '../../read/read.ts';
import type { DemoArguments } from '../commands/demo.ts';
import { printLines, printTable } from '../output/print.ts';
import { counted, grouped, printable } from '../terminal.ts';
import { withFile } from '../with-file.ts';

const RACE_TRADES = 200_000;
const MOST_TRADES = 10 * TRADES_A_DAY;

const DAY_SQL = `SELECT symbol, o.value AS open, h.value AS high, l.value AS low, p.value AS last, v.value AS volume
  FROM day_open o JOIN day_high h USING (symbol, period) JOIN day_low l USING (symbol, period)
  JOIN day_volume v USING (symbol, period) JOIN last_price p USING (symbol)
  WHERE period = (SELECT max(period) FROM day_open) ORDER BY symbol`;

const say = (...lines: string[]): Promise<void> => printLines(lines);
const megabytes = (path: string): string => `${(statSync(path).size / 1e6).toFixed(1)} MB`;
const pace = (trades: number, seconds: number): string =>
  `${seconds.toFixed(2)} s, ${counted(Math.round(trades / seconds), 'trade')} a second`;

function checkArguments({ trades = String(TRADES_A_DAY), keep }: DemoArguments): number {
  const count = Number(trades.replace(/[,_](?=\d{3})/g, ''));
  if (!Number.isInteger(count) || count < 1 || count > MOST_TRADES) {
    throw new UsageError(`--trades takes a whole number from 1 to ${grouped(MOST_TRADES)}`);
  }
  if (keep === undefined) return count;
  // SQLite would apply a log that an earlier file left to the new one.
  const taken = [keep, `${keep}-wal`].find(existsSync);
  if (taken !== undefined) throw new UsageError(`${taken} exists already; give --keep a new name`);
  accessSync(dirname(keep), constants.W_OK);
  return count;
}

/** A folder that is gone when the process is, even after Ctrl-C. */
function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'precomputing-demo-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.on(signal, () => process.exit(128 + osConstants.signals[signal]));
  }
  return folder;
}

async function showLoad(file: string, csv: string, trades: number): Promise<void> {
  await say(`1. Generating ${counted(trades, 'trade')}`);
  await writeTrades(csv, trades);
  await say(`   ${megabytes(csv)} of CSV`, '', '2. Loading them with the Engine, under the trades policy');
  await say(`   ${pace(trades, await loadWithEngine(file, csv))}, into a file of ${megabytes(file)}`, '');
  await withFile(file, 'read', (store, compiled) => printTable(read(store, compiled, DAY_SQL)));
}

async function showRecount(file: string, trades: number): Promise<void> {
  await say('', '3. Recounting every trade with a plain loop');
  const expected = recountMinutes(generateTrades({ trades }));
  const actual = await withFile(file, 'read', (store, compiled) => [...read(store, compiled, MINUTES_SQL).rows]);
  const problem = mismatch(expected, actual);
  if (problem !== undefined) throw new Failure(`the recount and the file disagree: ${problem}`);
  await say(`   The file agrees on ${counted(expected.length, 'one-minute candle')}`);
}

async function showRace(folder: string, trades: number): Promise<void> {
  const [csv, byTriggers, byEngine] = ['race.csv', 'triggers.db', 'engine.db'].map((name) => join(folder, name));
  await say('', `4. Racing the same policy as SQLite triggers, on the first ${counted(trades, 'trade')}`);
  await writeTrades(csv, trades);
  await say(`   Triggers  ${pace(trades, await loadWithTriggers(byTriggers, trades))}`);
  await say(`   Engine    ${pace(trades, await loadWithEngine(byEngine, csv))}`);
  const { rows, differences } = await withFile(byTriggers, 'read', (a) =>
    withFile(byEngine, 'read', (b) => diffFiles(a, b)),
  );
  if (differences.length > 0) {
    throw new Failure(`the two files differ in ${differences.map(({ table }) => table).join(', ')}`);
  }
  await say(`   The two files hold the same ${counted(rows, 'row')}, bit for bit`);
}

export async function run(given: DemoArguments): Promise<void> {
  const trades = checkArguments(given);
  const folder = scratchFolder();
  const file = join(folder, 'trades.db');
  await showLoad(file, join(folder, 'trades.csv'), trades);
  await showRecount(file, trades);
  await showRace(folder, Math.min(trades, RACE_TRADES));
  if (given.keep === undefined)
    return say('', 'The files are removed. To explore one, run the demo with --keep trades.db');
  copyFileSync(file, given.keep, constants.COPYFILE_EXCL);
  await say('', printable(`The file is ${given.keep}. Explore it with the commands "inspect" and "get".`));
}
