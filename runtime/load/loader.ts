import type { Compiled } from '../../compiler/index.ts';
import type { Failure } from '../errors.ts';
import type { Batch } from '../input/batch.ts';
import { planReading, type ReadPlan } from '../input/plan.ts';
import type { Store } from '../store/store.ts';
import type { Bookmarks, Resumption } from './bookmarks.ts';
import { openChunks, plainSize, type Origin } from './chunks.ts';
import type { Feed } from './feed.ts';
import { closeInput, nameOf, naming, openInput, STDIN } from './inputs.ts';
import { Intake } from './intake.ts';
import { DEFAULT_SOURCE, Ledger, positionOf } from './ledger.ts';
import type { LoadOptions } from './load.ts';
import type { Take } from './pump.ts';
import { Schedule, type Every } from './schedule.ts';
import { HOPELESS_RECORDS, type Tally } from './tally.ts';

export interface Setting {
  readonly store: Store;
  readonly compiled: Compiled;
  readonly feed: Feed;
  readonly tally: Tally;
  readonly every: Every | undefined;
  /** Whether this load made the file. */
  readonly isNew: boolean;
}

/** An open input, and what earlier runs have left of it. */
export interface Input {
  readonly path: string;
  readonly name: string;
  readonly origin: Origin;
  readonly bookmarks?: Bookmarks;
  readonly resume?: Resumption;
}

/** Keeps a record of how far an input has been applied. `write` runs inside each checkpoint. */
interface Keeper {
  write(): void;
}

/** Takes inputs through the feed and the Engine into an open file. Each input ends with a checkpoint. */
export class Loader {
  /** Whether a checkpoint has been made. */
  acknowledged = false;
  readonly plan: ReadPlan;
  /** If checkpoints go by a number of records, that number. */
  readonly every: number | undefined;
  private readonly source: string;
  private readonly ledger: Ledger;
  private readonly schedule: Schedule;
  private readonly keepers = new Set<Keeper>();
  private readonly aborter = new AbortController();
  private bookmarker: ((path: string) => Bookmarks) | undefined;

  constructor(
    readonly options: LoadOptions,
    private readonly setting: Setting,
  ) {
    const { store, compiled, every, feed } = setting;
    this.plan = planReading(compiled.policy, options);
    this.every = every && 'events' in every ? every.events : undefined;
    this.source = options.source ?? DEFAULT_SOURCE;
    this.ledger = new Ledger(store, compiled);
    // The ledger remembers a failed checkpoint, and throws it at its next use.
    this.schedule = new Schedule(every, () => this.checkpoint(), this.stop);
    this.signal.addEventListener('abort', () => feed.stop());
  }

  private get position(): number {
    return positionOf(this.ledger.sender(this.source, this.plan.numbered));
  }

  get holdsNothing(): boolean {
    return this.setting.isNew && !this.acknowledged;
  }

  /** Aborts when reading is to stop. What has been received is still counted. */
  get signal(): AbortSignal {
    return this.aborter.signal;
  }

  get stopped(): boolean {
    return this.signal.aborted;
  }

  readonly stop = (): void => this.aborter.abort();

  /** Frames the work on the inputs with `ready` and at least one `ok`. */
  async run(work: () => Promise<void>): Promise<void> {
    const { onReady, onCheckpoint, signal } = this.options;
    const { position } = this;
    signal?.addEventListener('abort', this.stop);
    if (signal?.aborted) this.stop();
    try {
      onReady?.(position);
      await work();
      if (!this.acknowledged) onCheckpoint?.(position);
    } finally {
      signal?.removeEventListener('abort', this.stop);
      this.schedule.reset();
    }
  }

  /** The caller closes `origin`. */
  async open(path: string, opened?: Origin): Promise<Input> {
    const origin = opened ?? openInput(path, this.options.encoding);
    const input = { path, name: nameOf(path), origin };
    if (origin.kind !== 'named file') {
      if (path !== STDIN && !this.plan.numbered)
        this.note(input, 'this is not a regular file, so all of it is counted on every run');
      return input;
    }
    try {
      const bookmarks = await this.bookmarksOf(path);
      const finding = bookmarks.find(() => openChunks(origin, this.signal));
      return { ...input, bookmarks, resume: await naming(path, finding) };
    } catch (error) {
      // Cutting the bytes short can make an error of its own.
      if (this.stopped) return input;
      if (!opened) closeInput(origin);
      throw error;
    }
  }

  async bookmarksOf(path: string): Promise<Bookmarks> {
    const { bookmarker } = await import('./bookmarks.ts');
    return (this.bookmarker ??= bookmarker(this.setting.store, this.plan, this.source))(path);
  }

  /** Applies an input's records in their own order. */
  async read(input: Input, feed?: Feed, amend?: (batch: Batch) => Batch): Promise<void> {
    const { name, bookmarks, resume, origin } = input;
    const intake = this.intake();
    intake.unnumbered = resume?.unnumbered ?? 0;
    const take: Take = (read, fingerprint) => {
      const batch = amend?.(read) ?? read;
      intake.take(batch, name);
      if (batch.count === 0) return;
      // An input that has given nothing yet gets no bookmark, so that it can be tried again with other options.
      if (resume || !intake.nothingUsable) {
        if (fingerprint) bookmarks?.advance(batch, fingerprint, intake);
      } else if (intake.records >= HOPELESS_RECORDS) throw this.givingUp(name, 'none of its first lines can be used');
      this.added(batch.count, batch.backlog);
    };
    const readAll = async (): Promise<void> => {
      if (origin.follow) this.noteResumption(input, Infinity);
      await this.feedFrom(input, take, feed);
      if (this.stopped || origin.follow) return;
      this.noteResumption(input, intake.records);
      if (resume || intake.records === 0 || !intake.nothingUsable) return;
      if (intake.unreadable === intake.records) throw this.givingUp(name, 'no line can be read');
      // The policy is the likely fault, and a file that has it would refuse the corrected one.
      if (this.holdsNothing) throw this.givingUp(name, 'no line can be used');
    };
    await this.keeping({ write: () => bookmarks?.write() }, () => naming(input.path, readAll()));
  }

  async feedFrom(input: Input, take: Take, feed = this.setting.feed): Promise<void> {
    if (this.stopped) return;
    const { origin, resume, name } = input;
    const progress = origin.follow ? undefined : this.options.progress;
    progress?.start(name, plainSize(origin), 'bytes');
    const reading = feed.read({ origin, plan: this.plan, resume, every: this.every }, (batch, fingerprint) => {
      for (const text of batch.notes) this.note(input, text);
      if (batch.backlog) progress?.update(batch.end.offset);
      return take(batch, fingerprint);
    });
    // The Engine is made on first use. That takes a moment, which the other thread can use to parse.
    await Promise.all([reading, Promise.resolve().then(() => this.ledger.engine)]);
  }

  /** Runs `work` with `keeper` in every checkpoint, and makes the last one, even after a failure. */
  async keeping(keeper: Keeper, work: () => Promise<unknown>): Promise<void> {
    this.keepers.add(keeper);
    try {
      await work();
    } finally {
      this.checkpointIfDirty();
      this.keepers.delete(keeper);
    }
  }

  intake(): Intake {
    const { ledger, plan, source } = this;
    return new Intake({ ledger, plan, source, tally: this.setting.tally, allowGaps: this.options.allowGaps ?? false });
  }

  /** Notes records that have been applied, and makes a checkpoint if one is due. */
  added(records: number, backlog: boolean): void {
    if (this.ledger.full) this.checkpoint();
    else this.schedule.added(records, backlog, this.ledger.holdsLock);
  }

  note({ name }: Input, text: string): void {
    this.options.onNote?.(name, text);
  }

  noteResumption(input: Input, newRecords: number): void {
    if (!input.resume) return;
    const resumed = `resumed at line ${input.resume.line}; the lines before it were loaded earlier`;
    this.note(input, newRecords === 0 ? 'all of it was loaded before' : resumed);
  }

  givingUp(name: string, verdict: string): Failure {
    this.ledger.restoreSenders();
    // A file that was made for this input is not worth keeping for its rejects.
    if (this.holdsNothing) this.ledger.dirty = false;
    return this.setting.tally.hopeless(name, verdict);
  }

  /** A checkpoint that is not announced, for when no event waits. */
  commit(): void {
    this.schedule.reset();
    this.ledger.checkpoint(() => this.keepers.forEach((keeper) => keeper.write()));
  }

  checkpointIfDirty(): void {
    if (this.ledger.dirty) this.checkpoint();
  }

  private checkpoint(): void {
    const { position } = this;
    this.commit();
    for (const revision of this.ledger.engine.takeRevisions()) this.setting.tally.revise(revision);
    this.acknowledged = true;
    this.options.onCheckpoint?.(position);
  }
}
