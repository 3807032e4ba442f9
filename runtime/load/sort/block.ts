import { isTextCell, jsonCell, stringCell, textPosition, WIDE } from '../../../compiler/emit-js/contract.ts';
import type { Events } from '../../engine/events.ts';
import { cellsPerEvent, type ReadPlan } from '../../input/plan.ts';

/** What a block knows of a record besides its cells. The text is in the scratch file, and a fault's among `texts`. */
export const [TIME, INPUT, OFFSET, LINE, TEXT_AT, TEXT_BYTES, FAULT] = [0, 1, 2, 3, 4, 5, 6];
export const FACTS = 7;
export const NO_FAULT = -1;

/** Records as plain data, which can be written to a file. All `events` share `texts`. */
export interface Block {
  count: number;
  readonly facts: Float64Array;
  readonly events: readonly Events[];
  readonly texts: string[];
}

const BYTES_PER_TEXT = 32;

/** By the low bits of its old position, where a text may already be in the block that is being filled. */
const RECENT = new Int32Array(1 << 16);

const [NUMBER, TEXT, ANY] = [0, 1, 2];

/** Fills blocks of about `budget` bytes with copies of records. */
export class BlockBuilder {
  block!: Block;
  private textBytes = 0;
  private readonly rowBytes: number;
  /** Per target and cell. */
  private readonly kinds: Uint8Array[];

  constructor(
    { targets }: ReadPlan,
    private readonly budget: number,
  ) {
    this.kinds = targets.map(({ fields }) =>
      Uint8Array.of(NUMBER, ...fields.map(({ type }) => (type === 'text' ? TEXT : type === 'any' ? ANY : NUMBER))),
    );
    this.rowBytes = 8 * targets.reduce((sum, target) => sum + cellsPerEvent(target), FACTS);
    this.begin();
  }

  get isFull(): boolean {
    return this.block.count * this.rowBytes + this.textBytes >= this.budget;
  }

  /** Returns the block, which is good until another record is added, and starts the next. */
  take(): Block {
    const { count, facts, events, texts } = this.block;
    this.begin();
    return {
      count,
      texts,
      facts: facts.subarray(0, count * FACTS),
      events: events.map((each, target) => ({
        ...each,
        cells: each.cells.subarray(0, count * this.kinds[target].length),
      })),
    };
  }

  /** Adds a record of a batch, or its fault. Returns where its other facts go in `block.facts`. */
  add(events: readonly Events[], row: number, fault: string | undefined): number {
    const { block } = this;
    const at = block.count * FACTS;
    block.facts[at + FAULT] = fault === undefined ? NO_FAULT : this.addText(fault, fault.length);
    if (fault === undefined)
      for (let target = 0; target < events.length; target++)
        this.copyCells(events[target], row, block.events[target], this.kinds[target]);
    block.count++;
    return at;
  }

  copy({ facts, events, texts }: Block, row: number): void {
    const from = row * FACTS;
    const fault = facts[from + FAULT];
    const to = this.add(events, row, fault === NO_FAULT ? undefined : texts[fault]);
    const own = this.block.facts;
    for (let fact = 0; fact < FAULT; fact++) own[to + fact] = facts[from + fact];
  }

  private copyCells({ cells, texts, wide }: Events, row: number, own: Events, kinds: Uint8Array): void {
    const width = kinds.length;
    const ownCells = own.cells;
    for (let index = 0, from = row * width, to = this.block.count * width; index < width; index++, from++, to++) {
      let cell = cells[from];
      if (cell === WIDE) own.wide.set(to, wide.get(from)!);
      else if (kinds[index] === TEXT) {
        if (cell < texts.length) cell = this.addText(texts[cell | 0], cell | 0);
      } else if (kinds[index] === ANY && isTextCell(cell) && textPosition(cell) < texts.length) {
        cell = (cell < 0 ? jsonCell : stringCell)(this.addText(texts[textPosition(cell)], textPosition(cell)));
      }
      ownCells[to] = cell;
    }
  }

  private addText(text: string, hint: number): number {
    const { texts } = this.block;
    const slot = hint & (RECENT.length - 1);
    const known = RECENT[slot] - 1;
    if (known >= 0 && known < texts.length && texts[known] === text) return known;
    this.textBytes += BYTES_PER_TEXT + text.length;
    return (RECENT[slot] = texts.push(text)) - 1;
  }

  private begin(): void {
    const capacity = Math.ceil(this.budget / this.rowBytes);
    const last = this.block as Block | undefined;
    const texts: string[] = [];
    this.textBytes = 0;
    this.block = {
      count: 0,
      texts,
      facts: last?.facts ?? new Float64Array(capacity * FACTS),
      events: this.kinds.map(({ length }, target) => ({
        cells: last?.events[target].cells ?? new Float64Array(capacity * length),
        texts,
        wide: new Map(),
      })),
    };
  }
}
