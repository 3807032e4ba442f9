// Comparing two rows misses the cache several times, so many rows are first told apart by one number each.
import type { Plain } from './values.ts';

const FEWEST_ROWS = 256;

/** So many characters of seven bits fit a double. */
const CHARACTERS = 7;
const BEYOND_ASCII = 127;

/** `compare` must go first by `column`, as `compareValues` does or in reverse, but with NULL last. It may sort in place. */
export function sortRows(
  rows: Plain[][],
  compare: (a: readonly Plain[], b: readonly Plain[]) => number,
  column: number,
  descending: boolean,
): Plain[][] {
  if (rows.length < FEWEST_ROWS) return rows.sort(compare);
  const shared = sharedStart(rows, column);
  const ranks = new Float64Array(rows.length);
  rows.forEach((row, index) => {
    const value = row[column];
    const rank = typeof value === 'string' ? rankOf(value, shared) : shared < 0 ? Number(value) : -1;
    ranks[index] = value === null ? Infinity : descending ? -rank : rank;
  });
  const places = rows.map((_, index) => index);
  return places.sort((a, b) => Math.sign(ranks[a] - ranks[b]) || compare(rows[a], rows[b])).map((index) => rows[index]);
}

/** How many characters the column's texts all start with, or -1 if it has none. */
function sharedStart(rows: readonly Plain[][], column: number): number {
  let first: string | undefined;
  let length = -1;
  for (const row of rows) {
    const text = row[column];
    if (typeof text !== 'string') continue;
    if (first === undefined) length = (first = text).length;
    let at = 0;
    while (at < length && text.charCodeAt(at) === first.charCodeAt(at)) at++;
    length = at;
  }
  return length;
}

/** Never less for a later text. */
function rankOf(text: string, from: number): number {
  let [rank, code] = [0, 0];
  for (let at = from; at < from + CHARACTERS; at++) {
    if (code !== BEYOND_ASCII) code = at < text.length ? Math.min(text.charCodeAt(at), BEYOND_ASCII) : 0;
    rank = rank * (BEYOND_ASCII + 1) + code;
  }
  return rank;
}
