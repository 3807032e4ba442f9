import type { Integer } from '../../compiler/values/number.ts';
import { HashFilter } from './hash-filter.ts';
import { hashOf } from './ids.ts';

type KeyValue = string | Integer | null;

/** A rough price of one entry in the map and the list. */
const BYTES_PER_KEY = 96;

/** 8 MiB, which is wrong about one key in thirty after two million. */
const FILTER_BITS = 26;

/** Numbers the key values in memory, so that rows hold, hash and compare plain numbers. NULL is 0. */
export class KeyNumbers {
  values: KeyValue[] = [null];
  bytes = 0;
  private readonly numbers = new Map<KeyValue, number>();
  private texts: readonly string[] = [];
  /** By position in `texts`; 0 where it has not been looked up. */
  private textNumbers = new Int32Array(64);

  /** Whether every key in the file has been numbered here. The ones that no longer are, are in `forgotten`. */
  knowsFile = false;
  private forgotten: HashFilter | undefined;

  private inOrder: number[] = [];
  private knownRanks = new Int32Array(0);

  numberOf(value: KeyValue): number {
    if (value === null || value !== value) return 0;
    let number = this.numbers.get(value);
    if (number === undefined) {
      number = this.values.push(value) - 1;
      this.numbers.set(value, number);
      this.bytes += BYTES_PER_KEY + (typeof value === 'string' ? 2 * value.length : 0);
    }
    return number;
  }

  /** Says which list the positions given to `numberOfText` are in. */
  useTexts(texts: readonly string[]): void {
    if (texts !== this.texts) this.textNumbers.fill(0, 0, this.texts.length);
    this.texts = texts;
    if (texts.length <= this.textNumbers.length) return;
    const known = this.textNumbers;
    this.textNumbers = new Int32Array(2 * texts.length);
    this.textNumbers.set(known);
  }

  numberOfText(position: number): number {
    if (position !== position) return 0;
    return this.textNumbers[position | 0] || (this.textNumbers[position | 0] = this.numberOf(this.texts[position | 0]));
  }

  /** True only if the file had no row with this key when it was given its number. */
  isNew(number: number): boolean {
    return this.knowsFile && number !== 0 && !this.forgotten?.mayHave(hashOf(this.values[number]!));
  }

  /** By number, each key's place among them, near enough to SQLite's order to keep writes together. */
  ranks(): Int32Array {
    const { values, inOrder } = this;
    if (inOrder.length === values.length) return this.knownRanks;
    // The sort finds the run that is in order already.
    for (let number = inOrder.length; number < values.length; number++) inOrder.push(number);
    inOrder.sort((a, b) => {
      const ofA = values[a] ?? '';
      const ofB = values[b] ?? '';
      const isText = typeof ofA === 'string';
      return isText !== (typeof ofB === 'string') ? (isText ? 1 : -1) : ofA < ofB ? -1 : 1;
    });
    this.knownRanks = new Int32Array(values.length);
    inOrder.forEach((number, rank) => (this.knownRanks[number] = rank));
    return this.knownRanks;
  }

  /** Starts the numbers again. With `remembers`, it is only to free memory, and `isNew` goes on. */
  clear(remembers: boolean): void {
    this.knowsFile &&= remembers;
    const forgotten = (this.forgotten = this.knowsFile ? (this.forgotten ?? new HashFilter(FILTER_BITS)) : undefined);
    for (let number = 1; forgotten && number < this.values.length; number++)
      forgotten.add(hashOf(this.values[number]!));
    this.inOrder = [];
    this.values = [null];
    this.bytes = 0;
    this.numbers.clear();
    this.useTexts([]);
  }
}
