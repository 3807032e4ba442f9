import type { Cells } from '../../../compiler/aggregates/aggregate.ts';
import { mixKey } from '../../../compiler/emit-js/contract.ts';

/** What a cell in use costs in the hash table, at most. */
const BYTES_PER_SPARSE_CELL = 32;

/** One group's sketch: a hash table that grows with the cells in use, or a byte for every cell once that is smaller. */
export class SketchCells implements Cells {
  /** Open addressing. Each slot is a cell and its value, which is 0 where the slot is empty. */
  private slots = [0, 0, 0, 0];
  private shift = 31;
  private used = 0;
  private dense: Uint8Array | null = null;

  /** `bytes` is as in `Sketch`, or 0. */
  constructor(
    private readonly merge: (earlier: number, later: number) => number,
    private readonly bytes: number,
  ) {}

  add(cell: number, value: number): void {
    const { slots, dense } = this;
    if (dense !== null) {
      if (value > dense[cell]) dense[cell] = value;
      return;
    }
    let at = 2 * (mixKey(0, cell) >>> this.shift);
    while (slots[at + 1] !== 0 && slots[at] !== cell) at = (at + 2) & (slots.length - 1);
    if (slots[at + 1] !== 0) {
      slots[at + 1] = this.merge(slots[at + 1], value);
      return;
    }
    slots[at] = cell;
    slots[at + 1] = value;
    if (4 * ++this.used > slots.length) this.grow();
  }

  private grow(): void {
    const old = this.slots;
    if (this.bytes > 0 && this.used * BYTES_PER_SPARSE_CELL > this.bytes) this.dense = new Uint8Array(this.bytes);
    this.slots = new Array<number>(this.dense ? 0 : 2 * old.length).fill(0);
    this.shift--;
    this.used = 0;
    this.addSlots(old);
  }

  absorb(later: SketchCells): void {
    const { slots, dense } = later;
    if (this.dense === null && this.used === 0) {
      this.slots = slots.slice();
      this.shift = later.shift;
      this.used = later.used;
      this.dense = dense && dense.slice();
    } else if (dense === null) this.addSlots(slots);
    else if (this.dense !== null) keepGreater(this.dense, dense);
    else {
      const own = this.slots;
      [this.slots, this.dense] = [[], dense.slice()];
      this.addSlots(own);
    }
  }

  private addSlots(slots: readonly number[]): void {
    for (let at = 0; at < slots.length; at += 2) if (slots[at + 1] !== 0) this.add(slots[at], slots[at + 1]);
  }

  forEach(visit: (cell: number, value: number) => void): void {
    const { slots, dense } = this;
    for (let at = 0; at < slots.length; at += 2) if (slots[at + 1] !== 0) visit(slots[at], slots[at + 1]);
    if (dense === null) return;
    for (let cell = 0; cell < dense.length; cell++) if (dense[cell] !== 0) visit(cell, dense[cell]);
  }
}

const TOP_BITS = 0x80808080 | 0;

/** Four bytes at a time. Each is below 128, so its top bit is free to tell which is the greater. */
function keepGreater(own: Uint8Array, other: Uint8Array): void {
  const [ours, theirs] = [new Int32Array(own.buffer), new Int32Array(other.buffer)];
  for (let at = 0; at < ours.length; at++) {
    const a = ours[at];
    const b = theirs[at];
    const keepsOurs = Math.imul((((a | TOP_BITS) - b) & TOP_BITS) >>> 7, 0xff);
    ours[at] = (a & keepsOurs) | (b & ~keepsOurs);
  }
}
