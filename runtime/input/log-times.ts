// The times of access logs and syslog are ISO times in another order, and too common to wait for the calendar library.
import { toTime } from '../../compiler/values/time.ts';
import type { Zone } from '../../compiler/values/zone.ts';

/** A sender's zone can put its clock this far ahead of ours. Such a time is better refused than counted a year back. */
const AHEAD_MICROS = 14 * 3600 * 1_000_000;
/** The longest wait for a 29 February. */
const YEARS_SEARCHED = 8;

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');
const ACCESS = /^(?<day>\d\d)\/(?<month>\w{3})\/(?<year>\d{4}):(?<clock>\d\d:\d\d:\d\d [+-]\d{4})$/;
const SYSLOG = /^(?<month>\w{3}) +(?<day>\d\d?) (?<clock>\d\d:\d\d:\d\d(?:\.\d+)?)$/;

/** A date without a year takes the latest that does not put it in the future. */
export function inLatestYear(timeIn: (year: number) => number | undefined): number | undefined {
  const latest = Date.now() * 1000 + AHEAD_MICROS;
  const lastYear = new Date(latest / 1000).getUTCFullYear();
  for (let year = lastYear; year >= lastYear - YEARS_SEARCHED; year--) {
    const time = timeIn(year);
    if (time !== undefined && time <= latest) return time;
  }
  return undefined;
}

/** Microseconds, or undefined. */
export function readLogTime(text: string, zone: Zone): number | undefined {
  const { year, month, day, clock } = (ACCESS.exec(text) ?? SYSLOG.exec(text))?.groups ?? {};
  if (!MONTHS.includes(month)) return undefined;
  const date = [MONTHS.indexOf(month) + 1, day].map((part) => String(part).padStart(2, '0')).join('-');
  const timeIn = (guess: number | string): number | undefined => toTime(`${guess}-${date}T${clock}`, zone);
  return year ? timeIn(year) : inLatestYear(timeIn);
}
