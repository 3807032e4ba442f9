// The writing half of a migration, inside its transaction.
import { transferSql } from '../../compiler/emit-sql/merge.ts';
import { identifier } from '../../compiler/emit-sql/quote.ts';
import type { Table } from '../../compiler/ir/program.ts';
import type { Progress } from '../progress.ts';
import type { Store } from '../store/store.ts';
import type { Move } from './pour.ts';

/** A table of the policy, or of limits. */
type Stored = Pick<Table, 'name'>;

export class Work {
  /** Raw events that a new part could not use, by the reason. */
  readonly refusals = new Map<string, number>();
  private readonly aside = new Map<Stored, string>();

  constructor(
    readonly store: Store,
    readonly progress: Progress | undefined,
  ) {}

  nameOf(table: Stored): string {
    return identifier(this.aside.get(table) ?? table.name);
  }

  /** Frees an old table's name, and keeps it to read from. */
  setAside(table: Stored): void {
    const name = `_precomputing_aside_${this.aside.size}`;
    this.store.exec(`ALTER TABLE ${identifier(table.name)} RENAME TO ${name}`);
    this.aside.set(table, name);
  }

  dropAside(): void {
    for (const name of this.aside.values()) this.store.exec(`DROP TABLE ${name}`);
  }

  move(move: Move): void {
    this.store.exec(transferSql(move, this.nameOf(move.from)));
  }

  count(tables: readonly Table[]): number {
    return tables.reduce(
      (sum, table) => sum + Number(this.store.prepare(`SELECT count(*) FROM ${this.nameOf(table)}`).row()![0]),
      0,
    );
  }

  refuse(reason: string): void {
    this.refusals.set(reason, (this.refusals.get(reason) ?? 0) + 1);
  }
}
