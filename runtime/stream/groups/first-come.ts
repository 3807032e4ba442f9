import { withRoom } from './arrays.ts';
import type { Folding } from './folding.ts';
import type { Groups, Open } from './groups.ts';
import { hashOf, KeySample } from './key-sample.ts';
import type { Pane, Panes } from './panes.ts';
import type { Gathered, Room } from './room.ts';

/** The events of the keys that found no room. */
interface Overflow {
  readonly row: number;
  readonly keys: KeySample;
}

/**
 * A window's first so many keys get a row each, and the rest share one. A key's own row never lacks an event: where
 * windows overlap, a full pane still takes the keys that an earlier pane may give a row to.
 */
export class FirstCome implements Room {
  private readonly overflows = new Map<Pane, Overflow>();
  /** The start of the latest pane that overflowed. */
  private lastOverflow = -Infinity;
  /** By group, the start of the latest pane in which it was among the first. */
  private lastAmongFirst = new Float64Array(0);
  /** By a pane's start and a group that came late to it, the start of a later pane that may have turned it away. */
  private readonly doubts = new Map<number, Map<number, number>>();

  constructor(
    private readonly groups: Groups,
    private readonly panes: Panes,
    private readonly folding: Folding,
    private readonly most: number,
  ) {}

  admit(pane: Pane, group: number): number {
    const { groups, panes } = this;
    const isAmongFirst = pane.rows.length < this.most;
    if (panes.overlap) {
      const last = (this.lastAmongFirst = withRoom(this.lastAmongFirst, group + 1, -Infinity));
      if (isAmongFirst) last[group] = Math.max(last[group], pane.start);
      if (isAmongFirst && pane.start < this.lastOverflow) this.noteDoubt(pane, group);
      if (last[group] > pane.start - panes.length) return groups.enter(pane, group);
    }
    if (isAmongFirst) return groups.enter(pane, group);

    let overflow = this.overflows.get(pane);
    if (!overflow) this.overflows.set(pane, (overflow = this.newOverflow()));
    this.lastOverflow = Math.max(this.lastOverflow, pane.start);
    overflow.keys.add(this.hashOf(group));
    return overflow.row;
  }

  private newOverflow(): Overflow {
    return { row: this.groups.create(), keys: new KeySample() };
  }

  private hashOf(group: number): number {
    return hashOf(this.groups.keys.identityOf(group));
  }

  private noteDoubt(pane: Pane, group: number): void {
    const hash = this.hashOf(group);
    const later = this.panes.within(pane.start).find((later) => this.overflows.get(later)?.keys.mayHold(hash));
    if (later)
      this.doubts.set(pane.start, (this.doubts.get(pane.start) ?? new Map<number, number>()).set(group, later.start));
  }

  gather(panes: readonly Pane[], end: number): Gathered {
    if (!this.panes.overlap) return this.gathered(panes[0].rows, this.overflows.get(panes[0]), []);
    const { groups, doubts } = this;
    const rows: number[] = [];
    let other: Overflow | undefined;
    let seen = 0;
    const open: Open = (group, { start }) => {
      const isInDoubt = doubts.size > 0 && (doubts.get(start)?.get(group) ?? Infinity) < end;
      if (seen++ < this.most && !isInDoubt) return rows[rows.push(groups.create(group)) - 1];
      (other ??= this.newOverflow()).keys.add(this.hashOf(group));
      return other.row;
    };
    this.folding.fold(panes, end, open, { useBlocks: doubts.size === 0 });
    for (const pane of this.overflows.size > 0 ? panes : []) {
      const overflow = this.overflows.get(pane);
      if (!overflow) continue;
      (other ??= this.newOverflow()).keys.absorb(overflow.keys);
      groups.code.merge(other.row, overflow.row);
    }
    return this.gathered(rows, other, other ? [...rows, other.row] : rows);
  }

  private gathered(rows: readonly number[], other: Overflow | undefined, scratch: readonly number[]): Gathered {
    if (!other) return { rows, other: null, folded: null, trimmed: null, scratch };
    const events = this.groups.eventsOf(other.row);
    const folded = { keys: Math.min(other.keys.count, events), isEstimate: other.keys.isEstimate, events };
    return { rows, other: other.row, folded, trimmed: null, scratch };
  }

  release(pane: Pane): void {
    const overflow = this.overflows.get(pane);
    if (overflow) this.groups.discard(overflow.row);
    this.overflows.delete(pane);
    this.doubts.delete(pane.start);
  }
}
