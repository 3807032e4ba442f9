import { ABSENT, CHANGED, SAVED, WIDE } from '../../compiler/emit-js/contract.ts';
import { identifier } from '../../compiler/emit-sql/quote.ts';
import type { SqlValue, Statement } from '../store/store.ts';
import { CachedTable } from './cached-table.ts';
import type { Events } from './events.ts';
import { HashFilter } from './hash-filter.ts';
import { hashOf, type Id, inRoughOrder } from './ids.ts';

const IDS_PER_READ = 256;
/** Fewer are read one by one. */
const FEWEST_TO_READ_TOGETHER = 8;
const FEWEST_SLOTS = 256;
/** The size of the filter, as a power of two: 2 MiB. */
const FILTER_BITS = 24;

/**
 * The ids of an exact stream that were met since the last checkpoint. Nearly all are new, so what matters is learning
 * that cheaply: from a filter while this Engine has written all of the file's ids, and else from many reads at a time.
 */
export class IdTable extends CachedTable {
  private readonly isText = this.table.key[0].type === 'text';
  /** Open addressing, two words a slot: a row's number plus one, or 0, and its id's hash. */
  private slots = new Int32Array(2 * FEWEST_SLOTS);
  /** Has the hash of each id in the file. Without it, the file may have any. */
  private filter: HashFilter | undefined;
  private characters = 0;
  /** A counted id is sought twice in a row, and those that were read ahead are sought in order. */
  private lastRow = 0;
  private hashes = new Int32Array(0);
  private wanted = new Int32Array(0);
  private selectMany: Statement | undefined;

  override get bytes(): number {
    return super.bytes + this.slots.byteLength + 2 * this.characters;
  }

  private get ids(): Id[] {
    return (this.isText ? this.texts : this.integers) as Id[];
  }

  /** The row's number. Its state says whether it exists. `readAhead` must have seen the id. */
  find(id: Id): number {
    const { ids, lastRow } = this;
    if (ids[lastRow] === id) return lastRow;
    return (this.lastRow =
      lastRow + 1 < this.count && ids[lastRow + 1] === id ? lastRow + 1 : this.rowFor(id, hashOf(id)));
  }

  /** Adds an absent row at the end, if the id has none. There must be room. */
  private rowFor(id: Id, hash: number): number {
    const { slots } = this;
    const mask = slots.length - 2;
    let slot = (hash << 1) & mask;
    for (; slots[slot] !== 0; slot = (slot + 2) & mask)
      if (slots[slot + 1] === hash && this.ids[slots[slot] - 1] === id) return slots[slot] - 1;
    const row = this.count++;
    this.states[row] = ABSENT;
    this.ids[row] = id;
    slots[slot] = row + 1;
    slots[slot + 1] = hash;
    return row;
  }

  /** `moved` has each row's new number plus one, or 0 if it has gone. */
  private reindex(length: number, moved?: Int32Array): void {
    const old = this.slots;
    const slots = (this.slots = new Int32Array(length));
    for (let from = 0; from < old.length; from += 2) {
      const entry = moved && old[from] !== 0 ? moved[old[from] - 1] : old[from];
      if (entry === 0) continue;
      let slot = (old[from + 1] << 1) & (length - 2);
      while (slots[slot] !== 0) slot = (slot + 2) & (length - 2);
      slots[slot] = entry;
      slots[slot + 1] = old[from + 1];
    }
  }

  /** Gives a row to the id of each of these events, which is its first input. */
  readAhead(events: Events, width: number, from: number, to: number): void {
    this.lastRow = Math.max(0, this.count - 1);
    this.makeRoom(to - from);
    const wanted = this.wanted.subarray(0, this.addAll(this.collect(events, width, from, to)));
    if (wanted.length < FEWEST_TO_READ_TOGETHER)
      for (const row of wanted) this.states[row] = this.read(row) ? SAVED : ABSENT;
    else for (let at = 0; at < wanted.length; at += IDS_PER_READ) this.readMany(wanted.subarray(at, at + IDS_PER_READ));
  }

  /** Apart from the hot loops, which V8 would otherwise compile again at each turn that growing takes. */
  private makeRoom(more: number): void {
    while (this.count + more > this.capacity) this.grow();
    while (3 * (this.count + more) > this.slots.length) this.reindex(2 * this.slots.length);
    if (more > this.hashes.length) [this.hashes, this.wanted] = [new Int32Array(more), new Int32Array(more)];
  }

  /** Puts the ids after the last row, with their hashes, and returns how many there are. */
  private collect({ cells, texts, wide }: Events, width: number, from: number, to: number): number {
    const { ids, hashes, count, isText } = this;
    let found = 0;
    for (let at = from * width + 1; at < to * width; at += width) {
      const cell = cells[at];
      if (!Number.isFinite(cell) && cell !== WIDE) continue;
      const id = isText ? texts[cell | 0] : cell === WIDE ? wide.get(at)! : cell;
      if (typeof id === 'string') this.characters += id.length;
      ids[count + found] = id;
      hashes[found++] = hashOf(id);
    }
    return found;
  }

  /** Returns how many new rows the file may have. With the hashes at hand, the processor overlaps the cache misses. */
  private addAll(found: number): number {
    const { ids, hashes, wanted, count: first } = this;
    let unsure = 0;
    for (let index = 0; index < found; index++) {
      const { count } = this;
      wanted[unsure] = count;
      const isNew = this.rowFor(ids[first + index], hashes[index]) === count;
      unsure += Number(isNew && (this.filter?.mayHave(hashes[index]) ?? true));
    }
    return unsure;
  }

  private readMany(rows: Int32Array): void {
    const ids = Array<SqlValue>(IDS_PER_READ).fill(null);
    rows.forEach((row, index) => (ids[index] = this.ids[row]));
    const { name, key, columns } = this.table;
    const names = [...columns, ...key].map((column) => identifier(column.name));
    this.selectMany ??= this.store.prepare(
      `SELECT ${names.join(', ')} FROM (VALUES ${ids.map(() => '(?)').join(', ')})
       CROSS JOIN ${identifier(name)} ON ${names.at(-1)} = column1`,
    );
    for (const values of this.selectMany.rows(ids)) {
      const id = values.at(-1) as Id;
      const row = this.rowFor(id, hashOf(id));
      this.copyIn(row, values);
      this.states[row] = SAVED;
    }
  }

  reload(): void {
    this.release();
    const isEmpty = !this.store.prepare(`SELECT 1 FROM ${identifier(this.table.name)}`).row();
    this.filter = isEmpty ? new HashFilter(FILTER_BITS) : undefined;
  }

  save(horizon: number): void {
    this.writer.writeAll(inRoughOrder(this.worthKeeping(horizon), this.ids));
    if (this.filter) addToFilter(this.filter, this.slots);
    if (this.filter?.isCrowded) this.filter = undefined;
    // A backlog will need the room again.
    if (this.count < this.capacity / 16) this.release();
    this.truncate(0);
    this.slots.fill(0);
    this.characters = 0;
  }

  private worthKeeping(horizon: number): number[] {
    const { states, numbers, count } = this;
    const rows: number[] = [];
    for (let row = 0; row < count; row++) if (states[row] === CHANGED && !(numbers[row] < horizon)) rows.push(row);
    return rows;
  }

  /** Keeps only what a checkpoint would write. A row is an id and one number. */
  evict(horizon: number): void {
    const { states, numbers, ids, count } = this;
    const moved = new Int32Array(count);
    const kept = this.worthKeeping(horizon);
    kept.forEach((row, place) => {
      ids[place] = ids[row];
      numbers[place] = numbers[row];
      moved[row] = place + 1;
    });
    states.fill(CHANGED, 0, kept.length);
    // A fraction would change the field's type, and V8 would compile all that uses this table again.
    this.characters = ((this.characters * kept.length) / (count || 1)) | 0;
    this.truncate(kept.length);
    if (kept.length < count) this.reindex(this.slots.length, moved);
  }

  override release(): void {
    super.release();
    this.slots = new Int32Array(2 * FEWEST_SLOTS);
    this.characters = 0;
  }
}

function addToFilter(filter: HashFilter, slots: Int32Array): void {
  for (let slot = 0; slot < slots.length; slot += 2) if (slots[slot] !== 0) filter.add(slots[slot + 1]);
}
