// How time is cut into windows.
import { add, floorDivide, floorTo, subtract } from '../ir/arithmetic.ts';
import { apply, type Expr, labelled } from '../ir/expr.ts';
import { compare, TRUE } from '../ir/logic.ts';
import type { Expiry, Column } from '../ir/program.ts';
import type { Period, Windows } from '../policy.ts';
import { MICROS } from '../values/time.ts';

/** A length in seconds, or a calendar unit. */
export type Grid = number | 'month' | 'year';

export const HOUR = 3600;
export const DAY = 24 * HOUR;
export const WEEK = 7 * DAY;
export const YEAR = 365 * DAY;
export const FIRST_MONDAY = 4 * DAY;

export const PERIODS: Record<Period, { readonly grid: Grid; readonly format: string }> = {
  hour: { grid: HOUR, format: '%Y-%m-%dT%H' },
  day: { grid: DAY, format: '%Y-%m-%d' },
  week: { grid: WEEK, format: '%Y-%m-%d' },
  month: { grid: 'month', format: '%Y-%m' },
  year: { grid: 'year', format: '%Y' },
};

/** The start of a window, in epoch seconds. */
export const WINDOW: Column = { name: '_w', type: 'whole' };

export const secondOf = (time: Expr): Expr => labelled('second', floorDivide(time, MICROS));

export const longestWindow = (grid: Grid): number =>
  grid === 'month' ? 31 * DAY : grid === 'year' ? YEAR + DAY : grid;

/** Every edge of the grid is a multiple of this. */
export const edgeSpacing = (grid: Grid): number => (typeof grid === 'number' && grid % WEEK !== 0 ? grid : DAY);

/** The start of the window around an epoch second. Whole weeks start on Mondays. */
export function windowStart(grid: Grid, second: Expr): Expr {
  if (typeof grid !== 'number') {
    const sql = `CAST(strftime('%s', #0, 'unixepoch', 'start of ${grid}') AS INTEGER)`;
    return apply({ sql, js: `calendarStart($0, '${grid}')`, costly: true }, 'whole', [second]);
  }
  return floorFrom(grid % WEEK === 0 ? FIRST_MONDAY : 0, grid, second);
}

/** The latest second, up to this one, that is a multiple of `step` from `origin`. */
export const floorFrom = (origin: number, step: number, second: Expr): Expr =>
  add(floorTo(subtract(second, origin), step), origin);

export const greatestCommonDivisor = (a: number, b: number): number => (b === 0 ? a : greatestCommonDivisor(b, a % b));

/** The start of the oldest window that is kept: the one that holds the instant `keep` before the clock. */
export const oldestWindow = ({ grid, keep }: Windows, clockSecond: Expr): Expr =>
  windowStart(grid, subtract(clockSecond, keep));

export const isKept = (windows: Windows, second: Expr, clockSecond: Expr): Expr =>
  windows.keep === Infinity ? TRUE : compare('>=', second, oldestWindow(windows, clockSecond));

export const windowExpiry = (windows: Windows): Expiry | undefined =>
  windows.keep === Infinity
    ? undefined
    : { column: WINDOW, horizon: (clockSecond) => oldestWindow(windows, clockSecond) };

export const formatSecond = (format: string, second: Expr): Expr =>
  apply({ sql: `strftime('${format}', #0, 'unixepoch')` }, 'text', [second]);

export const isoSecond = (second: Expr): Expr => formatSecond('%Y-%m-%dT%H:%M:%SZ', second);

/** Microseconds as the seconds that users read: an integer where they are whole. */
export const readableTime = (time: Expr): Expr =>
  apply({ sql: `iif($0 % ${MICROS} = 0, $0 / ${MICROS}, $0 / ${MICROS}.0)` }, 'real', [time]);
