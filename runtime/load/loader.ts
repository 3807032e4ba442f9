import type { Compiled } from '../../compiler/index.ts';
import { Failure } from '../errors.ts';
import { planReading, type ReadPlan } from '../input/plan.ts';
import type { Store } from '../store/store.ts';
import type { Bookmarks, Resumption } from './bookmarks.ts';
import { openChunks, type Origin } from './chunks.ts';
import type { Feed } from './feed.ts';
import { closeInput, nameOf, openInput, STDIN } from './inputs.ts';
import { Intake } from './intake.ts';
import { DEFAULT_SOURCE, Ledger, positionOf } from './ledger.ts';
import type { LoadOptions } from './load.ts';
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

/** Takes inputs through the feed and the Engine into an open file. Each input ends with a checkpoint. */
export class Loader {
  /** Whether a checkpoint has been made. */
  acknowledged = false;
  private readonly plan: ReadPlan;
  private readonly source: string;
  private readonly ledger: Ledger;
  private readonly schedule: Schedule;
  private bookmarksOf: ((path: string) => Bookmarks) | undefined;
  private bookmarks: Bookmarks | undefined;

  constructor(
    private readonly options: LoadOptions,
    private readonly setting: Setting,
  ) {
    const { store, compiled, every, feed } = setting;
    this.plan = planReading(compiled.policy, options);
    this.source = options.source ?? DEFAULT_SOURCE;
    this.ledger = new Ledger(store, compiled);
    // The ledger remembers a failed checkpoint, and throws it at its next use.
    this.schedule = new Schedule(
      every,
      () => this.checkpoint(),
      () => feed.stop(),
    );
  }

  private get position(): number {
    return positionOf(this.ledger.sender(this.source, this.plan.numbered));
  }

  private get holdsNothing(): boolean {
    return this.setting.isNew && !this.acknowledged;
  }

  private get stopped(): boolean {
    return this.options.signal?.aborted ?? false;
  }

  async run(inputs: readonly string[]): Promise<void> {
    const { onReady, onCheckpoint, signal } = this.options;
    const { position } = this;
    const stop = (): void => this.setting.feed.stop();
    signal?.addEventListener('abort', stop);
    try {
      onReady?.(position);
      for (const path of inputs) if (!this.stopped) await this.loadInput(path);
      if (!this.acknowledged) onCheckpoint?.(position);
    } finally {
      signal?.removeEventListener('abort', stop);
      this.schedule.reset();
    }
  }

  private async loadInput(path: string): Promise<void> {
    const { ledger } = this;
    const origin = openInput(path, this.options.encoding);
    try {
      await this.read(nameOf(path), origin, await this.findResumption(path, origin));
    } catch (error) {
      if (error instanceof Failure && !ledger.failed) error.message = `${nameOf(path)}: ${error.message}`;
      throw error;
    } finally {
      closeInput(origin);
      if (ledger.dirty) this.checkpoint();
    }
  }

  private async read(input: string, origin: Origin, resume: Resumption | undefined): Promise<void> {
    const { options, ledger, plan, source } = this;
    const { feed, tally, every } = this.setting;
    const intake = new Intake({ ledger, plan, tally, source, input, allowGaps: options.allowGaps ?? false });
    intake.unnumbered = resume?.unnumbered ?? 0;
    const job = { origin, plan, resume, every: every && 'events' in every ? every.events : undefined };
    const reading = feed.read(job, (batch, fingerprint) => {
      for (const text of batch.notes) options.onNote?.(input, text);
      intake.take(batch);
      if (batch.count === 0) return;
      // An input that has given nothing yet gets no bookmark, so that it can be tried again with other options.
      if (resume || !intake.nothingUsable) {
        if (fingerprint) this.bookmarks?.advance(batch, fingerprint, intake);
      } else if (intake.records >= HOPELESS_RECORDS) this.giveUp(input, 'none of its first lines can be used');
      if (ledger.full) this.checkpoint();
      else this.schedule.added(batch.count, batch.backlog);
    });
    // The Engine is made on first use. That takes a moment, which the other thread can use to parse.
    await Promise.all([reading, Promise.resolve().then(() => ledger.engine)]);
    if (this.stopped) return;
    if (resume) {
      const resumed = `resumed at line ${resume.line}; the lines before it were loaded earlier`;
      options.onNote?.(input, intake.records === 0 ? 'all of it was loaded before' : resumed);
    } else if (intake.records > 0 && intake.nothingUsable) {
      if (intake.unreadable === intake.records) this.giveUp(input, 'no line can be read');
      // The policy is the likely fault, and a file that has it would refuse the corrected one.
      if (this.holdsNothing) this.giveUp(input, 'no line can be used');
    }
  }

  private giveUp(input: string, verdict: string): never {
    this.ledger.restoreSenders();
    // A file that was made for this input is not worth keeping for its rejects.
    if (this.holdsNothing) this.ledger.dirty = false;
    throw this.setting.tally.hopeless(input, verdict);
  }

  private async findResumption(path: string, origin: Origin): Promise<Resumption | undefined> {
    this.bookmarks = undefined;
    if (origin.kind !== 'named file') {
      if (path !== STDIN && !this.plan.numbered)
        this.options.onNote?.(path, 'this is not a regular file, so all of it is counted on every run');
      return undefined;
    }
    this.bookmarksOf ??= (await import('./bookmarks.ts')).bookmarker(this.setting.store, this.plan, this.source);
    this.bookmarks = this.bookmarksOf(path);
    return this.bookmarks.find(() => openChunks(origin, this.options.signal));
  }

  private checkpoint(): void {
    const { position } = this;
    this.schedule.reset();
    this.ledger.checkpoint(() => this.bookmarks?.write());
    this.acknowledged = true;
    this.options.onCheckpoint?.(position);
  }
}
