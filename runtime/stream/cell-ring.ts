import { isTextCell, stringCell, textPosition } from '../../compiler/emit-js/contract.ts';
import { UNUSABLE, WIDE, type Events } from '../engine/events.ts';
import { BLOCK_EVENTS, Ring, type RingLimit } from './ring.ts';

/** A ring for queries that are known beforehand, so that it keeps only their cells. */
export class CellRing extends Ring<Events> {
  constructor(
    limit: RingLimit,
    private readonly width: number,
  ) {
    super(limit, (used) => ({
      cells: used?.content.cells ?? new Float64Array(BLOCK_EVENTS * width),
      texts: [],
      wide: new Map(),
    }));
  }

  /** An event's size is that of its record in `spans`, as a batch has them, or else that of what is kept. */
  copy({ cells, texts, wide }: Events, from: number, to: number, spans?: Int32Array): void {
    const { width } = this;
    for (let row = from; row < to; row++) {
      const { content, count } = this.newest;
      let size = width * cells.BYTES_PER_ELEMENT;
      for (let source = row * width, target = count * width; source < (row + 1) * width; source++, target++) {
        let cell = cells[source];
        if (cell === WIDE) content.wide.set(target, wide.get(source)!);
        else if (cell !== UNUSABLE && isTextCell(cell)) {
          const text = texts[textPosition(cell)];
          cell = Math.sign(cell) * stringCell(content.texts.push(text) - 1);
          size += text.length;
        }
        content.cells[target] = cell;
      }
      this.add(cells[row * width], spans ? spans[2 * row + 1] - spans[2 * row] : size);
    }
  }
}
