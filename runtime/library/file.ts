import { declinedFor, NOT_TAKEN, REFUSED } from '../../compiler/emit-js/contract.ts';
import type { Compiled } from '../../compiler/index.ts';
import type { Declined } from '../../compiler/ir/program.ts';
import type { Stream } from '../../compiler/policy.ts';
import { Failure, UsageError } from '../errors.ts';
import { toSeq } from '../input/builder.ts';
import { findStream } from '../input/plan.ts';
import { DEFAULT_SOURCE, describeGap, expectedOf, Ledger, positionOf } from '../load/ledger.ts';
import { Schedule, type Every } from '../load/schedule.ts';
import { advance } from '../read/advance.ts';
import { type Coverage as RangeCoverage, type RangeOptions, readRange } from '../read/range/range.ts';
import { type PartialHistory, partialHistory, viewsNamedIn } from '../read/coverage.ts';
import { read } from '../read/read.ts';
import type { SqlValue, Store } from '../store/store.ts';
import { describeEvent, EventEncoder } from './encoder.ts';
import { setLimit } from './limits.ts';
import { LineInlet, type LinesOptions, type LinesReport } from './lines.ts';

/** ISO 8601, an epoch number in seconds, milliseconds, microseconds or nanoseconds, or a `Date`. */
export type Time = string | number | bigint | Date;

export type Row = Record<string, SqlValue>;

export interface PutOptions {
  /** The sender's name. */
  readonly source?: string;
  /** The sender's number for this event. One that is not above the last is skipped, and a gap throws. */
  readonly seq?: number | bigint;
  readonly allowGaps?: boolean;
}

/**
 * `not taken`: the event did not pass the stream's `where`. `skipped`: its number had been applied before. `repeat`,
 * `late` and `closed`: an exact stream did not count it.
 */
export type Outcome = 'counted' | 'not taken' | 'skipped' | Declined;

/** An event was not counted. It is kept in `_precomputing_rejects`, and the file can still be used. */
export class UnusableEvent extends Failure {
  override readonly name: string = 'UnusableEvent';

  constructor(
    message: string,
    readonly field: string,
  ) {
    super(message);
  }
}

interface Inlet {
  readonly stream: Stream;
  readonly index: number;
  readonly encoder: EventEncoder;
}

const NO_OPTIONS: PutOptions = {};
const MAX_LINE_INLETS = 16;

/** A file with the Engine running on it. */
export class PrecomputedFile {
  private readonly ledger: Ledger;
  private readonly schedule: Schedule;
  private readonly inlets = new Map<string, Inlet>();
  private readonly lineInlets = new Map<string, LineInlet>();
  private readonly outcome = new Uint16Array(1);
  /** For each checkpoint that the disk has yet to take, oldest first, where its sources stood before it. */
  private readonly unsaved = new Set<Map<string, number>>();
  private closed = false;

  /** Use `open`. */
  constructor(
    private readonly store: Store,
    private readonly compiled: Compiled,
    every: Every | 'manual',
  ) {
    this.ledger = new Ledger(store, compiled);
    // The ledger remembers a checkpoint that failed on a timer, and throws it at the next call.
    this.schedule = new Schedule(
      every === 'manual' ? { events: Infinity } : every,
      () => this.write(),
      () => {},
    );
  }

  /** Counts an event: an object with `ts` (now, if left out) and the stream's fields. Throws `UnusableEvent`. */
  put(stream: string, event: object, options: PutOptions = NO_OPTIONS): Outcome {
    const { ledger } = this;
    this.checkOpen();
    const { engine } = ledger;
    const inlet = this.inlets.get(stream) ?? this.addInlet(stream);
    if (typeof event !== 'object' || event === null || Array.isArray(event))
      throw new UsageError('put needs a stream and one event, as an object');
    const sender = ledger.sender(checkedSource(options.source ?? DEFAULT_SOURCE), options.seq !== undefined);
    let { seq } = sender;
    if (sender.numbered) {
      seq = toSeq(options.seq);
      if (Number.isNaN(seq)) throw new UsageError(`seq must be a whole number from 0 to ${Number.MAX_SAFE_INTEGER}`);
      if (seq <= sender.seq) return 'skipped';
      if (seq > expectedOf(sender) && !options.allowGaps)
        throw new Failure(`${describeGap(sender, seq)}; send them, or pass allowGaps`);
    }

    const events = inlet.encoder.encode(event);
    try {
      engine.apply(inlet.index, events, 0, 1, this.outcome);
    } catch (error) {
      throw ledger.fail(error);
    }
    const outcome = this.outcome[0];
    const refusal = outcome >= REFUSED ? engine.refusal(inlet.index, outcome) : undefined;
    const declined = declinedFor(outcome);
    sender.seq = seq;
    ledger.dirty = true;
    if (refusal) {
      const input = describeEvent(event);
      ledger.reject({ source: sender.source, line: null, stream: inlet.stream.name, reason: refusal.message, input });
    } else if (outcome !== NOT_TAKEN) {
      sender.events++;
      if (!declined) sender.newest = Math.max(sender.newest, events.cells[0]);
    }
    this.added(1);
    if (refusal) throw new UnusableEvent(refusal.message, refusal.field);
    return declined ?? (outcome === NOT_TAKEN ? 'not taken' : 'counted');
  }

  /** Counts log lines, one or many, for a policy with `logs`. Unusable ones are kept and reported, and do not throw. */
  putLines(text: string, options: LinesOptions = NO_OPTIONS): LinesReport {
    this.checkOpen();
    if (typeof text !== 'string') throw new UsageError('putLines needs text, with a line end between lines');
    const { source = DEFAULT_SOURCE, seq, allowGaps, stream, set, time } = options;
    const key = JSON.stringify([checkedSource(source), seq === undefined, allowGaps, stream, set, time]);
    let inlet = this.lineInlets.get(key);
    if (!inlet) {
      if (this.lineInlets.size === MAX_LINE_INLETS) this.lineInlets.clear();
      this.lineInlets.set(key, (inlet = new LineInlet(this.compiled.policy, this.ledger, source, options)));
    }
    return inlet.put(text, seq, (count) => this.added(count));
  }

  /** Resolves once every event so far is safely in the file. */
  async checkpoint(): Promise<void> {
    this.write();
    await this.store.saved?.();
  }

  /** The last number of a source that is in the file; for a source without numbers, how many events it has counted. */
  position(source: string = DEFAULT_SOURCE): number {
    this.checkOpen();
    for (const before of this.unsaved) if (before.has(source)) return before.get(source)!;
    return this.storedPosition(checkedSource(source));
  }

  /** The current rows of an answer or view, those that equal `where` if it is given, or the rows of a SELECT. */
  get<T = Row>(nameOrSql: string, where?: Readonly<Record<string, SqlValue>>): T[] {
    if (typeof nameOrSql !== 'string') throw new UsageError('get needs the name of an answer or view, or a SELECT');
    this.write();
    const { columns, rows } = read(this.store, this.compiled, nameOrSql, where ?? undefined);
    const objects: T[] = [];
    for (const row of rows) objects.push(toObject(columns, row) as T);
    return objects;
  }

  /** Any range of a stream, in steps, from its rollups. */
  range<T = Row>(stream: string, options?: RangeOptions): { rows: T[]; coverage: RangeCoverage } {
    if (typeof stream !== 'string') throw new UsageError('range needs the name of a stream');
    this.write();
    this.store.exec('SAVEPOINT range');
    try {
      const { columns, rows, coverage } = readRange(this.store, this.compiled, stream, options ?? undefined);
      return { rows: Array.from(rows, (row) => toObject(columns, row) as T), coverage };
    } finally {
      this.store.exec('RELEASE range');
    }
  }

  /** What of a view, or of all views, lacks some history because a migration added it. */
  coverage(name?: string): PartialHistory[] {
    const { store, compiled } = this;
    this.write();
    return partialHistory(store, compiled, name === undefined ? compiled.views : viewsNamedIn(compiled, name));
  }

  /** Moves the clock of one stream, or of all, forward without an event. */
  advance(time: Time, stream?: string): void {
    this.write();
    advance(this.store, this.compiled, time, stream);
    try {
      this.ledger.engine.reload();
    } catch (error) {
      throw this.ledger.fail(error);
    }
  }

  /** Sets a quota's limit for one group of its keys, such as `{ customer: 'acme' }`. Null removes it. */
  setLimit(quota: string, keys: Readonly<Record<string, SqlValue>>, limit: number | bigint | null): void {
    this.write();
    setLimit(this.store, this.compiled.policy, quota, keys, limit);
  }

  /** The bytes of a SQLite file with every event so far. */
  async export(): Promise<Uint8Array> {
    this.write();
    return this.store.serialize();
  }

  /** Writes what is waiting and lets go of the file. Closing twice is harmless. */
  async close(): Promise<void> {
    if (this.closed) return;
    try {
      this.write();
    } finally {
      this.closed = true;
      this.store.close();
      await this.store.saved?.();
    }
  }

  private addInlet(name: string): Inlet {
    const { policy } = this.compiled;
    const stream = findStream(policy, String(name));
    const inlet = { stream, index: policy.streams.indexOf(stream), encoder: new EventEncoder(stream) };
    this.inlets.set(name, inlet);
    return inlet;
  }

  private added(events: number): void {
    if (this.ledger.full) this.write();
    else this.schedule.added(events, false, this.ledger.holdsLock);
  }

  private write(): void {
    this.checkOpen();
    if (!this.ledger.dirty) return;
    this.schedule.reset();
    if (!this.store.saved) return this.ledger.checkpoint();
    const before = new Map(this.ledger.waitingSources.map((source) => [source, this.storedPosition(source)]));
    this.ledger.checkpoint();
    this.unsaved.add(before);
    this.store.saved().then(
      () => this.unsaved.delete(before),
      (error) => this.ledger.fail(error),
    );
  }

  private storedPosition(source: string): number {
    const sender = this.ledger.stored(source);
    return sender ? positionOf(sender) : 0;
  }

  private checkOpen(): void {
    if (this.closed) throw new UsageError(`${this.store.path} has been closed`);
  }
}

/** 5 and '5' would be two senders in memory, and neither of them the one in the file. */
function checkedSource(source: unknown): string {
  if (typeof source !== 'string') throw new UsageError('source must be text');
  return source;
}

function toObject(columns: readonly string[], values: readonly SqlValue[]): Row {
  // Assigning to this one name would not make a property.
  if (columns.includes('__proto__')) return Object.fromEntries(columns.map((name, index) => [name, values[index]]));
  const row: Row = {};
  for (let index = 0; index < columns.length; index++) row[columns[index]] = values[index];
  return row;
}
