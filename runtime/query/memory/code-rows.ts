// Rows of codes, side by side in one array off the heap. Generated code reads and writes the arrays directly.
import { withRoom } from '../../stream/groups/arrays.ts';
import { checkLength } from './limit.ts';

/** Memory that is never touched costs nothing, but an estimate can be wildly high. */
const MOST_EXPECTED_CODES = 2 ** 25;

export class CodeRows {
  codes: Float64Array;
  count = 0;

  constructor(
    readonly width: number,
    expectedRows = 0,
  ) {
    this.codes = new Float64Array(Math.min(MOST_EXPECTED_CODES, width * Math.ceil(1.25 * expectedRows + 16)));
  }

  /** Returns where the new row starts. */
  add(): number {
    const end = ++this.count * this.width;
    if (end > this.codes.length) this.codes = withRoom(this.codes, checkLength(end));
    return end - this.width;
  }
}

const double = new Float64Array(1);
const words = new Int32Array(double.buffer);

/** Differs between runs, so that no input can be made to collide. */
export const SEED = (Math.random() * 2 ** 30) | 0;

/** Folds one more code into a hash. The high bits are the good ones. */
export function mixCode(hash: number, code: number): number {
  if ((code | 0) === code) return mixWord(hash, code | 0);
  double[0] = code === code ? code : 0.1;
  return mixWord(mixWord(hash, words[1]), words[0]);
}

function mixWord(hash: number, word: number): number {
  const mixed = Math.imul(hash ^ word, 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 15), 0x9e3779b1);
}

export function hashOf(codes: Float64Array, from: number, count: number): number {
  let hash = SEED;
  for (let at = from; at < from + count; at++) hash = mixCode(hash, codes[at]);
  return hash;
}

/** Distinct rows, numbered in the order of their arrival. */
export class KeyTable extends CodeRows {
  /** Open addressing. A slot is one more than a row's number, or 0. */
  slots = new Int32Array(256);
  shift = 32 - 8;
  private hashed = 0;

  protected get isHashed(): boolean {
    return this.hashed > 0;
  }

  /** Enters the newest row, which has been filled, at the empty slot where the search for it ended. */
  enter(slot: number): void {
    this.slots[slot] = this.count;
    if (2 * ++this.hashed <= this.slots.length) return;
    const { codes, width, slots: old } = this;
    const slots = (this.slots = new Int32Array(checkLength(2 * old.length)));
    const shift = --this.shift;
    const mask = slots.length - 1;
    const place = (number: number): void => {
      let free = hashOf(codes, (number - 1) * width, width) >>> shift;
      while (slots[free] !== 0) free = (free + 1) & mask;
      slots[free] = number;
    };
    // In their own order the rows are read from one end to the other.
    if (this.hashed === this.count) for (let number = 1; number <= this.count; number++) place(number);
    else for (const number of old) if (number !== 0) place(number);
  }
}
