import type { Folding } from './folding.ts';
import type { Groups } from './groups.ts';
import { compareRows } from './ordering.ts';
import type { Pane, Panes } from './panes.ts';
import type { Gathered, Room } from './room.ts';
import type { Plain } from './values.ts';

/** A pane follows more keys than are shown, which makes the error that much smaller. */
const COUNTERS_PER_SHOWN = 10;
const FEWEST_COUNTERS = 1000;

/** What a pane needs once it is full. Places are those of `Pane.rows`. */
interface Counters {
  /** By place, how many events its key may have had before it got there. */
  readonly missed: Float64Array;
  /** The least weight when it was last looked for. No key that lost its place had more events. */
  least: number;
  /** The places that weighed `least` then. */
  readonly lightest: number[];
  /** The events of the rows that lost their place. */
  lost: number;
}

/**
 * Keeps the keys with the most events, by Space-Saving: a new key takes the place of the lightest, and inherits its
 * weight. Rows hold only the events since, so they never overstate, and lack at most events / counters.
 */
export class SpaceSaving implements Room {
  private readonly capacity: number;
  private readonly counters = new Map<Pane, Counters>();

  constructor(
    private readonly groups: Groups,
    private readonly panes: Panes,
    private readonly folding: Folding,
    private readonly shown: number,
    maxGroups: number,
  ) {
    this.capacity = Math.max(shown, Math.min(maxGroups, Math.max(FEWEST_COUNTERS, COUNTERS_PER_SHOWN * shown)));
  }

  admit(pane: Pane, group: number): number {
    const { groups, capacity } = this;
    if (pane.rows.length < capacity) return groups.enter(pane, group);
    let counters = this.counters.get(pane);
    if (!counters)
      this.counters.set(pane, (counters = { missed: new Float64Array(capacity), least: 0, lightest: [], lost: 0 }));
    const place = this.lightestPlace(pane, counters);
    counters.lost += groups.eventsOf(pane.rows[place]);
    counters.missed[place] = counters.least;
    return groups.enter(pane, group, place);
  }

  /** Each search raises the least weight, which cannot pass events / counters. So an event pays for one step. */
  private lightestPlace({ rows }: Pane, counters: Counters): number {
    const { missed, lightest } = counters;
    const weightAt = (place: number): number => missed[place] + this.groups.eventsOf(rows[place]);
    for (;;) {
      const place = lightest.pop();
      if (place !== undefined && weightAt(place) === counters.least) return place;
      if (place !== undefined) continue;
      counters.least = rows.reduce((least, _, place) => Math.min(least, weightAt(place)), Infinity);
      rows.forEach((_, place) => weightAt(place) === counters.least && lightest.push(place));
    }
  }

  gather(panes: readonly Pane[], end: number): Gathered {
    const { groups, shown } = this;
    const scratch: number[] = [];
    if (this.panes.overlap) this.folding.fold(panes, end, (group) => scratch[scratch.push(groups.create(group)) - 1]);
    const all = this.panes.overlap ? scratch : panes[0].rows;
    const keysOf = (row: number): Plain[] => groups.keys.valuesOf(groups.groupOf(row));
    const ranked = all.toSorted((a, b) => groups.eventsOf(b) - groups.eventsOf(a) || compareRows(keysOf(a), keysOf(b)));
    let [error, events] = [0, ranked.slice(shown).reduce((sum, row) => sum + groups.eventsOf(row), 0)];
    for (const pane of this.counters.size > 0 ? panes : []) {
      error += this.counters.get(pane)?.least ?? 0;
      events += this.counters.get(pane)?.lost ?? 0;
    }
    const trimmed = events > 0 ? { error, events } : null;
    return { rows: ranked.slice(0, shown), other: null, folded: null, trimmed, scratch };
  }

  release(pane: Pane): void {
    this.counters.delete(pane);
  }
}
