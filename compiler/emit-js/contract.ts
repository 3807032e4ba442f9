// What generated code and its host agree on.
import type { Type } from '../ir/expr.ts';
import type { Column, Table } from '../ir/program.ts';

/** Cells that hold no plain value. MISSING is NaN, so test it with `Number.isNaN`. */
export const MISSING = NaN;
export const UNUSABLE = Infinity;
export const WIDE = -Infinity;

/** What became of an event. From REFUSED up, the excess is an index into the stream program's `refusals`. */
export const COUNTED = 0;
export const TOO_OLD = 1;
export const NOT_TAKEN = 2;
export const REFUSED = 3;

/** What a table's memory knows of a row. */
export const ABSENT = 0;
export const SAVED = 1;
export const CHANGED = 2;

/** A table's rows lie side by side in three arrays, so that numbers are never boxed. A row's key comes first. */
export type Shelf = 'numbers' | 'integers' | 'texts';

export interface RowLayout {
  /** For each of the key's columns and then the others. */
  readonly places: readonly { readonly column: Column; readonly shelf: Shelf; readonly offset: number }[];
  readonly widths: Readonly<Record<Shelf, number>>;
}

export const shelfOf = (type: Type): Shelf => (type === 'integer' ? 'integers' : type === 'text' ? 'texts' : 'numbers');

export function rowLayout(table: Table): RowLayout {
  const widths = { numbers: 0, integers: 0, texts: 0 };
  const places = [...table.key, ...table.columns].map((column) => {
    const shelf = shelfOf(column.type);
    return { column, shelf, offset: widths[shelf]++ };
  });
  return { places, widths };
}
