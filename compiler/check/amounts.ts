// Durations and counts.
import { Mistake } from '../../grammar/diagnostics.ts';
import type * as Syntax from '../../grammar/syntax.ts';
import { DAY, HOUR, WEEK, YEAR } from '../rules/grid.ts';

const UNIT_SECONDS = { s: 1, m: 60, h: HOUR, d: DAY, w: WEEK, y: YEAR };
const MAX_YEARS = 1000;
export const MAX_COUNT = 1_000_000_000;

/** Null is `forever` or `any`. */
export function seconds(duration: Syntax.Duration | null): number {
  if (!duration) return Infinity;
  const { count, unit, span } = duration;
  if (unit === 'mo') throw new Mistake('months differ in length', span, `write it in days: ${count * 31}d`);
  const length = count * UNIT_SECONDS[unit];
  if (length > MAX_YEARS * YEAR)
    throw new Mistake(`a duration is limited to ${MAX_YEARS}y`, span, 'write "forever" for keep, or "any" for a guard');
  return length;
}

export function positiveSeconds(duration: Syntax.Duration | null): number {
  if (duration?.count === 0) throw new Mistake('this duration cannot be zero', duration.span, 'the shortest is 1s');
  return seconds(duration);
}

export function wholeNumber({ value, span }: Syntax.NumberToken, least: number): number {
  if (Number.isInteger(value) && value >= least && value <= MAX_COUNT) return value;
  throw new Mistake(
    `this must be a whole number from ${least} to ${MAX_COUNT}`,
    span,
    `for example: ${Math.max(least, 20)}`,
  );
}
