// The directory of numbered commits, as tinydelta and Delta Lake both have it.
import { Failure } from '../errors.ts';
import type { Folder } from './folder.ts';

export const LOG = '_delta_log';

export const commitPath = (version: number): string => `${LOG}/${String(version).padStart(20, '0')}.json`;

/** The newest version that a log with these names has a commit or a checkpoint for, or -1. */
export const newestVersion = (names: readonly string[]): number =>
  names.reduce((newest, name) => Math.max(newest, Number(/^(\d{20})\.(json$|checkpoint\.)/.exec(name)?.[1] ?? -1)), -1);

export type Members = Readonly<Record<string, unknown>>;

export const isObject = (value: unknown): value is Members =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export interface Action {
  readonly kind: string;
  readonly body: Members;
  /** The file and line, for messages. */
  readonly place: string;
}

/** Reads a commit by its name, since a listing can miss one that is made meanwhile and yet show the next. */
export function readActions(folder: Folder, path: string): Action[] {
  const text = folder.readText(path);
  if (text === undefined) throw new Failure(`${folder.name}: the log is damaged: ${path} is missing`);
  const actions = text.split('\n').flatMap((line, index) => {
    if (line.trim() === '') return [];
    const place = `${folder.name}/${path}: line ${index + 1}`;
    const record = parsed(line);
    if (!isObject(record)) throw new Failure(`${place}: the log is damaged: this is no JSON object`);
    return actionsOf(record, place);
  });
  if (actions.length === 0) throw new Failure(`${folder.name}: the log is damaged: ${path} is empty`);
  return actions;
}

export const actionsOf = (record: Members, place: string): Action[] =>
  Object.entries(record).flatMap(([kind, body]) => {
    if (body === null || body === undefined) return [];
    if (!isObject(body)) throw new Failure(`${place}: the log is damaged: "${kind}" is no JSON object`);
    return { kind, body, place };
  });

export function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** Undefined for a folder without commits. */
export function logFormat(folder: Folder): 'tinydelta' | 'delta' | undefined {
  const names = folder.list(LOG);
  if (newestVersion(names) < 0) return undefined;
  if (names.some((name) => /^\d{20}\.checkpoint\./.test(name))) return 'delta';
  const isDelta = ({ kind, body }: Action): boolean => kind === 'protocol' || 'schemaString' in body;
  return readActions(folder, commitPath(0)).some(isDelta) ? 'delta' : 'tinydelta';
}

export function checkVersion(folder: Folder, version: number, newest: number): void {
  if (Number.isInteger(version) && version >= 0 && version <= newest) return;
  throw new Failure(`${folder.name} has no version ${version}; its newest is ${newest}`);
}

/** Fails unless the data files of a version are all there, at the sizes that the log gives. */
export function checkFiles(folder: Folder, version: number, files: Iterable<{ path: string; size: number }>): void {
  for (const { path, size } of files) {
    const found = folder.stat(path)?.size;
    if (found === size) continue;
    const cause =
      found === undefined
        ? `${path} is gone; a vacuum removes the files of old versions`
        : `${path} is damaged: it has ${found} bytes, but the log says ${size}`;
    throw new Failure(`${folder.name}: version ${version} cannot be read: ${cause}`);
  }
}
