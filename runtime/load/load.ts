import { existsSync, rmSync } from 'node:fs';
import type { Compiled } from '../../compiler/index.ts';
import { UsageError } from '../errors.ts';
import { checkEncoding } from '../input/decode.ts';
import { needsTimeOrder, type ReadOptions } from '../input/plan.ts';
import type { Progress } from '../progress.ts';
import { ensureSchema } from '../store/schema.ts';
import { openStore } from '../store/sqlite.ts';
import { startFeed, type Feed } from './feed.ts';
import { checkInput, closeInput, statInput, STDIN } from './inputs.ts';
import { Loader } from './loader.ts';
import { parseEvery } from './schedule.ts';
import type { SortLimits } from './sort/sorter.ts';
import { Tally } from './tally.ts';

export interface LoadOptions extends ReadOptions {
  readonly file: string;
  /** Needed for a new file. An existing file brings its own. */
  readonly policy?: Compiled;
  /** Paths, read in turn. The default is `-`, which is stdin. */
  readonly inputs?: readonly string[];
  readonly source?: string;
  readonly allowGaps?: boolean;
  readonly encoding?: string;
  /** A time such as `100ms`, or a number of events. */
  readonly every?: string | number;
  readonly sync?: 'full' | 'normal';
  /** Applies the events of all inputs in time order. */
  readonly sort?: boolean;
  readonly sortLimits?: SortLimits;
  /** Keeps reading the inputs as they grow and are rotated, until `signal` aborts. */
  readonly follow?: boolean;
  /** Stops the reading. What has been received is still counted and written. */
  readonly signal?: AbortSignal;
  /** A feed that was started early for these inputs. The load closes it. */
  readonly feed?: Feed;
  /** Filled in as the load goes, for a caller who wants the counts of one that failed. */
  readonly tally?: Tally;
  readonly progress?: Progress;
  readonly onReady?: (position: number) => void;
  /** Called once a checkpoint is in the file. */
  readonly onCheckpoint?: (position: number) => void;
  readonly onNote?: (input: string, text: string) => void;
}

/** Feeds the Engine from files or stdin. It prints nothing. If it throws, the events before the fault are in the file. */
export async function load(options: LoadOptions): Promise<Tally> {
  const { file, policy, inputs = [STDIN], tally = new Tally() } = options;
  const feed = options.feed ?? startFeed(options.follow ? [] : inputs);
  try {
    const every = options.every === undefined ? undefined : parseEvery(options.every);
    if (options.sort && options.seq) throw new UsageError('--sort does not go with --seq, whose numbers fix the order');
    if (options.sort && options.follow)
      throw new UsageError('--sort waits for the end of the input, which --follow never reaches');
    if (options.encoding !== undefined) await checkEncoding(options.encoding);
    for (const path of inputs) checkInput(path);
    if (options.follow) (await import('./follow/followed-load.ts')).checkFollowable(inputs);
    const isNew = !existsSync(file);
    if (isNew && !policy) throw new UsageError(`${file}: no such file; to make it, give its policy with --policy`);

    const store = openStore(file, { access: 'engine', sync: options.sync });
    let abandoned = false;
    const othersWrites = (): unknown => store.prepare('PRAGMA data_version').row()?.[0];
    let writesAtStart: unknown;
    let loader: Loader | undefined;
    try {
      const compiled = ensureSchema(store, policy);
      writesAtStart = othersWrites();
      loader = new Loader(options, { store, compiled, feed, tally, every, isNew });
      await loadInputs(loader, compiled, inputs);
      return tally;
    } catch (error) {
      // A new file that holds nothing would only refuse the corrected policy.
      abandoned = isNew && !loader?.acknowledged && writesAtStart !== undefined && writesAtStart === othersWrites();
      throw error;
    } finally {
      store.close();
      if (abandoned && !existsSync(`${file}-wal`)) rmSync(file, { force: true });
    }
  } finally {
    feed.close();
  }
}

function loadInputs(loader: Loader, compiled: Compiled, inputs: readonly string[]): Promise<void> {
  const sorting = (): Promise<typeof import('./sort/sorted-load.ts')> => import('./sort/sorted-load.ts');
  const hasTimes = loader.plan.targets.some(({ time }) => time !== 'arrival');
  return loader.run(async () => {
    if (loader.options.follow) return (await import('./follow/followed-load.ts')).loadFollowed(loader, inputs);
    if (
      hasTimes &&
      (loader.options.sort ||
        (needsTimeOrder(loader.plan, compiled.policy) && inputs.every((path) => statInput(path).isFile())))
    )
      return (await sorting()).loadSorted(loader, inputs);
    for (const [index, path] of inputs.entries()) {
      if (loader.stopped) return;
      const input = await loader.open(path);
      // Only sorting again tells which records a sorted load had applied when it was cut short.
      if (input.bookmarks?.unfinished.length) return (await sorting()).loadSorted(loader, inputs.slice(index), input);
      await loader.read(input).finally(() => closeInput(input.origin));
    }
  });
}
