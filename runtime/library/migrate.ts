import type { Compiled } from '../../compiler/index.ts';
import { Failure, UsageError } from '../errors.ts';
import { type Migration, type MigrationSettings, migrateStore } from '../migrate/migrate.ts';
import type { Progress } from '../progress.ts';
import { host } from './node-host.ts';
import { policyOf } from './policy.ts';

export interface MigrateOptions extends MigrationSettings {
  /** The new policy's text, or what `compile` made of it. */
  readonly policy: string | Compiled;
}

/** Gives a file another policy, in one transaction. Throws `WouldLose` for a change that needs `drop`. */
export async function migrate(path: string, options: MigrateOptions, progress?: Progress): Promise<Migration> {
  if (typeof path !== 'string' || path === '') throw new UsageError('migrate needs the path of a file');
  const wanted = policyOf(options?.policy);
  if (!wanted) throw new UsageError('migrate needs the new policy');
  if (!(await host.hasFile(path))) throw new Failure(`${path}: no such file`);
  // An Engine would go on by the old policy, so this takes the lock that keeps a second one out.
  const store = await host.openStore(path, { access: options.dryRun ? 'read' : 'engine' });
  try {
    return migrateStore(store, wanted, {
      ...options,
      progress,
      openScratch: host.openScratch,
    });
  } finally {
    store.close();
    await store.saved?.();
  }
}
