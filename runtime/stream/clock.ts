// The clock of one windowed query: the newest event time that it believes. Everything here is in microseconds.

/** What a later run needs to go on. */
export interface ClockState {
  readonly time: number | null;
  readonly candidate: number | null;
}

export class Clock {
  /** Events that were far ahead, and that nothing agreed with. */
  leaps = 0;
  isIdle = false;
  private time = -Infinity;
  /** The time of the latest event if that waits for agreement, else NaN. */
  private candidate = NaN;
  /** The wall clock and this one at the latest event, from which idling counts. */
  private heardAt = NaN;
  private timeWhenHeard = NaN;

  /** An event more than `reach` ahead needs agreement. */
  constructor(
    private readonly reach: number,
    private readonly lateness: number,
    private readonly idle: number,
  ) {}

  get state(): ClockState {
    const finite = (time: number): number | null => (Number.isFinite(time) ? time : null);
    return { time: finite(this.time), candidate: finite(this.candidate) };
  }

  set state({ time, candidate }: ClockState) {
    this.time = time ?? -Infinity;
    this.candidate = candidate ?? NaN;
  }

  watermark(now: number): number {
    return Math.min(this.time, now) - this.lateness;
  }

  /** Follows events up to and including the one that brings the watermark to `due`. Returns the row after it, or `to`. */
  follow(cells: Float64Array, width: number, from: number, to: number, now: number, due: number): number {
    const { reach } = this;
    const stopAt = now - this.lateness >= due ? due + this.lateness : Infinity;
    let { time } = this;
    let isWaiting = !Number.isNaN(this.candidate);
    let row = from;
    while (row < to) {
      const next = cells[row++ * width];
      if (isWaiting || next - time > reach) {
        time = this.judge(time, next, now);
        isWaiting = !Number.isNaN(this.candidate);
      } else if (next > time) time = next;
      if (time >= stopAt) break;
    }
    this.time = time;
    this.hear(now, this.candidate);
    return row;
  }

  /** Such an event has no say, but where there is no other, idling must start from somewhere. */
  noteClamped(now: number): void {
    if (Number.isNaN(this.heardAt)) this.hear(now, now);
  }

  /** Lets the wall clock agree with a waiting event, and stand in for events that do not come. */
  tick(now: number): void {
    if (Math.abs(this.candidate - now) <= this.reach) this.time = Math.max(this.time, this.candidate);
    const silence = now - this.heardAt;
    this.isIdle = silence >= this.idle;
    if (this.isIdle) this.time = Math.max(this.time, Math.min(this.timeWhenHeard + silence, now));
    if (this.candidate <= this.time) this.candidate = NaN;
  }

  private hear(now: number, withoutClock: number): void {
    this.heardAt = now;
    this.timeWhenHeard = this.time === -Infinity ? withoutClock : this.time;
    this.isIdle = false;
  }

  /** The clock after an event that leaps or follows a leap. A later event agrees too, or a sparse stream would stall. */
  private judge(time: number, next: number, now: number): number {
    const { reach, candidate } = this;
    if (next - time > reach && next >= candidate - reach) time = candidate;
    else if (!Number.isNaN(candidate)) this.leaps++;
    const isBelieved = next - time <= reach || Math.abs(next - now) <= reach;
    this.candidate = isBelieved ? NaN : next;
    return isBelieved ? Math.max(time, next) : time;
  }
}
