// Where windows lie in time, for code that is not generated. rules/grid.ts says the same as expressions.
import type { Hops } from '../query.ts';
import { MICROS } from './time.ts';
import { type Dial, dialOf, isUtc, LOCAL, type Zone } from './zone.ts';

const HOUR = 3600;
export const QUARTER_HOUR = HOUR / 4;

/** The mean length of a month, which is what each one measures where windows are counted in months. */
export const MONTH = 2_629_746;

/**
 * The cycle of the dial that windows of a step are measured on, or null for plain UTC. Steps above an hour follow local
 * time, and parts of an hour follow its minutes. Every offset in use is a whole number of quarter hours.
 */
export function cycleOf(step: number, zone: Zone): number | null {
  if (isUtc(zone)) return null;
  if (step > HOUR) return LOCAL;
  return HOUR % step === 0 && QUARTER_HOUR % step !== 0 ? step : null;
}

let lastMonth = { place: NaN, start: NaN, end: NaN };

function monthAround(reading: number): typeof lastMonth {
  if (reading >= lastMonth.start && reading < lastMonth.end) return lastMonth;
  const date = new Date(reading * 1000);
  const place = ((date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth()) * MONTH;
  return (lastMonth = { place, start: monthStart(place), end: monthStart(place + MONTH) });
}

export const monthPlace = (reading: number): number => monthAround(reading).place;

export const monthStart = (place: number): number =>
  place === lastMonth.place ? lastMonth.start : Date.UTC(1970, place / MONTH) / 1000;

/** Turns times into places, on which windows are evenly spaced, and back. Both are in microseconds. */
export class Ruler {
  private readonly dial: Dial | undefined;
  private readonly isPlain: boolean;

  constructor(readonly hops: Hops) {
    const cycle = cycleOf(hops.step, hops.zone);
    this.dial = cycle === null ? undefined : dialOf(hops.zone, cycle);
    this.isPlain = cycle === null && !hops.inMonths;
  }

  placeOf(time: number): number {
    if (this.isPlain || !Number.isFinite(time)) return time;
    const second = Math.floor(time / MICROS);
    const reading = this.dial ? this.dial.read(second) : second;
    return (this.hops.inMonths ? monthPlace(reading) : reading) * MICROS;
  }

  /** For the edge of a pane: the first time that is at this place or beyond. */
  timeOf(place: number): number {
    if (this.isPlain || !Number.isFinite(place)) return place;
    const reading = this.hops.inMonths ? monthStart(place / MICROS) : place / MICROS;
    return (this.dial ? this.dial.firstAt(reading) : reading) * MICROS;
  }

  /** The place at which the pane around a time starts. */
  paneOf(time: number): number {
    const [origin, pane] = [this.hops.origin * MICROS, this.hops.pane * MICROS];
    return Math.floor((this.placeOf(time) - origin) / pane) * pane + origin;
  }

  /** The time at which the pane around a time starts. */
  startOf(time: number): number {
    return this.timeOf(this.paneOf(time));
  }

  endOf(time: number): number {
    return this.timeOf(this.paneOf(time) + this.hops.pane * MICROS);
  }
}
