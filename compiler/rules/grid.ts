// How time is cut into windows.
import { add, floorDivide, floorTo, subtract } from '../ir/arithmetic.ts';
import { apply, Binding, type Expr, labelled, type Operator } from '../ir/expr.ts';
import { compare, TRUE } from '../ir/logic.ts';
import type { Expiry, Column } from '../ir/program.ts';
import type { Period, Stream, Windows } from '../policy.ts';
import type { Hops } from '../query.ts';
import { cycleOf, MONTH, QUARTER_HOUR } from '../values/ruler.ts';
import { MICROS } from '../values/time.ts';
import { DIAL_SQL, isUtc, type Zone } from '../values/zone.ts';

/** A length in seconds, or a calendar unit. */
export type Grid = number | 'month' | 'year';

export const HOUR = 3600;
export const DAY = 24 * HOUR;
export const WEEK = 7 * DAY;
export const YEAR = 365 * DAY;
const FIRST_MONDAY = 4 * DAY;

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

/** In UTC, every edge of the grid is a multiple of this. */
export const edgeSpacing = (grid: Grid): number => (typeof grid === 'number' && grid % WEEK !== 0 ? grid : DAY);

/** Whole weeks start on Mondays. */
export const originOf = (step: number): number => (step % WEEK === 0 ? FIRST_MONDAY : 0);

/** The windows of a grid, as a query would have them. */
export function hopsOfGrid(grid: Grid, zone: Zone): Hops {
  const inMonths = typeof grid !== 'number';
  const step = grid === 'month' ? MONTH : grid === 'year' ? 12 * MONTH : grid;
  return { length: step, step, pane: step, origin: inMonths ? 0 : originOf(step), inMonths, zone };
}

/** The name by which generated JavaScript knows a dial. */
export const dialName = (cycle: number): string => `dial${cycle}`;

/** The dials that a stream may read. */
export function cyclesOf({ zone, rollups, anomalies, queries }: Stream): number[] {
  const grids = [...rollups, ...anomalies.map(({ kept }) => kept), ...Object.values(PERIODS)].map(({ grid }) => grid);
  const steps = [
    ...grids.map((grid) => hopsOfGrid(grid, zone).step),
    ...queries.flatMap(({ window }) => (window && window !== 'all' ? [window.step] : [])),
  ];
  return [...new Set(steps.flatMap((step) => cycleOf(step, zone) ?? []))].sort((a, b) => a - b);
}

function onDial(method: 'read' | 'firstAt', { step, zone }: Hops, x: Expr): Expr {
  const cycle = cycleOf(step, zone);
  if (cycle === null) return x;
  const operator = { sql: DIAL_SQL[method](cycle, '$0'), js: `${dialName(cycle)}.${method}($0)`, costly: true };
  return labelled(method === 'read' ? 'reading' : 'instant', apply(operator, 'whole', [x]));
}

const MONTH_PLACE: Operator = {
  sql: `(strftime('%Y', #0, 'unixepoch') * 12 + strftime('%m', #0, 'unixepoch') - ${1970 * 12 + 1}) * ${MONTH}`,
  binding: Binding.product,
  js: 'monthPlace($0)',
  costly: true,
};

const MONTH_START: Operator = {
  sql: `CAST(strftime('%s', '1970-01-01', ($0 / ${MONTH}) || ' months') AS INTEGER)`,
  js: 'monthStart($0)',
  costly: true,
};

/** Where an epoch second is on the `Ruler` of some windows. */
export function placeOf(hops: Hops, second: Expr): Expr {
  const reading = onDial('read', hops, second);
  return hops.inMonths ? apply(MONTH_PLACE, 'whole', [reading]) : reading;
}

/** The epoch second at which a pane that starts at a place does. */
export const secondAt = (hops: Hops, place: Expr): Expr =>
  onDial('firstAt', hops, hops.inMonths ? apply(MONTH_START, 'whole', [place]) : place);

/** The start of the window around an epoch second, or of the one so many after it. */
export function windowStart(grid: Grid, second: Expr, zone: Zone, later = 0): Expr {
  const hops = hopsOfGrid(grid, zone);
  if (typeof grid === 'number')
    return secondAt(hops, add(floorFrom(hops.origin, grid, placeOf(hops, second)), later * grid));
  // This is much less work for SQLite than counting months.
  const sql = `CAST(strftime('%s', #0, 'unixepoch', 'start of ${grid}'${later ? `, '+${later} ${grid}'` : ''}) AS INTEGER)`;
  const js = `monthStart((Math.floor(monthPlace($0) / ${hops.step}) + ${later}) * ${hops.step})`;
  return onDial('firstAt', hops, apply({ sql, js, costly: true }, 'whole', [onDial('read', hops, second)]));
}

export const windowEnd = (grid: Grid, second: Expr, zone: Zone): Expr => windowStart(grid, second, zone, 1);

/**
 * From `since` on, a zone moves the edges of windows only by multiples of `length`, which is 0 for UTC. Before, it may
 * have had any offset, and have changed it at any second.
 */
export function grainOf(zone: Zone): { since: number; length: number } {
  if (isUtc(zone)) return { since: -Infinity, length: 0 };
  const { since, offsets } = zone;
  let length = greatestCommonDivisor(HOUR, Math.abs(offsets[offsets.length - 1]));
  for (let index = since.length - 1; index > 0; index--) {
    const finer = [since[index], offsets[index - 1]].map(Math.abs).reduce(greatestCommonDivisor, length);
    if (finer % QUARTER_HOUR !== 0) return { since: Math.ceil(since[index] / DAY) * DAY, length };
    length = finer;
  }
  return { since: -Infinity, length };
}

/** The latest second, up to this one, that is a multiple of `step` from `origin`. */
export const floorFrom = (origin: number, step: number, second: Expr): Expr =>
  add(floorTo(subtract(second, origin), step), origin);

export const greatestCommonDivisor = (a: number, b: number): number => (b === 0 ? a : greatestCommonDivisor(b, a % b));

/** The start of the oldest window that is kept: the one that holds the instant `keep` before the clock. */
export const oldestWindow = ({ grid, keep, zone }: Windows, clockSecond: Expr): Expr =>
  windowStart(grid, subtract(clockSecond, keep), zone);

export const isKept = (windows: Windows, second: Expr, clockSecond: Expr): Expr =>
  windows.keep === Infinity ? TRUE : compare('>=', second, oldestWindow(windows, clockSecond));

export const windowExpiry = (windows: Windows): Expiry | undefined =>
  windows.keep === Infinity
    ? undefined
    : { column: WINDOW, horizon: (clockSecond) => oldestWindow(windows, clockSecond) };

function localText(format: string, second: Expr, zone: Zone, withOffset: boolean): Expr {
  const sql = isUtc(zone) ? `strftime('${format}', #0, 'unixepoch')` : DIAL_SQL.text(format, '$0', withOffset);
  return apply({ sql, costly: !isUtc(zone) }, 'text', [second]);
}

/** The name of the period that starts at a second. Outside UTC an hour has its offset, since it may be repeated. */
export const periodLabel = (period: Period, start: Expr, zone: Zone): Expr =>
  localText(PERIODS[period].format, start, zone, period === 'hour');

export const isoSecond = (second: Expr, zone: Zone): Expr =>
  localText(`%Y-%m-%dT%H:%M:%S${isUtc(zone) ? 'Z' : ''}`, second, zone, true);

/** Microseconds as the seconds that users read: an integer where they are whole. */
export const readableTime = (time: Expr): Expr =>
  apply({ sql: `iif($0 % ${MICROS} = 0, $0 / ${MICROS}, $0 / ${MICROS}.0)` }, 'real', [time]);
