import type { InputField } from '../../compiler/policy.ts';
import type { Query } from '../../compiler/query.ts';
import type { Events } from '../engine/events.ts';
import type { Batch } from '../input/batch.ts';
import type { Fingerprint } from '../load/fingerprint.ts';
import { CellRing } from './cell-ring.ts';
import { Aggregation } from './groups/aggregation.ts';
import { RingQuery } from './ring-query.ts';
import { DEFAULT_RING, type RingLimit } from './ring.ts';
import { hopsOf, type ClosedWindow, type RunningQuery } from './running.ts';
import type { SpillFile } from './spill/files.ts';
import type { Spill } from './spill/spill.ts';
import { WindowQuery } from './window-query.ts';

export type { ClosedWindow, Counts, RunningQuery } from './running.ts';

export interface Subscription {
  readonly query: Query;
  /** Gets each window once, in order. It must not call the Pipeline. */
  readonly onWindow: (window: ClosedWindow) => void;
  readonly spill?: Spill;
}

/** Times are in milliseconds. */
export interface PipelineOptions {
  /** With Infinity, nothing is late and everything closes at the end. */
  readonly lateness?: number;
  readonly idle?: number;
  readonly ring?: RingLimit;
  readonly maxGroups?: number;
  readonly top?: number;
  /** The wall clock. */
  readonly now?: () => number;
  /** Called once for each silence that starts to move the watermark. */
  readonly onIdle?: () => void;
}

/** Where a batch comes from, if that is a file which a spill can have read again. */
export interface FileRead {
  readonly file: SpillFile;
  readonly fingerprint: Fingerprint | undefined;
}

const DEFAULT_LATENESS_MS = 10_000;
const DEFAULT_IDLE_MS = 30_000;

const toMicros = (ms: number): number => Math.round(ms * 1000);

/** Runs queries over one flow of events, whose cells follow `inputs`. */
export class Pipeline {
  readonly inputs: readonly InputField[];
  readonly needsTime: boolean;
  readonly queries: readonly RunningQuery[];
  private readonly windowed: WindowQuery[] = [];
  private readonly overRing: RingQuery[] = [];
  private ring: CellRing | undefined;
  private readonly now: () => number;
  private hasEnded = false;

  constructor(
    subscriptions: readonly Subscription[],
    private readonly options: PipelineOptions = {},
  ) {
    const { now = () => Date.now() } = options;
    this.now = () => toMicros(now());
    this.inputs = sharedInputs(subscriptions.map(({ query }) => query));
    this.needsTime = subscriptions.some(({ query }) => hopsOf(query));
    this.queries = subscriptions.map((subscription) => this.start(subscription));
  }

  /** While it is set nothing closes, so nothing becomes late. It is for catching up on several files in turn. */
  set holding(isHeld: boolean) {
    for (const query of this.windowed) query.isHeld = isHeld;
  }

  /** Events that `areStamped` had no time of their own. Like those from the future, they have no say in the clock. */
  write(events: Events, from: number, to: number, areStamped = false): void {
    this.route(events, from, to, this.now(), areStamped);
    for (const query of this.windowed) query.commit();
  }

  /** Takes the readable records of a batch. A file that is read for a spill serves just that one query. */
  take(batch: Batch, events: Events, read?: FileRead): void {
    const now = this.now();
    const route = (from: number, to: number): void => this.route(events, from, to, now, false, batch.rows.spans);
    if (read) {
      if (this.queries.length > 1) throw new Error('a file that is resumed cannot feed several queries');
      const fresh = read.file.enter(batch, events.cells, 1 + this.inputs.length);
      forReadable(batch, 0, fresh, (from, to) => this.windowed[0].replay(events, from, to));
      forReadable(batch, fresh, batch.count, route);
      read.file.leave(read.fingerprint);
    } else forReadable(batch, 0, batch.count, route);
    for (const query of this.windowed) query.commit();
  }

  /** Looks at the wall clock. Call it only while input is awaited, since the time since the last event counts as silence. */
  tick(): void {
    if (this.hasEnded) return;
    const now = this.now();
    const isIdle = (): boolean => this.windowed.some((query) => query.isIdle);
    const wasIdle = isIdle();
    for (const query of this.windowed) query.tick(now);
    if (!wasIdle && isIdle()) this.options.onIdle?.();
  }

  /** Closes every window, and answers the queries over the ring. */
  end(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    for (const query of [...this.windowed, ...this.overRing]) query.end();
  }

  private route(events: Events, from: number, to: number, now: number, areStamped: boolean, spans?: Int32Array): void {
    if (this.hasEnded) throw new Error('events came after the end');
    for (const query of this.windowed) query.write(events, from, to, now, areStamped);
    this.ring?.copy(events, from, to, spans);
  }

  private start({ query, onWindow, spill }: Subscription): RunningQuery {
    const { lateness = DEFAULT_LATENESS_MS, idle = DEFAULT_IDLE_MS, ring = DEFAULT_RING } = this.options;
    const { maxGroups, top } = this.options;
    const width = 1 + this.inputs.length;
    const aggregate = (): Aggregation => new Aggregation(query, this.inputs, { maxGroups, top });
    if (query.window === null) {
      this.overRing.push(new RingQuery((this.ring ??= new CellRing(ring, width)), aggregate, onWindow));
      return this.overRing.at(-1)!;
    }
    const timing = { hops: hopsOf(query), lateness: toMicros(lateness), idle: toMicros(idle) };
    this.windowed.push(new WindowQuery({ ...timing, aggregation: aggregate(), width, spill, onWindow }));
    return this.windowed.at(-1)!;
  }
}

/** Each path once. It is read as a number only if every query reads it so. */
function sharedInputs(queries: readonly Query[]): InputField[] {
  const byPath = new Map<string, InputField>();
  for (const input of queries.flatMap(({ inputs }) => inputs)) {
    const path = JSON.stringify(input.path);
    if (!byPath.has(path) || !input.numeric) byPath.set(path, input);
  }
  return [...byPath.values()];
}

function forReadable({ faults }: Batch, from: number, to: number, take: (from: number, to: number) => void): void {
  let first = from;
  if (faults) {
    for (let row = from; row < to; row++) {
      if (!faults.has(row)) continue;
      if (first < row) take(first, row);
      first = row + 1;
    }
  }
  if (first < to) take(first, to);
}
