// Users' own tables, views, indexes and triggers, which share the file with the policy's.
import { folded } from '../../compiler/check/names.ts';
import { identifier } from '../../compiler/emit-sql/quote.ts';
import { trimmers } from '../../compiler/emit-sql/retention.ts';
import { objectsSql } from '../../compiler/emit-sql/schema.ts';
import type { Compiled } from '../../compiler/index.ts';
import { UsageError } from '../errors.ts';
import type { Store } from '../store/store.ts';
import type { Draft } from './draft.ts';

export interface SchemaObject {
  readonly type: 'table' | 'view' | 'index' | 'trigger';
  readonly name: string;
  /** What an index or trigger is on. For the others, their own name. */
  readonly owner: string;
  readonly sql: string;
}

export interface Inventory {
  /** The policy's views, triggers and indexes. */
  readonly generated: readonly SchemaObject[];
  readonly own: readonly SchemaObject[];
  /** Those of `own` that are on a table or view of the policy. */
  readonly attached: readonly SchemaObject[];
}

const namesOf = ({ program }: Compiled): Set<string> =>
  new Set(
    program.streams
      .flatMap((stream) => [...stream.tables, ...stream.views, ...stream.procedures, ...trimmers(stream)])
      .map(({ name }) => folded(name))
      .concat('_precomputing_drift'),
  );

export function takeInventory(store: Store, compiled: Compiled): Inventory {
  const names = namesOf(compiled);
  const rows =
    store.prepare(`SELECT type, name, tbl_name, sql FROM sqlite_master WHERE sql NOT NULL AND name NOT GLOB 'sqlite_*'
    ORDER BY type <> 'table', type <> 'view', rowid`);
  const all = Array.from(rows.rows(), ([type, name, owner, sql]) => ({ type, name, owner, sql }) as SchemaObject);
  const isOnPolicy = ({ owner }: SchemaObject): boolean => names.has(folded(owner));
  const isGenerated = (object: SchemaObject): boolean =>
    isOnPolicy(object) &&
    (object.type === 'table' || object.type === 'view' || object.name.replace(/^__[a-z]+_/, '') === object.owner);
  const own = all.filter((object) => !isGenerated(object) && !object.name.startsWith('_precomputing'));
  return {
    generated: all.filter((object) => isGenerated(object) && object.type !== 'table'),
    own,
    attached: own.filter(isOnPolicy),
  };
}

export function checkNamesFree(store: Store, { own }: Inventory, after: Compiled): void {
  const names = namesOf(after);
  const taken = own.find(({ type, name }) => type !== 'trigger' && names.has(folded(name)));
  if (taken)
    throw new UsageError(
      `${store.path}: the file has its own ${taken.type} named ${taken.name}, which the new policy needs; rename one of them`,
    );
}

function faultOf(attempt: () => unknown): string | undefined {
  try {
    attempt();
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

/** Statements that SQLite can prepare only if the object works. */
function usesOf(scratch: Store, { type, owner, sql }: SchemaObject): string[] {
  const table = identifier(owner);
  if (type === 'view') return [`SELECT * FROM ${table}`];
  if (type !== 'trigger') return [];
  const columns = scratch.prepare(`SELECT name FROM pragma_table_info(?)`).rows([owner]);
  const set = Array.from(columns, ([name]) => `${identifier(String(name))} = NULL`).join();
  const [action] = /\b(delete|insert|update)\b(?=\s+(of|on)\b)/i.exec(sql) ?? ['delete'];
  const uses = {
    delete: `DELETE FROM ${table}`,
    insert: `INSERT INTO ${table} DEFAULT VALUES`,
    update: `UPDATE ${table} SET ${set}`,
  };
  return [uses[action.toLowerCase() as keyof typeof uses]];
}

/** Makes the policy's schema and the user's in an empty database, and returns what goes wrong with each of the user's. */
function rehearse(
  scratch: Store,
  { policy, program }: Compiled,
  own: readonly SchemaObject[],
): Map<SchemaObject, string | undefined> {
  try {
    scratch.exec(objectsSql(policy, program));
    const unmade = own.map(({ sql }) => faultOf(() => scratch.prepare(sql).run()));
    const tryOut = (object: SchemaObject): unknown => usesOf(scratch, object).map((sql) => scratch.prepare(sql));
    return new Map(own.map((object, index) => [object, unmade[index] ?? faultOf(() => tryOut(object))]));
  } finally {
    scratch.close();
  }
}

/** Names what works today and would not afterwards. Returns those that would go with what they are on. */
export function planOwnObjects(
  draft: Draft,
  { own, attached }: Inventory,
  before: Compiled,
  after: Compiled,
  openScratch: () => Store,
): SchemaObject[] {
  if (own.every(({ type }) => type === 'table')) return [];
  const [were, are] = [before, after].map((compiled) => rehearse(openScratch(), compiled, own));
  const names = namesOf(after);
  const isOrphan = (object: SchemaObject): boolean => attached.includes(object) && !names.has(folded(object.owner));
  const broken = own.filter((object) => isOrphan(object) || (!were.get(object) && are.get(object)));
  for (const object of broken) {
    const fate = attached.includes(object) ? 'would go' : 'stays, but would stop working';
    draft.say('drop', object.name, `your own ${object.type} ${fate}: ${are.get(object)}`, true);
  }
  return broken.filter((object) => attached.includes(object));
}
