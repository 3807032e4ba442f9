import { findZone, zoneHint } from '../compiler/values/zone-rules.ts';
import { UTC, type Zone } from '../compiler/values/zone.ts';
import { UsageError } from './errors.ts';

/** The zone that an option names. `local` is that of this machine. */
export function parseZone(option: string, given: string | undefined): Zone {
  if (given === undefined) return UTC;
  const name = given === 'local' ? Intl.DateTimeFormat().resolvedOptions().timeZone : String(given);
  const zone = findZone(name);
  if (zone) return zone;
  throw new UsageError(`${option}: unknown zone "${name}"; ${zoneHint(name)}`);
}
