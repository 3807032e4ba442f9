// Hashing and sorting ids. A Map and `sort` take several times as long on strings that are spread over the heap.
import type { Integer } from '../../compiler/values/number.ts';

export type Id = string | Integer;

/** Differs between runs, so that no input can be made to collide. */
const SEED = (Math.random() * 2 ** 32) | 0;

function mix(hash: number, word: number): number {
  const mixed = Math.imul(hash ^ word, 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
}

export function hashOf(id: Id): number {
  if (typeof id === 'number') return mix(mix(mix(SEED, id | 0), (id / 2 ** 32) | 0), 0);
  const text = typeof id === 'string' ? id : String(id);
  let hash = mix(SEED, text.length);
  let at = text.length & 1;
  if (at === 1) hash = mix(hash, text.charCodeAt(0));
  for (; at < text.length; at += 2) hash = mix(hash, (text.charCodeAt(at) << 16) | text.charCodeAt(at + 1));
  return mix(hash, 0);
}

/** So many characters and a row's number fit a double together. */
const SORTED_CHARACTERS = 4;
const ROWS = 2 ** (53 - 7 * SORTED_CHARACTERS);
const FEWEST_TO_SORT = 64;

function sharedLength(rows: readonly number[], ids: readonly string[]): number {
  const first = ids[rows[0]];
  let length = first.length;
  for (let index = 0; index < rows.length && length > 0; index++) {
    const row = rows[index];
    let at = 0;
    while (at < length && ids[row].charCodeAt(at) === first.charCodeAt(at)) at++;
    length = at;
  }
  return length;
}

function sortKey(text: string, start: number): number {
  let key = 0;
  for (let at = start; at < start + SORTED_CHARACTERS; at++)
    key = (key << 7) | (at < text.length ? Math.min(127, text.charCodeAt(at)) : 0);
  return key;
}

/** Near enough to SQLite's order that it visits each page about once: text goes by the first characters that differ. */
export function inRoughOrder(rows: number[], ids: readonly Id[]): readonly number[] {
  if (rows.length < FEWEST_TO_SORT || ids.length > ROWS) return rows;
  if (typeof ids[rows[0]] !== 'string') return rows.sort((a, b) => (ids[a] < ids[b] ? -1 : 1));
  const texts = ids as readonly string[];
  const start = sharedLength(rows, texts);
  const keys = new Float64Array(rows.length);
  rows.forEach((row, index) => (keys[index] = sortKey(texts[row], start) * ROWS + row));
  keys.sort();
  return rows.map((_, index) => keys[index] % ROWS);
}
