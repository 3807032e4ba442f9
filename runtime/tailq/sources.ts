// Reads the inputs: one after another, or with --follow all at once and through their rotations.
import { readSync } from 'node:fs';
import type { Events } from '../engine/events.ts';
import { Failure } from '../errors.ts';
import { recordText, unpacker, type Batch } from '../input/batch.ts';
import type { ReadPlan } from '../input/plan.ts';
import { plainSize, type Origin } from '../load/chunks.ts';
import { startFeed, type Feed } from '../load/feed.ts';
import type { Fingerprint } from '../load/fingerprint.ts';
import { Follower, withoutHalfLine } from '../load/follow/follower.ts';
import { closeInput, nameOf, naming, openInput, statInput, STDIN } from '../load/inputs.ts';
import { HOPELESS_RECORDS, Tally } from '../load/tally.ts';
import type { Progress } from '../progress.ts';
import type { FileRead } from '../stream/pipeline.ts';
import type { SpillFile } from '../stream/spill/files.ts';
import type { Settings } from './settings.ts';

export interface Sink {
  /** With an entry of `events` for each target of the plan. */
  take(batch: Batch, events: Events[], read: FileRead | undefined): Promise<void>;
  note(text: string): void;
  /** With --spill: what is known of a named file. */
  readonly recognise?: (path: string, origin: Origin) => Promise<SpillFile>;
}

interface Input {
  readonly path: string;
  readonly origin: Origin;
  readonly file: SpillFile | undefined;
}

const FILES_NAMED = 3;
const COMPARED_BYTES = 4096;

export class Sources {
  readonly tally = new Tally();
  /** A note that holds for many files names the first few. These are the counts of the others. */
  readonly untold = new Map<string, number>();
  private readonly told = new Map<string, number>();
  /** For each followed file that has not been read as far as it went at the start, that size. */
  readonly behind = new Map<string, number>();
  private readonly feeds: Feed[];
  private readonly usable = new Set<string>();
  private readonly aborter = new AbortController();

  constructor(
    private readonly settings: Settings,
    private readonly plan: ReadPlan,
    feed: Feed,
    private readonly sink: Sink,
  ) {
    this.feeds = [feed];
  }

  private get stopped(): boolean {
    return this.aborter.signal.aborted;
  }

  async read(progress?: Progress): Promise<void> {
    const { paths, follow } = this.settings;
    // The spill must know every file before it takes an event from any.
    const opened: Input[] = [];
    if (follow || this.sink.recognise) for (const path of paths) opened.push(await this.open(path));
    if (follow) return this.followAll(opened);
    for (const [index, path] of paths.entries())
      await this.readOne(opened[index] ?? (await this.open(path)), this.feeds[0], progress);
  }

  /** What has been received is still taken. */
  stop(): void {
    this.aborter.abort();
    for (const feed of this.feeds) feed.stop();
  }

  private async open(path: string, opened = openInput(path, this.settings.encoding)): Promise<Input> {
    const isRedirected = path === STDIN && statInput(path).isFile();
    const origin = isRedirected && this.sink.recognise ? asNamedFile(opened) : opened;
    const file = origin.kind === 'named file' ? await naming(path, this.sink.recognise?.(path, origin)) : undefined;
    if (file?.resume) this.sink.note(`${nameOf(path)}: resumed at line ${file.resume.line}`);
    return { path, origin, file };
  }

  private async followAll(inputs: readonly Input[]): Promise<void> {
    const { feeds, behind } = this;
    while (feeds.length < inputs.length) feeds.push(startFeed([]));
    for (const { path, file } of inputs) {
      const size = Number(statInput(path).size);
      if (size > (file?.resume?.offset ?? 0)) behind.set(path, size);
    }
    try {
      await Promise.all(inputs.map((input, index) => this.follow(input, feeds[index])));
    } finally {
      this.stop();
    }
  }

  private async follow(first: Input, feed: Feed): Promise<void> {
    const { paths, encoding } = this.settings;
    const follower = new Follower(first.path, paths, encoding, this.aborter.signal);
    for await (const { path, origin, reason } of follower.files(first.origin)) {
      if (reason) this.sink.note(`${path}: ${reason}`);
      const { file } = reason ? await this.open(path, { ...origin, follow: undefined }) : first;
      await this.readOne({ path, origin, file }, feed);
      this.behind.delete(first.path);
    }
  }

  private async readOne({ path, origin, file }: Input, feed: Feed, progress?: Progress): Promise<void> {
    const { plan, sink, tally, usable, behind } = this;
    const unpack = unpacker();
    let records = 0;
    progress?.start(nameOf(path), plainSize(origin), 'bytes');
    if (file?.resume) usable.add(path);
    const take = async (read: Batch, fingerprint: Fingerprint | undefined): Promise<void> => {
      const batch = origin.follow ? withoutHalfLine(read) : read;
      for (const text of batch.notes) this.note(path, text);
      const faults = batch.faults ?? new Map<number, string>();
      for (const [row, reason] of faults)
        tally.explain(nameOf(path), batch.rows.lines[row], reason, recordText(batch, row));
      tally.rejected += faults.size;
      tally.counted += batch.count - faults.size;
      records += batch.count;
      if (faults.size < batch.count) usable.add(path);
      if (records >= HOPELESS_RECORDS && !usable.has(path)) this.giveUp(path, 'none of its first lines can be read');
      await sink.take(batch, unpack(batch), file && { file, fingerprint });
      progress?.update(batch.end.offset);
      if (!batch.backlog && batch.end.offset >= (behind.get(path) ?? Infinity)) behind.delete(path);
    };
    const readAll = async (): Promise<void> => {
      await feed.read({ origin, plan, resume: file?.resume, withoutFingerprints: !file }, take);
      if (records > 0 && !usable.has(path) && !origin.follow && !this.stopped) this.giveUp(path, 'no line can be read');
    };
    try {
      if (!this.stopped) await naming(path, readAll());
    } finally {
      closeInput(origin);
    }
  }

  private note(path: string, text: string): void {
    const count = (this.told.get(text) ?? 0) + 1;
    this.told.set(text, count);
    if (count <= FILES_NAMED) this.sink.note(`${nameOf(path)}: ${text}`);
    else this.untold.set(text, count - FILES_NAMED);
  }

  private giveUp(path: string, verdict: string): never {
    throw this.tally.hopeless(nameOf(path), verdict);
  }
}

/** A file on stdin can be read again like a named one, unless another program has already taken its start. */
function asNamedFile(origin: Origin): Origin {
  const [atStart, atHand] = [0, null].map((position) => {
    const bytes = Buffer.alloc(COMPARED_BYTES);
    return bytes.subarray(0, readSync(origin.fd, bytes, 0, bytes.length, position));
  });
  if (atStart.equals(atHand)) return { ...origin, kind: 'named file' };
  throw new Failure(
    'stdin: --spill reads a file from its start, and a part of this one has been read; pipe in the rest',
  );
}
