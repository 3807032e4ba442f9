// Windows and retention, in microseconds.
import type { Expr } from '../../compiler/ir/expr.ts';
import { column } from '../../compiler/ir/expr.ts';
import { compare } from '../../compiler/ir/logic.ts';
import type { Exactness, Stream, Windows } from '../../compiler/policy.ts';
import type { Hops } from '../../compiler/query.ts';
import { floorFrom, hopsOfGrid, PERIODS, placeOf, secondAt, WINDOW } from '../../compiler/rules/grid.ts';
import { cycleOf, Ruler } from '../../compiler/values/ruler.ts';
import { MICROS } from '../../compiler/values/time.ts';
import type { Zone } from '../../compiler/values/zone.ts';

export const sameZone = (a: Zone, b: Zone): boolean =>
  a === b || JSON.stringify([a.since, a.offsets]) === JSON.stringify([b.since, b.offsets]);

/** How a table's rows are cut by time. A query's table has panes, and knows each by its place on the ruler. */
export class Cut extends Ruler {
  constructor(
    hops: Hops,
    readonly keep: number,
    readonly inPlaces = false,
  ) {
    super(hops);
  }

  static of({ grid, zone, keep }: Windows): Cut {
    return new Cut(hopsOfGrid(grid, zone), keep);
  }

  get followsZone(): boolean {
    return cycleOf(this.hops.step, this.hops.zone) !== null;
  }

  /** Whether the same events share a row. */
  equals(other: Cut): boolean {
    const shape = ({ hops: { pane, origin, inMonths, step, zone } }: Cut): string =>
      [pane, origin % pane, inMonths, cycleOf(step, zone)].join();
    return shape(this) === shape(other) && (!this.followsZone || sameZone(this.hops.zone, other.hops.zone));
  }

  /** The start of the oldest row that is kept. */
  horizon(clock: number | undefined): number {
    if (clock === undefined || this.keep === Infinity) return -Infinity;
    const { length, step } = this.hops;
    const oldest = new Ruler({ ...this.hops, pane: step }).paneOf(clock - this.keep * MICROS);
    return this.timeOf(oldest - (length - step) * MICROS);
  }

  /** The first edge from a time on. */
  ceil(time: number): number {
    return Number.isFinite(time) ? this.endOf(time - 1) : time;
  }

  /** The window column of the row that a time falls in, and back. */
  stored(time: number): number {
    return (this.inPlaces ? this.paneOf(time) : this.startOf(time)) / MICROS;
  }

  timeAt(stored: number): number {
    return this.inPlaces ? this.timeOf(stored * MICROS) : stored * MICROS;
  }

  /** The same two as expressions, over epoch seconds. */
  storedExpr(second: Expr): Expr {
    const place = floorFrom(this.hops.origin, this.hops.pane, placeOf(this.hops, second));
    return this.inPlaces ? place : secondAt(this.hops, place);
  }

  get startExpr(): Expr {
    const stored = column(WINDOW, 'stored');
    return this.inPlaces ? secondAt(this.hops, stored) : stored;
  }

  /** Picks the rows from the one around `from`, up to the one that starts at `to`. */
  between(from: number, to = Infinity): Expr[] {
    const bounds = [['>=', from] as const, ['<', to] as const].filter(([, time]) => Number.isFinite(time));
    return bounds.map(([sign, time]) => compare(sign, column(WINDOW, 'stored'), this.stored(time)));
  }
}

/** The start of the oldest period that is open. */
export function openFrom(exact: Exactness | null, clock: number | undefined): number {
  if (!exact?.period || clock === undefined) return -Infinity;
  const { unit, zone, close } = exact.period;
  return Cut.of({ grid: PERIODS[unit].grid, zone, keep: close }).horizon(clock);
}

/** The time of the oldest raw event that is kept. */
export function rawHorizon({ rawKeep, exact }: Stream, clock: number | undefined): number {
  if (rawKeep === null) return Infinity;
  if (clock === undefined || rawKeep === Infinity) return -Infinity;
  return exact?.rawUntilClosed ? openFrom(exact, clock - rawKeep * MICROS) : clock - rawKeep * MICROS;
}
