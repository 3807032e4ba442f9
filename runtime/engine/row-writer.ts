import { identifier } from '../../compiler/emit-sql/quote.ts';
import type { Statement, Store } from '../store/store.ts';
import type { Rows } from './rows.ts';

/** Enough to spread a statement's own cost thin. */
const VALUES_PER_STATEMENT = 500;

/** Writes rows to their table, many to a statement. With `omitsKey`, SQLite numbers them on from its last row. */
export class RowWriter {
  private readonly firstColumn: number;
  private readonly statements = new Map<number, Statement>();
  private readonly waiting: Int32Array;
  private count = 0;

  constructor(
    private readonly store: Store,
    private readonly rows: Rows,
    omitsKey = false,
  ) {
    this.firstColumn = omitsKey ? rows.table.key.length : 0;
    this.waiting = new Int32Array(Math.ceil(VALUES_PER_STATEMENT / (rows.layout.places.length - this.firstColumn)));
  }

  /** The row must not change or move before `flush`. */
  write(row: number): void {
    this.waiting[this.count++] = row;
    if (this.count < this.waiting.length) return;
    this.count = 0;
    this.run(this.waiting);
  }

  writeAll(rows: readonly number[]): void {
    rows.forEach((row) => this.write(row));
    this.flush();
  }

  flush(): void {
    const { count } = this;
    this.count = 0;
    for (let index = 0; index < count; index++) this.run(this.waiting.subarray(index, index + 1));
  }

  private run(rows: Int32Array): void {
    this.statement(rows.length).run(this.rows.copyOut(rows, this.firstColumn, this.rows.layout.places.length));
  }

  private statement(rowCount: number): Statement {
    let statement = this.statements.get(rowCount);
    if (!statement) this.statements.set(rowCount, (statement = this.store.prepare(this.sql(rowCount))));
    return statement;
  }

  /** An update spares a table's index, and runs the retention trigger on the clock's row. REPLACE is faster otherwise. */
  private sql(rowCount: number): string {
    const { name, key, columns, indexed, kind } = this.rows.table;
    const names = [...key, ...columns].slice(this.firstColumn).map((column) => identifier(column.name));
    const tuple = `(${names.map(() => '?').join(', ')})`;
    const into = `INTO ${identifier(name)} (${names.join(', ')}) VALUES ${Array(rowCount).fill(tuple).join(', ')}`;
    if (columns.length === 0 || !(indexed || kind === 'single')) return `REPLACE ${into}`;
    return `INSERT ${into} ON CONFLICT DO UPDATE SET ${names
      .slice(key.length)
      .map((column) => `${column} = excluded.${column}`)
      .join(', ')}`;
  }
}
