// Carries out a plan, within the caller's transaction.
import { sameName } from '../../compiler/check/names.ts';
import {
  COVERAGE_TABLE,
  LAYOUTS_TABLE,
  MIGRATION_TABLES_SQL,
  TEMPLATES_TABLE,
} from '../../compiler/emit-sql/catalog.ts';
import { tableSql } from '../../compiler/emit-sql/objects.ts';
import { identifier } from '../../compiler/emit-sql/quote.ts';
import { objectsSql } from '../../compiler/emit-sql/schema.ts';
import { zoneSql } from '../../compiler/emit-sql/zone.ts';
import type { Compiled } from '../../compiler/index.ts';
import type { Table } from '../../compiler/ir/program.ts';
import { ZONE_TABLE } from '../../compiler/values/zone.ts';
import manifest from '../../package.json' with { type: 'json' };
import type { Store } from '../store/store.ts';
import { carryBookmarks, forgetLoads } from './bookmarks.ts';
import type { Inventory, SchemaObject } from './own-objects.ts';
import type { Plan } from './plan.ts';
import { sameZone } from './windows.ts';
import type { Work } from './work.ts';

const tablesOf = ({ program }: Compiled): Table[] => program.streams.flatMap(({ tables }) => tables);

export function writePolicy(store: Store, { policy }: Compiled): void {
  store
    .prepare('UPDATE _precomputing SET policy = ?, fingerprint = ?, compiler = ?')
    .run([policy.text, policy.fingerprint, manifest.version]);
}

function writeRecords(store: Store, { draft, after }: Plan): void {
  const layouts = after.policy.streams.filter(({ layout }) => layout);
  store.exec(`DROP TABLE IF EXISTS ${LAYOUTS_TABLE}; DROP TABLE IF EXISTS ${COVERAGE_TABLE}`);
  if (layouts.length + draft.gaps.length > 0) store.exec(MIGRATION_TABLES_SQL);
  for (const { name, layout } of layouts)
    store.prepare(`INSERT INTO ${LAYOUTS_TABLE} VALUES (?, ?)`).run([name, JSON.stringify(layout)]);
  for (const { view, part, field, since } of draft.gaps)
    store.prepare(`INSERT INTO ${COVERAGE_TABLE} VALUES (?, ?, ?, ?)`).run([view, part, field, BigInt(since)]);
  writePolicy(store, after);
}

/** `lost` are the user's indexes and triggers that cannot be made again. */
export function rebuild(
  work: Work,
  plan: Plan,
  { generated, attached }: Inventory,
  lost: readonly SchemaObject[],
): void {
  const { store, progress } = work;
  const { draft, before, after, lostLimits, started } = plan;
  const leaving = [...tablesOf(before).filter((table) => !draft.staying.has(table)), ...lostLimits];
  // No trigger may run until all is in place. An index has to give up its name along with its table.
  const isInTheWay = ({ type, owner }: SchemaObject): boolean =>
    type !== 'index' || leaving.some(({ name }) => sameName(name, owner));
  for (const { type, name } of [...attached, ...generated].filter(isInTheWay))
    store.exec(`DROP ${type} IF EXISTS ${identifier(name)}`);

  for (const fold of draft.folds) work.move(fold);
  for (const table of leaving) work.setAside(table);
  if (!sameZone(before.policy.zone, after.policy.zone)) store.exec(`DROP TABLE IF EXISTS ${ZONE_TABLE}`);
  if (!after.policy.logs) store.exec(`DROP TABLE IF EXISTS ${TEMPLATES_TABLE}`);
  store.exec([zoneSql(after.policy), ...tablesOf(after).map(tableSql)].join('\n'));

  for (const replay of draft.replays) replay(work);
  progress?.start('filling tables', draft.moves.length, 'tables');
  for (const [index, move] of draft.moves.entries()) {
    progress?.update(index);
    work.move(move);
  }
  store.exec(objectsSql(after.policy, after.program));
  store.exec(after.distill);
  work.dropAside();
  for (const object of attached) if (isInTheWay(object) && !lost.includes(object)) store.prepare(object.sql).run();
  carryBookmarks(store, before.policy, after.policy);
  forgetLoads(store, started);
  writeRecords(store, plan);
}
