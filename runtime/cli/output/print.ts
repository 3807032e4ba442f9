import type { FormatArguments } from '../options.ts';
import { counted, note, printableLines, write } from '../terminal.ts';
import type { Row, Rows } from './cell.ts';
import { csvLineMaker } from './csv.ts';
import { jsonLineMaker } from './json.ts';
import { Table } from './table.ts';

const CHUNK_CHARACTERS = 64 * 1024;

/** Text that may hold control characters reaches a file or a pipe as it is, and a terminal made harmless. */
export const printText = (text: string): Promise<void> => write(process.stdout.isTTY ? printableLines(text) : text);

async function printEach<T>(items: Iterable<T>, lineOf: (item: T) => string): Promise<void> {
  let chunk = '';
  for (const item of items) {
    chunk += `${lineOf(item)}\n`;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    await printText(chunk);
    chunk = '';
  }
  if (chunk !== '') await printText(chunk);
}

export const printLines = (lines: Iterable<string>): Promise<void> => printEach(lines, (line) => line);

/** Prints rows under one header, however many runs they come in. */
export class RowPrinter {
  private readonly table: Table | undefined;
  private readonly lineOf: (row: Row) => string;
  private header: Row | undefined;
  private count = 0;

  /** `growing` is as for a `Table`. */
  constructor(columns: readonly string[], { csv, json }: FormatArguments, growing = false) {
    this.table = csv || json ? undefined : new Table(columns, growing);
    this.lineOf = json ? jsonLineMaker(columns) : csvLineMaker();
    this.header = csv ? columns : undefined;
  }

  async print(rows: Iterable<Row>): Promise<void> {
    if (this.header) await printEach([this.header], this.lineOf);
    this.header = undefined;
    if (!this.table) return printEach(rows, this.lineOf);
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
