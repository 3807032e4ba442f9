// How a range is cut into steps. Times are microseconds.
import { checkWindow } from '../../../compiler/check/window.ts';
import type { Hops } from '../../../compiler/query.ts';
import { DAY } from '../../../compiler/rules/grid.ts';
import { Ruler } from '../../../compiler/values/ruler.ts';
import { MICROS } from '../../../compiler/values/time.ts';
import type { Zone } from '../../../compiler/values/zone.ts';
import { Mistake } from '../../../grammar/diagnostics.ts';
import type { Duration } from '../../../grammar/syntax.ts';
import { UsageError } from '../../errors.ts';
import type { Level } from './levels.ts';
import type { Extent } from './tiling.ts';

export interface Step {
  readonly name: string;
  /** Without one, the whole range is a single step. */
  readonly ruler: Ruler | undefined;
  /** From when the rollups that fit into it have every event. */
  readonly coveredFrom: number;
}

const FEWEST_STEPS = 5;
const USUAL_STEPS = '1s 5s 15s 30s 1m 5m 15m 30m 1h 3h 6h 12h 1d 1w 1mo 3mo 1y'.split(' ');

function hopsOf(option: string, name: string, zone: Zone): Hops {
  const [, count, unit] = /^(\d+)(mo|[smhdwy])$/.exec(name) ?? [];
  if (!unit)
    throw new UsageError(`${option}: "${name}" is not a step; write it as 30s, 5m, 1h, 1d, 1w, 1mo, 1y or all`);
  const span = { start: 0, end: 0 };
  try {
    const length = { count: Number(count), unit, span } as Duration;
    return checkWindow({ length, step: null, keep: null, span }, zone) as Hops;
  } catch (error) {
    throw error instanceof Mistake ? new UsageError(`${option}: ${error.message}`) : error;
  }
}

/** Whether steps are made of whole windows of a rollup. */
function fits({ ruler: { hops: windows } }: Level, steps: Hops): boolean {
  if (steps.inMonths !== windows.inMonths) return steps.inMonths && DAY % windows.step === 0;
  return steps.step % windows.step === 0 && (steps.origin - windows.origin) % windows.step === 0;
}

function stepOf(name: string, hops: Hops | undefined, levels: readonly Level[]): Step {
  const fitting = levels.filter((level) => !hops || fits(level, hops));
  return { name, ruler: hops && new Ruler(hops), coveredFrom: Math.min(...fitting.map(({ from }) => from)) };
}

export function parseStep(option: string, name: string, levels: readonly Level[], zone: Zone): Step {
  const step = stepOf(name, name === 'all' ? undefined : hopsOf(option, name, zone), levels);
  if (step.coveredFrom < Infinity) return step;
  const names = levels.map(({ rollup }) => rollup.name).reverse();
  throw new UsageError(`${option}: no rollup fits into ${name}; choose a multiple of one of ${names.join(', ')}`);
}

/** Roughly, where steps differ in length. */
export const stepsIn = ({ ruler }: Step, { from, to }: Extent): number =>
  ruler ? (to - from) / (ruler.hops.step * MICROS) : 1;

export function withMostSketches(levels: readonly Level[]): Level[] {
  const most = Math.max(...levels.map(({ sketches }) => sketches.size));
  return levels.filter(({ sketches }) => sketches.size === most);
}

/**
 * The shortest usual step that covers as much of the range as any does, in no more than so many steps. A longer one
 * that has percentiles is worth more, as long as it still gives a series.
 */
export function chooseStep(range: Extent, most: number, levels: readonly Level[], zone: Zone): Step {
  const from = Math.max(range.from, Math.min(...levels.map((level) => level.from)));
  const covering = [...USUAL_STEPS, ...levels.map(({ rollup }) => rollup.name)]
    .map((name) => stepOf(name, hopsOf('step', name, zone), levels))
    .filter(({ coveredFrom }) => coveredFrom <= from)
    .sort((a, b) => a.ruler!.hops.step - b.ruler!.hops.step);
  const count = (step: Step): number => stepsIn(step, { from, to: range.to });
  const few = covering.filter((step) => count(step) <= most);
  const hasPercentiles = ({ name, ruler }: Step): boolean =>
    stepOf(name, ruler?.hops, withMostSketches(levels)).coveredFrom <= from;
  return (
    few.find((step) => count(step) >= FEWEST_STEPS && hasPercentiles(step)) ?? few[0] ?? covering[covering.length - 1]
  );
}
