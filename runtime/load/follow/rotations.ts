// The files that a log's rotation leaves beside it.
import { closeSync, fstatSync, openSync, readdirSync, statSync, type BigIntStats } from 'node:fs';
import { dirname, join, parse, resolve } from 'node:path';

export const statOf = (path: string): BigIntStats | undefined =>
  statSync(path, { bigint: true, throwIfNoEntry: false });

export const isSameFile = (a: BigIntStats, b: BigIntStats): boolean => a.ino === b.ino && a.dev === b.dev;

// Where the mark comes before the extension, a dash and a small number may as well name another writer's live log.
const AFTER_NAME = /^[._-]\d[\w.:-]*$/;
const AFTER_STEM = /^(\.\d+|[._-]20\d\d-?\d\d-?\d\d[\w.:-]*)$/;

/** Whether `older` is named like app.log.1, app.log-20250601.gz, app.1.log or app-2025-06-01.log, for app.log. */
export function isRotationOf(older: string, path: string): boolean {
  const { dir, base, name, ext } = parse(resolve(path));
  const other = resolve(older).replace(/\.gz$/, '');
  const stem = join(dir, name);
  if (other.startsWith(join(dir, base)) && AFTER_NAME.test(other.slice(join(dir, base).length))) return true;
  return (
    other.startsWith(stem) &&
    other.endsWith(ext) &&
    AFTER_STEM.test(other.slice(stem.length, other.length - ext.length))
  );
}

export interface Neighbour {
  readonly path: string;
  /** It is opened at once, since the next rotation may rename it. */
  readonly fd: number;
  readonly stats: BigIntStats;
}

export const isCompressed = ({ path }: Neighbour): boolean => path.endsWith('.gz');

/** The files in the folder of `path` that `isWanted`, oldest first. One that cannot be read is left out. */
export function openNeighbours(path: string, isWanted: (other: string) => boolean): Neighbour[] {
  const folder = dirname(path);
  const neighbours: Neighbour[] = [];
  for (const name of unlessRefused(() => readdirSync(folder)) ?? []) {
    const other = join(folder, name);
    const fd = isWanted(other) && unlessRefused(() => statOf(other)!.isFile() && openSync(other, 'r'));
    if (typeof fd === 'number') neighbours.push({ path: other, fd, stats: fstatSync(fd, { bigint: true }) });
  }
  // Where the times are equal, the higher number is the older file.
  const byName = (a: Neighbour, b: Neighbour): number => b.path.localeCompare(a.path, 'en', { numeric: true });
  return neighbours.sort((a, b) => Number(a.stats.mtimeNs - b.stats.mtimeNs) || byName(a, b));
}

export function closeAll(neighbours: readonly Neighbour[]): void {
  for (const { fd } of neighbours) closeSync(fd);
}

function unlessRefused<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}
