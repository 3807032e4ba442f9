import { IN_MEMORY, type Store } from '../store/store.ts';
import { Connection } from './connection.ts';
import type { Disk } from './disk.ts';
import type { Sqlite } from './sqlite.ts';
import { mount } from './vfs.ts';

/** Opening after a crash reads the whole log. */
const LONGEST_LOG_PAGES = 2000;
const KEPT_LOG_BYTES = 16 * 2 ** 20;

/** Without shared memory, SQLite keeps a log only for a connection that has the file to itself. */
const SETTINGS = `PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
  PRAGMA wal_autocheckpoint = ${LONGEST_LOG_PAGES}; PRAGMA journal_size_limit = ${KEPT_LOG_BYTES}`;

/** Without a disk it is in memory. Closing it closes the disk, and so does a failure to open it. */
export function openStore(sqlite: Sqlite, path: string, disk?: Disk): Store {
  const mounted = disk && mount(disk);
  const connection = new Connection(sqlite, mounted?.path ?? IN_MEMORY, path);
  const store: Store = {
    path,
    get inTransaction() {
      return connection.inTransaction;
    },
    exec: (sql) => connection.exec(sql),
    prepare: (sql) => connection.prepare(sql),
    prepareScan(values, from) {
      const statement = connection.prepare(`SELECT ${values.join(', ')} ${from}`);
      return (parameters, visit) => {
        for (const row of statement.rows(parameters)) visit(row);
      };
    },
    serialize: () => sqlite.api.capi.sqlite3_js_db_export(connection.pointer),
    saved: disk?.saved,
    close() {
      if (!connection.pointer) return;
      connection.close();
      mounted?.unmount();
      disk?.close();
    },
  };
  try {
    store.exec(SETTINGS);
    // A file that was put here may have a rollback journal, which would not be on the disk. A policy sets up a new one.
    if (disk?.files[0].getSize()) store.exec('PRAGMA journal_mode = WAL');
    return store;
  } catch (error) {
    store.close();
    throw error;
  }
}
