// Sends numbered trades to a real `put`, kills it at random moments, starts it again and resends.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { Failure } from '../errors.ts';
import type { Progress } from '../progress.ts';
import { codeOf } from '../store/faults.ts';
import { openStore } from '../store/sqlite.ts';
import type { Store } from '../store/store.ts';
import { Outbox } from './outbox.ts';
import { CSV_HEADER, generateTrades, uniformFrom } from './trades.ts';

export interface LabOptions {
  /** Starts `put --seq` on the file, with the trades policy. */
  readonly command: readonly string[];
  readonly file: string;
  readonly trades: number;
  readonly kills: number;
  readonly seed: number;
  readonly progress?: Progress;
}

/** How many kills landed where. */
export interface Kills {
  starting: number;
  inCheckpoint: number;
  between: number;
  /** Of all those, the ones after a commit and before its `ok`. */
  unacknowledged: number;
}

const EARLY_KILL_CHANCE = 0.1;
/** The Engine takes the write lock early only for far more events, so that here the lock shows a checkpoint. */
const MOST_PER_CHECKPOINT = 20_000;

/** One life of the process. */
class Put {
  /** The number in its last line. */
  position: number | undefined;
  /** How long it took to print that line, after the one before. */
  lastStepMs = 0;
  readonly child: ChildProcessWithoutNullStreams;
  private readonly closed: Promise<unknown[]>;
  private stderr = '';
  private heard = (): void => {};

  constructor([program, ...words]: readonly string[]) {
    const child = (this.child = spawn(program, words));
    const abandon = (): void => void child.kill('SIGKILL');
    process.once('exit', abandon);
    this.closed = once(child, 'close').finally(() => process.off('exit', abandon));
    child.stdin.on('error', () => {});
    child.stderr.on('data', (text) => (this.stderr += String(text)));
    let last = performance.now();
    createInterface({ input: child.stdout }).on('line', (line) => {
      this.position = Number(line.split(' ')[1]);
      this.lastStepMs = performance.now() - last;
      last += this.lastStepMs;
      this.heard();
    });
  }

  async reaches(wanted: number): Promise<number> {
    while (this.position === undefined || this.position < wanted) {
      const line = new Promise<false>((resolve) => (this.heard = () => resolve(false)));
      if (await Promise.race([line, this.closed])) throw this.failure();
    }
    return this.position;
  }

  async kill(): Promise<void> {
    this.child.kill('SIGKILL');
    if ((await this.closed)[1] !== 'SIGKILL') throw this.failure();
  }

  async finish(): Promise<void> {
    this.child.stdin.end();
    if ((await this.closed)[0] !== 0) throw this.failure();
  }

  private failure(): Failure {
    return new Failure(`put ended by itself:\n${this.stderr.trimEnd()}`);
  }
}

class Lab {
  readonly kills: Kills = { starting: 0, inCheckpoint: 0, between: 0, unacknowledged: 0 };
  private readonly uniform: () => number;
  private readonly outbox: Outbox;
  private readonly recounted: ReturnType<typeof generateTrades>;
  private readonly recount = { trades: 0, volume: 0 };
  private acknowledged = 0;
  private startMs = 100;
  private put: Put | undefined;

  constructor(private readonly options: LabOptions) {
    // Small seeds would start with small numbers, and 0 would give nothing else.
    this.uniform = uniformFrom(Math.imul(options.seed + 1, 0x9e3779b1) || 1);
    this.outbox = new Outbox(options.trades);
    this.recounted = generateTrades(options);
  }

  async run(): Promise<void> {
    const { trades, kills, progress } = this.options;
    progress?.start('feeding and killing', kills, 'kills');
    try {
      for (let kill = 0; kill < kills; kill++) {
        const share = Math.floor((trades - this.acknowledged) / (kills - kill + 1));
        await (this.uniform() < EARLY_KILL_CHANCE ? this.killEarly() : this.killAtWork(share));
        progress?.update(kill + 1);
      }
      const put = this.start([]);
      this.openChecked(await put.reaches(0)).close();
      this.send(put, put.position!, trades);
      await put.finish();
    } finally {
      this.put?.child.kill('SIGKILL');
    }
  }

  private start(options: readonly string[]): Put {
    return (this.put = new Put([...this.options.command, ...options]));
  }

  /** While it makes the file, or recovers it from the last kill. */
  private async killEarly(): Promise<void> {
    const put = this.start([]);
    await setTimeout(this.startMs * (0.5 + this.uniform() / 2));
    await put.kill();
    this.kills.starting++;
  }

  /** After it has taken about `share` trades, at a random point in the cycle of counting and checkpointing. */
  private async killAtWork(share: number): Promise<void> {
    const { uniform, options } = this;
    const every = Math.min(MOST_PER_CHECKPOINT, 1 + Math.floor(share * (0.05 + uniform() / 4)));
    const put = this.start(['--every', uniform() < 0.25 ? '2ms' : String(every)]);
    const ready = await put.reaches(0);
    this.startMs = put.lastStepMs;
    const store = this.openChecked(ready);
    try {
      const end = Math.min(options.trades, ready + share + 3 * every);
      // A sender that missed `ready` resends more than it must.
      this.send(put, uniform() < 0.25 ? this.acknowledged : ready, end);
      await put.reaches(Math.min(ready + Math.floor(share * uniform()) + every, end - 3 * every));
      await setTimeout(put.lastStepMs * uniform());
      // Frozen first, so that it dies in the state in which it was seen.
      put.child.kill('SIGSTOP');
      this.kills[isLocked(store) ? 'inCheckpoint' : 'between']++;
    } finally {
      store.close();
    }
    await put.kill();
    this.acknowledged = put.position!;
  }

  private send(put: Put, last: number, to: number): void {
    put.child.stdin.write(`${CSV_HEADER}\n`);
    put.child.stdin.write(this.outbox.between(last, to));
  }

  /** Checks that the file holds the trades up to `ready`, no more and no fewer. The restarted `put` has recovered it. */
  private openChecked(ready: number): Store {
    const { acknowledged, recount } = this;
    if (ready < acknowledged)
      throw new Failure(`trade ${acknowledged} was acknowledged, but the file ends at ${ready}`);
    if (ready > acknowledged) this.kills.unacknowledged++;
    for (; recount.trades < ready; recount.trades++) recount.volume += this.recounted.next().value!.size;
    const store = openStore(this.options.file, { access: 'write' });
    const [trades, volume] = store
      .prepare('SELECT (SELECT total(value) FROM trades_total), (SELECT total(value) FROM day_volume)')
      .row()!;
    if (trades === recount.trades && volume === recount.volume) return store;
    store.close();
    throw new Failure(
      `at trade ${ready} the volume is ${recount.volume}, but the file has ${Number(volume)} from ${Number(trades)} trades`,
    );
  }
}

function isLocked(store: Store): boolean {
  try {
    store.exec('PRAGMA busy_timeout = 0; BEGIN IMMEDIATE; ROLLBACK');
    return false;
  } catch (error) {
    if (codeOf((error as Error).cause).startsWith('SQLITE_BUSY')) return true;
    throw error;
  }
}

/** Throws a `Failure` if a kill costs an acknowledged trade or leaves part of a checkpoint. */
export async function runCrashLab(options: LabOptions): Promise<Kills> {
  const lab = new Lab(options);
  await lab.run();
  return lab.kills;
}
