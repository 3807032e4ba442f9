import { accessSync, closeSync, constants, existsSync, fstatSync, openSync, rmSync, statSync } from 'node:fs';
import { isatty } from 'node:tty';
import type { Compiled } from '../../compiler/index.ts';
import { Failure, UsageError } from '../errors.ts';
import type { Batch } from '../input/batch.ts';
import { checkEncoding } from '../input/decode.ts';
import { planReading, type ReadOptions, type ReadPlan } from '../input/plan.ts';
import { ensureSchema } from '../store/schema.ts';
import { openStore } from '../store/sqlite.ts';
import type { Store } from '../store/store.ts';
import type { Bookmark, Bookmarks, Resumption } from './bookmarks.ts';
import { openChunks, type Origin } from './chunks.ts';
import { startFeed, STDIN, type Feed } from './feed.ts';
import type { Fingerprint } from './fingerprint.ts';
import { Intake } from './intake.ts';
import { DEFAULT_SOURCE, Ledger, positionOf } from './ledger.ts';
import { parseEvery, Schedule, type Every } from './schedule.ts';
import { Tally } from './tally.ts';

export interface LoadOptions extends ReadOptions {
  readonly file: string;
  /** Needed for a new file. An existing file brings its own. */
  readonly policy?: Compiled;
  /** Paths, read in turn. The default is `-`, which is stdin. */
  readonly inputs?: readonly string[];
  readonly source?: string;
  readonly allowGaps?: boolean;
  readonly encoding?: string;
  /** A time such as `100ms`, or a number of events. */
  readonly every?: string | number;
  readonly sync?: 'full' | 'normal';
  /** Stops the reading. What has been received is still counted and written. */
  readonly signal?: AbortSignal;
  /** A feed that was started early for these inputs. The load closes it. */
  readonly feed?: Feed;
  /** Filled in as the load goes, for a caller who wants the counts of one that failed. */
  readonly tally?: Tally;
  readonly onReady?: (position: number) => void;
  /** Called once a checkpoint is in the file. */
  readonly onCheckpoint?: (position: number) => void;
  readonly onNote?: (input: string, text: string) => void;
}

/** An input whose first so many records are all unusable is not what the policy is for. */
const HOPELESS_RECORDS = 1000;

/** Feeds the Engine from files or stdin. It prints nothing. If it throws, the events before the fault are in the file. */
export async function load(options: LoadOptions): Promise<Tally> {
  const { file, policy, inputs = [STDIN], tally = new Tally() } = options;
  const feed = options.feed ?? startFeed(inputs);
  try {
    const every = options.every === undefined ? undefined : parseEvery(options.every);
    if (options.encoding !== undefined) await checkEncoding(options.encoding);
    for (const path of inputs) checkInput(path);
    const isNew = !existsSync(file);
    if (isNew && !policy) throw new UsageError(`${file}: no such file; to make it, give its policy with --policy`);

    const store = openStore(file, { access: 'engine', sync: options.sync });
    let abandoned = false;
    const othersWrites = (): unknown => store.prepare('PRAGMA data_version').row()?.[0];
    let writesAtStart: unknown;
    let loader: Loader | undefined;
    try {
      const compiled = ensureSchema(store, policy);
      writesAtStart = othersWrites();
      loader = new Loader(options, store, compiled, feed, tally, every);
      await loader.run(inputs);
      return tally;
    } catch (error) {
      // A new file that holds nothing would only refuse the corrected policy.
      abandoned = isNew && !loader?.acknowledged && writesAtStart !== undefined && writesAtStart === othersWrites();
      throw error;
    } finally {
      store.close();
      if (abandoned && !existsSync(`${file}-wal`)) rmSync(file, { force: true });
    }
  } finally {
    feed.close();
  }
}

function checkInput(path: string): void {
  if (path !== STDIN) accessSync(path, constants.R_OK);
  const stats = path === STDIN ? fstatSync(0) : statSync(path);
  if (stats.isDirectory()) throw new Failure(`${nameOf(path)}: this is a folder, not a file`);
}

const nameOf = (path: string): string => (path === STDIN ? 'stdin' : path);

function openInput(path: string, encoding: string | undefined): Origin {
  const fd = path === STDIN ? 0 : openSync(path, 'r');
  const stats = fstatSync(fd);
  if (stats.isFIFO() || stats.isSocket()) return { fd, encoding, kind: 'pipe' };
  return { fd, encoding, kind: isatty(fd) ? 'terminal' : path !== STDIN && stats.isFile() ? 'named file' : 'file' };
}

class Loader {
  /** Whether a checkpoint has been made. */
  acknowledged = false;
  private readonly plan: ReadPlan;
  private readonly source: string;
  private readonly ledger: Ledger;
  private readonly schedule: Schedule;
  private bookmarks: Bookmarks | undefined;
  private bookmark: Bookmark | undefined;

  constructor(
    private readonly options: LoadOptions,
    private readonly store: Store,
    compiled: Compiled,
    private readonly feed: Feed,
    private readonly tally: Tally,
    private readonly every: Every | undefined,
  ) {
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

  async run(inputs: readonly string[]): Promise<void> {
    const { onReady, onCheckpoint, signal } = this.options;
    const { position } = this;
    const stop = (): void => this.feed.stop();
    signal?.addEventListener('abort', stop);
    try {
      onReady?.(position);
      for (const path of inputs) if (!signal?.aborted) await this.loadInput(path);
      if (!this.acknowledged) onCheckpoint?.(position);
    } finally {
      signal?.removeEventListener('abort', stop);
      this.schedule.reset();
    }
  }

  private async loadInput(path: string): Promise<void> {
    const { options, ledger, plan, tally, source } = this;
    const input = nameOf(path);
    const origin = openInput(path, options.encoding);
    const intake = new Intake({ ledger, plan, tally, source, input, allowGaps: options.allowGaps ?? false });
    let resume: Resumption | undefined;
    const isHopeless = (ended: boolean): boolean =>
      !resume &&
      intake.records > 0 &&
      (intake.records >= HOPELESS_RECORDS ? intake.unreadable + intake.refused : ended ? intake.unreadable : 0) ===
        intake.records;
    let hopeless = false;
    const giveUpIfHopeless = (ended: boolean): void => {
      if (!(hopeless = isHopeless(ended))) return;
      const { lines, reason, example } = tally.causes.find((cause) => cause.input === input) ?? tally.causes[0];
      throw new Failure(
        `${ended ? 'no line' : 'none of its first lines'} can be used\n  line ${lines[0]}: ${reason}\n    ${example}`,
      );
    };

    try {
      resume = await this.findResumption(path, origin);
      intake.unnumbered = resume?.unnumbered ?? 0;
      const every = this.every && 'events' in this.every ? this.every.events : undefined;
      const reading = this.feed.read({ origin, plan, every, resume }, (batch, fingerprint) => {
        for (const text of batch.notes) options.onNote?.(input, text);
        const unusable = intake.unreadable + intake.refused;
        intake.take(batch);
        giveUpIfHopeless(false);
        // An input that has given nothing yet gets no bookmark, so that it can be tried again with other options.
        const usable = resume !== undefined || intake.unreadable + intake.refused < intake.records;
        if (fingerprint && usable && batch.count > 0) {
          this.mark(batch, fingerprint, unusable === intake.unreadable + intake.refused, intake.unnumbered);
        }
        if (ledger.full) this.checkpoint();
        else if (batch.count > 0) this.schedule.added(batch.count, batch.backlog);
      });
      // Preparing the Engine takes a moment, which the other thread can use to parse.
      void ledger.engine;
      await reading;
      giveUpIfHopeless(!options.signal?.aborted);
      if (resume && intake.records === 0 && !options.signal?.aborted)
        options.onNote?.(input, 'all of it was loaded before');
      else if (resume)
        options.onNote?.(input, `resumed at line ${resume.line}; the lines before it were loaded earlier`);
    } catch (error) {
      if (error instanceof Failure && !ledger.failed) error.message = `${input}: ${error.message}`;
      throw error;
    } finally {
      if (origin.fd !== 0 && origin.kind.endsWith('file')) closeSync(origin.fd);
      if ((ledger.dirty && !hopeless) || ledger.failed) this.checkpoint();
    }
  }

  private async findResumption(path: string, origin: Origin): Promise<Resumption | undefined> {
    const { onNote, signal } = this.options;
    this.bookmarks = undefined;
    if (origin.kind !== 'named file') {
      if (path !== STDIN && !this.plan.numbered)
        onNote?.(path, 'this is not a regular file, so all of it is counted on every run');
      return undefined;
    }
    const { Bookmarks } = await import('./bookmarks.ts');
    this.bookmarks = new Bookmarks(this.store, path, this.plan, this.source);
    const found = await this.bookmarks.find(await openChunks(origin, signal));
    if (found !== 'changed') return found;
    if (!this.plan.numbered && !signal?.aborted)
      onNote?.(path, 'it starts like a file loaded before but differs further on, so it is counted as a new one');
    return undefined;
  }

  private mark(batch: Batch, fingerprint: Fingerprint, counted: boolean, unnumbered: number): void {
    const { end, rows, unterminated } = batch;
    const tail = unterminated
      ? { offset: end.offset - (rows.spans[1] - rows.spans[0]), line: rows.lines[0], counted }
      : null;
    this.bookmark = { ...end, ...fingerprint, tail, unnumbered };
  }

  private checkpoint(): void {
    const { bookmark, position } = this;
    this.schedule.reset();
    this.ledger.checkpoint(() => bookmark && this.bookmarks?.write(bookmark));
    this.bookmark = undefined;
    this.acknowledged = true;
    this.options.onCheckpoint?.(position);
  }
}
