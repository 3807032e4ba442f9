// Where the benchmarks find the project, and where they put their files.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { tradesCsv, type Market } from '../runtime/demo/trades.ts';

/** This module runs from bench/dist/. */
export const inProject = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const CLI = inProject('dist/precomputing.cjs');
export const POLICY = inProject('policies/trades.precompute');

const CACHE = join(tmpdir(), `precomputing-bench-${userInfo().username}`);
mkdirSync(CACHE, { recursive: true, mode: 0o700 });

const scratch = mkdtempSync(join(CACHE, 'run-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
process.on('SIGINT', () => process.exit(130));

/** A path in this run's own folder, with nothing left there from an earlier round. */
export function freshFile(name: string): string {
  const path = join(scratch, name);
  for (const suffix of ['', '-wal', '-shm', '.wal']) rmSync(path + suffix, { force: true });
  return path;
}

/** A `trades.csv` in a folder of its own, generated once for each market and version of the generator. */
export async function tradesFile(market: Market): Promise<string> {
  const version = createHash('sha256').update(readFileSync(inProject('runtime/demo/trades.ts')));
  const folder = join(CACHE, `trades-${version.update(JSON.stringify(market)).digest('hex').slice(0, 12)}`);
  const path = join(folder, 'trades.csv');
  if (existsSync(path)) return path;
  const draft = freshFile('draft.csv');
  // Flushed, or the first run would share the disk with this file.
  await writeFile(draft, tradesCsv(market), { flush: true });
  mkdirSync(folder, { recursive: true });
  renameSync(draft, path);
  return path;
}
