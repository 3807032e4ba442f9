import type { SqlValue } from '../store/store.ts';

export type Rows = readonly (readonly SqlValue[])[];

/** Sums of reals depend on the order of adding, so a recount agrees only to about this fraction. */
const TOLERANCE = 1e-9;

function agree(a: SqlValue, b: SqlValue): boolean {
  if (typeof a !== 'number' || typeof b !== 'number' || (Number.isInteger(a) && Number.isInteger(b))) return a === b;
  return Math.abs(a - b) <= TOLERANCE * Math.max(1, Math.abs(a));
}

/** Describes the first place where two lists of rows disagree, if they do. */
export function mismatch(expected: Rows, actual: Rows): string | undefined {
  if (expected.length !== actual.length) return `${expected.length} rows against ${actual.length}`;
  const at = expected.findIndex(
    (row, index) =>
      row.length !== actual[index].length || row.some((value, column) => !agree(value, actual[index][column])),
  );
  return at < 0 ? undefined : `(${expected[at].join(', ')}) against (${actual[at].join(', ')})`;
}
