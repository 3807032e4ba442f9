import type { Policy } from '../policy.ts';
import { cyclesOf } from '../rules/grid.ts';
import { dialOf, isUtc, LOCAL, offsetText, ZONE_TABLE } from '../values/zone.ts';
import { comment } from './quote.ts';

const ROWS_PER_LINE = 3;

/** A dial that the file has is left as it is, though the zone's rules may have changed since. */
function dialSql({ zone }: Policy, cycle: number): string {
  const { stretches } = dialOf(zone, cycle);
  const rows = stretches.map(({ since, shift, reached }, index) => {
    const label = cycle === LOCAL ? `'${offsetText(shift)}'` : 'NULL';
    return `${index % ROWS_PER_LINE === 0 ? '\n  ' : ' '}(${since}, ${shift}, ${reached}, ${label})`;
  });
  return `INSERT INTO ${ZONE_TABLE} SELECT ${cycle}, * FROM (VALUES${rows.join(',')}
) WHERE NOT EXISTS (SELECT 1 FROM ${ZONE_TABLE} WHERE cycle = ${cycle});`;
}

export function zoneSql(policy: Policy): string {
  if (isUtc(policy.zone)) return '';
  return `${comment(`The zone ${policy.zone.name}, as it was known when the file was made.`)}
-- From each instant (since), a clock is shift seconds ahead of UTC, and before it that clock had not shown reached.
-- Cycle ${LOCAL} is local time. The others only keep step with it within so many seconds, and never go back.
CREATE TABLE IF NOT EXISTS ${ZONE_TABLE} (
  cycle INTEGER,
  since INTEGER,
  shift INTEGER,
  reached INTEGER,
  label TEXT,
  PRIMARY KEY (cycle, since)
) WITHOUT ROWID;
${[...new Set(policy.streams.flatMap(cyclesOf))].map((cycle) => dialSql(policy, cycle)).join('\n')}

`;
}
