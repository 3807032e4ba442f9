import { WIDE } from '../../../../compiler/emit-js/contract.ts';
import { newCells, type Cells } from '../cells.ts';

/** Reads a column's pages in runs of any length. */
export class Cursor {
  private page = newCells(0);
  private at = 0;

  constructor(private readonly pages: Iterator<Cells>) {}

  copy(into: Cells, count: number, firstCell: number, width: number): void {
    for (let done = 0; done < count;) {
      if (this.at === this.page.cells.length) [this.page, this.at] = [this.pages.next().value as Cells, 0];
      const { page, at } = this;
      const size = Math.min(count - done, page.cells.length - at);
      const start = firstCell + done * width;
      interleave(page.cells, at, at + size, into.cells, start, width);
      for (let row = 0; row < size && page.wide.size > 0; row++)
        if (page.cells[at + row] === WIDE) into.wide.set(start + row * width, page.wide.get(at + row)!);
      this.at += size;
      done += size;
    }
  }
}

function interleave(
  column: Float64Array,
  from: number,
  to: number,
  cells: Float64Array,
  start: number,
  width: number,
): void {
  for (let row = from, cell = start; row < to; row++, cell += width) cells[cell] = column[row];
}
