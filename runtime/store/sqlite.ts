import { existsSync, realpathSync, rmSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type Database from 'better-sqlite3';
import { narrow } from '../../compiler/values/number.ts';
import { Failure } from '../errors.ts';
import type { SqlValue, Statement, Store } from './store.ts';

// Importing a CommonJS package makes Node scan its source first, which `require` skips.
const Driver = createRequire(import.meta.url)('better-sqlite3') as typeof Database;

export interface StoreOptions {
  /** `engine` creates a missing file, and keeps other Engines off it until it is closed. */
  readonly access: 'read' | 'write' | 'engine';
  readonly sync?: 'full' | 'normal';
  /** What to call the one that is kept off. */
  readonly writer?: string;
}

const BUSY_TIMEOUT_MS = 30_000;
const LONGEST_LOG_PAGES = 8000;
const IN_MEMORY = ':memory:';

const codeOf = (error: unknown): string => String((error as { code?: unknown } | null)?.code);

/** Errors of the driver carry a `code` such as `SQLITE_FULL`. */
export function isSqliteError(error: unknown): error is Error & { code: string } {
  return codeOf(error).startsWith('SQLITE_');
}

export function openStore(path: string, { access, sync = 'full', writer = 'Engine' }: StoreOptions): Store {
  if (access !== 'engine' && !existsSync(path)) throw new Failure(`${path}: no such file`);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new Failure(`${path}: this is a folder, not a file`);
  let database: Database.Database | undefined;
  try {
    database = new Driver(path === IN_MEMORY ? path : resolve(path), { timeout: BUSY_TIMEOUT_MS });
    // A read-only connection cannot remove the WAL files that it makes, so readers promise not to write instead.
    if (access === 'read') database.pragma('query_only = ON');
    database.pragma(`synchronous = ${sync}`);
    database.pragma('temp_store = MEMORY');
    // Checkpoints rewrite the same pages over and over, so a longer log means much less copying.
    if (access === 'engine') database.pragma(`wal_autocheckpoint = ${LONGEST_LOG_PAGES}`);
    return wrap(database, path, access === 'engine' && path !== IN_MEMORY ? lock(path, writer) : undefined);
  } catch (error) {
    database?.close();
    throw error instanceof Failure ? error : new Failure(`${path}: ${(error as Error).message}`, { cause: error });
  }
}

/** Holds SQLite's lock on an empty side file, which the system drops when the process dies. Returns the release. */
function lock(path: string, writer: string): () => void {
  const lockPath = `${realpathSync(path)}-lock`;
  const identity = (): number | undefined => statSync(lockPath, { throwIfNoEntry: false })?.ino;
  for (;;) {
    const before = identity();
    const holder = new Driver(lockPath, { timeout: 0 });
    try {
      holder.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    } catch (error) {
      holder.close();
      if (codeOf(error) !== 'SQLITE_BUSY') throw error;
      throw new Failure(`${path}: another ${writer} is writing this file, and a file takes one at a time`);
    }
    // The last holder may have removed the file meanwhile, and a lock on a removed file keeps nobody out.
    if (before !== undefined && before === identity()) {
      return () => {
        if (process.platform !== 'win32') rmSync(lockPath, { force: true });
        holder.close();
      };
    }
    holder.close();
  }
}

function wrap(database: Database.Database, path: string, unlock?: () => void): Store {
  return {
    path,
    get inTransaction() {
      return database.inTransaction;
    },
    exec: (sql) => void database.exec(sql),
    prepare: (sql) => wrapStatement(database.prepare(sql)),
    serialize: () => database.serialize(),
    close() {
      if (!database.open) return;
      database.close();
      unlock?.();
    },
  };
}

function narrowRow(row: SqlValue[]): SqlValue[] {
  for (let index = 0; index < row.length; index++) {
    const value = row[index];
    if (typeof value === 'bigint') row[index] = narrow(value);
  }
  return row;
}

function wrapStatement(statement: Database.Statement): Statement {
  if (statement.reader) statement.raw().safeIntegers();
  return {
    onlyReads: statement.reader && statement.readonly,
    run: (parameters = []) => void statement.run(...parameters),
    row(parameters = []) {
      const row = statement.get(...parameters) as SqlValue[] | undefined;
      return row && narrowRow(row);
    },
    *rows(parameters = []) {
      for (const row of statement.iterate(...parameters)) yield narrowRow(row as SqlValue[]);
    },
    columns: () => statement.columns().map(({ name }) => name),
  };
}
