import { FORMAT, LAYOUTS_TABLE } from '../../compiler/emit-sql/catalog.ts';
import { VIEW_MARK } from '../../compiler/emit-sql/objects.ts';
import { compile, type Compiled } from '../../compiler/index.ts';
import type { Layout } from '../../compiler/policy.ts';
import { isUtc, LOCAL, UTC, type Zone, ZONE_TABLE } from '../../compiler/values/zone.ts';
import { Failure, UsageError } from '../errors.ts';
import type { Store } from './store.ts';

/** The policy that the file was made with, if any. */
function readCatalog(store: Store): { text: string; fingerprint: string } | undefined {
  const columns = [...store.prepare("SELECT name FROM pragma_table_info('_precomputing')").rows()].flat();
  if (columns.length === 0) return undefined;
  if (!columns.includes('format'))
    throw new Failure(`${store.path}: this is not a precomputing file, though it has a table named _precomputing`);
  const [format] = store.prepare('SELECT format FROM _precomputing').row() ?? [];
  if (format === undefined) return undefined;
  if (format !== FORMAT) {
    throw new Failure(
      `${store.path}: the file has format ${String(format)}, but this version reads format ${FORMAT}; upgrade precomputing`,
    );
  }
  const [text, fingerprint] = store.prepare('SELECT policy, fingerprint FROM _precomputing').row() as string[];
  return { text, fingerprint };
}

export const hasTable = (store: Store, name: string): boolean =>
  store.prepare('SELECT 1 FROM sqlite_master WHERE name = ?').row([name]) !== undefined;

/** The triggers go by the file's own table, so the Engine must, whatever this runtime knows of the zone. */
function readZone(store: Store, name: string): Zone {
  if (!hasTable(store, ZONE_TABLE)) return UTC;
  const rows = [
    ...store.prepare(`SELECT since, shift FROM ${ZONE_TABLE} WHERE cycle = ${LOCAL} ORDER BY since`).rows(),
  ];
  return { name, since: rows.map(([since]) => Number(since)), offsets: rows.map(([, shift]) => Number(shift)) };
}

function readLayouts(store: Store): Map<string, Layout> | undefined {
  if (!hasTable(store, LAYOUTS_TABLE)) return undefined;
  const rows = store.prepare(`SELECT stream, layout FROM ${LAYOUTS_TABLE}`).rows();
  return new Map(Array.from(rows, ([stream, layout]) => [String(stream), JSON.parse(String(layout)) as Layout]));
}

const compileStored = (store: Store, text: string): Compiled =>
  compile(text, {
    file: `the policy in ${store.path}`,
    storedZone: (name) => readZone(store, name),
    layouts: readLayouts(store),
  });

export function storedPolicy(store: Store): Compiled {
  const catalog = readCatalog(store);
  if (!catalog) throw new Failure(`${store.path}: this is not a precomputing file, as it holds no policy`);
  return compileStored(store, catalog.text);
}

function install(store: Store, { views, sql }: Compiled): void {
  const usersOwn = store.prepare(
    "SELECT type FROM sqlite_master WHERE type <> 'trigger' AND NOT instr(sql, ?) AND name = ? COLLATE NOCASE",
  );
  for (const { name } of views) {
    const [type] = usersOwn.row([VIEW_MARK, name]) ?? [];
    if (type)
      throw new UsageError(
        `${store.path}: the file has its own ${String(type)} named ${name}, which the policy needs for a view; rename one of them`,
      );
  }
  try {
    store.exec(sql);
  } finally {
    if (store.inTransaction) store.exec('ROLLBACK');
  }
}

/** Gives a file that has no policy the one `wanted`. Returns the file's policy. */
export function ensureSchema(store: Store, wanted?: Compiled): Compiled {
  const catalog = readCatalog(store);
  if (!wanted) {
    if (catalog) return compileStored(store, catalog.text);
    throw new UsageError(`${store.path}: this is not a precomputing file yet; give a policy to add its tables to it`);
  }
  if (!catalog) install(store, wanted);
  else if (catalog.fingerprint !== wanted.policy.fingerprint) {
    throw new UsageError(
      `${store.path}: the file has a different policy, so nothing was changed; leave the policy out to use the file's own, or change it with: precomputing migrate ${store.path} --policy POLICY`,
    );
  }
  const { zone, text } = wanted.policy;
  const hasSameZone = isUtc(zone) || JSON.stringify(readZone(store, zone.name)) === JSON.stringify(zone);
  return hasSameZone && !hasTable(store, LAYOUTS_TABLE) ? wanted : compileStored(store, text);
}
