// What a spill file holds. A start is a place on the query's `Ruler`, in seconds.
// WINDOW ALL is one window, and one pane, that starts at 0.
import { sameName } from '../../../compiler/check/names.ts';
import { ENGINE_TABLES_SQL } from '../../../compiler/emit-sql/catalog.ts';
import { identifier } from '../../../compiler/emit-sql/quote.ts';
import type { Query } from '../../../compiler/query.ts';
import { Failure, UsageError } from '../../errors.ts';
import type { Store } from '../../store/store.ts';
import { hopsOf } from '../running.ts';

/** Raised whenever what is stored changes in layout or meaning. */
const FORMAT = 1;

const TABLES_SQL = `
-- One row per query. Its state is what a later run goes on from, as JSON.
CREATE TABLE _precomputing_queries (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE COLLATE NOCASE,
  query TEXT NOT NULL,
  settings TEXT NOT NULL,
  state TEXT
);

-- One row per stored window: how many events were read for it, how many keys were folded into __other__, and how many
-- events a key may lack where only the heaviest are kept.
CREATE TABLE _precomputing_windows (
  query INTEGER NOT NULL,
  start INTEGER NOT NULL,
  window_start TEXT,
  window_end TEXT,
  events INTEGER NOT NULL,
  partial INTEGER NOT NULL,
  folded INTEGER,
  top_error INTEGER,
  PRIMARY KEY (query, start)
) WITHOUT ROWID;

-- What each input gave to the panes that are still open, and where in it the first of those events is.
CREATE TABLE _precomputing_panes (
  query INTEGER NOT NULL,
  start INTEGER NOT NULL,
  source INTEGER NOT NULL,
  events INTEGER NOT NULL,
  position INTEGER NOT NULL,
  line INTEGER NOT NULL,
  PRIMARY KEY (query, start, source)
) WITHOUT ROWID;

${ENGINE_TABLES_SQL}
PRAGMA user_version = ${FORMAT};`;

export const isSpill = (store: Store): boolean =>
  store.prepare("SELECT 1 FROM sqlite_master WHERE name = '_precomputing_queries'").row() !== undefined;

export function inTransaction<Result>(store: Store, write: () => Result): Result {
  store.exec('BEGIN IMMEDIATE');
  try {
    const result = write();
    store.exec('COMMIT');
    return result;
  } finally {
    if (store.inTransaction) store.exec('ROLLBACK');
  }
}

export function ensureSpillTables(store: Store): void {
  if (isSpill(store)) {
    const [format] = store.prepare('PRAGMA user_version').row()!;
    if (format === FORMAT) return;
    throw new Failure(
      `${store.path}: the file has format ${String(format)}, but this version spills in format ${FORMAT}; use a new file`,
    );
  }
  if (store.prepare('SELECT 1 FROM sqlite_master').row()) {
    throw new UsageError(`${store.path}: this database is not a spill file, so nothing was changed; use a new file`);
  }
  store.exec('PRAGMA journal_mode = WAL');
  inTransaction(store, () => store.exec(TABLES_SQL));
}

export const rowsTable = (id: number): string => `_precomputing_rows_${id}`;

export interface Registered {
  readonly id: number;
  readonly state: string | null;
}

/** Finds the query under its name, or else makes its table and view. */
export function register(store: Store, name: string, query: Query, settings: string): Registered {
  const known = store
    .prepare('SELECT id, query, settings, state FROM _precomputing_queries WHERE name = ?')
    .row([name]);
  if (!known) return inTransaction(store, () => create(store, name, query, settings));
  const [id, definition, knownSettings, state] = known as [number, string, string, string | null];
  if (definition === query.definition && knownSettings === settings) return { id, state };
  const difference = definition === query.definition ? `this query with the settings ${knownSettings}` : definition;
  throw new UsageError(
    `${store.path}: "${name}" holds another query, so nothing was changed; give this one another name or file. ` +
      `It holds ${difference}`,
  );
}

function create(store: Store, name: string, query: Query, settings: string): Registered {
  if (store.prepare('SELECT 1 FROM sqlite_master WHERE name = ? COLLATE NOCASE').row([name])) {
    throw new UsageError(`${store.path}: the file has a table or view of its own named "${name}"; choose another name`);
  }
  const [id] = store
    .prepare('INSERT INTO _precomputing_queries (name, query, settings) VALUES (?, ?, ?) RETURNING id')
    .row([name, query.definition, settings]) as [number];
  const cells = query.items.map((_, index) => `c${index + 1}`);
  const columns = [
    ...(hopsOf(query) ? ['w.window_start AS window_start', 'w.window_end AS window_end'] : []),
    ...query.items.map((item, index) => `r.${cells[index]} AS ${identifier(item.name)}`),
    'w.partial AS partial',
  ];
  store.exec(`
CREATE TABLE ${rowsTable(id)} (
  start INTEGER NOT NULL, place INTEGER NOT NULL, ${cells.join(', ')},
  PRIMARY KEY (start, place)
) WITHOUT ROWID;
CREATE VIEW ${identifier(name)} AS
  SELECT ${columns.join(',\n    ')}
  FROM ${rowsTable(id)} AS r CROSS JOIN _precomputing_windows AS w ON w.query = ${id} AND w.start = r.start
  ORDER BY r.start, r.place;`);
  return { id, state: null };
}

/** Refuses what cannot become a view. It needs no file, so that none is made in vain. */
export function checkSpillable(name: string, query: Query): void {
  if (query.window === null) {
    throw new UsageError('only windows can be spilled, and the query has no WINDOW; add one, such as WINDOW 5m');
  }
  if (typeof name !== 'string' || !/^(?!_|sqlite_)\P{Cc}+$/iu.test(name)) {
    throw new UsageError("a view's name must be text that does not start with _ or sqlite_");
  }
  const own = ['partial', ...(hopsOf(query) ? ['window_start', 'window_end'] : [])];
  const clash = query.items.find((item) => own.some((column) => sameName(column, item.name)));
  if (clash) throw new UsageError(`the spill's view has its own column "${clash.name}"; name yours otherwise with AS`);
}
