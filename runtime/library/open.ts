import type { Compiled } from '../../compiler/index.ts';
import { UsageError } from '../errors.ts';
import { loadCalendar } from '../input/times.ts';
import { parseEvery } from '../load/schedule.ts';
import { loadLogLibraries } from '../logs/survey.ts';
import { ensureSchema } from '../store/schema.ts';
import { PrecomputedFile } from './file.ts';
import { host } from './node-host.ts';
import { policyOf } from './policy.ts';

export interface OpenOptions {
  /** The policy's text, or what `compile` made of it. An existing file brings its own. */
  readonly policy?: string | Compiled;
  /** With `normal`, a power cut can undo the last checkpoints. The default is `full`. */
  readonly sync?: 'full' | 'normal';
  /** When events are written: after a time such as `'100ms'` (the default), a number of events, or `'manual'`. */
  readonly every?: string | number;
}

/** Starts the Engine on a file, which is made if it is missing. `:memory:` is a file that is never saved. */
export async function open(
  path: string,
  { policy, sync = 'full', every = '100ms' }: OpenOptions = {},
): Promise<PrecomputedFile> {
  if (typeof path !== 'string' || path === '') throw new UsageError('open needs the path of a file');
  if (sync !== 'full' && sync !== 'normal') throw new UsageError(`sync must be "full" or "normal"`);
  const schedule = every === 'manual' ? every : parseEvery(every);
  const compiled = policyOf(policy);
  if (!compiled && !(await host.hasFile(path)))
    throw new UsageError(`${path}: no such file; to make it, pass its policy`);
  const store = await host.openStore(path, { access: 'engine', sync });
  try {
    const stored = ensureSchema(store, compiled);
    if (stored.policy.streams.some(({ time }) => time?.format)) await loadCalendar();
    if (stored.policy.logs) await loadLogLibraries(stored.policy.logs);
    return new PrecomputedFile(store, stored, schedule);
  } catch (error) {
    store.close();
    throw error;
  }
}
