// CSV and JSON-lines files as tables.
import { checkEncoding } from '../../../input/decode.ts';
import { nameOf } from '../../../load/inputs.ts';
import { TypesChanged } from '../../table.ts';
import { TextFile } from './file.ts';
import { hireHelpers } from './helpers.ts';
import { readOpening } from './opening.ts';
import { named, Report, type DeclaredType, type TextOptions } from './source.ts';
import { TextTable } from './table.ts';

export { declaredJsonTable, type DeclaredFiles } from './declared.ts';
export type { DeclaredType, TextOptions, TextTable };

/** `-` is stdin. The table and those that replace it share one open file, until any of them is closed. */
export async function openTextTable(path: string, options: TextOptions = {}): Promise<TextTable> {
  const name = nameOf(path);
  if (options.encoding !== undefined) await checkEncoding(options.encoding);
  let file = await TextFile.open(path, options.encoding);
  let dismiss = (): void => {};
  let isOpen = true;
  const close = (): void => {
    if (!isOpen) return;
    isOpen = false;
    dismiss();
    file.close();
  };
  try {
    if (options.format !== 'csv') file = await file.asLines();
    dismiss = hireHelpers(file.isPlain ? file.size : 0);
    const report = new Report(name);
    return new TextTable({ ...(await readOpening(file, options, report)), name, file, options, report, close });
  } catch (error) {
    close();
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
