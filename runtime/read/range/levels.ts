// What each of a stream's rollups has. Times are microseconds.
import { identifier } from '../../../compiler/emit-sql/quote.ts';
import type { StoredRollup, StreamProgram } from '../../../compiler/ir/program.ts';
import type { Field } from '../../../compiler/policy.ts';
import { WINDOW } from '../../../compiler/rules/grid.ts';
import type { Ruler } from '../../../compiler/values/ruler.ts';
import { MICROS } from '../../../compiler/values/time.ts';
import { Cut } from '../../migrate/windows.ts';
import type { Store } from '../../store/store.ts';
import { readClock } from '../advance.ts';
import { readGaps, sinceOf } from '../gaps.ts';

export interface Level extends StoredRollup {
  readonly ruler: Ruler;
  /** The start of a window, or -Infinity. It has every event from then on. */
  readonly from: number;
  /** A sketch that a migration added may start later. */
  sketchedFrom(value: Field): number;
}

export interface Kept {
  /** The coarsest first. */
  readonly levels: readonly Level[];
  /** Bounds of the times of the events that the rollups have, unless they have none. */
  readonly events: { readonly from: number; readonly to: number } | undefined;
}

export function readLevels(store: Store, { stream, rollups }: StreamProgram): Kept {
  const clock = readClock(store, stream.name);
  const gaps = readGaps(store);
  const levels = rollups.map((stored) => {
    const ruler = Cut.of(stored.rollup);
    const [first, last] = ['min', 'max'].map((extreme) => {
      const [second] = store.prepare(`SELECT ${extreme}(${WINDOW.name}) FROM ${identifier(stored.table.name)}`).row()!;
      return second === null ? undefined : Number(second) * MICROS;
    });
    const view = `${stream.name}_${stored.rollup.name}`;
    const from = Math.max(ruler.horizon(clock), ruler.ceil(sinceOf(gaps, view, 'rows')));
    const sketchedFrom = ({ name }: Field): number => sinceOf(gaps, view, 'percentiles', name);
    return { ...stored, ruler, from, sketchedFrom, first, last };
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
