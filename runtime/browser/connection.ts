import { explained } from '../store/faults.ts';
import type { SqlValue, Statement } from '../store/store.ts';
import type { Sqlite } from './sqlite.ts';
import { VFS } from './vfs.ts';

const [ROW, DONE] = [100, 101];

/** Nothing says when a statement is no longer wanted, so those unused the longest are freed, and compiled on demand. */
const MOST_IDLE = 1000;

interface Prepared {
  readonly sql: string;
}

/** One connection. Its errors are those of Node's driver, which the code above a `Store` knows. */
export class Connection {
  /** Zero once it is closed. */
  pointer: number;
  private readonly idle = new Map<Prepared, number>();
  private readonly running = new Set<number>();
  /** It is asked for each event, and can change only when SQL runs. */
  private knownInTransaction: boolean | undefined;

  constructor(
    private readonly sqlite: Sqlite,
    location: string,
    private readonly name: string,
  ) {
    const { capi, wasm } = sqlite.api;
    const flags = capi.SQLITE_OPEN_READWRITE | capi.SQLITE_OPEN_CREATE | capi.SQLITE_OPEN_EXRESCODE;
    const out = wasm.allocPtr(1) as number;
    const code = capi.sqlite3_open_v2(location, out, flags, VFS);
    this.pointer = wasm.peekPtr(out);
    wasm.dealloc(out);
    this.check(code);
  }

  get inTransaction(): boolean {
    return this.pointer !== 0 && (this.knownInTransaction ??= !this.sqlite.c.sqlite3_get_autocommit(this.pointer));
  }

  exec(sql: string): void {
    this.knownInTransaction = undefined;
    this.check(this.sqlite.api.capi.sqlite3_exec(this.pointer, sql, 0, 0, 0));
  }

  prepare(sql: string): Statement {
    const { c, api } = this.sqlite;
    const prepared = { sql };
    const first = this.compile(sql);
    const columns = Array.from({ length: c.sqlite3_column_count(first) }, (_, index) =>
      api.capi.sqlite3_column_name(first, index),
    );
    const onlyReads = columns.length > 0 && c.sqlite3_stmt_readonly(first) !== 0;
    this.release(prepared, first);
    return {
      onlyReads,
      columns: () => [...columns],
      run: (parameters = []) => void this.once(prepared, parameters),
      row: (parameters = []) => this.once(prepared, parameters),
      rows: (parameters = []) => this.rows(prepared, parameters),
    };
  }

  close(): void {
    const { c } = this.sqlite;
    for (const statement of [...this.idle.values(), ...this.running]) c.sqlite3_finalize(statement);
    this.idle.clear();
    this.sqlite.api.capi.sqlite3_close_v2(this.pointer);
    this.pointer = 0;
  }

  private once(prepared: Prepared, parameters: readonly SqlValue[]): SqlValue[] | undefined {
    const statement = this.take(prepared);
    try {
      this.bind(statement, parameters);
      return this.step(statement);
    } finally {
      this.release(prepared, statement);
    }
  }

  private *rows(prepared: Prepared, parameters: readonly SqlValue[]): Generator<SqlValue[]> {
    const statement = this.take(prepared);
    try {
      this.bind(statement, parameters);
      for (let row; (row = this.step(statement));) yield row;
    } finally {
      this.release(prepared, statement);
    }
  }

  private bind(statement: number, parameters: readonly SqlValue[]): void {
    const { sqlite } = this;
    if (parameters.length !== sqlite.c.sqlite3_bind_parameter_count(statement))
      throw new RangeError('the statement has another number of parameters');
    for (let index = 0; index < parameters.length; index++)
      this.check(sqlite.bind(statement, index + 1, parameters[index]));
  }

  private step(statement: number): SqlValue[] | undefined {
    const { sqlite } = this;
    this.knownInTransaction = undefined;
    const code = sqlite.c.sqlite3_step(statement);
    if (code === DONE) return undefined;
    if (code !== ROW) this.check(code);
    const row: SqlValue[] = [];
    const width = sqlite.c.sqlite3_column_count(statement);
    for (let index = 0; index < width; index++) row.push(sqlite.column(statement, index));
    return row;
  }

  private take(prepared: Prepared): number {
    const statement = this.idle.get(prepared) ?? this.compile(prepared.sql);
    this.idle.delete(prepared);
    this.running.add(statement);
    return statement;
  }

  private release(prepared: Prepared, statement: number): void {
    if (!this.pointer) return;
    const { idle, sqlite } = this;
    this.running.delete(statement);
    if (idle.has(prepared)) return void sqlite.c.sqlite3_finalize(statement);
    this.knownInTransaction = undefined;
    sqlite.c.sqlite3_reset(statement);
    idle.set(prepared, statement);
    if (idle.size <= MOST_IDLE) return;
    const [[oldest, unused]] = idle;
    idle.delete(oldest);
    sqlite.c.sqlite3_finalize(unused);
  }

  private compile(sql: string): number {
    const { c, api } = this.sqlite;
    const { wasm } = api;
    const scope = wasm.scopedAllocPush();
    try {
      const [made, rest] = wasm.scopedAllocPtr(2) as number[];
      const prepare = (text: number): number => c.sqlite3_prepare_v3(this.pointer, text, -1, 0, made, rest);
      this.check(prepare(wasm.scopedAllocCString(sql, false) as number));
      const statement = wasm.peekPtr(made);
      // What follows is not prepared to find out, since that is enough to run some pragmas.
      if (statement && isBlank(wasm.cstrToJs(wasm.peekPtr(rest))!)) return statement;
      c.sqlite3_finalize(statement);
      throw new RangeError('the SQL is not one statement');
    } finally {
      wasm.scopedAllocPop(scope);
    }
  }

  private check(code: number): void {
    if (code === 0) return;
    const { capi } = this.sqlite.api;
    const error = new Error(capi.sqlite3_errmsg(this.pointer));
    throw explained(Object.assign(error, { code: capi.sqlite3_js_rc_str(code) }), this.name);
  }
}

const isBlank = (sql: string): boolean => sql.replace(/--.*|\/\*[^]*?(?:\*\/|$)|[\s;]+/g, '') === '';
