// Windows and periods in UTC. Instants are seconds since 1970.
import type { Duration, Hops, Period } from './model.ts';

const DAY = 86_400;
const WEEK = 7 * DAY;
const FIRST_MONDAY = 4 * DAY;
const UNITS: Record<string, number> = { s: 1, m: 60, h: 3600, d: DAY, w: WEEK, y: 365 * DAY };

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

export function windowAround(instant: number, window: Duration): { start: number; end: number } {
  const [count, unit] = split(window);
  if (unit === 'mo' || unit === 'y') {
    const months = unit === 'y' ? 12 * count : count;
    const date = new Date(instant * 1000);
    const first = Math.floor(((date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth()) / months) * months;
    return { start: Date.UTC(1970, first) / 1000, end: Date.UTC(1970, first + months) / 1000 };
  }
  const length = secondsOf(window);
  const origin = length % WEEK === 0 ? FIRST_MONDAY : 0;
  const start = origin + Math.floor((instant - origin) / length) * length;
  return { start, end: start + length };
}

export const windowStart = (micros: number, window: Duration): number =>
  windowAround(wholeSeconds(micros), window).start;

export function windowsAround(micros: number, { length, step }: Hops): { start: number; end: number }[] {
  const windows = [];
  for (
    let start = windowStart(micros, step);
    start + secondsOf(length) > wholeSeconds(micros);
    start -= secondsOf(step)
  ) {
    windows.push({ start, end: start + secondsOf(length) });
  }
  return windows;
}

export const outlasts = (end: number, keepSeconds: number, clock: number): boolean =>
  end > wholeSeconds(clock) - keepSeconds;

export const isKept = (micros: number, window: Duration, keepSeconds: number, clock: number): boolean =>
  outlasts(windowAround(wholeSeconds(micros), window).end, keepSeconds, clock);

export const isoText = (instant: number): string => new Date(instant * 1000).toISOString().replace('.000', '');

export function periodText(micros: number, period: Period): string {
  const instant = period === 'week' ? windowStart(micros, '1w') : wholeSeconds(micros);
  return isoText(instant).slice(0, { year: 4, month: 7, week: 10, day: 10, hour: 13 }[period]);
}
