// The views of a precomputing file, and the user's own tables beside them.
import { basename } from 'node:path';
import { pathText } from '../../../compiler/check/names.ts';
import { identifier } from '../../../compiler/emit-sql/quote.ts';
import type { Type } from '../../../compiler/ir/expr.ts';
import { Failure } from '../../errors.ts';
import { retrying } from '../../input/faults.ts';
import { NOTHING_DECLARED, findRelation, relationNames, type Declared } from '../../read/relations.ts';
import { storedPolicy } from '../../store/schema.ts';
import { isSqliteError } from '../../store/faults.ts';
import { openStore } from '../../store/sqlite.ts';
import type { Store } from '../../store/store.ts';
import type { Batch, ColumnType, ScanRequest, Table } from '../table.ts';
import {
  binaryText,
  newCells,
  rowsPerBatch,
  setCell,
  TELLING_ROWS,
  TextPack,
  timeReaderFor,
  timesAmong,
  type Cells,
} from './cells.ts';

const TIME_COLUMNS = ['window_start', 'ts'];

/** SQLite promises no type, so any other column is of `any`. */
const CERTAIN_TYPES: Partial<Record<Type, ColumnType>> = { text: 'text', real: 'real', integer: 'integer' };

/** One state of a file, whatever is written to it while the query runs. */
export class FileViews {
  /** A policy's own state is not among them. */
  readonly names: readonly string[];
  private readonly store: Store;
  private readonly declared: Declared;

  constructor(
    path: string,
    private readonly timeFormat?: string,
  ) {
    const store = (this.store = openStore(path, { access: 'read' }));
    try {
      store.exec('PRAGMA temp_store = FILE; BEGIN');
      const names = relationNames(store);
      this.declared = names.includes('_precomputing') ? storedPolicy(store) : NOTHING_DECLARED;
      this.names = names.filter((name) => !/^(_(?!precomputing)|sqlite_)/.test(name));
    } catch (error) {
      store.close();
      throw explained(store, error);
    }
  }

  async open(name: string): Promise<Table> {
    try {
      const relation = findRelation(this.store, this.declared, name)!;
      const view = this.declared.views.find((other) => other.name === relation.name);
      const values = view?.grouped?.values ?? view?.selects.at(0)?.values;
      const columns = relation.columns.map((column, index) => ({
        path: [column],
        type: (values && CERTAIN_TYPES[values[index].type]) ?? 'any',
      }));
      // Counting a view would work out all its rows.
      const counted = view?.selects.at(0)?.from?.name ?? relation.name;
      const [rows] = this.store.prepare(`SELECT count(*) FROM ${identifier(counted)}`).row()!;
      const usualTimes = TIME_COLUMNS.filter((time) => relation.columns.includes(time));
      const firstRows = view
        ? []
        : [...this.store.prepare(`SELECT * FROM ${identifier(relation.name)} LIMIT ${TELLING_ROWS}`).rows()];
      const firstValues = firstRows.flatMap((row) => relation.columns.map((column, at) => [column, row[at]] as const));
      return {
        description: `${relation.name} in ${basename(this.store.path)}`,
        columns,
        rows: Number(rows),
        times: usualTimes.length > 0 ? usualTimes : await retrying(() => timesAmong(firstValues)),
        scan: (request) => this.scan(relation.name, request),
      };
    } catch (error) {
      throw explained(this.store, error);
    }
  }

  private async *scan(name: string, { columns, time }: ScanRequest): AsyncGenerator<Batch> {
    const timeOf = time && (await timeReaderFor(time, this.timeFormat));
    const selected = [...columns, ...(time ? [time] : [])].map(({ path }) => identifier(pathText(path)));
    const width = 1 + columns.length;
    const capacity = rowsPerBatch(width);
    const start = (): Cells & { texts: TextPack; count: number } => ({
      ...newCells(capacity * width),
      texts: new TextPack(),
      count: 0,
    });
    let batch = start();
    try {
      for (const row of this.store.prepare(`SELECT ${selected.join(', ') || 'NULL'} FROM ${identifier(name)}`).rows()) {
        const first = batch.count * width;
        if (timeOf) setCell(batch, first, 'real', timeOf(row[columns.length]), batch.texts);
        for (let column = 0; column < columns.length; column++) {
          const value = row[column];
          setCell(
            batch,
            first + 1 + column,
            columns[column].type,
            value instanceof Uint8Array ? binaryText(value) : value,
            batch.texts,
          );
        }
        if (++batch.count < capacity) continue;
        yield batch;
        batch = start();
      }
    } catch (error) {
      throw explained(this.store, error);
    }
    if (batch.count > 0) yield batch;
  }

  close(): void {
    this.store.close();
  }
}

const explained = (store: Store, error: unknown): unknown =>
  isSqliteError(error) ? new Failure(`${store.path}: ${error.message}`, { cause: error }) : error;
