import { PairIndex } from './pair-index.ts';
import { type Computed, identityOf, type Plain, plainValue } from './values.ts';

/** What a number stands for when that is no value. */
const PAIR = true;
const FREE = false;

/** A key weighs one, and one more for so many characters. */
const CHARACTERS_PER_WEIGHT = 64;
const LEAST_WEIGHT_BETWEEN_SWEEPS = 16_384;

const SMALL = 1024;

/**
 * Numbers a query's groups, and uses the numbers of forgotten groups again. NULL is 0. Several keys are numbered as
 * pairs from the left: ((a, b), c).
 */
export class GroupKeys {
  private readonly values: (Plain | typeof PAIR | typeof FREE)[] = [null];
  private readonly numbers = new Map<Plain, number>();
  /** By a small whole number, its number or 0. That is several times faster than the map. */
  private readonly ofSmall = new Int32Array(SMALL);
  private readonly pairs = new PairIndex();
  private readonly free: number[] = [];
  private weightUntilSweep = LEAST_WEIGHT_BETWEEN_SWEEPS;

  constructor(private readonly width: number) {}

  /** Every number is below this. */
  get end(): number {
    return this.values.length;
  }

  get needsSweep(): boolean {
    return this.weightUntilSweep < 0;
  }

  numberOf(value: Computed): number {
    if (typeof value !== 'number' || (value & (SMALL - 1)) !== value) return this.lookUp(plainValue(value));
    return (this.ofSmall[value | 0] ||= this.lookUp(value | 0));
  }

  private lookUp(value: Plain): number {
    if (value === null) return 0;
    let number = this.numbers.get(value);
    if (number === undefined) this.numbers.set(value, (number = this.allot(value)));
    return number;
  }

  numberOfPair(first: number, second: number): number {
    let number = this.pairs.find(first, second);
    if (number < 0) this.pairs.insert((number = this.allot(PAIR)), first, second);
    return number;
  }

  private allot(value: Plain | typeof PAIR): number {
    const number = this.free.pop() ?? this.values.length;
    this.values[number] = value;
    this.weightUntilSweep -= weightOf(value);
    return number;
  }

  valuesOf(group: number): Plain[] {
    const values = new Array<Plain>(this.width);
    for (let index = this.width - 1; index >= 0; index--) {
      values[index] = this.values[index > 0 ? this.pairs.secondOf(group) : group] as Plain;
      if (index > 0) group = this.pairs.firstOf(group);
    }
    return values;
  }

  /** Outlasts the group's number. */
  identityOf(group: number): string {
    return this.valuesOf(group).map(identityOf).join();
  }

  /** Forgets every group that `visitLive` does not name. The next sweep comes late enough to pay for this one. */
  sweep(visitLive: (keep: (group: number) => void) => void): void {
    const { values, pairs } = this;
    const isLive = new Uint8Array(values.length);
    let [visits, liveWeight] = [0, 0];
    visitLive((group) => {
      visits++;
      for (; !isLive[group] && values[group] === PAIR; group = pairs.firstOf(group))
        isLive[group] = isLive[pairs.secondOf(group)] = 1;
      isLive[group] = 1;
    });
    for (let number = values.length - 1; number > 0; number--) {
      const value = values[number];
      if (value === FREE) continue;
      if (isLive[number]) {
        liveWeight += weightOf(value);
        continue;
      }
      if (value === PAIR) pairs.remove(number);
      else this.numbers.delete(value);
      values[number] = FREE;
      this.free.push(number);
    }
    this.ofSmall.fill(0);
    this.weightUntilSweep = Math.max(LEAST_WEIGHT_BETWEEN_SWEEPS, liveWeight, visits / 4, values.length / 8);
  }
}

const weightOf = (value: Plain | typeof PAIR): number =>
  typeof value === 'string' ? 1 + Math.floor(value.length / CHARACTERS_PER_WEIGHT) : 1;
