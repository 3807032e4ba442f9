import { basename, resolve } from 'node:path';
import { Failure } from '../../../errors.ts';
import type { DiskFolder } from '../../../tables/disk.ts';
import { actionsOf, checkFiles, isObject, parsed, type Action } from '../../../tables/log.ts';
import type { Table } from '../../table.ts';
import { ParquetFile, unreadable } from '../parquet/file.ts';
import { readValues } from '../parquet/nested.ts';
import { ParquetTable, type DataFile } from '../parquet/table.ts';
import { replay, type AddedFile } from './log.ts';
import { DeltaSchema, partitionValue } from './schema.ts';

/** A checkpoint's `remove` rows are only tombstones for vacuum. */
const CHECKPOINT_COLUMNS = ['protocol', 'metaData', 'add'];
/** Copies of what `stats` and `partitionValues` say, with a leaf for each of the table's columns. */
const UNREAD = ['stats_parsed', 'partitionValues_parsed', 'tags'];

export async function openDelta(folder: DiskFolder, version?: number, timeFormat?: string): Promise<Table> {
  const snapshot = await replay(folder, version, (path) => readCheckpoint(folder.locate(path)));
  checkFiles(folder, snapshot.version, snapshot.files);
  const schema = new DeltaSchema(snapshot.metaData, snapshot.mapsColumns);
  const { partitionColumns } = snapshot.metaData.body;
  const partitioned: unknown[] = Array.isArray(partitionColumns) ? partitionColumns : [];

  const files = snapshot.files.map(({ path, partitionValues }): DataFile => ({
    open: () => ParquetFile.open(folder.locate(path)),
    constant(field, times) {
      if (!partitioned.includes(field.path[0])) return undefined;
      const text = partitionValues[field.stored[0]];
      const value = partitionValue(text, field, times);
      if (value !== undefined) return { value };
      throw new Failure(
        `${folder.at(path)}: the log gives "${field.path[0]}" as ${JSON.stringify(text)}, which does not fit its type`,
      );
    },
  }));
  return new ParquetTable({
    description: `${basename(resolve(folder.name))} at version ${snapshot.version}`,
    rows: await countRows(snapshot.files, files),
    files,
    columns: schema.names.map((name) => schema.field([name])!),
    field: (path) => schema.field(path),
    declaresTimes: true,
    timeFormat,
  });
}

/** Files without statistics are taken to be as dense as the first of them. */
async function countRows(added: readonly AddedFile[], files: readonly DataFile[]): Promise<number> {
  let rows = 0;
  let rowsPerByte: number | undefined;
  for (const [index, { stats, size }] of added.entries()) {
    const known = parsed(String(stats));
    if (isObject(known) && typeof known.numRecords === 'number') rows += known.numRecords;
    else rows += size * (rowsPerByte ??= Number((await files[index].open()).metadata.num_rows) / size);
  }
  return Math.round(rows);
}

async function readCheckpoint(path: string): Promise<Action[]> {
  const file = await ParquetFile.open(path);
  const columns = file.schema.children
    .filter(({ element }) => CHECKPOINT_COLUMNS.includes(element.name))
    .map((column) => ({
      ...column,
      children: column.children.filter(({ element }) => !UNREAD.includes(element.name)),
    }));
  try {
    return file.metadata.row_groups.flatMap((group) =>
      columns.flatMap((column) =>
        readValues(file, group, column).flatMap((body) => actionsOf({ [column.element.name]: body }, path)),
      ),
    );
  } catch (error) {
    throw unreadable(path, error);
  }
}
