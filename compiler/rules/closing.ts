// When an exact stream's periods close. It follows from the clock alone, so nothing about it is stored.
import { add, subtract } from '../ir/arithmetic.ts';
import { type Expr, literal } from '../ir/expr.ts';
import { and, compare } from '../ir/logic.ts';
import type { Exactness } from '../policy.ts';
import { periodLabel, PERIODS, windowEnd, windowStart } from './grid.ts';

export type Closing = NonNullable<Exactness['period']>;

/** The start of the oldest period that is open. */
export const openFrom = ({ unit, close, zone }: Closing, clockSecond: Expr): Expr =>
  windowStart(PERIODS[unit].grid, subtract(clockSecond, close), zone);

/** The first test spares most events the calendar. */
export const isClosed = (period: Closing, second: Expr, clockSecond: Expr): Expr =>
  and(compare('<', second, subtract(clockSecond, period.close)), compare('<', second, openFrom(period, clockSecond)));

/** The last second of the clock at which the period around `second` is open. */
export function lastOpenSecond({ unit, close, zone }: Closing, second: Expr): Expr {
  return add(windowEnd(PERIODS[unit].grid, second, zone), close - 1);
}

/** The name of the last period that is closed. */
export function closedThrough({ period }: Exactness, clockSecond: Expr): Expr {
  if (!period) return literal(null, 'text');
  const { unit, zone } = period;
  return periodLabel(unit, windowStart(PERIODS[unit].grid, subtract(openFrom(period, clockSecond), 1), zone), zone);
}
