import { Mistake } from '../../grammar/diagnostics.ts';
import type { ZoneDeclaration } from '../../grammar/syntax.ts';
import { findZone, zoneHint } from '../values/zone-rules.ts';
import { UTC, type Zone } from '../values/zone.ts';

/** What a file has stored of the zone with that name, which then stands in for this runtime's own rules. */
export type StoredZone = (name: string) => Zone | undefined;

export function checkZone([declaration, another]: readonly ZoneDeclaration[], stored?: StoredZone): Zone {
  if (!declaration) return UTC;
  if (another) throw new Mistake('a policy takes one "zone" line', another.name.span, 'remove this one');
  const { text, span } = declaration.name;
  const zone = stored?.(text) ?? findZone(text);
  if (zone) return zone;
  throw new Mistake(`unknown zone "${text}"`, span, zoneHint(text));
}
