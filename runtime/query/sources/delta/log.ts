// Replays the log of a Delta Lake table, as its protocol describes: https://github.com/delta-io/delta/blob/master/PROTOCOL.md
import { Failure } from '../../../errors.ts';
import { innerPath, type Folder } from '../../../tables/folder.ts';
import {
  checkVersion,
  commitPath,
  isObject,
  LOG,
  newestVersion,
  readActions,
  type Action,
  type Members,
} from '../../../tables/log.ts';

export interface AddedFile {
  readonly path: string;
  readonly size: number;
  readonly partitionValues: Members;
  /** JSON text, if the writer gave any. */
  readonly stats: unknown;
}

export interface DeltaSnapshot {
  readonly version: number;
  readonly metaData: Action;
  readonly mapsColumns: boolean;
  readonly files: readonly AddedFile[];
}

export type CheckpointReader = (path: string) => Promise<Action[]>;

const SUPPORTED_FEATURES = ['columnMapping', 'timestampNtz', 'vacuumProtocolCheck'];
const NEWEST_READER = 3;

const CHECKPOINT_NAME = /^(\d{20})\.checkpoint(?:\.(\d{10})\.(\d{10}))?\.parquet$/;
const V2_CHECKPOINT_NAME = /^\d{20}\.checkpoint\.[\da-f-]{36}\.(json|parquet)$/i;

export const unsupported = (folder: Folder, feature: string): Failure =>
  new Failure(`${folder.name}: the table needs the Delta Lake reader feature ${feature}, which is not supported`);

/** The checkpoints that have all their parts, oldest first. */
function checkpointsIn(names: readonly string[]): { version: number; paths: string[] }[] {
  const found = new Map<string, { version: number; parts: number; paths: string[] }>();
  for (const name of names.toSorted()) {
    const [, version, , parts] = CHECKPOINT_NAME.exec(name) ?? [];
    if (!version) continue;
    const key = `${version}.${parts}`;
    if (!found.has(key)) found.set(key, { version: Number(version), parts: Number(parts ?? 1), paths: [] });
    found.get(key)!.paths.push(`${LOG}/${name}`);
  }
  return [...found.values()].filter(({ parts, paths }) => paths.length === parts);
}

export async function replay(
  folder: Folder,
  wanted: number | undefined,
  readCheckpoint: CheckpointReader,
): Promise<DeltaSnapshot> {
  const names = folder.list(LOG);
  const newest = newestVersion(names);
  const version = wanted ?? newest;
  checkVersion(folder, version, newest);
  const checkpoints = checkpointsIn(names);
  const start = checkpoints.findLast((checkpoint) => checkpoint.version <= version);
  const first = start ? start.version + 1 : 0;
  if (first <= version && !folder.stat(commitPath(first))) {
    if (names.some((name) => V2_CHECKPOINT_NAME.test(name))) throw unsupported(folder, 'v2Checkpoint');
    const next = checkpoints.find((checkpoint) => checkpoint.version > version);
    if (next)
      throw new Failure(
        `${folder.name}: version ${version} is no longer in the log; the next that is, is ${next.version}`,
      );
  }

  const added = new Map<string, Action>();
  const latest: Record<string, Action | undefined> = {};
  const apply = (actions: readonly Action[]): void => {
    // The order within a commit means nothing: it may remove a file and add it again with a deletion vector.
    for (const action of actions) if (action.kind === 'remove') added.delete(decodedPath(action));
    for (const action of actions) {
      if (action.kind === 'add') added.set(decodedPath(action), action);
      else if (action.kind === 'protocol' || action.kind === 'metaData') latest[action.kind] = action;
    }
  };
  for (const path of start?.paths ?? []) apply(await readCheckpoint(path));
  for (let next = first; next <= version; next++) apply(readActions(folder, commitPath(next)));

  const { protocol, metaData } = latest;
  if (!protocol || !metaData)
    throw new Failure(`${folder.name}: the log is damaged: it has no ${protocol ? 'metaData' : 'protocol'}`);
  const features = readerFeatures(folder, protocol.body);
  const { configuration, format } = metaData.body;
  if (isObject(format) && format.provider !== 'parquet')
    throw new Failure(`${folder.name}: the table's files are ${JSON.stringify(format.provider)}, not Parquet`);
  const mode =
    (features.includes('columnMapping') && isObject(configuration) && configuration['delta.columnMapping.mode']) ||
    'none';
  if (mode !== 'none' && mode !== 'name')
    throw unsupported(folder, `columnMapping in the mode ${JSON.stringify(mode)}`);

  const files = [...added].map(([path, { body, place }]): AddedFile => {
    if (body.deletionVector) throw unsupported(folder, 'deletionVectors');
    const partitionValues = isObject(body.partitionValues) ? body.partitionValues : {};
    return { path: innerPath(path, place), size: Number(body.size), partitionValues, stats: body.stats };
  });
  return { version, metaData, mapsColumns: mode === 'name', files };
}

function readerFeatures(folder: Folder, { minReaderVersion: reader, readerFeatures: listed }: Members): unknown[] {
  if (typeof reader !== 'number' || reader > NEWEST_READER)
    throw new Failure(
      `${folder.name}: the table needs version ${String(reader)} of the Delta Lake reader protocol, which is not supported`,
    );
  const features: unknown[] = Array.isArray(listed) ? listed : reader === 2 ? ['columnMapping'] : [];
  const refused = features.filter((feature) => !SUPPORTED_FEATURES.includes(feature as string));
  if (refused.length > 0) throw unsupported(folder, refused.join(' and '));
  return features;
}

/** A path in the log is a URI. One with a scheme is left whole, to be refused if the version needs it. */
function decodedPath({ body: { path }, kind, place }: Action): string {
  try {
    return decodeURIComponent((path as string).replace(/^\.\//, ''));
  } catch {
    throw new Failure(`${place}: the log is damaged: "${kind}" has no valid path`);
  }
}
