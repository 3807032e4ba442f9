import { isoTime } from '../read/iso-time.ts';
import type { Folder } from './folder.ts';
import { commitPath, LOG, logFormat, newestVersion, readActions } from './log.ts';
import { describeSchema, type Schema } from './schema.ts';
import { commitInfoOf, openLog, rowsIn } from './snapshot.ts';

export interface History {
  readonly columns: readonly string[];
  /** Oldest first. */
  readonly rows: (string | number | null)[][];
}

const LATEST_MILLIS = Date.UTC(9999, 0);

const timeText = (millis = NaN): string | null =>
  Math.abs(millis) < LATEST_MILLIS ? isoTime(Math.floor(millis / 1000) * 1e6) : null;

export function history(folder: Folder): History {
  if (logFormat(folder) === 'delta') return deltaHistory(folder);
  const table = openLog(folder);
  const rows: History['rows'] = [];
  const vacuumed = new Set<string>();
  let total = 0;
  let schema: Schema = [];
  table.advance(undefined, ({ timestamp, operation = null, added, removed }) => {
    for (const { path } of removed) vacuumed.delete(path);
    for (const { path } of added) if (table.parts.has(path) && !folder.stat(path)) vacuumed.add(path);
    total += rowsIn(added) - rowsIn(removed);
    const notes = [
      ...(vacuumed.size > 0 ? ['vacuumed'] : []),
      ...(schema === table.schema ? [] : [describeSchema(table.schema)]),
    ];
    ({ schema } = table);
    rows.push([
      table.version,
      timeText(timestamp),
      operation,
      rowsIn(added),
      rowsIn(removed),
      total,
      notes.join('; ') || null,
    ]);
  });
  return { columns: ['version', 'timestamp', 'operation', 'added', 'removed', 'rows', 'note'], rows };
}

/** Of the commits that its log still has. */
function deltaHistory(folder: Folder): History {
  const rows: History['rows'] = [];
  for (let version = newestVersion(folder.list(LOG)); version >= 0 && folder.stat(commitPath(version)); version--) {
    const { timestamp, operation = null } = commitInfoOf(readActions(folder, commitPath(version)));
    rows.push([version, timeText(timestamp), operation]);
  }
  return { columns: ['version', 'timestamp', 'operation'], rows: rows.reverse() };
}
