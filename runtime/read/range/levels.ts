// What each of a stream's rollups has. Times are microseconds.
import { identifier } from '../../../compiler/emit-sql/quote.ts';
import type { StoredRollup, StreamProgram } from '../../../compiler/ir/program.ts';
import { hopsOfGrid, WINDOW } from '../../../compiler/rules/grid.ts';
import { Ruler } from '../../../compiler/values/ruler.ts';
import { MICROS } from '../../../compiler/values/time.ts';
import type { Store } from '../../store/store.ts';
import { readClock } from '../advance.ts';

export interface Level extends StoredRollup {
  readonly ruler: Ruler;
  /** The start of a window, or -Infinity. It has every event from then on. */
  readonly from: number;
}

export interface Kept {
  /** The coarsest first. */
  readonly levels: readonly Level[];
  /** Bounds of the times of the events that the rollups have, unless they have none. */
  readonly events: { readonly from: number; readonly to: number } | undefined;
}

/** The first window of a rollup that lacks no event. Whatever limits a rollup's history belongs here. */
function coversFrom({ rollup }: StoredRollup, ruler: Ruler, clock: number | undefined): number {
  return clock === undefined || rollup.keep === Infinity ? -Infinity : ruler.startOf(clock - rollup.keep * MICROS);
}

export function readLevels(store: Store, { stream, rollups }: StreamProgram): Kept {
  const clock = readClock(store, stream.name);
  const levels = rollups.map((stored) => {
    const ruler = new Ruler(hopsOfGrid(stored.rollup.grid, stream.zone));
    const [first, last] = ['min', 'max'].map((extreme) => {
      const [second] = store.prepare(`SELECT ${extreme}(${WINDOW.name}) FROM ${identifier(stored.table.name)}`).row()!;
      return second === null ? undefined : Number(second) * MICROS;
    });
    return { ...stored, ruler, from: coversFrom(stored, ruler, clock), first, last };
  });

  // A coarse rollup only says roughly when the first event was. A finer one that reaches back that far says it better.
  const byReach = levels.toSorted((a, b) => (a.from === b.from ? 0 : a.from - b.from));
  let first = Math.min(...levels.map((level) => level.first ?? Infinity));
  for (const level of byReach) if (level.from <= first) first = Math.max(first, level.first ?? first);
  const hasAllHistory = byReach[0].from === -Infinity;
  return {
    levels: levels
      .map((level) => (hasAllHistory && level.from <= first ? { ...level, from: -Infinity } : level))
      .sort((a, b) => b.ruler.hops.step - a.ruler.hops.step),
    events:
      first === Infinity
        ? undefined
        : { from: first, to: Math.max(...levels.map(({ last }) => last ?? -Infinity)) + 1 },
  };
}
