import { Failure } from '../errors.ts';
import type { Batch, Place } from './batch.ts';
import { BatchBuilder, ONE_AT_A_TIME, type Memory } from './builder.ts';
import { MAX_RECORD_BYTES, retrying, TOO_LONG } from './faults.ts';
import type { Format, FormatState } from './format.ts';
import type { Segment, SegmentSetting } from './json/segments.ts';
import type { ReadPlan } from './plan.ts';
import { continued, recognise } from './recognise.ts';
import { ringBytes, Window } from './window.ts';

/** Another thread, which parses some of the lines. A segment takes a turn among the batches, and memory like one. */
export interface Helper {
  hasTime(): boolean;
  take(segment: Segment, setting: SegmentSetting): void | Promise<void>;
  /** Returns when it has read every segment. */
  catchUp(): void;
}

export interface ReaderOptions {
  /** Takes each batch. When it has settled, the memory of the batch `memory.batches - 1` before this one must be free. */
  readonly emit: (batch: Batch) => void | Promise<void>;
  readonly memory?: Memory;
  /** A batch ends at every multiple of so many records. */
  readonly every?: number;
  /** Records before this place, which an earlier reader of the same bytes reported, are passed over. */
  readonly resume?: Place;
  /** Takes the place of recognising the format. */
  readonly state?: FormatState;
  /** Sees every byte once. Before a batch is emitted, it has seen exactly those up to the batch's end. */
  readonly consumed?: (bytes: Uint8Array) => void;
  /** Not used with `every`, which needs a count of all records. */
  readonly helper?: Helper;
}

const PIECE_BYTES = 64 * 1024;
const CACHED_BYTES = 256 * 1024;

/**
 * Turns UTF-8 bytes, cut anywhere, into batches of events. It does no I/O and keeps no time. Its methods are
 * asynchronous to load libraries and to wait for `emit`: await each before the next. They throw a `Failure` if the input as a whole
 * cannot be read.
 */
export class Reader {
  private readonly window: Window;
  private readonly builder: BatchBuilder;
  private format: Format | undefined;
  private resume: Place | undefined;
  /** The rest of a line that is past the limit is being dropped. */
  private dropping = false;
  private slotInUse = false;
  /** Set while the slot is being filled for the helper. */
  private holdingFor: SegmentSetting | undefined;
  /** While the format is unknown: the offset in the input to wait for before looking again. */
  private recogniseAt = 0;
  private records = 0;
  /** Offsets in the input: how far `consumed` has seen, and where reading stood at the last flush. */
  private seen = 0;
  private flushedAt = -1;

  constructor(
    private readonly plan: ReadPlan,
    private readonly options: ReaderOptions,
  ) {
    const { memory = ONE_AT_A_TIME } = options;
    this.window = new Window(memory.allocate(ringBytes(memory.batches)));
    this.builder = new BatchBuilder(plan, this.window, memory);
    this.resume = options.resume;
    this.limitBatch();
  }

  /** Known once the start of the input has been read. */
  get state(): FormatState | undefined {
    return this.format?.state;
  }

  /** Whether the bytes so far end between two records. */
  get isAtRest(): boolean {
    return this.window.at === this.window.end && !this.dropping;
  }

  /** Where the next record starts. It may be set at rest and after a flush, to leave out lines that were read elsewhere. */
  get place(): Place {
    return { offset: this.window.offset + this.window.at, line: this.window.line };
  }

  set place({ offset, line }: Place) {
    Object.assign(this.window, { offset: offset - this.window.at, line });
    this.seen = offset;
  }

  /** The bytes are not used after the promise settles. */
  async push(bytes: Uint8Array): Promise<void> {
    const { window } = this;
    for (let from = 0; from < bytes.length; from += PIECE_BYTES) {
      const piece = bytes.subarray(from, from + PIECE_BYTES);
      if (window.room < piece.length) await this.makeRoom();
      window.append(piece);
      if (!this.holdingFor) await this.read(false);
    }
  }

  /** Memory for the next bytes, from which `push` need not copy them. It is good until the reader's next call. */
  async reserve(): Promise<Uint8Array> {
    const { window } = this;
    if (window.room < PIECE_BYTES) await this.makeRoom();
    // What is parsed here should still be in the processor's cache.
    const size = this.holdingFor ? window.room : Math.min(window.room, CACHED_BYTES);
    return window.bytes.subarray(window.end, window.end + size);
  }

  private async makeRoom(): Promise<void> {
    const { window } = this;
    const { helper, every } = this.options;
    await (this.holdingFor && window.at < window.terminated ? this.handOver(this.holdingFor) : this.emitIfAny(true));
    this.reportConsumed();
    window.makeRoom(PIECE_BYTES, this.slotInUse);
    this.slotInUse = false;
    const mayHold = window.isInRing && !this.dropping && every === undefined && helper?.hasTime();
    const state = mayHold ? this.format?.state : undefined;
    this.holdingFor = state?.format !== 'jsonl' ? undefined : { state, ring: window.ring.bytes.buffer };
  }

  private async handOver(setting: SegmentSetting): Promise<void> {
    const { window } = this;
    const segment = { from: window.at, to: window.terminated, offset: window.offset, line: window.line };
    window.at = segment.to;
    this.reportConsumed();
    this.slotInUse = true;
    await this.options.helper!.take(segment, setting);
  }

  private addNotes(last: boolean): void {
    this.options.helper?.catchUp();
    this.builder.notes.push(...(this.format?.notes(last) ?? []));
  }

  /**
   * Emits the records read so far. Returns true if whole lines are held back by an open quote; a second flush that
   * finds the same quote open may give up on it. The `last` flush is that of a reading that is cut short.
   */
  async flush(last = false): Promise<boolean> {
    const { window } = this;
    if (this.holdingFor) await this.read(false);
    const again = this.flushedAt === window.offset + window.at;
    if (again || (this.format?.looksAhead && (last || window.terminated === window.end))) await this.read(true);
    this.addNotes(last);
    await this.emitIfAny();
    const moved = this.flushedAt !== window.offset + window.at;
    this.flushedAt = window.offset + window.at;
    return moved && window.at < window.complete;
  }

  async end(): Promise<void> {
    this.window.ended = true;
    await this.read(false);
    this.addNotes(true);
    await this.emitIfAny();
  }

  private async read(impatient: boolean): Promise<void> {
    const { builder } = this;
    this.holdingFor = undefined;
    while ((await this.readOnce(impatient)) && builder.count === builder.limit) await this.emit(true);
  }

  /** Reads until the batch is at its limit or more bytes are needed. False if nothing can be read yet. */
  private readOnce(impatient: boolean): Promise<boolean> {
    const { window, builder, plan } = this;
    const { state } = this.options;
    const reading = { plan, window, builder };
    return retrying(async () => {
      if (!this.format) window.passByteOrderMark();
      const held = window.offset + window.end;
      if (!this.format && (held >= this.recogniseAt || window.ended || impatient)) {
        this.format = await (state ? continued(reading, state) : recognise(reading));
        // Looking at a long opening again for every few bytes would take time that grows with its square.
        if (held > CACHED_BYTES) this.recogniseAt = Math.min(2 * held, MAX_RECORD_BYTES);
      }
      if (!this.format && held > MAX_RECORD_BYTES) throw new Failure(`line ${window.line}: ${TOO_LONG}`);
      if (!this.format || !this.passOver()) return false;
      this.format.read(impatient);
      if (builder.count < builder.limit && window.at >= window.complete) {
        this.dropping = builder.refuseIfTooLong(window.end);
      }
      return true;
    });
  }

  /** Moves past bytes that are not to be read, and tells whether they are all behind. */
  private passOver(): boolean {
    const { window, resume } = this;
    if (resume && resume.offset > window.offset + window.at) {
      window.at = Math.min(resume.offset - window.offset, window.end);
      if (window.offset + window.at < resume.offset) return false;
      window.line = resume.line;
    }
    this.resume = undefined;
    if (this.dropping) {
      window.at = window.lineEnd();
      this.dropping = window.at === window.end;
    }
    return !this.dropping;
  }

  private async emitIfAny(backlog = false): Promise<void> {
    if (this.builder.count > 0 || this.builder.notes.length > 0) await this.emit(backlog);
  }

  private async emit(backlog: boolean): Promise<void> {
    this.reportConsumed();
    this.slotInUse = true;
    this.records += this.builder.count;
    await this.options.emit(this.builder.build(backlog));
    this.builder.begin();
    this.limitBatch();
  }

  private limitBatch(): void {
    const { every = Infinity } = this.options;
    this.builder.limit = Math.min(this.builder.capacity, every - (this.records % every));
  }

  private reportConsumed(): void {
    const { window } = this;
    this.options.consumed?.(window.bytes.subarray(this.seen - window.offset, window.at));
    this.seen = window.offset + window.at;
  }
}
