import { ABSENT, CHANGED, SAVED, WIDE } from '../../compiler/emit-js/contract.ts';
import { identifier } from '../../compiler/emit-sql/quote.ts';
import type { Integer } from '../../compiler/values/number.ts';
import type { SqlValue, Statement } from '../store/store.ts';
import { CachedTable } from './cached-table.ts';
import type { Events } from './events.ts';

type Id = string | Integer;

const IDS_PER_READ = 256;
/** Fewer are read one by one. */
const FEWEST_TO_READ_AHEAD = 16;
/** Beyond this many, a checkpoint leaves the ids to the file. */
const MOST_KEPT = 2 ** 17;
/** A rough price of one entry in the map. */
const BYTES_PER_ENTRY = 48;

/** The ids of an exact stream. Nearly all that are sought are new, so what matters is learning that cheaply. */
export class IdTable extends CachedTable {
  private readonly isText = this.table.key[0].type === 'text';
  private rows = new Map<Id, number>();
  private characters = 0;
  /** Whether the file has no id that memory lacks. */
  private isComplete = false;
  private isChanged = false;
  private selectMany: Statement | undefined;

  override get bytes(): number {
    return super.bytes + BYTES_PER_ENTRY * this.count + 2 * this.characters;
  }

  /** The row's number. Its state says whether it exists. */
  find(id: Id): number {
    this.isChanged = true;
    let row = this.rows.get(id);
    if (row === undefined) {
      row = this.addAbsent(id);
      if (!this.isComplete && this.read(row)) this.states[row] = SAVED;
    }
    return row;
  }

  private addAbsent(id: Id): number {
    const row = this.add();
    this.states[row] = ABSENT;
    this.rows.set(id, row);
    if (typeof id === 'string') {
      this.texts[row] = id;
      this.characters += id.length;
    } else this.integers[row] = id;
    return row;
  }

  /** Loads the ids of these events, which are their first inputs, many to a statement. */
  readAhead({ cells, texts, wide }: Events, width: number, from: number, to: number): void {
    if (this.isComplete || to - from < FEWEST_TO_READ_AHEAD) return;
    const wanted: SqlValue[] = [];
    for (let at = from * width + 1; at < to * width; at += width) {
      const cell = cells[at];
      const id = cell === WIDE ? wide.get(at) : !Number.isFinite(cell) ? undefined : this.isText ? texts[cell] : cell;
      if (id === undefined || this.rows.has(id)) continue;
      this.addAbsent(id);
      if (wanted.push(id) === IDS_PER_READ) this.readMany(wanted.splice(0));
    }
    if (wanted.length > 0) this.readMany([...wanted, ...Array<null>(IDS_PER_READ - wanted.length).fill(null)]);
  }

  private readMany(ids: readonly SqlValue[]): void {
    const { name, key, columns } = this.table;
    const names = [...columns, ...key].map((column) => identifier(column.name));
    this.selectMany ??= this.store.prepare(
      `SELECT ${names.join(', ')} FROM (VALUES ${ids.map(() => '(?)').join(', ')})
       CROSS JOIN ${identifier(name)} ON ${names.at(-1)} = column1`,
    );
    for (const values of this.selectMany.rows(ids)) {
      const row = this.rows.get(values.at(-1) as Id) as number;
      this.copyIn(row, values);
      this.states[row] = SAVED;
    }
  }

  reload(): void {
    this.forget();
    this.isComplete = !this.store.prepare(`SELECT 1 FROM ${identifier(this.table.name)}`).row();
  }

  save(horizon: number): void {
    const { states, count } = this;
    for (let row = 0; row < count; row++) {
      if (states[row] !== CHANGED) continue;
      if (!this.hasExpired(row, horizon)) this.writer.write(row);
      states[row] = SAVED;
    }
    this.writer.flush();
    this.isChanged = false;
    if (!this.isComplete || count > MOST_KEPT) this.forget();
  }

  /** Only a checkpoint frees ids. */
  override get isUntidy(): boolean {
    return false;
  }

  evict(): void {
    if (!this.isChanged) this.forget();
  }

  private forget(): void {
    this.isComplete &&= this.count === 0;
    this.release();
    this.rows = new Map();
    this.characters = 0;
  }
}
