import type { Result } from '../../read/read.ts';
import type { SqlValue } from '../../store/store.ts';
import type { FormatArguments } from '../options.ts';
import { counted, note, printableLines, write } from '../terminal.ts';
import { csvLines } from './csv.ts';
import { jsonLines } from './json.ts';
import { tablePages } from './table.ts';

const CHUNK_CHARACTERS = 64 * 1024;

/** Text that may hold control characters reaches a file or a pipe as it is, and a terminal made harmless. */
export const printText = (text: string): Promise<void> => write(process.stdout.isTTY ? printableLines(text) : text);

export async function printLines(lines: Iterable<string>): Promise<void> {
  let chunk = '';
  for (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    await printText(chunk);
    chunk = '';
  }
  if (chunk !== '') await printText(chunk);
}

export async function printTable(result: Result): Promise<void> {
  for await (const page of tablePages(result)) await printLines(page);
}

export async function printRows(result: Result, { csv, json }: FormatArguments): Promise<void> {
  if (csv) return printLines(csvLines(result));
  if (json) return printLines(jsonLines(result));
  let count = 0;
  function* counting(): Generator<SqlValue[]> {
    for (const row of result.rows) {
      count++;
      yield row;
    }
  }
  await printTable({ columns: result.columns, rows: counting() });
  note(counted(count, 'row'));
}
