// What generated code and its host agree on.

import { isWide } from '../ir/convert.ts';
import { type Column, DECLINED, type Declined, type Table } from '../ir/program.ts';

/** Cells that hold no plain value. MISSING is NaN, so test it with `Number.isNaN`. */
export const MISSING = NaN;
export const UNUSABLE = Infinity;
export const WIDE = -Infinity;

/**
 * A cell of type `any` holds a number as itself, and text as a multiple of this, which is beyond every number. The sign
 * tells a string from the JSON text of a boolean, an array or an object.
 */
export const TEXT_UNIT = 2 ** 500;
export const stringCell = (position: number): number => (position + 1) * TEXT_UNIT;
export const jsonCell = (position: number): number => -stringCell(position);
export const isTextCell = (cell: number): boolean => Math.abs(cell) >= TEXT_UNIT && cell !== WIDE;
export const textPosition = (cell: number): number => Math.abs(cell) / TEXT_UNIT - 1;

/** What became of an event. From REFUSED up, the excess is an index into the stream program's `refusals`. */
export const COUNTED = 0;
export const TOO_OLD = 1;
export const NOT_TAKEN = 2;
/** An exact stream's reasons, in the order of `DECLINED`. */
export const REPEAT = 3;
export const REFUSED = REPEAT + DECLINED.length;

/** A negative index would be looked up as a name, which is slow. */
export const declinedFor = (outcome: number): Declined | undefined =>
  outcome < REPEAT ? undefined : DECLINED[outcome - REPEAT];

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

export function layoutOf(columns: readonly Column[]): RowLayout {
  const widths = { numbers: 0, integers: 0, texts: 0 };
  const places = columns.map((column) => {
    const shelf: Shelf = isWide(column.type)
      ? 'integers'
      : column.type === 'text' || column.type === 'any'
        ? 'texts'
        : 'numbers';
    return { column, shelf, offset: widths[shelf]++ };
  });
  return { places, widths };
}

const rowLayouts = new WeakMap<Table, RowLayout>();

export function rowLayout(table: Table): RowLayout {
  const layout = rowLayouts.get(table) ?? layoutOf([...table.key, ...table.columns]);
  rowLayouts.set(table, layout);
  return layout;
}

/**
 * Folds one more column, as a 32-bit integer, into the hash of a row's key. The high bits are the good ones. Without the
 * shift, the last column but one would be multiplied by the factor's square, which is too small to reach them.
 */
export const mixKey = (hash: number, part: number): number => Math.imul((hash ^ (hash >>> 15)) + part, 0x9e3779b1);
