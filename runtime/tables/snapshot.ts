// A versioned table as of a version: the replay of its commits.
import { Failure } from '../errors.ts';
import { innerPath, type Folder } from './folder.ts';
import { checkVersion, commitPath, isObject, LOG, logFormat, newestVersion, readActions, type Action } from './log.ts';
import { COLUMN_TYPES, isColumnType, type Schema, type SchemaColumn } from './schema.ts';

export interface Part {
  readonly path: string;
  readonly size: number;
  readonly numRecords: number;
}

/** What one commit did. */
export interface Change {
  /** In epoch milliseconds. */
  readonly timestamp: number | undefined;
  readonly operation: string | undefined;
  readonly added: readonly Part[];
  readonly removed: readonly Part[];
}

export const rowsIn = (parts: Iterable<Part>): number => [...parts].reduce((sum, part) => sum + part.numRecords, 0);

/** Starts before version 0 and moves forward. */
export class Snapshot {
  version = -1;
  id = '';
  schema: Schema = [];
  /** By path, in the order that they were added. */
  readonly parts = new Map<string, Part>();

  constructor(private readonly folder: Folder) {}

  /** Applies the commits up to `version`, by default the newest, and shows each to `seen`. */
  advance(version?: number, seen?: (change: Change) => void): this {
    const newest = newestVersion(this.folder.list(LOG));
    if (version !== undefined) checkVersion(this.folder, version, newest);
    while (this.version < (version ?? newest)) {
      const change = this.apply(readActions(this.folder, commitPath(this.version + 1)));
      seen?.(change);
    }
    return this;
  }

  private apply(actions: readonly Action[]): Change {
    const added: Part[] = [];
    const removed: Part[] = [];
    for (const action of actions) {
      const { kind, body, place } = action;
      if (kind === 'metaData') [this.id, this.schema] = [String(body.id), schemaOf(action)];
      else if (kind === 'add' || kind === 'remove') {
        if (typeof body.path !== 'string') throw new Failure(`${place}: the log is damaged: "${kind}" has no path`);
        const path = innerPath(body.path, place);
        if (this.parts.has(path)) removed.push(this.parts.get(path)!);
        this.parts.delete(path);
        if (kind === 'remove') continue;
        added.push({ path, size: countOf(action, 'size'), numRecords: countOf(action, 'numRecords') });
        this.parts.set(path, added.at(-1)!);
      } else if (kind !== 'commitInfo') throw new Failure(`${place}: "${kind}" is no action of a versioned table`);
    }
    if (this.schema.length === 0) throw new Failure(`${this.folder.name}: the log is damaged: it has no schema`);
    this.version++;
    return { ...commitInfoOf(actions), added, removed };
  }
}

export function commitInfoOf(actions: readonly Action[]): Pick<Change, 'timestamp' | 'operation'> {
  const { timestamp, operation } = actions.find(({ kind }) => kind === 'commitInfo')?.body ?? {};
  return {
    timestamp: typeof timestamp === 'number' ? timestamp : undefined,
    operation: typeof operation === 'string' ? operation : undefined,
  };
}

function countOf({ body, place }: Action, name: string): number {
  const count = body[name];
  if (typeof count === 'number' && Number.isSafeInteger(count) && count >= 0) return count;
  throw new Failure(`${place}: the log is damaged: "${name}" is not a count`);
}

function schemaOf({ body: { schema }, place }: Action): Schema {
  if (!Array.isArray(schema)) throw new Failure(`${place}: the log is damaged: "metaData" has no schema`);
  const names = new Set<string>();
  return schema.map((column: unknown): SchemaColumn => {
    const { name, type } = isObject(column) ? column : { name: undefined, type: undefined };
    if (typeof name !== 'string' || names.has(name))
      throw new Failure(`${place}: the log is damaged: each column needs a name of its own`);
    names.add(name);
    if (isColumnType(type)) return { name, type };
    throw new Failure(
      `${place}: "${name}" has the type ${JSON.stringify(type)}, not one of ${COLUMN_TYPES.join(', ')}`,
    );
  });
}

/** The state before version 0 of a folder that must hold a versioned table. */
export function openLog(folder: Folder): Snapshot {
  const format = logFormat(folder);
  if (format === 'tinydelta') return new Snapshot(folder);
  throw new Failure(
    format === 'delta'
      ? `${folder.name} is a Delta Lake table, which can only be read`
      : `${folder.name} is not a versioned table; make one with "table create"`,
  );
}
