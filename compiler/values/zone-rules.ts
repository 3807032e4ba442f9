// Finds a zone's changes of offset. Intl only tells the offset at an instant, so they are searched for.
import { nearest } from '../../grammar/diagnostics.ts';
import { FAR_PAST, UTC, type Zone } from './zone.ts';

const DAY = 86_400;
const yearStart = (year: number): number => Date.UTC(year, 0) / 1000;

/**
 * Until each year, no offset has lasted for less than the stride and then been undone. Summer time began in 1916, and
 * past 2090 the data holds only yearly rules.
 */
const ERAS = [
  { end: yearStart(1840), stride: 200 * 365 * DAY },
  { end: yearStart(1915), stride: 90 * DAY },
  { end: yearStart(2090), stride: 6 * DAY },
  { end: yearStart(2252), stride: 90 * DAY },
];

const OFFSET = /([+\-−])(\d\d?)(?::?(\d\d)(?::(\d\d))?)?$/;

function offsetIn(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(text) ?? [];
  return (
    (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * (sign === undefined || sign === '+' ? 1 : -1) + 0
  );
}

function search(name: string, format: Intl.DateTimeFormat): Zone {
  // The text starts with a weekday's letter, which is the cheapest field to print.
  const labelAt = (second: number): string => format.format(second * 1000).slice(1);
  let time = yearStart(1700);
  let label = labelAt(time);
  const [since, offsets] = [[FAR_PAST], [offsetIn(label)]];

  const changeBefore = (end: number): number => {
    // Most changes come on the same weekday as the like one a year before.
    for (const days of [364, 371]) {
      const guess = (since.at(-2) ?? NaN) + days * DAY;
      if (guess > time && guess <= end && labelAt(guess - 1) === label && labelAt(guess) !== label) return guess;
    }
    let [low, high] = [time, end];
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (labelAt(middle) === label) low = middle;
      else high = middle;
    }
    return high;
  };

  for (const { end, stride } of ERAS) {
    while (time < end) {
      const next = Math.min(time + stride, end);
      if (labelAt(next) === label) time = next;
      else {
        since.push((time = changeBefore(next)));
        offsets.push(offsetIn((label = labelAt(time))));
      }
    }
  }
  return { name, since, offsets };
}

const FIXED = /^[+-](?:0\d|1[0-4])(?::?[0-5]\d)?$/;

/** Intl takes some, but reads BST as Bangladesh and EST as a zone without summer time. */
const ABBREVIATION = /^[a-z]{3}$/i;

const found = new Map<string, Zone>();

/** Takes an IANA name or a fixed offset such as `+05:30`. Undefined for anything else. */
export function findZone(name: string): Zone | undefined {
  if (/^(etc\/)?(utc|gmt)$|^z$/i.test(name)) return UTC;
  if (FIXED.test(name)) return { name, since: [FAR_PAST], offsets: [offsetIn(name)] };
  if (ABBREVIATION.test(name) || !/^[a-z]/i.test(name)) return undefined;
  if (found.has(name)) return found.get(name);
  try {
    const options = { timeZone: name, weekday: 'narrow', timeZoneName: 'longOffset' } as const;
    found.set(name, search(name, new Intl.DateTimeFormat('en-US', options)));
  } catch (error) {
    if ((error as Error).name !== 'RangeError') throw error;
  }
  return found.get(name);
}

/** Intl lists these under their former names. */
const RENAMED = ['Asia/Kolkata', 'Asia/Kathmandu', 'Asia/Ho_Chi_Minh', 'Asia/Yangon', 'Europe/Kyiv', 'America/Nuuk'];

const ABBREVIATED: readonly (readonly [RegExp, string])[] = [
  [/^(e[sd]?t|eastern)$/i, 'America/New_York'],
  [/^(c[sd]?t|central)$/i, 'America/Chicago'],
  [/^(m[sd]?t|mountain)$/i, 'America/Denver'],
  [/^(p[sd]?t|pacific)$/i, 'America/Los_Angeles'],
  [/^ces?t$/i, 'Europe/Berlin'],
  [/^bst$/i, 'Europe/London'],
  [/^ist$/i, 'Asia/Kolkata'],
  [/^jst$/i, 'Asia/Tokyo'],
  [/^ae[sd]t$/i, 'Australia/Sydney'],
];

const cityOf = (name: string): string => name.slice(name.lastIndexOf('/') + 1);

/** What to try in place of a name that `findZone` does not know. */
export function zoneHint(name: string): string {
  const names = ['UTC', ...RENAMED, ...Intl.supportedValuesOf('timeZone')];
  const city = nearest(cityOf(name), names.map(cityOf));
  const close =
    ABBREVIATED.find(([pattern]) => pattern.test(name))?.[1] ??
    names.find((known) => cityOf(known) === city) ??
    nearest(name, names);
  return close ? `did you mean "${close}"?` : 'name a city, as in "America/New_York", or an offset, as in "+05:30"';
}
