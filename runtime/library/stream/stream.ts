import { sameName } from '../../../compiler/check/names.ts';
import { compileQuery } from '../../../compiler/index.ts';
import type { Query } from '../../../compiler/query.ts';
import type { Zone } from '../../../compiler/values/zone.ts';
import { UsageError } from '../../errors.ts';
import { excerpt } from '../../input/faults.ts';
import { isoTime } from '../../read/iso-time.ts';
import type { Store } from '../../store/store.ts';
import type { ClosedWindow, PipelineOptions } from '../../stream/pipeline.ts';
import { DEFAULT_RING, type Ring } from '../../stream/ring.ts';
import { hopsOf } from '../../stream/running.ts';
import { DEFAULT_NAME, Spill } from '../../stream/spill/spill.ts';
import { parseZone } from '../../zone.ts';
import { host } from '../node-host.ts';
import { Answers } from './answers.ts';
import { ContinuousQuery } from './continuous.ts';
import { parseLine } from './json.ts';
import { Lane } from './lane.ts';
import { pipelineOptions, type StreamOptions } from './options.ts';
import { Recorder } from './recorder.ts';
import { rowsOf, type Findings, type StreamRow } from './rows.ts';
import { tapeRing, type Tape } from './tape.ts';
import { startTicking } from './ticker.ts';
import { EventTimes } from './times.ts';

export interface ContinuousOptions {
  /** Its view in the spill file. The default is `answer`, then `answer_2` and so on. */
  readonly name?: string;
}

export interface QueryResult<Row = StreamRow> extends Findings {
  readonly rows: Row[];
  readonly coverage: {
    /** The earliest and latest time in ISO 8601, or null if no event has one. */
    readonly first: string | null;
    readonly last: string | null;
    readonly events: number;
    /** Older events that the ring no longer holds. */
    readonly missing: number;
  };
}

export interface StreamReport {
  readonly events: number;
  /** Lines without a JSON object. They count for nothing else. */
  readonly malformed: number;
  readonly firstMalformed: string | null;
}

const USUAL_NAME = new RegExp(`^${DEFAULT_NAME}(_\\d+)?$`);

/** Events in, windows out. It keeps aggregates for continuous queries, and the newest events for others. */
export class Stream {
  private readonly settings: PipelineOptions;
  private readonly zone: Zone;
  private readonly times: EventTimes;
  private readonly ring: Ring<Tape>;
  private readonly recorder = new Recorder();
  private readonly store: Store | undefined;
  private readonly answers: Answers[] = [];
  /** Queries that begin at the same event share a lane, and so the reading of each event. */
  private starting: Answers[] = [];
  private readonly lanes: Lane[] = [];
  private stopTicking: (() => void) | undefined;
  private isFlushComing = false;
  private hasEnded = false;
  /** What went wrong with the spill, perhaps on a timer. Every later call throws it. */
  private failure: unknown;
  private malformed = 0;
  private firstMalformed: string | null = null;

  constructor(private readonly options: StreamOptions = {}) {
    this.settings = pipelineOptions(options);
    this.zone = parseZone('zone', options.zone);
    this.times = new EventTimes(options.time, options.now ?? (() => Date.now()), this.zone);
    this.ring = tapeRing(this.settings.ring ?? DEFAULT_RING);
    this.store = options.spill === undefined ? undefined : host.openSpill(options.spill);
  }

  /** Takes an object, which is copied, or a line of JSON. */
  write(event: object | string): void {
    if (this.hasEnded) throw this.failure ?? new UsageError('the stream has ended');
    if (typeof event === 'string') return this.writeLine(event);
    if (typeof event !== 'object' || event === null || Array.isArray(event))
      throw new UsageError('write needs one event: an object or a line of JSON');
    if (ArrayBuffer.isView(event))
      throw new UsageError('write needs one event, not bytes; split them into lines first, as readline does');
    if (this.starting.length > 0) this.startLane();

    const { ring, lanes, times } = this;
    const isStamped = times.read(event);
    if (isStamped) this.flush();
    const size = ring.hasRoom ? this.recorder.record(ring.newest.content, ring.newest.count, event) : 1;
    for (let index = 0; index < lanes.length; index++) lanes[index].stage(event);

    // A wall clock of the caller's may jump before the next flush.
    let isDue = isStamped || this.options.now !== undefined;
    const time = times.time[0];
    ring.add(time, size);
    for (let index = 0; index < lanes.length; index++) isDue = lanes[index].accept(time) || isDue;
    if (isDue) this.flush(isStamped);
    else if (!this.isFlushComing) this.flushSoon();
  }

  /** Starts a query with a WINDOW on the events from now on. A mistake in it throws a `PolicyError`. */
  continuous<Row = StreamRow>(sql: string, { name }: ContinuousOptions = {}): ContinuousQuery<Row> {
    if (this.hasEnded) throw this.failure ?? new UsageError('the stream has ended');
    const query = compiled(sql, this.zone);
    if (query.window === null) {
      throw new UsageError(
        'a continuous query needs a WINDOW, such as WINDOW 5m or WINDOW ALL; to ask about the newest events, use query',
      );
    }
    const answers = new Answers(query, this.store && this.spillFor(this.store, query, name));
    this.answers.push(answers);
    this.starting.push(answers);
    if (hopsOf(query)) {
      this.stopTicking ??= startTicking(
        () => this.tick(),
        (error) => this.stop(error),
      );
    }
    return new ContinuousQuery(answers, () => this.flush());
  }

  /** Answers from the events in the ring. With a WINDOW, it gives the rows of every window, and nothing is late. */
  query<Row = StreamRow>(sql: string): QueryResult<Row> {
    const query = compiled(sql, this.zone);
    const rows: Row[] = [];
    const answers = new Answers(query);
    const onWindow = (window: ClosedWindow): void => {
      answers.onWindow(window);
      for (const row of rowsOf<Row>(window)) rows.push(row);
    };
    const lane = new Lane([{ query, onWindow }], { ...this.settings, lateness: Infinity, ring: { events: Infinity } });
    answers.join(lane, 0);
    for (const { content, times, first, count } of this.ring.blocks) {
      for (let row = first; row < count; row++) {
        lane.stage(content.replay(row));
        if (lane.accept(times[row])) lane.flush();
      }
    }
    lane.flush();
    lane.pipeline.end();
    const { first, last, events, missing } = this.ring.coverage;
    const iso = (time: number | null): string | null => (time === null ? null : isoTime(time));
    return { rows, coverage: { first: iso(first), last: iso(last), events, missing }, ...answers.findings };
  }

  report(): StreamReport {
    return { events: this.ring.total, malformed: this.malformed, firstMalformed: this.firstMalformed };
  }

  /** Closes the open windows, ends iteration and lets go of the spill file. Answers can still be read. */
  end(): void {
    this.flush();
    if (this.hasEnded) return;
    this.guarded(() => this.lanes.forEach(({ pipeline }) => pipeline.end()));
    this.stop();
  }

  /** The same as `end`. */
  async close(): Promise<void> {
    this.end();
  }

  private writeLine(line: string): void {
    const event = parseLine(line.trim());
    if (event) return this.write(event);
    if (line.trim() === '') return;
    this.malformed++;
    this.firstMalformed ??= excerpt(line);
  }

  private spillFor(store: Store, query: Query, given: string | undefined): Spill {
    const unnamed = this.answers.filter(({ spill }) => spill && USUAL_NAME.test(spill.name)).length;
    const name = given ?? (unnamed === 0 ? DEFAULT_NAME : `${DEFAULT_NAME}_${unnamed + 1}`);
    if (this.answers.some(({ spill }) => spill && sameName(spill.name, String(name))))
      throw new UsageError(`another query of this stream is named "${name}"`);
    const { time, top, maxGroups } = this.options;
    return new Spill(store, query, { name, time, top, maxGroups });
  }

  private startLane(): void {
    const lane = new Lane(this.starting, this.settings);
    this.starting.forEach((answers, index) => answers.join(lane, index));
    this.starting = [];
    this.lanes.push(lane);
  }

  private flush(areStamped = false): void {
    if (this.failure) throw this.failure;
    if (this.starting.length > 0) this.startLane();
    this.guarded(() => this.lanes.forEach((lane) => lane.flush(areStamped)));
  }

  private flushSoon(): void {
    this.isFlushComing = true;
    queueMicrotask(() => {
      this.isFlushComing = false;
      try {
        this.flush();
      } catch (error) {
        this.stop(error);
      }
    });
  }

  private tick(): void {
    this.flush();
    for (const { pipeline } of this.lanes) pipeline.tick();
  }

  private guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.stop(error);
      throw error;
    }
  }

  private stop(failure?: unknown): void {
    this.hasEnded = true;
    this.failure ??= failure;
    this.stopTicking?.();
    this.store?.close();
    for (const { outbox } of this.answers) outbox.end(failure);
  }
}

function compiled(sql: string, zone: Zone): Query {
  if (typeof sql !== 'string') throw new UsageError('a query must be text');
  return compileQuery(sql, zone);
}
