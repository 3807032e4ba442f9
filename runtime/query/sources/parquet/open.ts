import { basename } from 'node:path';
import { Failure } from '../../../errors.ts';
import type { Table } from '../../table.ts';
import { ParquetFile } from './file.ts';
import { fieldIn } from './schema.ts';
import { ParquetTable } from './table.ts';

export async function openParquet(path: string, timeFormat?: string): Promise<Table> {
  const file = await ParquetFile.open(path);
  const names = file.schema.children.map(({ element }) => element.name);
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated !== undefined) throw new Failure(`${path}: two columns are named "${repeated}"`);
  return new ParquetTable({
    description: basename(path),
    rows: Number(file.metadata.num_rows),
    files: [{ open: () => Promise.resolve(file) }],
    columns: names.map((name) => fieldIn(file.schema, [name])!),
    field: (inner) => fieldIn(file.schema, inner),
    timeFormat,
  });
}
