import { UsageError } from '../errors.ts';

/** A checkpoint comes so long after the first event that waits for one, or after so many events. */
export type Every = { readonly ms: number } | { readonly events: number };

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const LONGEST_MS = 24 * UNIT_MS.h;

export function parseEvery(given: string | number): Every {
  const [, digits, unit] = /^(\d+(?:\.\d+)?) ?(ms|s|m|h)?$/.exec(String(given)) ?? [];
  const amount = Number(digits);
  if (unit === undefined && Number.isSafeInteger(amount) && amount > 0) return { events: amount };
  if (amount > 0 && amount * UNIT_MS[unit] <= LONGEST_MS) return { ms: amount * UNIT_MS[unit] };
  throw new UsageError(
    `cannot checkpoint every "${given}"; give a time up to 24h, such as 100ms, or a number of events`,
  );
}

// The defaults leave time for the reader and the sync, inside 100 ms on a live stream and a second in a backlog.
const LIVE_MS = 40;
const BACKLOG_MS = 800;
const LOCKED_MS = 1000;

/** Decides when checkpoints happen. */
export class Schedule {
  private timer: ReturnType<typeof setTimeout> | undefined;
  private due: number | undefined;
  private events = 0;
  private waitingSince: number | undefined;
  private liveSince: number | undefined;
  private lockedSince: number | undefined;

  /** `checkpoint` must call `reset`. `onError` gets what it throws when a timer has called it. */
  constructor(
    private readonly every: Every | undefined,
    private readonly checkpoint: () => void,
    private readonly onError: (error: unknown) => void,
  ) {}

  /**
   * Notes events that now wait for a checkpoint, and makes one if it is due. With a `backlog`, more are at hand. While
   * the Engine `holdsLock`, other writers wait too, so then one is soon due whatever was asked for.
   */
  added(events: number, backlog: boolean, holdsLock: boolean): void {
    const { every } = this;
    if (every && 'events' in every) {
      if ((this.events += events) >= every.events) return this.checkpoint();
      if (!holdsLock) return;
    }
    const now = performance.now();
    this.waitingSince ??= now;
    this.liveSince = backlog ? undefined : (this.liveSince ?? now);
    if (holdsLock) this.lockedSince ??= now;
    const asked = !every
      ? Math.min(this.waitingSince + BACKLOG_MS, (this.liveSince ?? now) + LIVE_MS)
      : this.waitingSince + ('ms' in every ? every.ms : Infinity);
    const due = Math.min(asked, (this.lockedSince ?? Infinity) + LOCKED_MS);
    if (due <= now) return this.checkpoint();
    if (due === this.due) return;
    this.due = due;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.onTimer(), due - now);
  }

  reset(): void {
    clearTimeout(this.timer);
    this.timer = this.due = this.waitingSince = this.liveSince = this.lockedSince = undefined;
    this.events = 0;
  }

  private onTimer(): void {
    try {
      this.checkpoint();
    } catch (error) {
      this.onError(error);
    }
  }
}
