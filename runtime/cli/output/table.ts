import { printable } from '../terminal.ts';
import { cellText, isNumber, type Cell, type Row, type Rows } from './cell.ts';

/** Rows are aligned a page at a time, so that any number of them can be printed. Columns only ever widen. */
const PAGE_CELLS = 200_000;
const PAGE_CHARACTERS = 8_000_000;

/** A longer cell is printed whole, but the other rows are not padded to match it. */
const WIDEST_COLUMN = 120;

/** The room that numbers get while later ones are unknown. A real may have 17 digits. */
const ROOM = { whole: 6, real: 19 };

const GAP = '  ';
const NOT_ASCII = /[^ -~]/;
const SPACES = Array.from({ length: WIDEST_COLUMN + 1 }, (_, count) => ' '.repeat(count));

type Measure = (text: string) => number;

/** Loading string-width takes longer than most reads, and plain ASCII does without it. */
async function widthFunction(isAscii: boolean): Promise<Measure> {
  if (isAscii) return (text) => text.length;
  const { default: stringWidth } = await import('string-width');
  return (text) => (text.length < 10 * WIDEST_COLUMN && NOT_ASCII.test(text) ? stringWidth(text) : text.length);
}

/** One header, and rows that may come in several runs. Numbers are aligned to the right and text to the left. */
export class Table {
  private readonly widths: number[];
  private readonly hasText: boolean[];
  private hasHeader = false;
  private isAscii = true;
  /** The page so far, row after row. */
  private cells: string[];
  private characters = 0;

  /** A table that is `growing` gets more rows later, so its numbers get room to spare. */
  constructor(
    columns: readonly string[],
    private readonly growing = false,
  ) {
    this.widths = columns.map(() => 0);
    this.hasText = columns.map(() => false);
    this.cells = columns.map((name) => this.harmless(name));
  }

  /** Yields whole pages of lines. */
  async *pages(rows: Iterable<Row>): AsyncGenerator<string[]> {
    for (const row of rows) {
      for (let column = 0; column < row.length; column++) this.cells.push(this.shown(row[column], column));
      if (this.cells.length >= PAGE_CELLS || this.characters >= PAGE_CHARACTERS) yield await this.turnPage();
    }
    yield await this.turnPage();
  }

  private shown(value: Cell, column: number): string {
    if (value === null) return 'NULL';
    if (isNumber(value)) {
      if (this.growing) this.widen(column, typeof value === 'number' && value % 1 !== 0 ? ROOM.real : ROOM.whole);
      return cellText(value);
    }
    this.hasText[column] = true;
    return this.harmless(cellText(value));
  }

  private harmless(text: string): string {
    this.characters += text.length;
    if (!NOT_ASCII.test(text)) return text;
    const escaped = printable(text);
    this.isAscii &&= !NOT_ASCII.test(escaped);
    return escaped;
  }

  private widen(column: number, width: number): void {
    this.widths[column] = Math.max(this.widths[column], Math.min(width, WIDEST_COLUMN));
  }

  private async turnPage(): Promise<string[]> {
    const { cells, widths, hasText } = this;
    const measured = cells.map(await widthFunction(this.isAscii));
    measured.forEach((width, at) => this.widen(at % widths.length, width));
    const lines: string[] = [];
    for (let at = 0; at < cells.length;) {
      let line = '';
      for (let column = 0; column < widths.length; column++, at++) {
        const padding = SPACES[Math.max(0, widths[column] - measured[at])];
        const isLast = column === widths.length - 1;
        line += !hasText[column] ? padding + cells[at] : isLast ? cells[at] : cells[at] + padding;
        if (!isLast) line += GAP;
      }
      lines.push(line);
    }
    if (!this.hasHeader) lines.splice(1, 0, widths.map((width) => '-'.repeat(width)).join(GAP));
    [this.hasHeader, this.cells, this.characters] = [true, [], 0];
    return lines;
  }
}

/** For a table that is small enough to hold. */
export async function tableLines({ columns, rows }: Rows, growing = false): Promise<string[]> {
  const pages: string[][] = [];
  for await (const page of new Table(columns, growing).pages(rows)) pages.push(page);
  return pages.flat();
}
