import { CHANGED, type RowLayout, rowLayout } from '../../compiler/emit-js/contract.ts';
import type { Any } from '../../compiler/emit-js/support/any.ts';
import { settle, type Wide } from '../../compiler/emit-js/support/integers.ts';
import type { Table } from '../../compiler/ir/program.ts';
import type { SqlValue } from '../store/store.ts';
import type { KeyNumbers } from './key-numbers.ts';

const FIRST_CAPACITY = 64;

/** A rough price of one text, which is not measured. */
const BYTES_PER_TEXT = 64;

const NULL_KEY = new Uint8Array(0);

/** One table's rows in memory. Generated code reads and writes the arrays directly. */
export class Rows {
  numbers = new Float64Array(0);
  /** A plain array holds doubles unboxed until the first bigint arrives. */
  integers: Wide[] = [];
  texts: Any[] = [];
  states = new Uint8Array(0);
  count = 0;
  /** A power of two. */
  protected capacity = 0;
  readonly layout: RowLayout;
  private readonly bytesPerRow: number;

  constructor(
    readonly table: Table,
    protected readonly keys: KeyNumbers,
  ) {
    this.layout = rowLayout(table);
    const { numbers, integers, texts } = this.layout.widths;
    this.bytesPerRow = 8 * (numbers + integers + 1) + BYTES_PER_TEXT * texts;
    this.grow();
  }

  get bytes(): number {
    return this.count * this.bytesPerRow;
  }

  /** A new row at the end, with whatever its cells last held. */
  add(): number {
    if (this.count === this.capacity) this.grow();
    this.states[this.count] = CHANGED;
    return this.count++;
  }

  protected grow(): void {
    const { widths } = this.layout;
    const capacity = (this.capacity = Math.max(FIRST_CAPACITY, 2 * this.capacity));
    const [numbers, states] = [this.numbers, this.states];
    (this.numbers = new Float64Array(capacity * widths.numbers)).set(numbers);
    (this.states = new Uint8Array(capacity)).set(states);
    // Far faster than pushing, and the arrays stay packed.
    this.integers = this.integers.concat(this.integers);
    this.texts = this.texts.concat(this.texts).fill(null, this.texts.length);
    while (this.integers.length < capacity * widths.integers) this.integers.push(NaN);
    while (this.texts.length < capacity * widths.texts) this.texts.push(null);
  }

  /** Moves a run of rows toward the front, or to where it does not overlap itself. */
  move(from: number, to: number, target: number): void {
    if (from === target) return;
    const { widths } = this.layout;
    this.numbers.copyWithin(target * widths.numbers, from * widths.numbers, to * widths.numbers);
    this.states.copyWithin(target, from, to);
    // A plain array's own copyWithin is many times slower than these loops.
    const { integers, texts } = this;
    const [integerGap, textGap] = [(from - target) * widths.integers, (from - target) * widths.texts];
    for (let at = from * widths.integers; at < to * widths.integers; at++) integers[at - integerGap] = integers[at];
    for (let at = from * widths.texts; at < to * widths.texts; at++) texts[at - textGap] = texts[at];
  }

  /** Forgets the rows from `count` on. */
  truncate(count: number): void {
    this.texts.fill(null, count * this.layout.widths.texts, this.count * this.layout.widths.texts);
    this.count = count;
  }

  /** Forgets every row, and gives the memory back. */
  release(): void {
    this.count = this.capacity = 0;
    [this.numbers, this.integers, this.texts, this.states] = [new Float64Array(0), [], [], new Uint8Array(0)];
    this.grow();
  }

  /** The columns `from` up to `to` of some rows, row after row, as SQLite is to get them. SQLite reads NaN as NULL. */
  copyOut(rows: Int32Array, from: number, to: number): SqlValue[] {
    const { places, widths } = this.layout;
    const width = to - from;
    const values = new Array<SqlValue>(rows.length * width).fill(null);
    for (let index = from; index < to; index++) {
      const { column, shelf, offset } = places[index];
      const stride = widths[shelf];
      const at = index - from;
      if (column.type === 'key') copyKeys(this.numbers, stride, offset, rows, values, width, at, this.keys.values);
      else if (shelf === 'numbers') copyNumbers(this.numbers, stride, offset, rows, values, width, at);
      else if (shelf === 'texts') copyTexts(this.texts, stride, offset, rows, values, width, at);
      else copyIntegers(this.integers, stride, offset, rows, values, width, at);
      if ((column.of ?? column.type) === 'any') bindAsIntegers(values, width, at);
    }
    return values;
  }

  /** Fills the columns after the key from what SQLite gave. */
  copyIn(row: number, values: readonly SqlValue[]): void {
    const { places, widths } = this.layout;
    const keyWidth = this.table.key.length;
    for (let index = keyWidth; index < places.length; index++) {
      const { column, shelf, offset } = places[index];
      const value = values[index - keyWidth];
      const at = row * widths[shelf] + offset;
      if (shelf === 'texts') this.texts[at] = value as Any;
      else if (column.type === 'number') this.integers[at] = (value as Wide | null) ?? NaN;
      else if (shelf === 'integers') this.integers[at] = settle((value as Wide | null) ?? NaN);
      else this.numbers[at] = value === null ? NaN : Number(value);
    }
  }
}

// One loop for each kind of column, so that each sees one kind of array. V8 would box the doubles of one that it met
// beside an array of texts.

function copyNumbers(
  cells: Float64Array,
  stride: number,
  offset: number,
  rows: Int32Array,
  values: SqlValue[],
  width: number,
  at: number,
): void {
  for (let index = 0; index < rows.length; index++) values[index * width + at] = cells[rows[index] * stride + offset];
}

function copyKeys(
  cells: Float64Array,
  stride: number,
  offset: number,
  rows: Int32Array,
  values: SqlValue[],
  width: number,
  at: number,
  keys: readonly SqlValue[],
): void {
  for (let index = 0; index < rows.length; index++)
    values[index * width + at] = keys[cells[rows[index] * stride + offset] | 0] ?? NULL_KEY;
}

function copyTexts(
  cells: readonly Any[],
  stride: number,
  offset: number,
  rows: Int32Array,
  values: SqlValue[],
  width: number,
  at: number,
): void {
  for (let index = 0; index < rows.length; index++) values[index * width + at] = cells[rows[index] * stride + offset];
}

function copyIntegers(
  cells: readonly Wide[],
  stride: number,
  offset: number,
  rows: Int32Array,
  values: SqlValue[],
  width: number,
  at: number,
): void {
  for (let index = 0; index < rows.length; index++) {
    const cell = cells[rows[index] * stride + offset];
    values[index * width + at] = typeof cell === 'object' ? cell.valueOf() : cell;
  }
}

/** A bound number is a real, which a column without a type would keep it as. */
function bindAsIntegers(values: SqlValue[], width: number, first: number): void {
  for (let at = first; at < values.length; at += width)
    if (Number.isSafeInteger(values[at])) values[at] = BigInt(values[at] as number);
}
