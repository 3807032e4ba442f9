// Any range of a stream, in steps, from the rollups that cover it.
import type { Compiled } from '../../../compiler/index.ts';
import { MICROS } from '../../../compiler/values/time.ts';
import { UsageError } from '../../errors.ts';
import { findStream } from '../../input/plan.ts';
import type { SqlValue, Store } from '../../store/store.ts';
import { partialHistory } from '../coverage.ts';
import { isoTime } from '../iso-time.ts';
import type { Result } from '../read.ts';
import { type Coverage, survey } from './coverage.ts';
import { filler } from './fill.ts';
import { readLevels } from './levels.ts';
import { checkOptions, filterOf, findKey, type RangeOptions, type Settled, settle } from './options.ts';
import { type GroupRow, Summaries } from './summaries.ts';
import { type Tiled, Tiling } from './tiling.ts';

export type { Coverage, RangeOptions };

export interface RangeResult extends Result {
  readonly coverage: Coverage;
}

function* coveredSteps({ range, step: { ruler, coveredFrom } }: Settled, tiling: Tiling): Generator<Tiled> {
  if (!range) return;
  for (let from = Math.max(range.from, ruler?.startOf(coveredFrom) ?? -Infinity); from < range.to;) {
    const whole = { from: ruler?.startOf(from) ?? -Infinity, to: ruler?.endOf(from) ?? Infinity };
    const tiled = tiling.cover({ from, to: Math.min(whole.to, range.to) }, whole);
    if (tiled) yield tiled;
    from = whole.to;
  }
}

/**
 * The rows come in the order of time and then of keys, and are read from the file as they are iterated. Call it and
 * read them in one transaction. Messages put `prefix` before an option's name.
 */
export function readRange(
  store: Store,
  compiled: Compiled,
  name: string,
  options: RangeOptions = {},
  prefix = '',
): RangeResult {
  checkOptions(options, prefix);
  const stream = findStream(compiled.policy, name);
  if (stream.rollups.length === 0)
    throw new UsageError(
      `a range is read from rollups, and ${stream.name} has none; add one to the policy, such as "rollup 1m keep 30d"`,
    );
  const program = compiled.program.streams[compiled.policy.streams.indexOf(stream)];
  const by = [...new Set([options.by ?? []].flat().map((key) => findKey(stream, `${prefix}by`, key)))];
  const summaries = new Summaries(store, program, by, filterOf(stream, `${prefix}where`, options.where));
  const kept = readLevels(store, program);
  const settled = settle(stream, kept, options, prefix);
  const tiling = new Tiling(kept.levels);
  const steps = (): Iterable<Tiled> => coveredSteps(settled, tiling);
  const { coverage, extent } = survey(steps(), settled, kept.levels, stream.zone);
  // A rollup that was not read may be the reason why something is not covered.
  const named = coverage.uncovered.length > 0 || !extent ? stream.rollups.map((each) => each.name) : coverage.rollups;
  const relevant = program.views.filter((view) => named.some((rollup) => view.name === `${stream.name}_${rollup}`));

  if (extent) summaries.start(extent);
  let read = (tiled: Tiled): GroupRow[] => summaries.read(tiled);
  const { fill } = options;
  if (fill)
    read = filler(steps(), read, { fill, width: summaries.columns.length, always: by.length === 0 ? [] : undefined });
  function* rows(): Generator<SqlValue[]> {
    for (const tiled of steps()) {
      const groups = read(tiled);
      if (groups.length === 0) continue;
      const [start, end] = [isoTime(tiled.from, stream.zone), isoTime(tiled.to, stream.zone)];
      for (const { keys, results } of groups) yield [tiled.from / MICROS, start, end, ...keys, ...results];
    }
  }
  return {
    columns: ['w', 'window_start', 'window_end', ...by.map((key) => key.name), ...summaries.columns],
    rows: rows(),
    coverage: { ...coverage, partial: partialHistory(store, compiled, relevant, settled.range?.from) },
  };
}
