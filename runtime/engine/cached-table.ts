import { identifier } from '../../compiler/emit-sql/quote.ts';
import type { Table } from '../../compiler/ir/program.ts';
import { DAY } from '../../compiler/rules/grid.ts';
import { MICROS } from '../../compiler/values/time.ts';
import type { Statement, Store } from '../store/store.ts';
import type { KeyNumbers } from './key-numbers.ts';
import { RowWriter } from './row-writer.ts';
import { Rows } from './rows.ts';

/** Fewer rows are not worth a pass over them. */
const FEWEST_TO_TIDY = 8192;

/** Rows that are kept this long seldom expire before the next checkpoint. */
const LONG_LIFE = 30 * DAY * MICROS;

/** The part of a table that is in memory. A `horizon` is the table's own by the present clock, or NaN. */
export abstract class CachedTable extends Rows {
  protected readonly writer: RowWriter;
  /** Where a row holds the time by which it expires. */
  protected readonly expiryOffset: number;
  private tidyAt = FEWEST_TO_TIDY;
  private select: Statement | undefined;

  constructor(
    table: Table,
    keys: KeyNumbers,
    protected readonly store: Store,
  ) {
    super(table, keys);
    this.writer = new RowWriter(store, this);
    this.expiryOffset = this.layout.places.find(({ column }) => column === table.expiry?.column)?.offset ?? 0;
  }

  /** Forgets everything, changed or not, and starts again from the file. */
  abstract reload(clock: number): void;

  /** Writes what has changed. It may skip what has expired, since retention runs afterwards in the same transaction. */
  abstract save(horizon: number, clock: number): void;

  /** Drops the rows that are not worth their memory. Rows move, so this must not happen within an event. */
  abstract evict(horizon: number, clock: number): void;

  /** Whether it has grown enough since it was last tidied to pay for doing so again. */
  get isUntidy(): boolean {
    return this.count >= this.tidyAt;
  }

  tidy(horizon: number, clock: number): void {
    this.evict(horizon, clock);
    this.tidyAt = Math.max(FEWEST_TO_TIDY, 2 * this.count);
  }

  /** While the Engine holds the write lock, rows that will be written anyway need not wait in memory. NaN is forever. */
  protected maySaveEarly(life: number): boolean {
    return this.store.inTransaction && !(life < LONG_LIFE);
  }

  override release(): void {
    super.release();
    this.tidyAt = FEWEST_TO_TIDY;
  }

  /** Fills a row, whose key is set, from the file. False if the file has none. */
  protected read(row: number): boolean {
    const { name, key, columns } = this.table;
    this.select ??= this.store.prepare(
      `SELECT ${[...columns.map((column) => identifier(column.name)), 1].join(', ')} FROM ${identifier(name)}
       WHERE ${key.map((column) => `${identifier(column.name)} = ?`).join(' AND ')}`,
    );
    const values = this.select.row(this.copyOut(Int32Array.of(row), 0, key.length));
    if (values) this.copyIn(row, values);
    return values !== undefined;
  }

  protected hasExpired(row: number, horizon: number): boolean {
    return this.numbers[row * this.layout.widths.numbers + this.expiryOffset] < horizon;
  }
}
