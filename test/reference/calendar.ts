// Windows and periods, in UTC unless a zone is given. Instants are seconds since 1970.
import type { Duration, Hops, Period } from './model.ts';
import { changeIn, firstWhere, latestLocal, localAt, offsetAt, whenReached } from './zone.ts';

const HOUR = 3600;
const DAY = 86_400;
const WEEK = 7 * DAY;
const FIRST_MONDAY = 4 * DAY;
const UNITS: Record<string, number> = { s: 1, m: 60, h: HOUR, d: DAY, w: WEEK, mo: 2_629_746, y: 365 * DAY };

function split(duration: Duration): [number, string] {
  return [parseInt(duration), duration.replace(/^\d+/, '')];
}

export function secondsOf(duration: Duration): number {
  if (duration === 'forever' || duration === 'any') return Infinity;
  const [count, unit] = split(duration);
  return count * UNITS[unit];
}

export function wholeSeconds(micros: number): number {
  const fraction = ((micros % 1e6) + 1e6) % 1e6;
  return (micros - fraction) / 1e6;
}

type Zone = string | undefined;

export interface Extent {
  start: number;
  end: number;
}

const modulo = (x: number, length: number): number => ((x % length) + length) % length;

function monthsIn(duration: Duration): number | undefined {
  const [count, unit] = split(duration);
  return { mo: count, y: 12 * count }[unit];
}

/** On a calendar that knows no zones: the start of the step around a time. */
function stepStart(time: number, step: Duration): number {
  const [months, length] = [monthsIn(step), secondsOf(step)];
  if (months === undefined) return time - modulo(time - (length % WEEK === 0 ? FIRST_MONDAY : 0), length);
  const date = new Date(time * 1000);
  const month = (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth();
  return Date.UTC(1970, month - modulo(month, months)) / 1000;
}

function after(start: number, duration: Duration): number {
  const [months, date] = [monthsIn(duration), new Date(start * 1000)];
  return months === undefined ? start + secondsOf(duration) : date.setUTCMonth(date.getUTCMonth() + months) / 1000;
}

/** A part of an hour ends whenever the local clock's place within such parts does not move on. */
function partAround(instant: number, length: number, zone: Zone): Extent {
  const phase = (at: number) => modulo(localAt(at, zone), length);
  const isEdge = (at: number) => phase(at) <= phase(at - 1);
  let [start, end] = [instant, instant + 1];
  while (!isEdge(start)) {
    const usual = start - 1 - phase(start - 1);
    start = changeIn(usual, start - 1, zone) ?? usual;
  }
  while (!isEdge(end)) end = changeIn(end, end + length - phase(end), zone) ?? end + length - phase(end);
  return { start, end };
}

function partsAround(instant: number, length: number, step: number, zone: Zone): Extent[] {
  const windows = [];
  for (let { start } = partAround(instant, step, zone); ; { start } = partAround(start - 1, step, zone)) {
    let last = partAround(start, step, zone);
    for (let whole = Math.floor(length / step); whole > 0; whole--) last = partAround(last.end, step, zone);
    const end = firstWhere(last.start - 1, last.end, (at) => modulo(localAt(at, zone), step) >= length % step);
    if (end <= instant) return windows;
    windows.push({ start, end });
  }
}

/** The latest first. Steps above an hour go by local time, parts of an hour by its minutes, and others by UTC. */
export function windowsAround(micros: number, { length, step }: Hops, given?: Zone): Extent[] {
  const [instant, seconds] = [wholeSeconds(micros), secondsOf(step)];
  if (given && HOUR % seconds === 0 && 900 % seconds !== 0)
    return partsAround(instant, secondsOf(length), seconds, given);
  const zone = seconds > HOUR ? given : undefined;
  const local = latestLocal(instant, zone);
  const windows = [];
  for (let start = stepStart(local, step); after(start, length) > local; start = stepStart(start - 1, step))
    windows.push({ start: whenReached(start, zone), end: whenReached(after(start, length), zone) });
  return windows;
}

export const windowAround = (instant: number, window: Duration, zone?: Zone): Extent =>
  windowsAround(instant * 1e6, { length: window, step: window }, zone)[0];

export const windowStart = (micros: number, window: Duration, zone?: Zone): number =>
  windowAround(wholeSeconds(micros), window, zone).start;

export const outlasts = (end: number, keepSeconds: number, clock: number): boolean =>
  end > wholeSeconds(clock) - keepSeconds;

export const isKept = (micros: number, window: Duration, keepSeconds: number, clock: number, zone?: Zone): boolean =>
  outlasts(windowAround(wholeSeconds(micros), window, zone).end, keepSeconds, clock);

export function isoText(instant: number, zone?: Zone): string {
  const offset = offsetAt(instant, zone);
  const clock = (seconds: number) => new Date(seconds * 1000).toISOString().slice(0, 19);
  const suffix = `${offset < 0 ? '-' : '+'}${clock(Math.abs(offset)).slice(11).replace(/:00$/, '')}`;
  return `${clock(instant + offset)}${zone === undefined ? 'Z' : suffix}`;
}

export const PERIOD_WINDOWS: Record<Period, Duration> = { hour: '1h', day: '1d', week: '1w', month: '1mo', year: '1y' };

export function periodText(micros: number, period: Period, zone?: Zone): string {
  const start = isoText(windowStart(micros, PERIOD_WINDOWS[period], zone), zone);
  const name = start.slice(0, { year: 4, month: 7, week: 10, day: 10, hour: 13 }[period]);
  return period === 'hour' && zone !== undefined ? name + start.slice(19) : name;
}
