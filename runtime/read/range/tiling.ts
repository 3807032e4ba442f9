// Which windows of which rollups make up a step. Times are microseconds, and an extent leaves out its end.
import type { Field } from '../../../compiler/policy.ts';
import type { Level } from './levels.ts';

export interface Extent {
  readonly from: number;
  readonly to: number;
}

/** A run of whole windows. */
export interface Piece extends Extent {
  readonly level: Level;
}

export interface Tiled extends Extent {
  readonly pieces: readonly Piece[];
  /** The values that have percentiles elsewhere, but not in all of these pieces. */
  readonly unsketched: readonly Field[];
}

/** Rollups that do not nest, such as 7s and 10s, could hand over to each other for ever. */
const MOST_PLACES = 100;

/** Few windows that make up exactly this extent, if any do. `levels` has the coarsest first. */
function tile(levels: readonly Level[], { from, to }: Extent): Piece[] | undefined {
  if (!levels.some(({ ruler }) => ruler.startOf(to) === to)) return undefined;
  const tried = new Set<number>();
  function onward(at: number): Piece[] | undefined {
    if (at === to) return [];
    if (tried.has(at) || tried.size === MOST_PLACES) return undefined;
    tried.add(at);
    for (const [index, level] of levels.entries()) {
      const { ruler } = level;
      if (at < level.from || ruler.startOf(at) !== at) continue;
      const last = ruler.startOf(to);
      // It goes only as far as the first place where a coarser rollup can take over.
      const handovers = levels.slice(0, index).map((coarser) => Math.max(coarser.ruler.endOf(at), coarser.from));
      const stops = handovers.filter((stop) => stop < last && ruler.startOf(stop) === stop).sort((a, b) => a - b);
      for (const stop of last > at ? [...stops, last] : []) {
        const rest = onward(stop);
        if (rest) return [{ level, from: at, to: stop }, ...rest];
      }
    }
    return undefined;
  }
  return onward(from);
}

export class Tiling {
  /** Rollups with sketches are tried first, since a single window without one costs a step its percentiles. */
  private readonly choices: (readonly Level[])[];
  private readonly sketched: readonly Field[];

  constructor(private readonly levels: readonly Level[]) {
    const sketched = (this.sketched = [...new Set(levels.flatMap(({ sketches }) => [...sketches.keys()]))]);
    const wanted = [sketched, ...sketched.map((value) => [value]), []];
    const choices = wanted.map((values) =>
      levels.filter(({ sketches }) => values.every((value) => sketches.has(value))),
    );
    this.choices = [
      ...new Map(choices.map((choice) => [choice.map(({ rollup }) => rollup.name).join(), choice])).values(),
    ];
  }

  /**
   * Covers what is `asked` of a step. An end that falls inside a window moves out to that window's edge, and a start
   * that has expired moves in to what is kept.
   */
  cover(asked: Extent, step: Extent): Tiled | undefined {
    const exact = this.exactly(asked);
    if (exact) return exact;
    const { levels } = this;
    const earlier = levels.map(({ ruler }) => ruler.startOf(asked.from)).filter((from) => from >= step.from);
    const later = levels.map(({ from }) => from).filter((from) => from > asked.from && from < asked.to);
    const ends = levels.map(({ ruler }) => ruler.endOf(asked.to - 1)).filter((to) => to <= step.to);
    for (const from of new Set([...earlier.sort((a, b) => b - a), ...later.sort((a, b) => a - b)])) {
      for (const to of new Set(ends.sort((a, b) => a - b))) {
        const tiled = this.exactly({ from, to });
        if (tiled) return tiled;
      }
    }
    return undefined;
  }

  private exactly({ from, to }: Extent): Tiled | undefined {
    for (const levels of this.choices) {
      const pieces = tile(levels, { from, to });
      if (!pieces) continue;
      const unsketched = this.sketched.filter((value) =>
        pieces.some(({ level, from: start }) => !level.sketches.has(value) || start < level.sketchedFrom(value)),
      );
      return { from, to, pieces, unsketched };
    }
    return undefined;
  }
}
