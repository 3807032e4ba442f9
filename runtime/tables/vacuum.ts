import { ABANDONED_AFTER_MS, listClaims, PART_NAMES, withClaim } from './claims.ts';
import type { Folder } from './folder.ts';
import { openLog, type Change, type Snapshot } from './snapshot.ts';

/** The newest so many versions, or those that were the newest at some time in so many milliseconds. */
export type Keep = { readonly versions: number } | { readonly ms: number };

export interface SizedFile {
  readonly path: string;
  readonly size: number;
}

export interface Vacuumed {
  readonly removed: readonly SizedFile[];
  readonly oldestKept: number;
  /** What is kept only for versions before the newest. */
  readonly historic: readonly SizedFile[];
}

/** Removes the data files that no kept version needs, and what killed writers left. The log stays whole. */
export async function vacuum(folder: Folder, keep: Keep = { versions: Infinity }, dryRun = false): Promise<Vacuumed> {
  const table = openLog(folder);
  return dryRun
    ? sweep(folder, table, keep, () => {})
    : withClaim(folder, 'vacuum', () => sweep(folder, table, keep, (path) => folder.remove(path)));
}

/**
 * The order matters. A writer makes its claim before its data file and drops it after its commit, so a file that is
 * listed first is then found in a claim or else in the log. A writer whose claim is removed can no longer commit.
 */
function sweep(folder: Folder, table: Snapshot, keep: Keep, remove: (path: string) => void): Vacuumed {
  const candidates = folder.list('').filter((name) => name.match(PART_NAMES)?.[0] === name);
  const removed: SizedFile[] = [];
  const discard = (path: string): void => {
    const size = folder.stat(path)?.size;
    remove(path);
    if (size !== undefined) removed.push({ path, size });
  };

  const needed = new Set<string>();
  const hasNoWriter = new Set<string>();
  for (const { purpose, path, part, abandoned } of listClaims(folder)) {
    (abandoned ? hasNoWriter : needed).add(part);
    if (abandoned) discard(path);
    else if (purpose === 'commit') for (const name of folder.readText(path)?.match(PART_NAMES) ?? []) needed.add(name);
  }

  const changes: Change[] = [];
  table.advance(undefined, (change) => changes.push(change));
  const oldestKept = oldestToKeep(changes, keep);
  for (const [version, change] of changes.entries())
    for (const { path } of change.removed) (version > oldestKept ? needed : hasNoWriter).add(path);

  const historic: SizedFile[] = [];
  for (const path of candidates) {
    const file = table.parts.has(path) ? undefined : folder.stat(path);
    if (!file) continue;
    if (!needed.has(path)) {
      // Other tinydelta writers make no claims.
      if (hasNoWriter.has(path) || Date.now() - file.modified > ABANDONED_AFTER_MS) discard(path);
    } else historic.push({ path, size: file.size });
  }
  const wasListed = new Set(changes.flatMap(({ added }) => added.map(({ path }) => path)));
  return { removed, oldestKept, historic: historic.filter(({ path }) => wasListed.has(path)) };
}

function oldestToKeep(changes: readonly Change[], keep: Keep): number {
  if ('versions' in keep) return Math.max(0, changes.length - Math.max(1, keep.versions));
  const since = Date.now() - keep.ms;
  const firstRecent = changes.findIndex(({ timestamp = Infinity }) => timestamp > since);
  return firstRecent < 0 ? changes.length - 1 : Math.max(0, firstRecent - 1);
}
