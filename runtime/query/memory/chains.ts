// Finds the rows of a join's hashed side by their keys.
import { type CodeRows, hashOf } from './code-rows.ts';

/** Whole numbers index the chains directly while that takes no more than so many entries a row. */
const SPARSEST = 8;

/** Rows are numbered from 1. Row 0 is all NULL, and ends every chain. */
export interface Chains {
  readonly heads: Int32Array;
  /** Null where no chain has a second row. */
  readonly next: Int32Array | null;
  /** The least key, where the heads are by key. Otherwise they are by hash. */
  readonly least: number | undefined;
}

/** The range of a key that has only whole numbers. */
function wholeRange({ codes, width, count }: CodeRows): [number, number] {
  let [least, greatest] = [Infinity, -Infinity];
  for (let at = width; at < count * width; at += width) {
    const code = codes[at];
    if (code < least) least = code;
    if (code > greatest) greatest = code;
    if (Math.floor(code) < code) return [-Infinity, Infinity];
  }
  return least <= greatest ? [least, greatest] : [0, 0];
}

/** The first so many codes of each row are its `keys`. */
export function chainsOf(rows: CodeRows, keys: number): Chains {
  const { codes, width, count } = rows;
  const [least, greatest] = keys === 1 ? wholeRange(rows) : [-Infinity, Infinity];
  const isDirect = greatest - least < SPARSEST * count + 1024 && Number.isSafeInteger(least);
  const heads = new Int32Array(isDirect ? greatest - least + 1 : 2 ** (33 - Math.clz32(count)));
  const next = new Int32Array(count);
  const shift = Math.clz32(heads.length) + 1;
  let isUnique = true;
  // From the back, so that a chain has its rows in their order.
  for (let row = count - 1; row > 0; row--) {
    const first = codes[row * width];
    if (keys > 0 && first !== first) continue;
    const head = isDirect ? (first - least) | 0 : hashOf(codes, row * width, keys) >>> shift;
    if (heads[head] !== 0) {
      next[row] = heads[head];
      isUnique = false;
    }
    heads[head] = row;
  }
  return { heads, next: isUnique ? null : next, least: isDirect ? least : undefined };
}
