// Where the benchmarks find the project, and where they put their files.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir, userInfo } from 'node:os';
import { join, parse } from 'node:path';
import { fileURLToPath } from 'node:url';
import { tradesCsv, type Market } from '../runtime/demo/trades.ts';
import { jsonLines, type Log } from './log-lines.ts';

/** This module runs from bench/dist/. */
export const inProject = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const CLI = inProject('dist/precomputing.cjs');
export const TAILQ = inProject('dist/tailq.cjs');
export const built = (name: string): string => inProject(`bench/dist/${name}.js`);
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

/** A file in a folder of its own, generated once for each setting and version of its generator. */
export async function generated(
  name: string,
  source: string,
  setting: object,
  chunks: Iterable<Buffer>,
): Promise<string> {
  const version = createHash('sha256').update(readFileSync(inProject(source)));
  const folder = join(
    CACHE,
    `${parse(name).name}-${version.update(JSON.stringify(setting)).digest('hex').slice(0, 12)}`,
  );
  const path = join(folder, name);
  if (existsSync(path)) return path;
  const draft = freshFile('draft');
  // Flushed, or the first run would share the disk with this file.
  await writeFile(draft, chunks, { flush: true });
  mkdirSync(folder, { recursive: true });
  renameSync(draft, path);
  return path;
}

export const tradesFile = (market: Market): Promise<string> =>
  generated('trades.csv', 'runtime/demo/trades.ts', market, tradesCsv(market));

export const logFile = (log: Log): Promise<string> => generated('log.jsonl', 'bench/log-lines.ts', log, jsonLines(log));
