import type { Compiled } from '../../compiler/index.ts';
import { Failure } from '../errors.ts';
import { storedPolicy } from '../store/schema.ts';
import { isSqliteError } from '../store/faults.ts';
import { openStore } from '../store/sqlite.ts';
import type { Store } from '../store/store.ts';

/** Opens an existing file with its own policy. */
export function withFile<T>(
  path: string,
  access: 'read' | 'write',
  use: (store: Store, compiled: Compiled) => T | Promise<T>,
): Promise<T> {
  return withStore(path, access, (store) => use(store, storedPolicy(store)));
}

/** A reader sees one state of the file throughout. */
export async function withStore<T>(
  path: string,
  access: 'read' | 'write',
  use: (store: Store) => T | Promise<T>,
): Promise<T> {
  const store = openStore(path, { access });
  try {
    if (access === 'read') {
      // A large sort spills to disk instead of filling the memory.
      store.exec('PRAGMA temp_store = FILE; BEGIN');
    }
    return await use(store);
  } catch (error) {
    throw isSqliteError(error) ? new Failure(`${path}: ${error.message}`, { cause: error }) : error;
  } finally {
    store.close();
  }
}
