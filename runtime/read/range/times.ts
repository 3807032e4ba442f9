// The ends of a range, as users write them.
import { DAY, HOUR, hopsOfGrid } from '../../../compiler/rules/grid.ts';
import { Ruler } from '../../../compiler/values/ruler.ts';
import { EARLIEST_TIME, fromLocal, LATEST_TIME, MICROS, toTime } from '../../../compiler/values/time.ts';
import { dialOf, type Zone } from '../../../compiler/values/zone.ts';
import { UsageError } from '../../errors.ts';

export interface End {
  /** Microseconds. */
  readonly time: number;
  /** It moves with the clock, so nobody minds that it is rounded to a whole step. */
  readonly isRough: boolean;
}

export interface Moment {
  readonly zone: Zone;
  readonly now: number;
  /** Just after the start of the newest window that has events. */
  readonly latest: number;
}

const UNIT_SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: HOUR };

const RELATIVE = /^(now|latest|today|yesterday)? *(?:([+-]?) *(\d{1,9}) ?(mo|[smhdwy])( ago)?)?$/i;

/** Days and longer units go by the calendar. A month before 31 March is the last day of February. */
function shifted(time: number, count: number, unit: string, zone: Zone): number {
  if (unit in UNIT_SECONDS) return time + count * UNIT_SECONDS[unit] * MICROS;
  const second = Math.floor(time / MICROS);
  const local = new Date((second + dialOf(zone).shiftAt(second)) * 1000);
  const day = local.getUTCDate();
  if (unit === 'd' || unit === 'w') local.setUTCDate(day + count * (unit === 'w' ? 7 : 1));
  else {
    local.setUTCMonth(local.getUTCMonth() + count * (unit === 'y' ? 12 : 1) + 1, 0);
    local.setUTCDate(Math.min(day, local.getUTCDate()));
  }
  return fromLocal(local.getTime() * 1000, zone) + (time - second * MICROS);
}

function relative(text: string, { zone, now, latest }: Moment): End | undefined {
  const [whole, anchor, sign, count, unit, ago] = RELATIVE.exec(text.toLowerCase()) ?? [];
  if (!whole || (count && (sign ? ago : anchor))) return undefined;
  const days = new Ruler(hopsOfGrid(DAY, zone));
  const today = days.startOf(now);
  const start = { latest, today, yesterday: days.startOf(today - 1) }[anchor] ?? now;
  const time = count ? shifted(start, Number(count) * (sign === '+' ? 1 : -1), unit, zone) : start;
  return time >= EARLIEST_TIME && time < LATEST_TIME ? { time, isRough: !anchor?.endsWith('day') } : undefined;
}

export function parseEnd(option: string, given: unknown, moment: Moment): End {
  const text = typeof given === 'string' ? given.trim() : undefined;
  const firstDay = text && /^[12]\d{3}(-\d\d)?$/.test(text) ? `${text}-01-01`.slice(0, 10) : undefined;
  const time = toTime(firstDay ?? given, moment.zone);
  const end = time === undefined ? text && relative(text, moment) : { time, isRough: false };
  if (end) return end;
  throw new UsageError(
    `${option}: "${String(given)}" is not a time in the years 1700 to 2249; ` +
      'write it as 2026-09-28T09:30, 2026-09, an epoch number, now-6h, today or latest-1d',
  );
}
