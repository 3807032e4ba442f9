import { identifier } from '../../compiler/emit-sql/quote.ts';
import type { SqlValue, Statement, Store } from '../store/store.ts';
import type { Rows } from './rows.ts';

/** Enough to spread a statement's own cost thin. */
const VALUES_PER_STATEMENT = 500;

/** Writes rows to their table, many to a statement. With `omitsKey`, SQLite numbers them on from its last row. */
export class RowWriter {
  private readonly firstColumn: number;
  private readonly width: number;
  private readonly rowsPerStatement: number;
  private readonly statements = new Map<number, Statement>();
  private readonly values: SqlValue[] = [];
  private waiting = 0;

  constructor(
    private readonly store: Store,
    private readonly rows: Rows,
    omitsKey = false,
  ) {
    this.firstColumn = omitsKey ? rows.table.key.length : 0;
    this.width = rows.layout.places.length - this.firstColumn;
    this.rowsPerStatement = Math.ceil(VALUES_PER_STATEMENT / this.width);
  }

  write(row: number): void {
    this.rows.copyOut(row, this.firstColumn, this.firstColumn + this.width, this.values, this.waiting * this.width);
    if (++this.waiting < this.rowsPerStatement) return;
    this.statement(this.waiting).run(this.values);
    this.waiting = 0;
  }

  flush(): void {
    for (let at = 0; at < this.waiting * this.width; at += this.width)
      this.statement(1).run(this.values.slice(at, at + this.width));
    this.waiting = 0;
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
