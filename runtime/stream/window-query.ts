import type { Hops } from '../../compiler/query.ts';
import { MICROS } from '../../compiler/values/time.ts';
import type { Events } from '../engine/events.ts';
import { Clock } from './clock.ts';
import type { Aggregation } from './groups/aggregation.ts';
import type { Drift } from './groups/results.ts';
import type { ClosedWindow, Counts, RunningQuery } from './running.ts';
import type { Spill } from './spill/spill.ts';

/** An event may be so far ahead of the wall clock. */
export const FUTURE = 5 * 60 * MICROS;

/** Times are in microseconds. */
export interface WindowSetting {
  readonly aggregation: Aggregation;
  /** Null for WINDOW ALL. */
  readonly hops: Hops | null;
  /** Cells per event. */
  readonly width: number;
  readonly lateness: number;
  readonly idle: number;
  readonly spill: Spill | undefined;
  readonly onWindow: (window: ClosedWindow) => void;
}

/** A query with a WINDOW. It closes windows between events, so that it does not matter how they come in runs. */
export class WindowQuery implements RunningQuery {
  /** While this is set, nothing closes, and so nothing becomes late. */
  isHeld = false;
  private readonly aggregation: Aggregation;
  private readonly clock: Clock;
  /** The watermark that windows were last closed at, and the place and end of the first that it left open. */
  private closedAt = -Infinity;
  private openFrom = -Infinity;
  private openUntil = -Infinity;
  private clamped = 0;
  private untimed = 0;
  /** They wait for the spill's next commit. */
  private unannounced: ClosedWindow[] = [];

  constructor(private readonly setting: WindowSetting) {
    const { aggregation, hops, lateness, idle, spill } = setting;
    this.aggregation = aggregation;
    this.clock = new Clock(hops ? hops.length * MICROS : Infinity, lateness, idle);
    if (!spill?.saved) return;
    this.clock.state = spill.saved.clock;
    aggregation.tally.held = [...spill.saved.held];
    this.close(spill.saved.closedAt ?? -Infinity, 'watermark');
  }

  get counts(): Counts {
    const { late, partlyLate } = this.aggregation.tally;
    return { late, partlyLate, clamped: this.clamped, untimed: this.untimed, leaps: this.clock.leaps };
  }

  get drift(): readonly Drift[] {
    return this.aggregation.drift;
  }

  get isIdle(): boolean {
    return this.clock.isIdle;
  }

  peek(): ClosedWindow | null {
    const result = this.aggregation.peek();
    return (
      result && { ...result, cause: 'end', partial: this.setting.spill?.lacksEvents(result) ?? false, coverage: null }
    );
  }

  write(events: Events, from: number, to: number, now: number, areStamped: boolean): void {
    const { hops, width } = this.setting;
    if (!hops) return this.add(events, from, to);
    for (let row = from; row < to; row++) {
      const odd = areStamped ? row : firstNotBy(now + FUTURE, events.cells, width, row, to);
      this.follow(events, row, odd, now);
      if ((row = odd) < to) this.clamp(events, row, now);
    }
  }

  /** Takes events that an earlier run has judged: those of open windows count again, and nothing else happens. */
  replay(events: Events, from: number, to: number): void {
    const { hops, width } = this.setting;
    const { late, partlyLate } = this.aggregation.tally;
    for (let row = from; row < to; row++) {
      const untimed = hops ? firstNotBy(Infinity, events.cells, width, row, to) : to;
      this.add(events, row, untimed);
      row = untimed;
    }
    Object.assign(this.aggregation.tally, { late, partlyLate });
  }

  tick(now: number): void {
    if (this.setting.hops && this.mayClose) {
      this.clock.tick(now);
      this.close(this.clock.watermark(now), this.clock.isIdle ? 'idle' : 'watermark');
    }
    this.commit();
  }

  end(): void {
    this.close(Infinity, 'end');
    this.commit(true);
  }

  /** Stores the windows that have closed, and only then announces them. */
  commit(isLast = false): void {
    const { spill, onWindow } = this.setting;
    if (!spill || !(isLast || spill.isDue)) return;
    const closedAt = this.closedAt === -Infinity ? null : this.closedAt;
    spill.commit({ clock: this.clock.state, closedAt, held: this.aggregation.tally.held }, this.openFrom);
    for (const window of this.unannounced.splice(0)) onWindow(window);
  }

  private get mayClose(): boolean {
    return !this.isHeld && !this.setting.spill?.isRebuilding;
  }

  private follow(events: Events, from: number, to: number, now: number): void {
    const { mayClose, clock } = this;
    for (let row = from; row < to;) {
      const due = mayClose ? this.openUntil : Infinity;
      const next =
        this.setting.lateness === Infinity ? to : clock.follow(events.cells, this.setting.width, row, to, now, due);
      this.add(events, row, next);
      if (clock.watermark(now) >= due) this.close(clock.watermark(now), 'watermark');
      row = next;
    }
  }

  /** Other queries read the same cells, so the time is put back. */
  private clamp(events: Events, row: number, now: number): void {
    const { width, spill } = this.setting;
    const time = events.cells[row * width];
    if (Number.isNaN(time)) return void this.untimed++;
    this.clamped++;
    this.clock.noteClamped(now);
    spill?.source.noteClamped(row, now);
    events.cells[row * width] = now;
    this.add(events, row, row + 1);
    events.cells[row * width] = time;
  }

  private add(events: Events, from: number, to: number): void {
    if (from === to) return;
    this.aggregation.add(events, from, to);
    this.setting.spill?.count(events.cells, this.setting.width, from, to, this.openFrom);
  }

  private close(watermark: number, cause: ClosedWindow['cause']): void {
    if (watermark <= this.closedAt) return;
    const { spill, onWindow } = this.setting;
    for (const result of this.aggregation.close(watermark)) {
      const window = { ...result, cause, partial: spill?.lacksEvents(result) ?? false, coverage: null };
      if (!spill) onWindow(window);
      else {
        spill.add(window);
        this.unannounced.push(window);
      }
    }
    // What only the end has closed stays open for a later run, whose input may go on.
    if (cause === 'end') return;
    [this.closedAt, this.openFrom, this.openUntil] = [watermark, this.aggregation.openFrom, this.aggregation.openUntil];
  }
}

/** The first row whose time is after `limit` or is none, or else `to`. */
function firstNotBy(limit: number, cells: Float64Array, width: number, from: number, to: number): number {
  let row = from;
  while (row < to && cells[row * width] <= limit) row++;
  return row;
}
