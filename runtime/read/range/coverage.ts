// What the rows of a range rest on.
import type { Field } from '../../../compiler/policy.ts';
import type { Zone } from '../../../compiler/values/zone.ts';
import type { PartialHistory } from '../coverage.ts';
import { isoTime } from '../iso-time.ts';
import type { Level } from './levels.ts';
import type { Settled } from './options.ts';
import type { Extent, Tiled } from './tiling.ts';

/** Times are ISO 8601, in the policy's zone. */
export interface Coverage {
  /** The range, after any rounding. Null for an end that was left out of an empty range. */
  readonly from: string | null;
  readonly to: string | null;
  readonly step: string;
  /** Whether an exact end fell inside a window, and was moved out to its edge. */
  readonly widened: boolean;
  /** Those that were read, the finest first. */
  readonly rollups: string[];
  /** What has no rows because no rollup that fits the step keeps it. `step` is the shortest that would reach further. */
  readonly uncovered: { from: string; to: string; step: string | null }[];
  /** Where a value's percentiles are null, because only rollups without its quantiles fit. */
  readonly withoutPercentiles: { value: string; steps: number }[];
  /** What a migration added to the rollups, and could not fill for all of the range. */
  readonly partial: PartialHistory[];
}

/** `extent` runs from the first of the steps to the last. */
export function survey(
  steps: Iterable<Tiled>,
  { range, step, ends }: Settled,
  levels: readonly Level[],
  zone: Zone,
): { coverage: Omit<Coverage, 'partial'>; extent?: Extent } {
  const used = new Set<Level>();
  const gaps: Extent[] = [];
  const lacks = new Map<Field, number>();
  let [first, reached] = [Infinity, range?.from ?? Infinity];
  for (const { from, to, pieces, unsketched } of steps) {
    if (from > reached) gaps.push({ from: reached, to: from });
    [first, reached] = [Math.min(first, from), to];
    for (const { level } of pieces) used.add(level);
    for (const value of unsketched) lacks.set(value, (lacks.get(value) ?? 0) + 1);
  }
  if (range && reached < range.to) gaps.push({ from: reached, to: range.to });

  const [from, to] = range ? [Math.min(range.from, first), Math.max(range.to, reached)] : ends.map((end) => end?.time);
  const finestFirst = levels.toReversed();
  const reachesFurther = (gap: Extent): Level | undefined =>
    finestFirst.find((level) => level.from <= gap.from && !used.has(level)) ??
    finestFirst.find((level) => level.from < Math.min(gap.to, step.coveredFrom));
  return {
    extent: first === Infinity ? undefined : { from: first, to: reached },
    coverage: {
      from: from === undefined ? null : isoTime(from, zone),
      to: to === undefined ? null : isoTime(to, zone),
      step: step.name,
      widened: [from, to].some((time, index) => ends[index]?.isRough === false && time !== ends[index].time),
      rollups: finestFirst.filter((level) => used.has(level)).map(({ rollup }) => rollup.name),
      uncovered: gaps.map((gap) => ({
        from: isoTime(gap.from, zone),
        to: isoTime(gap.to, zone),
        step: reachesFurther(gap)?.rollup.name ?? null,
      })),
      withoutPercentiles: [...lacks].map(([{ name }, count]) => ({ value: name, steps: count })),
    },
  };
}
