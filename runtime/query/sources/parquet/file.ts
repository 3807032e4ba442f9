import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { ColumnMetaData, Compressors, FileMetaData, RowGroup, SchemaTree } from 'hyparquet';
import { parquetMetadata, parquetSchema } from 'hyparquet/src/metadata.js';
import type { Extent } from '../../../../compiler/plan/bounds.ts';
import { Failure } from '../../../errors.ts';
import { decode } from '../../../input/bytes.ts';
import type { ColumnType } from '../../table.ts';
import { extentOf } from './extent.ts';

/** The length of the metadata, and the mark that ends the file. */
const TAIL_BYTES = 8;

/** hyparquet's own Snappy unpacks so much in the time that the faster one, with the other codecs, takes to load. */
const FEW_SNAPPY_BYTES = 4 * 1024 * 1024;
let snappyBytes = 0;
let compressors: Compressors | undefined;

/** The library's own would drop a byte order mark from the statistics. */
const stringFromBytes = (bytes: Uint8Array): string => decode(bytes, 0, bytes.length);

/** The pages of one leaf column in one row group. */
export interface Chunk {
  readonly view: DataView;
  readonly codec: ColumnMetaData['codec'];
  readonly compressors: Compressors | undefined;
  /** From the root of the schema to the leaf. */
  readonly schemaPath: SchemaTree[];
}

/** A file is open only during a read, since a table may have thousands. */
function withFile<T>(path: string, use: (read: (from: number, size: number) => Uint8Array, size: number) => T): T {
  const fd = openSync(path, 'r');
  const fileSize = fstatSync(fd).size;
  const read = (from: number, size: number): Uint8Array => {
    if (from < 0 || from + size > fileSize) throw new Error('it is cut short');
    const bytes = Buffer.allocUnsafeSlow(size);
    for (let done = 0, step; done < size; done += step)
      if ((step = readSync(fd, bytes, done, size - done, from + done)) === 0) throw new Error('it is cut short');
    return new Uint8Array(bytes.buffer, 0, size);
  };
  try {
    return use(read, fileSize);
  } finally {
    closeSync(fd);
  }
}

export class ParquetFile {
  readonly metadata: FileMetaData;
  readonly schema: SchemaTree;

  private constructor(readonly path: string) {
    this.metadata = withFile(path, (read, size) => {
      const tail = read(size - TAIL_BYTES, TAIL_BYTES);
      const mark = String.fromCharCode(...tail.subarray(4));
      if (mark !== 'PAR1') throw new Error(mark === 'PARE' ? 'it is encrypted' : 'it does not end as such a file does');
      const length = new DataView(tail.buffer).getUint32(0, true) + TAIL_BYTES;
      return parquetMetadata(read(size - length, length), { parsers: { stringFromBytes } });
    });
    this.schema = parquetSchema(this.metadata);
  }

  static async open(path: string): Promise<ParquetFile> {
    try {
      const file = new ParquetFile(path);
      for (const { columns } of file.metadata.row_groups) {
        for (const { meta_data: meta } of columns) {
          if (meta?.codec === 'SNAPPY') snappyBytes += Number(meta.total_uncompressed_size);
          if (snappyBytes > FEW_SNAPPY_BYTES || !['SNAPPY', 'UNCOMPRESSED'].includes(meta?.codec ?? ''))
            compressors ??= (await import('hyparquet-compressors')).compressors;
        }
      }
      return file;
    } catch (error) {
      throw unreadable(path, error);
    }
  }

  extent(group: RowGroup, leaf: SchemaTree, type: ColumnType): Extent {
    return extentOf(leaf.element, type, metaOf(group, leaf).statistics);
  }

  chunk(group: RowGroup, schemaPath: SchemaTree[]): Chunk {
    const meta = metaOf(group, schemaPath.at(-1)!);
    const start = Number(meta.dictionary_page_offset || meta.data_page_offset);
    const { buffer } = withFile(this.path, (read) => read(start, Number(meta.total_compressed_size)));
    return { view: new DataView(buffer), codec: meta.codec, compressors, schemaPath };
  }
}

function metaOf({ columns }: RowGroup, { path }: SchemaTree): ColumnMetaData {
  const isWanted = (names: string[] = []): boolean =>
    names.length === path.length && names.every((name, step) => name === path[step]);
  const { meta_data: meta, file_path } = columns.find(({ meta_data }) => isWanted(meta_data?.path_in_schema)) ?? {};
  if (!meta || file_path) throw new Error(`the column "${path.join('.')}" is encrypted or in another file`);
  return meta;
}

/** Whatever damaged bytes make a decoder throw. */
export function unreadable(path: string, error: unknown): unknown {
  const { name, message } = error as Error;
  if (error instanceof Failure || 'syscall' in (error as object)) return error;
  const cause =
    name === 'Error' || message.includes('limited') ? message.replace(/^parquet /, '') : `it is damaged (${message})`;
  return new Failure(`${path} cannot be read as Parquet: ${cause}`, { cause: error });
}
