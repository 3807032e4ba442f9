import type { Compiled } from '../../compiler/index.ts';
import { MICROS, toTime } from '../../compiler/values/time.ts';
import { Engine } from '../engine/engine.ts';
import { StoreFailure, UsageError } from '../errors.ts';
import { Templates } from '../logs/templates.ts';
import type { Statement, Store } from '../store/store.ts';

export const DEFAULT_SOURCE = 'default';

const REJECTS_KEPT = 100_000;

/** Rejects wait in memory for the next checkpoint. At either limit, it is due. */
const MAX_WAITING_REJECTS = 20_000;
const MAX_WAITING_CHARACTERS = 8 * 1024 * 1024;

export interface Reject {
  readonly source: string;
  readonly line: number | null;
  readonly stream: string | null;
  readonly reason: string;
  readonly input: string;
}

/** A sender's standing, which includes the events that wait for a checkpoint. */
export interface Sender {
  readonly source: string;
  readonly numbered: boolean;
  /** The last number applied, or -1 before the first. It means nothing unless the source is numbered. */
  seq: number;
  events: number;
  /** In microseconds. */
  newest: number;
}

/** What `ready` and `ok` report. */
export const positionOf = ({ numbered, seq, events }: Sender): number => (numbered ? Math.max(seq, 0) : events);

/** The number that must come next. A new sender may also start at 0. */
export const expectedOf = ({ seq }: Sender): number => Math.max(seq, 0) + 1;

export const describeGap = (sender: Sender, seq: number): string =>
  `expected number ${expectedOf(sender)} from source "${sender.source}", but got ${seq}, so events are missing`;

/** An Engine with its records of senders and unusable input, which reach the file in the same transactions as the rows. */
export class Ledger {
  /** Whether anything waits for a checkpoint. Whoever applies events or changes a sender sets it. */
  dirty = false;
  private madeEngine: Engine | undefined;
  private madeTemplates: Templates | undefined;
  private readonly senders = new Map<string, Sender>();
  private rejects: Reject[] = [];
  private rejectCharacters = 0;
  private selectSender: Statement | undefined;
  private upsertSender: Statement | undefined;
  private failure: StoreFailure | undefined;

  constructor(
    private readonly store: Store,
    private readonly compiled: Compiled,
  ) {}

  /** Throws once it has failed, since memory and file then disagree. */
  get engine(): Engine {
    if (this.failure) throw this.failure;
    return (this.madeEngine ??= new Engine(this.store, this.compiled));
  }

  /** Only for a policy with `logs`. */
  get templates(): Templates {
    return (this.madeTemplates ??= new Templates(this.store, this.compiled.policy.logs!));
  }

  /** Whether other writers must wait for the next checkpoint. */
  get holdsLock(): boolean {
    return this.store.inTransaction;
  }

  /** Whether memory is short, so that a checkpoint should come before much more is applied. */
  get full(): boolean {
    return (
      this.engine.full ||
      this.madeTemplates?.full ||
      this.rejects.length >= MAX_WAITING_REJECTS ||
      this.rejectCharacters >= MAX_WAITING_CHARACTERS
    );
  }

  /** The sender as the file has it. */
  stored(source: string): Sender | undefined {
    this.selectSender ??= this.store.prepare(
      'SELECT seq, events, newest, numbered FROM _precomputing_sources WHERE source = ?',
    );
    const row = this.selectSender.row([source]);
    if (!row) return undefined;
    const [seq, events, newest, numbered] = row;
    const micros = newest === null ? -Infinity : (toTime(newest) ?? -Infinity);
    return { source, numbered: numbered === 1, seq: Number(seq), events: Number(events), newest: micros };
  }

  /** The sources whose positions the next checkpoint may change. */
  get waitingSources(): string[] {
    return [...this.senders.keys()];
  }

  /** The record to update. It is good until the next checkpoint. */
  sender(source: string, numbered: boolean): Sender {
    let sender = this.senders.get(source);
    if (!sender || (sender.numbered !== numbered && isUnused(sender))) {
      sender = this.stored(source) ?? { source, numbered, seq: -1, events: 0, newest: -Infinity };
      this.senders.set(source, sender);
    }
    if (sender.numbered === numbered) return sender;
    throw new UsageError(
      `source "${source}" has sent events ${sender.numbered ? 'with' : 'without'} sequence numbers, and a source is ` +
        `either numbered or not; ${sender.numbered ? 'number these too (--seq), or ' : ''}give them another source (--source)`,
    );
  }

  /** Takes back the numbers used since the last checkpoint. No event may have been counted since. */
  restoreSenders(): void {
    this.senders.clear();
  }

  reject(reject: Reject): void {
    this.rejects.push(reject);
    this.rejectCharacters += reject.input.length;
    this.dirty = true;
  }

  /** Returns once everything is in the file. `alsoWrite` runs inside the transaction. */
  checkpoint(alsoWrite?: () => void): void {
    const { engine } = this;
    try {
      engine.checkpoint(() => {
        this.writeSenders();
        this.writeRejects();
        this.madeTemplates?.write();
        alsoWrite?.();
      });
    } catch (error) {
      throw this.fail(error);
    }
    this.senders.clear();
    this.rejects = [];
    this.rejectCharacters = 0;
    this.dirty = false;
  }

  /** For an error in the middle of applying or writing events. Nothing that waits may reach the file after it. */
  fail(error: unknown): StoreFailure {
    const { store } = this;
    const cause = (error as Error).message.replace(`${store.path}: `, '');
    const message = `${store.path}: ${cause}; the file holds everything up to its last checkpoint`;
    this.failure ??= new StoreFailure(message, { cause: error });
    this.dirty = true;
    try {
      if (store.inTransaction) store.exec('ROLLBACK');
    } catch {
      // Closing the file rolls it back too, and the first error is the one to tell.
    }
    return this.failure;
  }

  private writeSenders(): void {
    this.upsertSender ??= this.store.prepare(
      'INSERT OR REPLACE INTO _precomputing_sources (source, seq, events, newest, numbered) VALUES (?, ?, ?, ?, ?)',
    );
    for (const sender of this.senders.values()) {
      const newest = Number.isFinite(sender.newest) ? sender.newest / MICROS : null;
      if (!isUnused(sender))
        this.upsertSender.run([sender.source, positionOf(sender), sender.events, newest, Number(sender.numbered)]);
    }
  }

  private writeRejects(): void {
    if (this.rejects.length === 0) return;
    const { store } = this;
    const insert = store.prepare(
      'INSERT INTO _precomputing_rejects (source, line, stream, reason, input) VALUES (?, ?, ?, ?, ?)',
    );
    for (const { source, line, stream, reason, input } of this.rejects)
      insert.run([source, line, stream, reason, input]);
    store.exec(
      `DELETE FROM _precomputing_rejects WHERE id <= (SELECT max(id) FROM _precomputing_rejects) - ${REJECTS_KEPT}`,
    );
  }
}

const isUnused = ({ seq, events }: Sender): boolean => seq < 0 && events === 0;
