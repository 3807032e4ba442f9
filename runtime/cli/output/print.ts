import type { FormatArguments } from '../options.ts';
import { counted, note, printableLines, write } from '../terminal.ts';
import type { Row, Rows } from './cell.ts';
import { csvFormat } from './csv.ts';
import { jsonFormat } from './json.ts';
import { Lines } from './lines.ts';
import { Table } from './table.ts';

const CHUNK_LENGTH = 64 * 1024;

/** Text that may hold control characters reaches a file or a pipe as it is, and a terminal made harmless. */
export const printText = (text: string): Promise<void> => write(process.stdout.isTTY ? printableLines(text) : text);

export async function printLines(lines: Iterable<string>): Promise<void> {
  let chunk = '';
  for (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length < CHUNK_LENGTH) continue;
    await printText(chunk);
    chunk = '';
  }
  if (chunk !== '') await printText(chunk);
}

async function printThrough(lines: Lines, rows: Iterable<Row>): Promise<void> {
  for (const row of rows) if (lines.add(row).length >= CHUNK_LENGTH) await printText(lines.take());
  if (lines.length > 0) await printText(lines.take());
}

/** Prints rows under one header, however many runs they come in. */
export class RowPrinter {
  private readonly table: Table | undefined;
  private readonly lines: Lines;
  private count = 0;

  /** `growing` is as for a `Table`. */
  constructor(columns: readonly string[], { csv, json }: FormatArguments, growing = false) {
    this.table = csv || json ? undefined : new Table(columns, growing);
    this.lines = new Lines((json ? jsonFormat : csvFormat)(columns));
    if (csv) this.lines.add(columns);
  }

  async print(rows: Iterable<Row>): Promise<void> {
    if (!this.table) return printThrough(this.lines, rows);
    for await (const page of this.table.pages(this.counting(rows))) await printLines(page);
  }

  /** A table ends with its row count, on stderr. */
  finish(): void {
    if (this.table) note(counted(this.count, 'row'));
  }

  private *counting(rows: Iterable<Row>): Generator<Row> {
    for (const row of rows) {
      this.count++;
      yield row;
    }
  }
}

export const printTable = ({ columns, rows }: Rows): Promise<void> => new RowPrinter(columns, {}).print(rows);

export async function printRows({ columns, rows }: Rows, format: FormatArguments): Promise<void> {
  const printer = new RowPrinter(columns, format);
  await printer.print(rows);
  printer.finish();
}
