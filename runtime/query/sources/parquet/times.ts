// Dates and times as ISO 8601 text, which sorts as they do.

const DAY_SECONDS = 86_400;
const REMEMBERED_DAYS = 50_000;
/** The range of a `Date`. DuckDB and PostgreSQL write their infinities beyond it. */
const LAST_DAY = 100_000_000;

const dates = new Map<number, string>();

export function dateText(day: number): string {
  let text = dates.get(day);
  if (text !== undefined) return text;
  if (Math.abs(day) > LAST_DAY) return day < 0 ? '-infinity' : 'infinity';
  if (dates.size === REMEMBERED_DAYS) dates.clear();
  dates.set(day, (text = new Date(day * DAY_SECONDS * 1000).toISOString().split('T')[0]));
  return text;
}

const TWO_DIGITS = Array.from({ length: 100 }, (_, number) => String(number).padStart(2, '0'));

const clockText = (seconds: number): string =>
  `${TWO_DIGITS[Math.floor(seconds / 3600)]}:${TWO_DIGITS[Math.floor(seconds / 60) % 60]}:${TWO_DIGITS[seconds % 60]}`;

/** Ticks are of `10 ** -digits` seconds. Returns whole seconds, and the ticks past them. */
export function splitTicks(ticks: number | bigint, digits: number): [seconds: number, rest: number] {
  const perSecond = 10 ** digits;
  const rest = typeof ticks === 'bigint' ? Number(ticks % BigInt(perSecond)) : ticks % perSecond;
  const seconds = typeof ticks === 'bigint' ? Number(ticks / BigInt(perSecond)) : (ticks - rest) / perSecond;
  return rest < 0 ? [seconds - 1, rest + perSecond] : [seconds, rest];
}

const fullFraction = (rest: number, digits: number): string => `.${String(rest).padStart(digits, '0')}`;
const shortFraction = (rest: number, digits: number): string =>
  rest === 0 ? '' : fullFraction(rest, digits).replace(/0+$/, '');

export function timeOfDayText(ticks: number | bigint, digits: number): string {
  const [seconds, rest] = splitTicks(ticks, digits);
  return clockText(seconds) + shortFraction(rest, digits);
}

/**
 * A `local` time has no zone. The others end in Z, which sorts after a point and after digits, so the instants of a
 * column must be written alike: all in `whole` seconds, or all with a `full` fraction. Where order is of no account,
 * they are `short`.
 */
export type TimeStyle = 'local' | 'whole' | 'full' | 'short';

/** Thrown for an instant with a fraction where the style is `whole`. */
export class HasFraction {}

export function timestampText(ticks: number | bigint, digits: number, style: TimeStyle): string {
  const [seconds, rest] = splitTicks(ticks, digits);
  const day = Math.floor(seconds / DAY_SECONDS);
  if (Math.abs(day) > LAST_DAY) return dateText(day);
  if (style === 'whole' && rest !== 0) throw new HasFraction();
  const fraction = style === 'full' ? fullFraction(rest, digits) : shortFraction(rest, digits);
  return `${dateText(day)}T${clockText(seconds - day * DAY_SECONDS)}${fraction}${style === 'local' ? '' : 'Z'}`;
}
