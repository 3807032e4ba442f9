import type { Query } from '../../../compiler/query.ts';
import { sortRows } from './sorting.ts';
import { compareValues, type Plain } from './values.ts';

/** Rows past LIMIT are dropped once there are this many more than it needs, and twice as many. */
const FEWEST_SPARE_ROWS = 1024;

/** By their values from `from` on, each ascending. */
export function compareRows(a: readonly Plain[], b: readonly Plain[], from = 0): number {
  for (let index = from; index < a.length; index++) {
    const order = compareValues(a[index], b[index]);
    if (order !== 0) return order;
  }
  return 0;
}

/**
 * ORDER BY, DISTINCT, OFFSET and LIMIT. A row is the select list, then the values of ORDER BY, then those that settle a
 * tie. With a LIMIT it holds few more rows than that.
 */
export class Ordering {
  private rows: Plain[][] = [];
  private readonly needed: number;
  /** No row after this one can be shown. */
  cutoff: Plain[] | undefined;

  /** `identityOf` is the same for rows that DISTINCT takes for one. */
  constructor(
    private readonly query: Pick<Query, 'items' | 'order' | 'distinct' | 'limit' | 'offset'>,
    private readonly identityOf: (row: readonly Plain[]) => string,
  ) {
    this.needed = query.offset + query.limit;
  }

  private readonly compare = (a: readonly Plain[], b: readonly Plain[]): number => {
    const { items, order } = this.query;
    for (let index = 0; index < order.length; index++) {
      const [x, y] = [a[items.length + index], b[items.length + index]];
      const sign = compareValues(x, y);
      if (sign !== 0) return order[index].descending && x !== null && y !== null ? -sign : sign;
    }
    return compareRows(a, b, items.length + order.length);
  };

  add(row: Plain[]): void {
    if (this.cutoff && this.compare(row, this.cutoff) > 0) return;
    if (this.rows.push(row) > 2 * this.needed + FEWEST_SPARE_ROWS) this.prune();
  }

  private prune(): void {
    const { items, order } = this.query;
    this.rows = sortRows(this.rows, this.compare, items.length, order.length > 0 && order[0].descending);
    if (this.query.distinct) {
      const seen = new Set<string>();
      this.rows = this.rows.filter((row) => seen.size < seen.add(this.identityOf(row)).size);
    }
    if (this.rows.length < this.needed) return;
    this.rows.length = this.needed;
    this.cutoff = this.rows.at(-1);
  }

  /** More rows may be added afterwards. `last` follows all others, whatever its values. */
  result(last?: Plain[] | null): Plain[][] {
    this.prune();
    return (last ? [...this.rows, last] : this.rows).slice(this.query.offset, this.needed);
  }
}
