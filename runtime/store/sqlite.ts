import { accessSync, constants, existsSync, realpathSync, rmSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type Database from 'better-sqlite3';
import { narrow } from '../../compiler/values/number.ts';
import { Failure, StoreFailure } from '../errors.ts';
import { BUSY_TIMEOUT_MS, codeOf, explained } from './faults.ts';
import { IN_MEMORY, type Scan, type SqlValue, type Statement, type Store, type StoreOptions } from './store.ts';

// Importing a CommonJS package makes Node scan its source first, which `require` skips.
const Driver = createRequire(import.meta.url)('better-sqlite3') as typeof Database;

const LONGEST_LOG_PAGES = 8000;
/** The log grows for as long as a reader stays, and is cut back to this afterwards. */
const KEPT_LOG_BYTES = 64 * 2 ** 20;

export function openStore(path: string, { access, sync = 'full', writer = 'Engine' }: StoreOptions): Store {
  if (access !== 'engine' && !existsSync(path)) throw new Failure(`${path}: no such file`);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new Failure(`${path}: this is a folder, not a file`);
  // SQLite would open it for reading, and leave read-only side files that outlast a chmod.
  if (access !== 'read' && existsSync(path)) checkWritable(path);
  let database: Database.Database | undefined;
  try {
    database = new Driver(path === IN_MEMORY ? path : resolve(path), { timeout: BUSY_TIMEOUT_MS });
    // A read-only connection cannot remove the WAL files that it makes, so readers promise not to write instead.
    if (access === 'read') database.pragma('query_only = ON');
    database.pragma(`synchronous = ${sync}`);
    database.pragma('temp_store = MEMORY');
    // Checkpoints rewrite the same pages over and over, so a longer log means much less copying.
    if (access === 'engine') database.pragma(`wal_autocheckpoint = ${LONGEST_LOG_PAGES}`);
    if (access === 'engine') database.pragma(`journal_size_limit = ${KEPT_LOG_BYTES}`);
    return wrap(database, path, access === 'engine' && path !== IN_MEMORY ? lock(path, writer) : undefined);
  } catch (error) {
    database?.close();
    const failure = explained(error, path);
    throw failure instanceof Failure ? failure : new Failure(`${path}: ${(error as Error).message}`, { cause: error });
  }
}

function checkWritable(path: string): void {
  try {
    accessSync(path, constants.W_OK);
  } catch (error) {
    throw new StoreFailure(`${path}: the file is read-only (${codeOf(error)})`, { cause: error });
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
  const identity = (): number | undefined => statSync(database.name, { throwIfNoEntry: false })?.ino;
  const opened = database.memory ? undefined : identity();
  return {
    path,
    get inTransaction() {
      return database.inTransaction;
    },
    exec: explaining((sql) => void database.exec(sql), path),
    prepare: explaining((sql) => wrapStatement(database.prepare(sql), path), path),
    prepareScan: scanner(database, path),
    serialize: explaining<void, Uint8Array>(() => database.serialize(), path),
    checkInPlace() {
      if (opened !== undefined && identity() !== opened)
        throw new StoreFailure(`${path}: the file was deleted, renamed or replaced while it was being written`);
    },
    close() {
      if (!database.open) return;
      database.close();
      unlock?.();
    },
  };
}

function explaining<Given, Result>(call: (given: Given) => Result, path: string): (given: Given) => Result {
  return (given) => {
    try {
      return call(given);
    } catch (error) {
      throw explained(error, path);
    }
  };
}

const MOST_ARGUMENTS = 1000;

/** The driver hands values to a function three times as fast as it makes rows of them. */
function scanner(database: Database.Database, path: string): Store['prepareScan'] {
  let visitor: Parameters<Scan>[1] | undefined;
  const options = { varargs: true, safeIntegers: true, directOnly: true };
  database.function('_precomputing_visit', options, (...row) => void visitor?.(narrowRow(row as SqlValue[])));
  return (values, from) => {
    const isCalled = values.length <= MOST_ARGUMENTS;
    const list = isCalled ? `count(_precomputing_visit(${values.join(', ')}))` : values.join(', ');
    const statement = wrapStatement(database.prepare(`SELECT ${list} ${from}`), path);
    return (parameters, visit) => {
      visitor = visit;
      try {
        if (isCalled) statement.row(parameters);
        else for (const row of statement.rows(parameters)) visit(row);
      } finally {
        visitor = undefined;
      }
    };
  };
}

function narrowRow(row: SqlValue[]): SqlValue[] {
  for (let index = 0; index < row.length; index++) {
    const value = row[index];
    if (typeof value === 'bigint') row[index] = narrow(value);
  }
  return row;
}

function wrapStatement(statement: Database.Statement, path: string): Statement {
  if (statement.reader) statement.raw().safeIntegers();
  return {
    onlyReads: statement.reader && statement.readonly,
    run: explaining((parameters = []) => void statement.run(...parameters), path),
    row: explaining((parameters = []) => {
      const row = statement.get(...parameters) as SqlValue[] | undefined;
      return row && narrowRow(row);
    }, path),
    *rows(parameters = []) {
      try {
        for (const row of statement.iterate(...parameters)) yield narrowRow(row as SqlValue[]);
      } catch (error) {
        throw explained(error, path);
      }
    },
    columns: () => statement.columns().map(({ name }) => name),
  };
}
