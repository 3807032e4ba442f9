import { basename, resolve } from 'node:path';
import type { DiskFolder } from '../../tables/disk.ts';
import { checkFiles } from '../../tables/log.ts';
import { QUERY_TYPES } from '../../tables/schema.ts';
import { rowsIn, Snapshot } from '../../tables/snapshot.ts';
import type { Table } from '../table.ts';
import { declaredJsonTable } from './text/index.ts';

export function openVersioned(folder: DiskFolder, version?: number): Promise<Table> {
  const snapshot = new Snapshot(folder).advance(version);
  const parts = [...snapshot.parts.values()];
  checkFiles(folder, snapshot.version, parts);
  return declaredJsonTable({
    description: `${basename(resolve(folder.name))} at version ${snapshot.version}`,
    paths: parts.map(({ path }) => folder.locate(path)),
    columns: snapshot.schema.map(({ name, type }) => ({ path: [name], type: QUERY_TYPES[type] })),
    rows: rowsIn(parts),
  });
}
