import { ABSENT, CHANGED, mixKey, SAVED } from '../../compiler/emit-js/contract.ts';
import { identifier } from '../../compiler/emit-sql/quote.ts';
import { MICROS } from '../../compiler/values/time.ts';
import type { SqlValue } from '../store/store.ts';
import { CachedTable } from './cached-table.ts';

/** A small table is sparse, so that nearly every row is found at the first probe. */
const FEWEST_SLOT_BITS = 12;
const RECENT_ROWS = 1024;
const FEWEST_KEYS_TO_SORT = 1000;
const ROWS_PER_STRAGGLER = 16;

/** Rows that are found by key. Each is loaded when it is first sought, and so is the fact that there is none. */
export class KeyedTable extends CachedTable {
  /** The key for `find`. */
  readonly sought = new Float64Array(this.table.key.length);
  private readonly stride = this.layout.widths.numbers;
  /** Open addressing: a row's number plus one, or 0. */
  slots = new Int32Array(2 ** FEWEST_SLOT_BITS);
  shift = 32 - FEWEST_SLOT_BITS;
  /**
   * No row that was in the file at the last reload has a larger first key column, and none that has been evicted since.
   * So most new rows need no read.
   */
  private storedUpTo = Infinity;
  private evictedUpTo = -Infinity;
  private readonly isNumbered = this.table.key.map(({ type }) => type === 'key');

  get wasEmpty(): boolean {
    return this.storedUpTo === -Infinity;
  }

  /** The row's number. Its state says whether it exists. */
  find(): number {
    const { sought, slots, numbers, stride } = this;
    const mask = slots.length - 1;
    const home = hash(sought, 0, sought.length) >>> this.shift;
    let slot = home;
    probe: for (; slots[slot] !== 0; slot = (slot + 1) & mask) {
      for (let index = 0; index < sought.length; index++)
        if (numbers[(slots[slot] - 1) * stride + index] !== sought[index]) continue probe;
      break;
    }
    const row = slots[slot] === 0 ? this.load() : slots[slot] - 1;
    // The row is likely to be sought again, so it takes the slot of the first probe.
    slots[slot] = slots[home];
    slots[home] = row + 1;
    if (2 * this.count > slots.length) this.reindex();
    return row;
  }

  private load(): number {
    const { sought } = this;
    const row = this.add();
    for (let index = 0; index < sought.length; index++) this.numbers[row * this.stride + index] = sought[index];
    this.states[row] = this.mayBeInFile() && this.read(row) ? SAVED : ABSENT;
    return row;
  }

  private mayBeInFile(): boolean {
    const { sought, isNumbered } = this;
    if (sought[0] <= this.evictedUpTo) return true;
    if (sought[0] > this.storedUpTo) return false;
    for (let index = 0; index < sought.length; index++)
      if (isNumbered[index] && this.keys.isNew(sought[index])) return false;
    return true;
  }

  private reindex(): void {
    const bits = Math.max(FEWEST_SLOT_BITS, 32 - Math.clz32(3 * this.count));
    const slots = (this.slots = this.slots.length === 2 ** bits ? this.slots.fill(0) : new Int32Array(2 ** bits));
    this.shift = 32 - bits;
    for (let row = 0; row < this.count; row++) {
      let slot = hash(this.numbers, row * this.stride, this.sought.length) >>> this.shift;
      while (slots[slot] !== 0) slot = (slot + 1) & (slots.length - 1);
      slots[slot] = row + 1;
    }
  }

  reload(): void {
    const { name, key } = this.table;
    // Room that was in use will be again, and the old arrays would linger beside the new ones.
    if (this.count < this.capacity / 4) this.release();
    this.truncate(0);
    this.reindex();
    const [largest] = this.store
      .prepare(`SELECT max(${identifier(key[0].name)}) FROM ${identifier(name)}`)
      .row() as SqlValue[];
    this.evictedUpTo = -Infinity;
    this.storedUpTo = largest === null ? -Infinity : key[0].type === 'whole' ? Number(largest) : Infinity;
  }

  save(horizon: number): void {
    this.saveBefore(Infinity, horizon);
  }

  /** Past windows leave a backlog's table small enough for the processor's cache. Out of order, they would be read back. */
  override tidy(horizon: number, clock: number): void {
    if (this.table.kind === 'windowed' && this.maySaveEarly(clock - horizon * MICROS) && this.isInOrder())
      this.saveBefore(this.latestWindow(clock), horizon);
    super.tidy(horizon, clock);
  }

  /** Whether few of the rows were first sought after one of a later window. */
  private isInOrder(): boolean {
    const { numbers, stride, count } = this;
    let stragglers = 0;
    for (let row = 0, latest = -Infinity; row < count; row++) {
      const start = numbers[row * stride];
      if (start < latest) stragglers++;
      else latest = start;
    }
    return stragglers < count / ROWS_PER_STRAGGLER;
  }

  /** Writes the changed rows whose first key column is below `end`. */
  private saveBefore(end: number, horizon: number): void {
    const { numbers, stride } = this;
    const states = this.states.subarray(0, this.count);
    const changed: number[] = [];
    for (let row = 0; row < states.length; row++) {
      if (states[row] !== CHANGED && (row = states.indexOf(CHANGED, row)) < 0) break;
      if (numbers[row * stride] >= end) continue;
      if (!this.hasExpired(row, horizon)) changed.push(row);
      states[row] = SAVED;
    }
    const keyCount = this.keys.values.length;
    const sorts = keyCount > FEWEST_KEYS_TO_SORT && changed.length > keyCount / 8;
    this.writer.writeAll(sorts ? this.sorted(changed) : changed);
  }

  /** In the order of the table's key, SQLite visits each page once. Otherwise its cache spills them over and over. */
  private sorted(rows: number[]): number[] {
    const { numbers, stride } = this;
    for (let index = this.isNumbered.length - 1; index >= 0; index--) {
      const values = rows.map((row) => numbers[row * stride + index]);
      rows = this.isNumbered[index] ? byRank(rows, values, this.keys.ranks()) : byValue(rows, values);
    }
    return rows;
  }

  /** Drops what has expired, and the saved rows of windows before the one that is in use. */
  evict(horizon: number, clock: number): void {
    const { states, numbers, stride, count } = this;
    const latest = this.table.kind === 'windowed' ? this.latestWindow(clock) : -Infinity;
    let [kept, runStart] = [0, 0];
    for (let row = 0; row <= count; row++) {
      if (row < count && states[row] !== ABSENT && !this.hasExpired(row, horizon)) {
        const start = numbers[row * stride];
        if (states[row] === CHANGED || start >= latest) continue;
        this.evictedUpTo = Math.max(this.evictedUpTo, start);
      }
      this.move(runStart, row, kept);
      kept += row - runStart;
      runStart = row + 1;
    }
    if (kept === count) return;
    this.truncate(kept);
    this.reindex();
  }

  /** The newest among the last rows to come, less any that leapt ahead of the clock. */
  private latestWindow(clock: number): number {
    let latest = -Infinity;
    for (let row = Math.max(0, this.count - RECENT_ROWS); row < this.count; row++) {
      const start = this.numbers[row * this.stride];
      if (start > latest && start * MICROS <= clock) latest = start;
    }
    return latest;
  }
}

function hash(numbers: Float64Array, from: number, length: number): number {
  let mixed = 0;
  for (let at = from; at < from + length; at++) mixed = mixKey(mixed, numbers[at] | 0);
  return mixed;
}

/** A stable counting sort. Each row's key number is in `values`. */
function byRank(rows: readonly number[], values: readonly number[], ranks: Int32Array): number[] {
  const starts = new Int32Array(ranks.length + 1);
  for (const value of values) starts[ranks[value] + 1]++;
  for (let rank = 1; rank < starts.length; rank++) starts[rank] += starts[rank - 1];
  const sorted = rows.slice();
  values.forEach((value, at) => (sorted[starts[ranks[value]]++] = rows[at]));
  return sorted;
}

/** A stable sort for a column with few different values. */
function byValue(rows: readonly number[], values: readonly number[]): number[] {
  const groups = new Map<number, number[]>();
  values.forEach((value, at) => groups.get(value)?.push(rows[at]) ?? groups.set(value, [rows[at]]));
  const sorted: number[] = [];
  for (const value of Float64Array.from(groups.keys()).sort()) for (const row of groups.get(value)!) sorted.push(row);
  return sorted;
}
