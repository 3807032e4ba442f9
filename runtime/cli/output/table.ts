import type { Result } from '../../read/read.ts';
import type { SqlValue } from '../../store/store.ts';
import { printable } from '../terminal.ts';
import { cellText, isNumber } from './cell.ts';

/** Rows are aligned a page at a time, so that any number of them can be printed. Columns only ever widen. */
const PAGE_CELLS = 200_000;
const PAGE_CHARACTERS = 8_000_000;

/** A longer cell is printed whole, but the other rows are not padded to match it. */
const WIDEST_COLUMN = 120;

const GAP = '  ';
const NOT_ASCII = /[^ -~]/;

interface Page {
  readonly cells: string[][];
  readonly hasText: Set<number>;
}

function* pages(rows: Iterable<SqlValue[]>): Generator<Page> {
  let page: Page = { cells: [], hasText: new Set() };
  let characters = 0;
  const shown = (value: SqlValue, column: number): string => {
    if (value === null) return 'NULL';
    if (isNumber(value)) return cellText(value);
    page.hasText.add(column);
    characters += value.length;
    return printable(cellText(value));
  };
  for (const row of rows) {
    page.cells.push(row.map(shown));
    if (page.cells.length * row.length < PAGE_CELLS && characters < PAGE_CHARACTERS) continue;
    yield page;
    page = { cells: [], hasText: page.hasText };
    characters = 0;
  }
  yield page;
}

/** Loading string-width takes longer than most reads, and plain ASCII does without it. */
async function widthFunction(rows: readonly string[][]): Promise<(text: string) => number> {
  if (!rows.some((row) => row.some((text) => NOT_ASCII.test(text)))) return (text) => text.length;
  const { default: stringWidth } = await import('string-width');
  return (text) => (text.length < 10 * WIDEST_COLUMN && NOT_ASCII.test(text) ? stringWidth(text) : text.length);
}

/** Yields whole pages of lines. Numbers are aligned to the right and text to the left. */
export async function* tablePages({ columns, rows }: Result): AsyncGenerator<string[]> {
  const widths = columns.map(() => 0);
  let header: string[] | undefined = columns.map(printable);
  for (const { cells, hasText } of pages(rows)) {
    const lines = header ? [header, ...cells] : cells;
    const widthOf = await widthFunction(lines);
    const measured = lines.map((line) => line.map(widthOf));
    for (const line of measured) {
      line.forEach((width, column) => (widths[column] = Math.max(widths[column], Math.min(width, WIDEST_COLUMN))));
    }
    const padded = (text: string, width: number, column: number): string => {
      const padding = ' '.repeat(Math.max(0, widths[column] - width));
      return !hasText.has(column) ? padding + text : column === widths.length - 1 ? text : text + padding;
    };
    const page = lines.map((line, row) => line.map((text, at) => padded(text, measured[row][at], at)).join(GAP));
    if (header) page.splice(1, 0, widths.map((width) => '-'.repeat(width)).join(GAP));
    header = undefined;
    yield page;
  }
}
