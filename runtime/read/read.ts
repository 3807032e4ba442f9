import { nearest, suggest } from '../../grammar/diagnostics.ts';
import { UsageError } from '../errors.ts';
import type { SqlValue, Store } from '../store/store.ts';
import { findRelation, relationNames, type Declared } from './relations.ts';
import { prepareSelect, mayBeSql } from './select.ts';
import { viewReader, type ViewReader, type Where } from './view-reader.ts';

export interface Result {
  readonly columns: string[];
  /** May be read from the file as it is iterated: finish or leave the loop before using the store again. */
  readonly rows: Iterable<SqlValue[]>;
}

const readers = new WeakMap<Store, Map<string, ViewReader>>();

/** Reads a view or table by name, narrowed to the rows that equal `where`, or runs one read-only statement. */
export function read(store: Store, compiled: Declared, nameOrSql: string, where?: Where): Result {
  const known = readers.get(store)?.get(nameOrSql);
  if (known) return known(where);

  const relation = findRelation(store, compiled, nameOrSql);
  if (relation) {
    const reader = viewReader(store, relation);
    // The user's own tables can change shape, but a policy's views cannot.
    if (relation.ofPolicy) readers.set(store, (readers.get(store) ?? new Map()).set(nameOrSql, reader));
    return reader(where);
  }
  const names =
    compiled.views.length > 0
      ? compiled.views.map(({ name }) => name)
      : relationNames(store).filter((name) => !name.startsWith('_'));
  const spaced = names.filter((name) => name.includes(' '));
  if (!mayBeSql(nameOrSql) || (!/^\W*select\b/i.test(nameOrSql) && nearest(nameOrSql, spaced) !== undefined)) {
    const hint = suggest(nameOrSql, relationNames(store), `choose from ${names.join(', ')}`);
    throw new UsageError(`${store.path} has no answer or view "${nameOrSql.slice(0, 200)}"; ${hint}`);
  }
  if (where && Object.keys(where).length > 0) {
    throw new UsageError('a filter goes with the name of an answer or view; in SQL, write a WHERE clause');
  }
  return prepareSelect(store, compiled, nameOrSql);
}
