import { StoreFailure } from '../errors.ts';

export const codeOf = (error: unknown): string => String((error as { code?: unknown } | null)?.code);

/** Errors of the driver carry a `code` such as `SQLITE_FULL`. */
export function isSqliteError(error: unknown): error is Error & { code: string } {
  return codeOf(error).startsWith('SQLITE_');
}

export const BUSY_TIMEOUT_MS = 30_000;

const NEEDS_FOLDER = 'SQLite keeps its -wal and -shm files beside it, so its folder must be writable, even to read it';

/** By the start of SQLite's code. The first that fits is used. */
const CAUSES: Readonly<Record<string, string>> = {
  SQLITE_FULL: 'the disk is full',
  SQLITE_IOERR: 'the disk reported an I/O error, or a quota or a limit on file size was reached',
  SQLITE_CORRUPT: 'the file is damaged; restore a backup, or save what is left with the ".recover" command of sqlite3',
  SQLITE_NOTADB: 'this is not a SQLite database',
  SQLITE_READONLY_DIRECTORY: NEEDS_FOLDER,
  SQLITE_READONLY: 'the file is read-only, or its -wal or -shm file is',
  SQLITE_CANTOPEN: `cannot open the file; check its permissions; ${NEEDS_FOLDER}`,
  SQLITE_BUSY: `another connection keeps the file locked; SQLite waits up to ${BUSY_TIMEOUT_MS / 1000} s for it`,
};

/** A fault of the file or the machine becomes a `StoreFailure`. An error in a statement stays as it is. */
export function explained(error: unknown, path: string): unknown {
  const code = codeOf(error);
  const cause = Object.entries(CAUSES).find(([start]) => code.startsWith(start))?.[1];
  return cause === undefined ? error : new StoreFailure(`${path}: ${cause} (${code})`, { cause: error });
}
