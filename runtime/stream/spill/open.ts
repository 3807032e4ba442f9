import { Failure } from '../../errors.ts';
import { isSqliteError } from '../../store/faults.ts';
import { openStore } from '../../store/sqlite.ts';
import type { Store } from '../../store/store.ts';
import { ensureSpillTables } from './tables.ts';

/** Makes the file if it is missing, and keeps other writers off it until it is closed. */
export function openSpill(path: string): Store {
  const store = openStore(path, { access: 'engine', writer: 'stream' });
  try {
    ensureSpillTables(store);
    return store;
  } catch (error) {
    store.close();
    throw isSqliteError(error) ? new Failure(`${path}: ${error.message}`, { cause: error }) : error;
  }
}
