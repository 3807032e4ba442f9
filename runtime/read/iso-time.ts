import { MICROS } from '../../compiler/values/time.ts';
import { dialOf, isUtc, offsetText, UTC } from '../../compiler/values/zone.ts';

/** ISO 8601, with a fraction only where there is one. Outside UTC, it is the local time with its offset. */
export function isoTime(micros: number, zone = UTC): string {
  const seconds = Math.floor(micros / MICROS);
  const fraction = `.${String(micros - seconds * MICROS).padStart(6, '0')}`.replace(/\.?0*$/, '');
  const offset = dialOf(zone).shiftAt(seconds);
  return `${new Date((seconds + offset) * 1000).toISOString().slice(0, 19)}${fraction}${isUtc(zone) ? 'Z' : offsetText(offset)}`;
}
