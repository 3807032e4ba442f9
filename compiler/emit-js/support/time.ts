// Times that are text, in one spelling that sorts as they do.
import { epochToTime, MICROS, toTime } from '../../values/time.ts';
import { findZone } from '../../values/zone-rules.ts';
import { UTC, type Zone } from '../../values/zone.ts';
import type { Any } from './any.ts';

/** These need no arithmetic in UTC, and may be of any year. */
const USUAL = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d+)?Z?)?$/;
const BEYOND_MICROS = /[.,]\d{6}(\d+)/;
const DATE_END = 10;
const SECONDS_END = 19;

let lastName = UTC.name;
let lastZone = UTC;

function zoneCalled(name: string): Zone {
  if (name !== lastName) lastZone = findZone((lastName = name)) as Zone;
  return lastZone;
}

function shortened(usual: string): string {
  let end = usual.endsWith('Z') ? usual.length - 1 : usual.length;
  while (end > SECONDS_END && (usual[end - 1] === '0' || usual[end - 1] === '.')) end--;
  if (end === DATE_END || (end === SECONDS_END && usual.startsWith('00:00:00', DATE_END + 1)))
    return usual.slice(0, DATE_END);
  return usual[DATE_END] === 'T'
    ? usual.slice(0, end)
    : `${usual.slice(0, DATE_END)}T${usual.slice(DATE_END + 1, end)}`;
}

function spelled(micros: number, moreDigits = ''): string {
  const second = Math.floor(micros / MICROS);
  const fraction = String(micros - second * MICROS).padStart(6, '0');
  return shortened(`${new Date(second * 1000).toISOString().slice(0, SECONDS_END)}.${fraction}${moreDigits}`);
}

/** An ISO time as it reads in UTC, without a Z or what is zero at its end. Anything else stays as it is. */
export function timeKey<Value>(value: Value, zoneName: string): Value | string {
  if (typeof value !== 'string') return value;
  const zone = zoneCalled(zoneName);
  const isUsual = USUAL.test(value);
  if (isUsual && (zone === UTC || value.endsWith('Z'))) return shortened(value);
  const micros = value[4] === '-' ? toTime(value, zone) : undefined;
  if (micros === undefined) return isUsual ? shortened(value) : value;
  return spelled(micros, BEYOND_MICROS.exec(value)?.[1]);
}

/** The same, and a number counts from the epoch. */
export function epochKey(value: Any, zoneName: string): string | null {
  if (typeof value === 'string' || value === null) return timeKey(value, zoneName);
  const micros = epochToTime(value);
  return micros === undefined ? null : spelled(micros);
}
