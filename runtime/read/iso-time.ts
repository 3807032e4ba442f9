import { MICROS } from '../../compiler/values/time.ts';

/** ISO 8601 in UTC, with a fraction only where there is one. */
export function isoTime(micros: number): string {
  const seconds = Math.floor(micros / MICROS);
  const fraction = `.${String(micros - seconds * MICROS).padStart(6, '0')}`.replace(/\.?0*$/, '');
  return `${new Date(seconds * 1000).toISOString().slice(0, 19)}${fraction}Z`;
}
