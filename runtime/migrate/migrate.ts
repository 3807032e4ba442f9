import type { Compiled } from '../../compiler/index.ts';
import { UsageError } from '../errors.ts';
import type { Progress } from '../progress.ts';
import { storedPolicy } from '../store/schema.ts';
import type { Store } from '../store/store.ts';
import { counted } from '../words.ts';
import type { Change } from './draft.ts';
import { checkNamesFree, planOwnObjects, takeInventory } from './own-objects.ts';
import { planMigration } from './plan.ts';
import { rebuild, writePolicy } from './rebuild.ts';
import { Work } from './work.ts';

export type { Change };

export interface Migration {
  readonly changes: readonly Change[];
  /** Raw events that something new was to be filled from, but that the new policy cannot use. A dry run has none. */
  readonly skipped: readonly { readonly reason: string; readonly events: number }[];
}

export interface MigrationSettings {
  /** Only works out the changes. */
  readonly dryRun?: boolean;
  /** Allows the changes that lose something. */
  readonly drop?: boolean;
}

/** Nothing was changed. */
export class WouldLose extends UsageError {
  constructor(
    path: string,
    readonly changes: readonly Change[],
  ) {
    const losses = changes.filter(({ loses }) => loses).map(({ subject, detail }) => `\n  ${subject}: ${detail}`);
    super(
      `${path}: nothing was changed, since ${counted(losses.length, 'change')} would lose what the file has; "drop" allows that${losses.join('')}`,
    );
  }
}

interface Surroundings {
  /** Opens an empty database in memory. */
  readonly openScratch: () => Store;
  readonly progress?: Progress;
}

function planAndRebuild(
  store: Store,
  wanted: Compiled,
  { dryRun, drop, openScratch, progress }: MigrationSettings & Surroundings,
): Migration {
  const before = storedPolicy(store);
  if (before.policy.fingerprint === wanted.policy.fingerprint) {
    if (!dryRun && before.policy.text !== wanted.policy.text) writePolicy(store, wanted);
    return { changes: [], skipped: [] };
  }
  const plan = planMigration(store, before, wanted.policy.text);
  const inventory = takeInventory(store, before);
  checkNamesFree(store, inventory, plan.after);
  const lost = planOwnObjects(plan.draft, inventory, before, plan.after, openScratch);
  const { changes } = plan.draft;
  if (dryRun) return { changes, skipped: [] };
  if (!drop && changes.some(({ loses }) => loses)) throw new WouldLose(store.path, changes);
  const work = new Work(store, progress);
  rebuild(work, plan, inventory, lost);
  const skipped = Array.from(work.refusals, ([reason, events]) => ({ reason, events }));
  const detail = skipped
    .map(({ reason, events }) => `${counted(events, 'raw event')} would be left out: ${reason}`)
    .join('; ');
  const losses = plan.draft.regroupedFromRaw.map((subject): Change => ({
    action: 'drop',
    subject,
    detail,
    loses: true,
  }));
  if (!drop && skipped.length > 0 && losses.length > 0) throw new WouldLose(store.path, [...changes, ...losses]);
  return { changes, skipped };
}

/** Gives a file another policy, in one transaction. Unless it is a dry run, no Engine may be on the file. */
export function migrateStore(store: Store, wanted: Compiled, options: MigrationSettings & Surroundings): Migration {
  // Renaming a table must leave alone whatever refers to it, and large temporary tables belong on disk.
  store.exec('PRAGMA foreign_keys = OFF; PRAGMA legacy_alter_table = ON; PRAGMA temp_store = FILE');
  store.exec(options.dryRun ? 'BEGIN' : 'BEGIN IMMEDIATE');
  try {
    const migration = planAndRebuild(store, wanted, options);
    store.checkInPlace?.();
    store.exec('COMMIT');
    return migration;
  } finally {
    if (store.inTransaction) store.exec('ROLLBACK');
  }
}
