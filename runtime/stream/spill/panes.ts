// Which inputs have given events to the open panes. From this follow where a file must be read again, and which windows
// lack events because an input cannot be. Starts are places on the query's `Ruler`.
import type { Hops } from '../../../compiler/query.ts';
import { Ruler } from '../../../compiler/values/ruler.ts';
import { MICROS } from '../../../compiler/values/time.ts';
import type { Place } from '../../input/batch.ts';
import type { Store } from '../../store/store.ts';

/** One input of one run, or a file over several. */
export interface Source {
  readonly id: number;
  /** Rows are those of the events at hand. */
  placeOf(row: number): Place;
  noteClamped(row: number, now: number): void;
}

/** What one source has given to one pane. */
interface Share {
  readonly start: number;
  readonly source: number;
  readonly first: Place;
  /** An earlier run counted them, and this one has not. */
  readonly isLost: boolean;
  events: number;
}

export class Panes {
  /** Whether a source has given to a pane for the first time since the last `write`. */
  hasNewShares = false;
  private readonly shares = new Map<number, Share[]>();
  private readonly changed = new Set<Share>();
  private readonly ruler: Ruler | null;
  private recounted: number[] = [];
  private openFrom = -Infinity;

  constructor(
    private readonly store: Store,
    private readonly query: number,
    hops: Hops | null,
  ) {
    this.ruler = hops && new Ruler(hops);
    const saved = store.prepare(
      'SELECT start, source, events, position, line FROM _precomputing_panes WHERE query = ?',
    );
    for (const [start, source, events, offset, line] of saved.rows([query]) as Iterable<number[]>) {
      this.sharesOf(start * MICROS).push({
        start: start * MICROS,
        source,
        events,
        first: { offset, line },
        isLost: true,
      });
    }
  }

  /** Events before `openFrom` are late, and count for nothing. */
  count(source: Source, cells: Float64Array, width: number, from: number, to: number, openFrom: number): void {
    const { ruler } = this;
    if (!ruler) return void (this.share(source, 0, from).events += to - from);
    for (let row = from; row < to;) {
      const first = row;
      const start = ruler.paneOf(cells[row++ * width]);
      const [earliest, end] = [ruler.timeOf(start), ruler.timeOf(start + ruler.hops.pane * MICROS)];
      while (row < to && cells[row * width] >= earliest && cells[row * width] < end) row++;
      if (start >= openFrom) this.share(source, start, first).events += row - first;
    }
  }

  /** How many events of a window this run has read, and how many it lacks. */
  eventsIn(start: number): { read: number; lost: number } {
    const events = { read: 0, lost: 0 };
    const { length = 1, pane = 1 } = this.ruler?.hops ?? {};
    for (let offset = 0; offset < length; offset += pane) {
      for (const share of this.shares.get(this.ruler ? start + offset * MICROS : 0) ?? [])
        events[share.isLost ? 'lost' : 'read'] += share.events;
    }
    return events;
  }

  /** For each source with events in open panes, where the first of them is. */
  firstPlaces(): Map<number, Place> {
    const places = new Map<number, Place>();
    for (const shares of this.shares.values()) {
      for (const { source, first } of shares) {
        if (first.offset < (places.get(source)?.offset ?? Infinity)) places.set(source, first);
      }
    }
    return places;
  }

  /** Forgets what an earlier run had from a source, whose events are about to be counted again. */
  recount(source: number): void {
    this.recounted.push(source);
    for (const [start, shares] of this.shares) {
      this.shares.set(
        start,
        shares.filter((share) => share.source !== source),
      );
    }
  }

  /** Call it inside the transaction. */
  write(openFrom: number): void {
    const { store, query } = this;
    if (this.recounted.length > 0) {
      store
        .prepare(`DELETE FROM _precomputing_panes WHERE query = ? AND source IN (${this.recounted.join(', ')})`)
        .run([query]);
    }
    const upsert = store.prepare('INSERT OR REPLACE INTO _precomputing_panes VALUES (?, ?, ?, ?, ?, ?)');
    for (const { start, source, events, first } of this.changed) {
      if (start >= openFrom) upsert.run([query, start / MICROS, source, events, first.offset, first.line]);
    }
    if (openFrom > this.openFrom) {
      store.prepare('DELETE FROM _precomputing_panes WHERE query = ? AND start < ?').run([query, openFrom / MICROS]);
      for (const start of this.shares.keys()) if (start < openFrom) this.shares.delete(start);
      this.openFrom = openFrom;
    }
    this.changed.clear();
    this.recounted = [];
    this.hasNewShares = false;
  }

  private sharesOf(start: number): Share[] {
    let shares = this.shares.get(start);
    if (!shares) this.shares.set(start, (shares = []));
    return shares;
  }

  private share(source: Source, start: number, row: number): Share {
    const shares = this.sharesOf(start);
    let share = shares.findLast((other) => other.source === source.id);
    if (!share) {
      shares.push((share = { start, source: source.id, first: source.placeOf(row), isLost: false, events: 0 }));
      this.hasNewShares = true;
    }
    this.changed.add(share);
    return share;
  }
}
