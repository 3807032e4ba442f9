// A stable sort of rows of codes. Each value is read as one or more doubles, and rows that tie on one go on to the next.
import { TEXT_UNIT, textPosition } from '../../../compiler/emit-js/contract.ts';
import type { CodeRows } from './code-rows.ts';
import type { Dictionary } from './dictionary.ts';

export interface SortKey {
  /** Its place in a row. */
  readonly offset: number;
  readonly isText: boolean;
  readonly descending: boolean;
}

/** Numbers come before text, and NULL last of all. */
const GREATEST_NUMBER = Number.MAX_VALUE / 2;
const TEXT = Number.MAX_VALUE;
const NULL = Infinity;

const MOST_FOR_INSERTION = 48;
const SIGN = 1 << 31;

/** The numbers of the rows, in order. */
export function sortedRows(rows: CodeRows, keys: readonly SortKey[], dictionary: Dictionary): Int32Array {
  const sorter = new Sorter(rows, keys, dictionary);
  if (keys.length > 0) sorter.sort();
  return sorter.order;
}

class Sorter {
  readonly order: Int32Array;
  private readonly digits: Float64Array;
  private readonly spareOrder: Int32Array;
  private readonly spareWords: Int32Array;

  constructor(
    private readonly rows: CodeRows,
    private readonly keys: readonly SortKey[],
    private readonly dictionary: Dictionary,
  ) {
    this.order = new Int32Array(rows.count);
    for (let row = 0; row < rows.count; row++) this.order[row] = row;
    this.digits = new Float64Array(rows.count);
    this.spareOrder = new Int32Array(rows.count);
    this.spareWords = new Int32Array(2 * rows.count);
  }

  sort(): void {
    const { digits, keys } = this;
    // Each is a range whose ties are being dealt with from its front: its start, its end, its key and its depth.
    const open: number[] = [];
    const begin = (from: number, to: number, key: number, depth: number): void => {
      for (; key < keys.length && this.areEqual(from, to, keys[key].offset); depth = 0) key++;
      if (key === keys.length) return;
      const isLast = this.readDigits(from, to, keys[key], depth);
      if (to - from <= MOST_FOR_INSERTION) insertionSort(digits, this.order, from, to);
      else this.radixSort(from, to);
      if (!isLast) open.push(from, to, key, depth + 1);
      else if (key + 1 < keys.length) open.push(from, to, key + 1, 0);
    };
    begin(0, digits.length, 0, 0);
    while (open.length > 0) {
      const top = open.length - 4;
      const [to, key, depth] = [open[top + 1], open[top + 2], open[top + 3]];
      let from = open[top];
      while (from + 1 < to && digits[from] !== digits[from + 1]) from++;
      let end = from + 1;
      while (end < to && digits[end] === digits[from]) end++;
      if (end < to) open[top] = end;
      else open.length = top;
      if (end - from > 1) begin(from, end, key, depth);
    }
  }

  private areEqual(from: number, to: number, offset: number): boolean {
    const { order } = this;
    const { codes, width } = this.rows;
    const first = codes[order[from] * width + offset];
    for (let at = from + 1; at < to; at++) if (!Object.is(codes[order[at] * width + offset], first)) return false;
    return true;
  }

  /** Returns whether these settle the key. If not, further digits tell apart any two values that differ. */
  private readDigits(from: number, to: number, { offset, isText, descending }: SortKey, depth: number): boolean {
    const { order, digits, dictionary } = this;
    const { codes, width } = this.rows;
    const sign = descending ? -1 : 1;
    let isLast = true;
    for (let at = from; at < to; at++) {
      const code = codes[order[at] * width + offset];
      if (code !== code) digits[at] = NULL;
      else if (!isText && Math.abs(code) < TEXT_UNIT) digits[at] = sign * code + 0;
      else {
        digits[at] = sign * (isText ? dictionary.digit(code | 0, depth) : this.digitOfEntry(code, depth)) + 0;
        isLast = false;
      }
    }
    return isLast;
  }

  /** A number's second digit is what rounding took from its first. */
  private digitOfEntry(code: number, depth: number): number {
    const id = textPosition(code);
    if (this.dictionary.isText(id)) return depth === 0 ? TEXT : this.dictionary.digit(id, depth - 1);
    const value = this.dictionary.decoded(code);
    if (depth === 0) return Math.max(-GREATEST_NUMBER, Math.min(Number(value), GREATEST_NUMBER));
    if (typeof value === 'bigint') return Number(value - BigInt(Number(value)));
    return Math.max(-TEXT, Math.min(Number(value) / 2, TEXT));
  }

  /** From the least significant bits up, passing over those in which no two digits differ. */
  private radixSort(from: number, to: number): void {
    const count = to - from;
    const digits = this.digits.subarray(from, to);
    if (isAscending(digits)) return;
    const own = new Int32Array(digits.buffer, digits.byteOffset, 2 * count);
    let [words, order] = [own, this.order.subarray(from, to)];
    let [nextWords, nextOrder] = [this.spareWords.subarray(0, 2 * count), this.spareOrder.subarray(0, count)];
    const differing = toUnsigned(words);
    const bits = count < 2 ** 11 ? 7 : 11;
    const starts = new Int32Array(2 ** bits);
    for (const half of [0, 1]) {
      for (let left = differing[half]; left !== 0;) {
        const shift = 31 - Math.clz32(left & -left);
        left &= ~((starts.length - 1) << shift);
        distribute(words, order, nextWords, nextOrder, starts, half, shift);
        [words, order, nextWords, nextOrder] = [nextWords, nextOrder, words, order];
      }
    }
    if (words !== own) {
      own.set(words);
      nextOrder.set(order);
    }
    fromUnsigned(own);
  }
}

function isAscending(digits: Float64Array): boolean {
  for (let at = 1; at < digits.length; at++) if (digits[at - 1] > digits[at]) return false;
  return true;
}

function insertionSort(digits: Float64Array, order: Int32Array, from: number, to: number): void {
  for (let next = from + 1; next < to; next++) {
    const [digit, row] = [digits[next], order[next]];
    let at = next;
    for (; at > from && digits[at - 1] > digit; at--) {
      digits[at] = digits[at - 1];
      order[at] = order[at - 1];
    }
    digits[at] = digit;
    order[at] = row;
  }
}

/** Gives doubles bits that are in their order as unsigned integers, and returns those that differ, for each half. */
function toUnsigned(words: Int32Array): [number, number] {
  let [low, high] = [0, 0];
  for (let at = 0; at < words.length; at += 2) {
    const negative = words[at + 1] >> 31;
    low |= (words[at] ^= negative) ^ words[0];
    high |= (words[at + 1] ^= negative | SIGN) ^ words[1];
  }
  return [low, high];
}

function fromUnsigned(words: Int32Array): void {
  for (let at = 0; at < words.length; at += 2) {
    const negative = ~words[at + 1] >> 31;
    words[at] ^= negative;
    words[at + 1] ^= negative | SIGN;
  }
}

function distribute(
  words: Int32Array,
  order: Int32Array,
  nextWords: Int32Array,
  nextOrder: Int32Array,
  starts: Int32Array,
  half: number,
  shift: number,
): void {
  const mask = starts.length - 1;
  starts.fill(0);
  for (let at = half; at < words.length; at += 2) starts[(words[at] >>> shift) & mask]++;
  for (let bucket = 0, sum = 0; bucket <= mask; bucket++) starts[bucket] = (sum += starts[bucket]) - starts[bucket];
  for (let at = 0; at < order.length; at++) {
    const place = starts[(words[2 * at + half] >>> shift) & mask]++;
    nextWords[2 * place] = words[2 * at];
    nextWords[2 * place + 1] = words[2 * at + 1];
    nextOrder[place] = order[at];
  }
}
