// A stream's range as series: all of it merged, and the busiest values of one key.
import { EVENTS } from '../../../compiler/aggregates/count.ts';
import { identifier } from '../../../compiler/emit-sql/quote.ts';
import type { Field } from '../../../compiler/policy.ts';
import { WINDOW } from '../../../compiler/rules/grid.ts';
import { MICROS } from '../../../compiler/values/time.ts';
import { readLevels } from '../../read/range/levels.ts';
import { findKey } from '../../read/range/options.ts';
import { readRange, type Coverage, type RangeOptions } from '../../read/range/range.ts';
import { parseStep } from '../../read/range/steps.ts';
import type { Cell, Charts, Series } from '../../web/model.ts';
import { storedKey, templateKeyOf, type Asked } from './asked.ts';

const STEPS = 180;
const MOST_GROUPS = 8;
/** `w`, `window_start` and `window_end`. */
const TIME_COLUMNS = 3;

const secondsOf = (iso: string): number => Date.parse(iso) / 1000;

/** Counts in the coarsest rollup that was read, whose first window may begin before the range. */
function busiest(asked: Asked, key: Field, { rollups }: Coverage, from: number, to: number): Cell[] {
  const { store, program, stream } = asked;
  const { table, ruler } = readLevels(store, program).levels.find(({ rollup }) => rollups.includes(rollup.name))!;
  const { sql, values } = asked.filter(stream.keys);
  const rows = asked.rows(
    `SELECT nullif(${storedKey(key)}, x'') FROM ${identifier(table.name)} AS stored
     WHERE ${WINDOW.name} >= ? AND ${WINDOW.name} < ? AND ${sql}
     GROUP BY ${storedKey(key)} ORDER BY sum(${EVENTS.name}) DESC, 1 LIMIT ${MOST_GROUPS + 1}`,
    [ruler.startOf(from * MICROS) / MICROS, to, ...values],
  );
  return rows.flat();
}

function edgesOf(asked: Asked, { from, to, step }: Coverage): number[] {
  if (from === null || to === null) return [];
  const { ruler } = parseStep('step', step, readLevels(asked.store, asked.program).levels, asked.stream.zone);
  const [edges, end] = [[secondsOf(from)], secondsOf(to)];
  for (let edge = edges[0]; edge < end; edges.push(edge)) edge = Math.min(end, ruler!.endOf(edge * MICROS) / MICROS);
  return edges;
}

function notesOn({ uncovered, withoutPercentiles, partial }: Coverage): string[] {
  return [
    ...uncovered.map(({ to }) => `The rollups keep nothing from before ${to}`),
    ...withoutPercentiles.map(({ value }) => `Some steps are too short or too old to have percentiles of ${value}`),
    ...partial.map(({ note }) => note),
  ];
}

export function charts(asked: Asked): Charts {
  const { store, compiled, stream, where } = asked;
  const options: RangeOptions = { from: asked.one('from'), to: asked.one('to'), steps: STEPS, where };
  const merged = readRange(store, compiled, stream.name, options);
  const { coverage } = merged;
  const rows = [...merged.rows] as Cell[][];
  const edges = edgesOf(asked, coverage);
  const names = merged.columns.slice(TIME_COLUMNS);
  const seriesOf = (some: readonly Cell[][]): Series => {
    const steps = Array<Cell[] | null>(Math.max(0, edges.length - 1)).fill(null);
    for (const row of some) steps[edges.findLastIndex((edge) => edge <= Number(row[0]))] = row;
    return Object.fromEntries(names.map((name, at) => [name, steps.map((row) => row?.at(at - names.length) ?? null)]));
  };
  const templateKey = templateKeyOf(stream)?.name;
  const whole = {
    edges,
    step: coverage.step,
    rollups: coverage.rollups,
    total: seriesOf(rows),
    notes: notesOn(coverage),
    templates: asked.templates(templateKey, [where[templateKey ?? ''] ?? null]),
  };

  const by = asked.one('by');
  if (by === undefined || rows.length === 0) return { ...whole, groups: [], hasMoreGroups: false };
  const key = findKey(stream, 'by', by);
  const found = busiest(asked, key, coverage, edges[0], edges.at(-1)!);
  const shown = found.slice(0, MOST_GROUPS);
  const split = { ...options, step: coverage.step, by, where: { ...where, [key.name]: shown } };
  const splitRows = [...readRange(store, compiled, stream.name, split).rows] as Cell[][];
  const groups = shown.flatMap((value) => {
    const own = splitRows.filter((row) => row[TIME_COLUMNS] === value);
    return own.length > 0 ? { key: value, series: seriesOf(own) } : [];
  });
  return {
    ...whole,
    groups,
    hasMoreGroups: found.length > MOST_GROUPS,
    templates: asked.templates(key.name, shown) ?? whole.templates,
  };
}
