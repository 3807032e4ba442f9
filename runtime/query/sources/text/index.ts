// CSV and JSON-lines files as tables.
import { checkEncoding } from '../../../input/decode.ts';
import { nameOf } from '../../../load/inputs.ts';
import { TypesChanged, type Batch, type Column, type ScanRequest, type Table } from '../../table.ts';
import { readableRows, typeCells } from './cells.ts';
import { TextFile } from './file.ts';
import { readOpening } from './opening.ts';
import { readWhole } from './read.ts';
import { declaredTyping, named, planTable, Report, type DeclaredType, type TextOptions } from './source.ts';
import { refuseUnfit, TextTable } from './table.ts';

export type { DeclaredType, TextOptions, TextTable };

/** `-` is stdin. The table and those that replace it share one open file, until any of them is closed. */
export async function openTextTable(path: string, options: TextOptions = {}): Promise<TextTable> {
  const name = nameOf(path);
  if (options.encoding !== undefined) await checkEncoding(options.encoding);
  const file = await TextFile.open(path, options.encoding);
  try {
    const report = new Report(name);
    return new TextTable({ ...(await readOpening(file, options, report)), name, file, options, report });
  } catch (error) {
    file.close();
    throw named(name, error);
  }
}

/** The table with the columns and types of all its rows. */
export async function confirmed(table: TextTable): Promise<TextTable> {
  try {
    await table.confirm();
    return table;
  } catch (error) {
    if (error instanceof TypesChanged) return confirmed(error.table as TextTable);
    throw error;
  }
}

export interface DeclaredFiles extends Pick<Table, 'description' | 'columns' | 'rows'> {
  readonly paths: readonly string[];
}

/** JSON-lines files whose types are known. A line that is unreadable or does not fit them is a `Failure`. */
export function declaredJsonTable({ paths, ...table }: DeclaredFiles): Table {
  const typingOf = ({ path, type }: Column): ReturnType<typeof declaredTyping> =>
    declaredTyping(path, type as DeclaredType, 'jsonl');
  async function* scan({ columns, time }: ScanRequest): AsyncGenerator<Batch> {
    const typings = columns.map(typingOf);
    const plan = planTable(typings, time, { format: 'jsonl' });
    for (const path of paths) {
      const file = await TextFile.open(path, undefined);
      try {
        for await (const parsed of readWhole({ file, plan })) {
          refuseUnfit(path, parsed.batch, typeCells(parsed, typings));
          yield readableRows(parsed, 1 + typings.length);
        }
      } finally {
        file.close();
      }
    }
  }
  return { ...table, scan };
}
