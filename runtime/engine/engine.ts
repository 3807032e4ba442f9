import { REFUSED } from '../../compiler/emit-js/contract.ts';
import type { Compiled } from '../../compiler/index.ts';
import type { Refusal } from '../../compiler/ir/program.ts';
import type { SqlValue, Statement, Store } from '../store/store.ts';
import type { Events } from './events.ts';
import { ReplayLog } from './replay-log.ts';
import { RunningStream, type Revision } from './running-stream.ts';

/** With spare room in the arrays, garbage and the parser, the process peaks at about four times this. */
const DEFAULT_MEMORY_BUDGET = 96 * 2 ** 20;

/** A client that waits for the lock tries every 100 ms, and most give up after 5 s. So it is left free, this long and often. */
const TURN_MS = 110;
const BETWEEN_TURNS_MS = 2000;

export interface EngineOptions {
  /** About how many bytes of rows to hold. */
  readonly memoryBudget?: number;
}

/**
 * Runs a policy in memory, and writes what changed at each checkpoint. The file must already have the policy's schema.
 *
 * Other connections may write between checkpoints. Their events then come first, and the Engine's are applied again on
 * top. When too many have come to keep for that, the Engine takes the write lock until the next checkpoint instead.
 */
export class Engine {
  private readonly streams: readonly RunningStream[];
  private readonly log = new ReplayLog();
  private readonly memoryBudget: number;
  private readonly readVersion: Statement;
  /** The file's `data_version` that memory is based on. */
  private version: SqlValue | undefined;
  private holdsLock = false;
  private unlockedAt = performance.now();
  /** When the lock had last been free for a whole turn. */
  private lastTurn = this.unlockedAt;

  constructor(
    private readonly store: Store,
    { program }: Compiled,
    { memoryBudget = DEFAULT_MEMORY_BUDGET }: EngineOptions = {},
  ) {
    this.memoryBudget = memoryBudget;
    this.streams = program.streams.map((stream) => new RunningStream(stream, store));
    this.readVersion = store.prepare('PRAGMA data_version');
    this.catchUp();
  }

  /** Whether it is time for a checkpoint, which is what lets memory go. */
  get full(): boolean {
    return this.bytes > this.memoryBudget;
  }

  private get bytes(): number {
    return this.streams.reduce((sum, stream) => sum + stream.bytes, 0);
  }

  /**
   * Applies the events from `from` up to `to`, and sets each one's entry in `outcomes`. Returns how many were not plainly
   * counted. The caller may then reuse `cells` and `wide`, and add to `texts`. If it throws, the Engine is spent.
   */
  apply(stream: number, events: Events, from: number, to: number, outcomes: Uint16Array): number {
    const running = this.streams[stream];
    const now = Date.now() * 1000;
    // Whether an event is too old goes by the clock, which another connection may have moved meanwhile.
    if (!this.holdsLock && this.log.isEmpty) this.catchUp();
    if (!this.holdsLock && this.log.isLong && !this.owesTurn) this.takeLock();
    if (!this.holdsLock && !this.log.keep(stream, running.width, events, from, to, now)) this.takeLock();
    return running.apply(events, from, to, outcomes, now);
  }

  /** How outcomes have changed since the last call, because events were applied again on top of another connection's. */
  takeRevisions(): Revision[] {
    return this.streams.flatMap((stream) => stream.revisions.splice(0));
  }

  private get owesTurn(): boolean {
    return this.unlockedAt - this.lastTurn >= BETWEEN_TURNS_MS && performance.now() - this.unlockedAt < TURN_MS;
  }

  refusal(stream: number, outcome: number): Refusal {
    return this.streams[stream].refusals[outcome - REFUSED];
  }

  /** One transaction, which `alsoWrite` joins. If it throws, the file has the last checkpoint and the Engine is spent. */
  checkpoint(alsoWrite?: () => void): void {
    try {
      if (!this.holdsLock) this.takeLock();
      for (const stream of this.streams) stream.save();
      alsoWrite?.();
      this.store.checkInPlace?.();
      this.store.exec('COMMIT');
    } finally {
      this.holdsLock = false;
      if (this.store.inTransaction) this.store.exec('ROLLBACK');
    }
    this.unlockedAt = performance.now();
    if (this.full) this.freeMemory();
  }

  private takeLock(): void {
    const now = performance.now();
    if (now - this.unlockedAt >= TURN_MS) this.lastTurn = now;
    this.store.exec('BEGIN IMMEDIATE');
    this.holdsLock = true;
    this.catchUp();
    this.log.clear();
  }

  /** Rebases on the file if another connection has written to it. */
  private catchUp(): void {
    const [version] = this.readVersion.row() as SqlValue[];
    if (version === this.version) return;
    this.version = version;
    const declined = this.streams.map((stream) => stream.unsavedDeclined());
    for (const stream of this.streams) stream.reload();
    this.log.replay((stream, events, count, now) =>
      this.streams[stream].apply(events, 0, count, new Uint16Array(count), now),
    );
    this.streams.forEach((stream, index) => stream.noteRevisions(declined[index]));
  }

  /** For when this connection has itself written to the stream's tables, which `data_version` does not show. */
  reload(): void {
    this.version = undefined;
    this.catchUp();
  }

  /** Old windows go first. If that is too little, so does everything, and what is still in use is loaded again. */
  private freeMemory(): void {
    for (const stream of this.streams) stream.tidy();
    if (this.bytes > 0.75 * this.memoryBudget) for (const stream of this.streams) stream.reload(true);
  }
}
