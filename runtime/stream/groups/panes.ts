// Which slices of time have events, and which windows are open. Times are microseconds, and so are starts
// and ends, but those are places on the query's `Ruler`.
import type { Hops, Query } from '../../../compiler/query.ts';
import { Ruler } from '../../../compiler/values/ruler.ts';
import { MICROS } from '../../../compiler/values/time.ts';

export interface Pane {
  readonly id: number;
  readonly start: number;
  /** The times of its start and end. */
  readonly from: number;
  readonly until: number;
  /** In the order in which their groups came. */
  readonly rows: number[];
}

const NO_PANE: Pane = { id: 0, start: NaN, from: NaN, until: NaN, rows: [] };

/** What both kinds of window offer. A window is known by its start. */
export interface Panes {
  /** Whether a window has more than one pane. */
  readonly overlap: boolean;
  /** A window's length. */
  readonly length: number;
  readonly paneLength: number;
  /** Hears of each pane that may get an event, at least once since `within` last gave it. */
  onChange?: (pane: Pane) => void;
  /** The start of the earliest window that has not closed. */
  readonly openFrom: number;
  /** The start of the earliest open window that has events, or Infinity. */
  readonly nextStart: number;
  endOf(start: number): number;
  timeOf(place: number): number;
  /** The earliest open window that holds the time, or else the newest pane. NaN if there is none. */
  windowAround(time?: number): number;
  /** Makes it if need be. */
  at(time: number): Pane;
  all(): Iterable<Pane>;
  /** Oldest first. */
  within(start: number): Pane[];
  /** Closes the windows that end by then, and returns the panes that no other window needs. */
  closeThrough(time: number): Pane[];
}

export const panesOf = (window: Query['window']): Panes =>
  window === null || window === 'all' ? new OnePane() : new TimedPanes(window);

/** One window over all time. It has a result even without events. */
class OnePane implements Panes {
  readonly overlap = false;
  readonly length = Infinity;
  readonly paneLength = Infinity;
  openFrom = -Infinity;
  private panes: Pane[] = [{ id: 0, start: -Infinity, from: -Infinity, until: Infinity, rows: [] }];

  get nextStart(): number {
    return this.openFrom;
  }

  endOf(): number {
    return Infinity;
  }

  timeOf(place: number): number {
    return place;
  }

  windowAround(): number {
    return this.panes.length > 0 ? -Infinity : NaN;
  }

  at(): Pane {
    return this.panes[0];
  }

  all(): Pane[] {
    return this.panes;
  }

  within(): Pane[] {
    return this.panes;
  }

  closeThrough(time: number): Pane[] {
    if (time < Infinity) return [];
    this.openFrom = Infinity;
    return this.panes.splice(0);
  }
}

class TimedPanes implements Panes {
  readonly overlap: boolean;
  readonly length: number;
  readonly paneLength: number;
  onChange?: (pane: Pane) => void;
  openFrom = -Infinity;
  /** The time of `openFrom`. */
  countsFrom = -Infinity;
  /** The time at which the last window that closed ended. Earlier events have missed a window. */
  wholeFrom = -Infinity;
  /** Events may go to it without asking `at`. */
  recent = NO_PANE;
  private readonly ruler: Ruler;
  private readonly step: number;
  private readonly origin: number;
  /** By their number since the origin. */
  private readonly byNumber = new Map<number, Pane>();
  /** Oldest first from `head` on. New panes wait in `arrivals`, so that any order of input costs one sort. */
  private readonly ordered: Pane[] = [];
  private head = 0;
  private arrivals: Pane[] = [];
  private earliest = Infinity;
  private latest = -Infinity;
  private lastId = 0;

  constructor(hops: Hops) {
    const { length, step, pane, origin } = hops;
    this.ruler = new Ruler(hops);
    this.length = length * MICROS;
    this.step = step * MICROS;
    this.paneLength = pane * MICROS;
    this.origin = origin * MICROS;
    this.overlap = pane < length;
  }

  /** The earliest window that ends after the place, open or not. */
  private firstWindowOf(place: number): number {
    return (Math.floor((place - this.origin - this.length) / this.step) + 1) * this.step + this.origin;
  }

  private numberOf(place: number): number {
    return Math.floor((place - this.origin) / this.paneLength);
  }

  get nextStart(): number {
    return Math.max(this.openFrom, this.firstWindowOf(this.earliest));
  }

  endOf(start: number): number {
    return start + this.length;
  }

  timeOf(place: number): number {
    return this.ruler.timeOf(place);
  }

  windowAround(time?: number): number {
    const place = time === undefined ? this.latest : this.ruler.placeOf(time);
    const start = Math.max(this.openFrom, this.firstWindowOf(place));
    return Number.isFinite(start) && start <= place ? start : NaN;
  }

  at(time: number): Pane {
    const number = this.numberOf(this.ruler.placeOf(time));
    this.recent = this.byNumber.get(number) ?? this.create(number);
    this.onChange?.(this.recent);
    return this.recent;
  }

  private create(number: number): Pane {
    const start = number * this.paneLength + this.origin;
    const [from, until] = [this.timeOf(start), this.timeOf(start + this.paneLength)];
    const pane = { id: (this.lastId = (this.lastId + 1) | 0), start, from, until, rows: [] };
    this.byNumber.set(number, pane);
    (start > this.latest ? this.ordered : this.arrivals).push(pane);
    this.earliest = Math.min(this.earliest, start);
    this.latest = Math.max(this.latest, start);
    return pane;
  }

  all(): Iterable<Pane> {
    return this.byNumber.values();
  }

  within(start: number): Pane[] {
    this.settle();
    this.recent = NO_PANE;
    return this.ordered.slice(this.indexOf(start), this.indexOf(start + this.length));
  }

  closeThrough(time: number): Pane[] {
    const openFrom = this.firstWindowOf(this.ruler.placeOf(time));
    if (!(openFrom > this.openFrom)) return [];
    this.openFrom = openFrom;
    this.countsFrom = this.timeOf(openFrom);
    this.wholeFrom = this.timeOf(openFrom - this.step + this.length);
    if (this.earliest >= openFrom) return [];

    this.settle();
    const { ordered } = this;
    const done = ordered.slice(this.head, (this.head = this.indexOf(openFrom)));
    for (const pane of done) this.byNumber.delete(this.numberOf(pane.start));
    ordered.fill(NO_PANE, this.head - done.length, this.head);
    this.recent = NO_PANE;
    this.earliest = ordered[this.head]?.start ?? Infinity;
    if (2 * this.head > ordered.length) {
      ordered.splice(0, this.head);
      this.head = 0;
    }
    return done;
  }

  /** Merges the arrivals in from the back. */
  private settle(): void {
    const { ordered, arrivals } = this;
    if (arrivals.length === 0) return;
    this.arrivals = [];
    let old = ordered.length - 1;
    for (const pane of arrivals.sort((a, b) => a.start - b.start)) ordered.push(pane);
    for (let place = ordered.length - 1; arrivals.length > 0; place--) {
      const isOldLater = old >= this.head && ordered[old].start > arrivals[arrivals.length - 1].start;
      ordered[place] = isOldLater ? ordered[old--] : (arrivals.pop() as Pane);
    }
  }

  /** Of the first pane that starts at the place or later. */
  private indexOf(place: number): number {
    let [low, high] = [this.head, this.ordered.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.ordered[middle].start < place) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
