// From computed rows to those that users see.
import { HELD_JSON, HELD_NUMBER, HELD_STRING } from '../../../compiler/emit-js/query-events.ts';
import type { Item, Query } from '../../../compiler/query.ts';
import { JsonText, type Tally, type Value } from './results.ts';

export const isStar = ({ shows }: Item): boolean => shows?.path.length === 0;

/**
 * Comparing makes one value of 200 and "200", and of true and "true". Where an input has held only one of the two kinds,
 * this gives its values that kind again. It changes the rows.
 */
export function restoreKinds({ items, inputs }: Query, { held }: Pick<Tally, 'held'>, rows: Value[][]): void {
  items.forEach((item, column) => {
    if (!item.shows || isStar(item)) return;
    const kinds = held[inputs.findIndex(({ name }) => name === item.shows?.name)];
    const [hasNoNumbers, hasOnlyJson] = [!(kinds & HELD_NUMBER), (kinds & (HELD_STRING | HELD_JSON)) === HELD_JSON];
    if (!hasNoNumbers && !hasOnlyJson) return;
    for (const row of rows) {
      const value = row[column];
      if (typeof value === 'string') row[column] = hasOnlyJson ? new JsonText(value) : value;
      else if (hasNoNumbers && typeof value !== 'object') row[column] = String(value);
    }
  });
}
