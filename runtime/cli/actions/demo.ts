import { accessSync, constants, copyFileSync, existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { constants as osConstants, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { runCrashLab } from '../../demo/crash-lab.ts';
import { feedTrades } from '../../demo/live.ts';
import { mismatch } from '../../demo/mismatch.ts';
import { MINUTES_SQL, recountMinutes } from '../../demo/recount.ts';
import { loadWithEngine, loadWithTriggers, policy, writePolicy, writeTrades } from '../../demo/steps.ts';
import { TRADES_A_DAY, generateTrades } from '../../demo/trades.ts';
import { diffFiles } from '../../diff/diff.ts';
import { Failure, UsageError } from '../../errors.ts';
import type { Service } from '../../http/app.ts';
import { read } from '../../read/read.ts';
import type { DemoArguments } from '../commands/demo.ts';
import { interruptibly } from '../interruption.ts';
import { printLines, printTable } from '../output/print.ts';
import { withProgress } from '../progress.ts';
import { counted, grouped, printable } from '../terminal.ts';
import { withFile } from '../with-file.ts';

const RACE_TRADES = 200_000;
const MOST_TRADES = 10 * TRADES_A_DAY;
const MOST_KILLS = 1_000_000;

const DAY_SQL = `SELECT symbol, o.value AS open, h.value AS high, l.value AS low, p.value AS last, v.value AS volume
  FROM day_open o JOIN day_high h USING (symbol, period) JOIN day_low l USING (symbol, period)
  JOIN day_volume v USING (symbol, period) JOIN last_price p USING (symbol)
  WHERE period = (SELECT max(period) FROM day_open) ORDER BY symbol`;

const say = (...lines: string[]): Promise<void> => printLines(lines);
const megabytes = (path: string): string => `${(statSync(path).size / 1e6).toFixed(1)} MB`;
const pace = (trades: number, seconds: number): string =>
  `${seconds.toFixed(2)} s, ${counted(Math.round(trades / seconds), 'trade')} a second`;

function wholeNumber(flag: string, text: string, least: number, most: number): number {
  const count = Number(text.replace(/[,_](?=\d{3})/g, ''));
  if (Number.isInteger(count) && count >= least && count <= most) return count;
  throw new UsageError(`--${flag} takes a whole number from ${least} to ${grouped(most)}`);
}

function checkArguments({ trades, keep, crash, kills, seed, serve, addr }: DemoArguments): number {
  const count = wholeNumber('trades', trades ?? String(TRADES_A_DAY), 1, MOST_TRADES);
  if (serve && (crash || trades !== undefined)) throw new UsageError('--serve goes with neither --crash nor --trades');
  if (!serve && addr !== undefined) throw new UsageError('--addr goes with --serve');
  if (!crash && (kills ?? seed) !== undefined) throw new UsageError('--kills and --seed go with --crash');
  if (keep === undefined) return count;
  // SQLite would apply a log that an earlier file left to the new one.
  const taken = [keep, `${keep}-wal`].find(existsSync);
  if (taken !== undefined) throw new UsageError(`${taken} exists already; give --keep a new name`);
  accessSync(dirname(keep), constants.W_OK);
  return count;
}

/** A folder that is gone when the process is. */
function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'precomputing-demo-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function exitOnSignals(): void {
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.on(signal, () => process.exit(128 + osConstants.signals[signal]));
  }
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
  await say(`   The two files hold the same ${await sameRows(byTriggers, byEngine)}, bit for bit`);
}

async function sameRows(first: string, second: string): Promise<string> {
  const { rows, differences } = await withFile(first, 'read', (a) => withFile(second, 'read', (b) => diffFiles(a, b)));
  if (differences.length === 0) return counted(rows, 'row');
  throw new Failure(`the two files differ in ${differences.map(({ table }) => table).join(', ')}`);
}

async function showCrashes(folder: string, file: string, trades: number, given: DemoArguments): Promise<void> {
  const kills = wholeNumber('kills', given.kills ?? '100', 1, MOST_KILLS);
  const seed = wholeNumber('seed', given.seed ?? '1', 0, 2 ** 31);
  const names = ['trades.precompute', 'trades.csv', 'unbroken.db', 'triggers.db'];
  const [policyFile, csv, unbroken, byTriggers] = names.map((name) => join(folder, name));
  await writePolicy(policyFile);
  await say(`1. Sending ${counted(trades, 'trade')} to "put --seq", with ${counted(kills, 'kill')} by SIGKILL`);
  const command = [process.execPath, process.argv[1], 'put', file, '--policy', policyFile, '--seq'];
  const landed = await withProgress((progress) => runCrashLab({ command, file, trades, kills, seed, progress }));
  await say(
    `   ${grouped(landed.inCheckpoint)} landed inside a checkpoint, ${grouped(landed.between)} between two, and ` +
      `${grouped(landed.starting)} while it started`,
    `   ${grouped(landed.unacknowledged)} came after a commit and before its "ok"`,
    '   At each restart, the file held every acknowledged trade and agreed with a recount',
    '',
    '2. Loading the same trades without a break',
  );
  await writeTrades(csv, trades);
  await loadWithEngine(unbroken, csv);
  await say(`   The two files hold the same ${await sameRows(unbroken, file)}, bit for bit`);
  await say('', '3. Inserting them through the SQLite triggers');
  await withProgress((progress) => loadWithTriggers(byTriggers, trades, progress));
  await say(`   The two files hold the same ${await sameRows(byTriggers, file)}, bit for bit`);
}

async function showLive(file: string, addr: string | undefined): Promise<void> {
  const { serve } = await import('../../http/server.ts');
  const failed = new AbortController();
  await interruptibly((interrupted) => {
    const signal = AbortSignal.any([interrupted, failed.signal]);
    const onListening = (url: string, { writer }: Service): void =>
      void feedTrades(writer!, signal, () => say(`Open ${url} to watch generated trades come in. Ctrl-C stops.`)).catch(
        (error: unknown) => failed.abort(error),
      );
    return serve({ file, policy, addr, signal, onListening });
  });
  failed.signal.throwIfAborted();
  process.exitCode = 0;
}

export async function run(given: DemoArguments): Promise<void> {
  const trades = checkArguments(given);
  const folder = scratchFolder();
  const file = join(folder, 'trades.db');
  if (!given.serve) exitOnSignals();
  if (given.serve) await showLive(file, given.addr);
  else if (given.crash) await showCrashes(folder, file, trades, given);
  else {
    await showLoad(file, join(folder, 'trades.csv'), trades);
    await showRecount(file, trades);
    await showRace(folder, Math.min(trades, RACE_TRADES));
  }
  if (given.keep === undefined)
    return say('', 'The files are removed. To explore one, run the demo with --keep trades.db');
  copyFileSync(file, given.keep, constants.COPYFILE_EXCL);
  await say('', printable(`The file is ${given.keep}. Explore it with the commands "inspect" and "get".`));
}
