// Rows for the steps in which a group had no events.
import { identityOf, type Plain } from '../../stream/groups/values.ts';
import { UsageError } from '../../errors.ts';
import { compareKeys, type GroupRow } from './summaries.ts';
import type { Extent } from './tiling.ts';

export const FILLS = ['null', 'previous', 'linear'] as const;
export type Fill = (typeof FILLS)[number];

/** Filling needs all groups, and each one's next row, so the rows that have events are held. */
const MOST_HELD_CELLS = 4_000_000;

/** `n` and `anomalies`, which are 0 in a filled row. */
const COUNTS = 2;

interface Known {
  readonly time: number;
  readonly results: readonly Plain[];
}

interface Series {
  readonly keys: readonly Plain[];
  readonly known: Known[];
  next: number;
}

function guess(fill: Fill, column: number, time: number, before?: Known, after?: Known): Plain {
  const from = before?.results[column] ?? null;
  if (fill !== 'linear') return fill === 'previous' ? from : null;
  const to = after?.results[column] ?? null;
  if (from === null || to === null) return null;
  return Number(from) + ((Number(to) - Number(from)) * (time - before!.time)) / (after!.time - before!.time);
}

/**
 * Reads every step, and returns what gives their rows again, in order, with one for each group. `always` are the keys
 * of a group that is there even if it has no events.
 */
export function filler<Step extends Extent>(
  steps: Iterable<Step>,
  read: (step: Step) => GroupRow[],
  { fill, width, always }: { fill: Fill; width: number; always?: readonly Plain[] },
): (step: Step) => GroupRow[] {
  const byKeys = new Map<string, Series>();
  const seriesOf = (keys: readonly Plain[]): Series => {
    const identity = keys.map(identityOf).join();
    if (!byKeys.has(identity)) byKeys.set(identity, { keys, known: [], next: 0 });
    return byKeys.get(identity)!;
  };
  if (always) seriesOf(always);
  let held = 0;
  for (const step of steps) {
    for (const { keys, results } of read(step)) {
      seriesOf(keys).known.push({ time: step.from, results });
      if ((held += width) > MOST_HELD_CELLS)
        throw new UsageError('there are too many rows to fill; choose a longer step, a shorter range or fewer keys');
    }
  }

  const all = [...byKeys.values()].sort((a, b) => compareKeys(a.keys, b.keys));
  return ({ from }) =>
    all.map((series) => {
      const { keys, known, next } = series;
      if (known[next]?.time === from) return { keys, results: known[series.next++].results };
      const cell = (_: unknown, column: number): Plain =>
        column < COUNTS ? 0 : guess(fill, column, from, known[next - 1], known[next]);
      return { keys, results: Array.from({ length: width }, cell) };
    });
}
