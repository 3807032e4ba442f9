import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';

export interface Finished {
  /** From before the process starts until it has ended. */
  readonly seconds: number;
  readonly stdout: string;
  readonly stderr: string;
}

export interface RunOptions {
  /** A path is redirected, as by `<`; chunks are piped. */
  readonly stdin?: string | Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
  readonly cwd?: string;
  /** The exit status to expect. */
  readonly status?: number;
}

/** Node's own variables would weigh on one side only: NODE_EXTRA_CA_CERTS, for one, slows every start. */
export const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('NODE_')));

export async function run(
  command: string,
  args: string[],
  { stdin, cwd, status: expected = 0 }: RunOptions = {},
): Promise<Finished> {
  const input = typeof stdin === 'string' ? openSync(stdin, 'r') : stdin ? 'pipe' : 'ignore';
  const started = performance.now();
  const child = spawn(command, args, { cwd, env, stdio: [input, 'pipe', 'pipe'] });
  if (typeof input === 'number') closeSync(input);
  // A child that stops reading has failed, and its status says so.
  if (child.stdin) pipeline(Readable.from(stdin!), child.stdin).catch(() => {});
  const [[status], stdout, stderr] = await Promise.all([once(child, 'exit'), text(child.stdout!), text(child.stderr!)]);
  const seconds = (performance.now() - started) / 1000;
  if (status !== expected) throw new Error(`${[command, ...args].join(' ')} ended with status ${status}\n${stderr}`);
  return { seconds, stdout, stderr };
}

export const node = (args: string[], options?: RunOptions): Promise<Finished> => run(process.execPath, args, options);

/** With these flags for Node, `megabytesIn` finds a process's peak memory in its stderr. */
export const WATCH_MEMORY = ['--import', new URL('peak-memory.js', import.meta.url).href];
export const megabytesIn = (stderr: string): number => Number(/peak bytes (\d+)/.exec(stderr)![1]) / 1e6;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The median of each side. They take turns, and swap places each round, so that both meet the same noise. */
export async function race(runs: number, ...sides: (() => Promise<number>)[]): Promise<number[]> {
  const results = sides.map((): number[] => []);
  const order = [...sides.keys()];
  for (let round = 0; round < runs; round++) {
    for (const side of order) results[side].push(await sides[side]());
    order.reverse();
  }
  return results.map(median);
}
