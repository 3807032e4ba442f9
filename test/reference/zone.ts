// Local time, straight from Intl. Instants and local times are seconds since 1970.
const DAY = 86_400;

const formats = new Map<string, Intl.DateTimeFormat>();
const offsets = new Map<string, number>();

function askIntl(instant: number, timeZone: string): number {
  const known = offsets.get(`${timeZone} ${instant}`);
  if (known !== undefined) return known;
  if (!formats.has(timeZone))
    formats.set(timeZone, new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'medium' }));
  const shown = formats.get(timeZone)!.format(instant * 1000);
  const offset = Date.parse(`${shown.replace(' ', 'T')}Z`) / 1000 - instant;
  offsets.set(`${timeZone} ${instant}`, offset);
  return offset;
}

export function offsetAt(instant: number, zone: string | undefined): number {
  if (zone === undefined) return 0;
  const day = Math.floor(instant / DAY) * DAY;
  return askIntl(askIntl(day, zone) === askIntl(day + DAY, zone) ? day : instant, zone);
}

export const localAt = (instant: number, zone: string | undefined): number => instant + offsetAt(instant, zone);

/** The first instant after `low` of which something holds that then goes on holding, or else `high`. */
export function firstWhere(low: number, high: number, holds: (instant: number) => boolean): number {
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (holds(middle)) high = middle;
    else low = middle;
  }
  return high;
}

/** When the offset changed after `low` and up to `high`, which are too close for two changes. */
export function changeIn(low: number, high: number, zone: string | undefined): number | undefined {
  const offset = offsetAt(high, zone);
  return offsetAt(low, zone) === offset ? undefined : firstWhere(low, high, (at) => offsetAt(at, zone) === offset);
}

/** The latest local time that the zone has had by an instant. */
export function latestLocal(instant: number, zone: string | undefined): number {
  const change = changeIn(instant - 2 * DAY, instant, zone);
  return Math.max(localAt(instant, zone), change === undefined ? -Infinity : localAt(change - 1, zone));
}

export const whenReached = (local: number, zone: string | undefined): number =>
  zone === undefined ? local : firstWhere(local - DAY, local + DAY, (at) => latestLocal(at, zone) >= local);

/** Of two instants with a local time, the earlier. Where there is none, the clock is taken not to have changed yet. */
export function instantOf(local: number, zone: string | undefined): number {
  const [before, after] = [local - DAY, local + DAY].map((near) => local - offsetAt(near, zone));
  return [before, after].find((instant) => localAt(instant, zone) === local) ?? before;
}
