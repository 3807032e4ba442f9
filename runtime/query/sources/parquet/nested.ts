// Lists, maps and structs, which the library assembles from their leaves.
import type { RowGroup, SchemaTree } from 'hyparquet';
import { assembleColumn } from 'hyparquet/src/assemble.js';
import { readColumn } from 'hyparquet/src/column.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { isFlatColumn } from 'hyparquet/src/schema.js';
import { narrow, type Integer } from '../../../../compiler/values/number.ts';
import type { ParquetFile } from './file.ts';
import { meaningOf } from './meaning.ts';
import { julianMicros } from './times.ts';

type LeafPages = ReturnType<typeof readColumn>;

const isVariant = ({ element }: SchemaTree): boolean => element.logical_type?.type === 'VARIANT';

/** The values of a column at the top of the schema, in the first `rows` of a row group. */
export function readValues(
  file: ParquetFile,
  group: RowGroup,
  column: SchemaTree,
  rows = Number(group.num_rows),
): unknown[] {
  const leaves = new Map<string, LeafPages>();
  const visit = (schemaPath: SchemaTree[]): void => {
    const { children, path } = schemaPath.at(-1)!;
    if (children.length === 0) leaves.set(path.join('.'), readLeaf(file, group, schemaPath));
    for (const child of children) visit([...schemaPath, child]);
  };
  visit([file.schema, column]);
  if (isFlatColumn([file.schema, column])) return [...leaves.values()][0].data.flat().slice(0, rows);
  return assembleColumn(column, leaves, DEFAULT_PARSERS, 0, rows) as unknown[];
}

function readLeaf(file: ParquetFile, group: RowGroup, schemaPath: SchemaTree[]): LeafPages {
  const chunk = file.chunk(group, schemaPath);
  const { element, path } = schemaPath.at(-1)!;
  const { name, type, type_length, repetition_type } = element;
  const byLibrary = schemaPath.some(isVariant);
  // Without its annotations the library gives the values as they are stored, but an INT96 only if it has some.
  const bare = {
    name,
    type,
    type_length,
    repetition_type,
    converted_type: type === 'INT96' ? ('LIST' as const) : undefined,
  };
  const pages = readColumn(
    { view: chunk.view, offset: 0 },
    { groupStart: 0, selectStart: 0, selectEnd: Number(group.num_rows), groupRows: Number(group.num_rows) },
    {
      ...chunk,
      type: type!,
      element: byLibrary ? element : bare,
      pathInSchema: path,
      parsers: DEFAULT_PARSERS,
      utf8: false,
    },
  );
  if (byLibrary) return pages;
  const { value } = meaningOf(element, { instants: 'short' });
  const plain = (stored: bigint): Integer =>
    type === 'INT96' ? julianMicros(Number(stored >> 64n), Number(BigInt.asIntN(64, stored))) : narrow(stored);
  const convert = (page: ArrayLike<unknown>): unknown[] => {
    const values = new Array<unknown>(page.length);
    for (let index = 0; index < page.length; index++) {
      const stored = page[index];
      values[index] = stored === null ? null : value((typeof stored === 'bigint' ? plain(stored) : stored) as never);
    }
    return values;
  };
  return { ...pages, data: pages.data.map(convert) };
}
