// Makes new versions. A commit is drafted under a claim and then linked to its version's name, which only one can be.
import { Failure } from '../errors.ts';
import { listClaims, withClaim, type Claim } from './claims.ts';
import type { Folder } from './folder.ts';
import { checkFiles, commitPath, logFormat } from './log.ts';
import { sameSchema, type Schema } from './schema.ts';
import { openLog, Snapshot, type Part } from './snapshot.ts';

export type WriteOperation = 'CREATE' | 'APPEND' | 'OVERWRITE';

/** Writes rows as JSON lines and returns their number. */
export type RowSource = (write: (bytes: Uint8Array) => void) => Promise<number>;

export interface Committed {
  /** Undefined for an append without rows, which makes none. */
  readonly version: number | undefined;
  readonly rows: number;
}

interface Draft {
  readonly operation: WriteOperation | 'RESTORE';
  readonly schema: Schema;
  readonly add: readonly Part[];
  readonly remove: readonly Part[];
}

const VACUUM_POLL_MS = 20;
const VACUUM_PATIENCE_MS = 60_000;

/** The version that a write builds on. */
export function baseFor(folder: Folder, operation: WriteOperation): Snapshot {
  if (operation !== 'CREATE') return openLog(folder).advance();
  if (logFormat(folder) === undefined) return new Snapshot(folder);
  throw new Failure(
    `${folder.name} is a table already; add rows with "table append", or replace them with "table overwrite"`,
  );
}

/** If it throws, the table is as it was. */
export function commitRows(
  folder: Folder,
  base: Snapshot,
  operation: WriteOperation,
  schema: Schema,
  rows: RowSource,
): Promise<Committed> {
  return withClaim(folder, 'commit', async (claim) => {
    // Once the link may have been made, the data file must stay, whatever else fails.
    let mayBeListed = false;
    try {
      const part = await writePart(folder, claim.part, rows);
      const add = part.numRecords > 0 ? [part] : [];
      if (add.length === 0 && operation === 'APPEND') return { version: undefined, rows: 0 };
      const remove = operation === 'OVERWRITE' ? [...base.parts.values()] : [];
      for (;;) {
        writeDraft(folder, claim, base, { operation, schema, add, remove });
        mayBeListed = add.length > 0;
        if (publish(folder, claim, base)) return { version: base.version + 1, rows: part.numRecords };
        mayBeListed = false;
        // Rows can be added to any version with the same columns. Anything else would undo the other writer's work.
        if (operation !== 'APPEND') throw outrun(folder, base);
        if (!sameSchema(base.advance().schema, schema))
          throw new Failure(`${folder.name}: another writer changed the columns meanwhile, so nothing was added`);
      }
    } finally {
      if (!mayBeListed) folder.remove(claim.part);
    }
  });
}

/** Makes a new version with the rows and columns of an earlier one. */
export function restore(folder: Folder, version: number): Promise<{ version: number; restored: Snapshot }> {
  const base = openLog(folder).advance();
  const restored = new Snapshot(folder).advance(version);
  const lacking = (from: Snapshot, other: Snapshot): Part[] =>
    [...from.parts.values()].filter(({ path }) => !other.parts.has(path));
  return withClaim(folder, 'commit', async (claim) => {
    const changes = { add: lacking(restored, base), remove: lacking(base, restored) };
    writeDraft(folder, claim, base, { operation: 'RESTORE', schema: restored.schema, ...changes });
    // A vacuum that starts from now on spares what the draft names, but one that is under way may not have seen it.
    await runningVacuums(folder);
    checkFiles(folder, version, restored.parts.values());
    if (!publish(folder, claim, base)) throw outrun(folder, base);
    return { version: base.version + 1, restored };
  });
}

async function writePart(folder: Folder, path: string, rows: RowSource): Promise<Part> {
  const sink = folder.create(path);
  try {
    let size = 0;
    const numRecords = await rows((bytes) => {
      sink.write(bytes);
      size += bytes.length;
    });
    sink.sync();
    return { path, size, numRecords };
  } finally {
    sink.close();
  }
}

function writeDraft(folder: Folder, claim: Claim, base: Snapshot, { operation, schema, add, remove }: Draft): void {
  const actions = [
    { commitInfo: { timestamp: Date.now(), operation, readVersion: base.version < 0 ? null : base.version } },
    ...(sameSchema(schema, base.schema) ? [] : [{ metaData: { id: base.id || crypto.randomUUID(), schema } }]),
    ...remove.map(({ path }) => ({ remove: { path } })),
    ...add.map((part) => ({ add: part })),
  ];
  if (!folder.rewrite(claim.path, actions.map((action) => `${JSON.stringify(action)}\n`).join(''))) throw swept(folder);
}

/** False if another writer has taken the version. */
function publish(folder: Folder, claim: Claim, base: Snapshot): boolean {
  const outcome = folder.link(claim.path, commitPath(base.version + 1));
  if (outcome === 'gone') throw swept(folder);
  return outcome === 'linked';
}

async function runningVacuums(folder: Folder): Promise<void> {
  const running = (): string[] =>
    listClaims(folder).flatMap(({ purpose, abandoned, path }) => (purpose === 'vacuum' && !abandoned ? path : []));
  let awaited = running();
  for (let waited = 0; awaited.length > 0; waited += VACUUM_POLL_MS) {
    if (waited > VACUUM_PATIENCE_MS)
      throw new Failure(`${folder.name}: a vacuum is running; try again later, or if none is, remove ${awaited[0]}`);
    await new Promise((resolve) => setTimeout(resolve, VACUUM_POLL_MS));
    awaited = running().filter((path) => awaited.includes(path));
  }
}

const outrun = (folder: Folder, base: Snapshot): Failure =>
  new Failure(`${folder.name}: another writer made version ${base.version + 1} meanwhile, so nothing was changed`);

const swept = (folder: Folder): Failure =>
  new Failure(`${folder.name}: this writer's draft was removed, as by a vacuum elsewhere, so nothing was changed`);
