// One group's values, for the aggregates that are exact over a finite input. None is NULL.
import type { Integer } from '../../../compiler/values/number.ts';
import { compareValues, type Computed, type Plain, plainValue } from './values.ts';

export class DistinctValues {
  private readonly values = new Set<Plain>();

  get count(): number {
    return this.values.size;
  }

  add(value: Computed): void {
    this.values.add(plainValue(value));
  }

  absorb(later: DistinctValues): void {
    for (const value of later.values) this.values.add(value);
  }
}

export class RankedValues {
  private readonly values: Integer[] = [];
  private sorted: ArrayLike<Integer> = [];

  get count(): number {
    return this.values.length;
  }

  add(value: Computed): void {
    this.values.push(plainValue(value) as Integer);
  }

  absorb(later: RankedValues): void {
    for (const value of later.values) this.values.push(value);
  }

  /** The least has rank 1. */
  atRank(rank: number): Integer {
    const { values } = this;
    if (this.sorted.length < values.length) {
      const areDoubles = values.every((value) => typeof value === 'number');
      this.sorted = areDoubles ? new Float64Array(values).sort() : values.toSorted(compareValues);
    }
    return this.sorted[rank - 1];
  }
}
