// Where input is parsed: on this thread, or on a second one while this one counts and writes. If this one has
// time to spare, it parses some segments of JSON lines too.
import { Worker } from 'node:worker_threads';
import { Failure, UsageError } from '../errors.ts';
import type { Batch, Rows } from '../input/batch.ts';
import type { Segment, SegmentSetting } from '../input/json/segments.ts';
import type { Fingerprint } from './fingerprint.ts';
import { isPipe, statInput } from './inputs.ts';
import { Joiner, type Ends } from './joiner.ts';
import type { Job, Take } from './pump.ts';

export interface Feed {
  /** Settles when every batch of the input has been taken, or `take` has thrown. One input at a time. */
  read(job: Job, take: Take): Promise<void>;
  /** Stops reading. What has been received is still taken. */
  stop(): void;
  close(): void;
}

/** Below this, parsing takes less time than a thread takes to start. */
const SMALL_INPUT_BYTES = 1024 * 1024;

/** Call this before loading anything heavy, so that the thread starts meanwhile. A pipe may bring any amount. */
export function startFeed(inputs: readonly string[]): Feed {
  let size = 0;
  for (const path of inputs) {
    const stats = statInput(path);
    size += isPipe(stats) ? Infinity : Number(stats.size);
  }
  return size < SMALL_INPUT_BYTES ? inlineFeed() : workerFeed();
}

function inlineFeed(): Feed {
  const aborter = new AbortController();
  const stop = (): void => aborter.abort();
  return { read: async (job, take) => (await import('./pump.ts')).pump(job, take, aborter.signal), stop, close: stop };
}

/** So many batches and segments may be on their way, which lets parsing go on through a checkpoint. */
export const IN_FLIGHT = 12;

/** Places in the shared counters: how many of those have been taken, and at which of those counts to wake the worker. */
export const TAKEN = 0;
export const WAKE_AT = 1;

export type ToWorker = { readonly job: Job; readonly counters: Int32Array } | 'stop';

export type FromWorker =
  /** `rows` is left out where it is the same shared memory as IN_FLIGHT batches before. */
  | { readonly batch: Omit<Batch, 'rows'> & { readonly rows?: Rows }; readonly fingerprint: Fingerprint | undefined }
  | { readonly segment: Segment; readonly ends: Ends | undefined; readonly setting: SegmentSetting | undefined }
  | { readonly done: true }
  | { readonly failed: unknown; readonly name?: string };

function workerFeed(): Feed {
  const worker = new Worker(new URL('./input-worker.cjs', import.meta.url), {
    // Parsing leaves little garbage, and the default would let tens of megabytes of it pile up.
    resourceLimits: { maxYoungGenerationSizeMb: 4 },
  });
  const crashed = new Promise<never>((_, reject) => worker.once('error', reject));
  crashed.catch(() => {});
  return {
    read: (job, take) => Promise.race([readOn(worker, job, take), crashed]),
    stop: () => worker.postMessage('stop' satisfies ToWorker),
    close: () => void worker.terminate(),
  };
}

async function readOn(worker: Worker, job: Job, take: Take): Promise<void> {
  const counters = new Int32Array(new SharedArrayBuffer(8));
  const pool: Rows[] = [];
  const joiner = new Joiner(job.plan, take);
  const queue: FromWorker[] = [];
  let wake = (): void => {};
  const receive = (message: FromWorker): void => (queue.push(message), wake());
  worker.on('message', receive);
  worker.postMessage({ job, counters } satisfies ToWorker);
  try {
    for (let batches = 0; ;) {
      if (queue.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      // A port that never runs dry would keep timers and signals waiting.
      await new Promise(setImmediate);
      const message = queue.shift()!;
      if ('done' in message) return;
      if ('failed' in message) throw revived(message);
      if ('segment' in message) await joiner.takeSegment(message.segment, message.ends, message.setting);
      else {
        const turn = batches++ % IN_FLIGHT;
        const rows = (pool[turn] = message.batch.rows ?? pool[turn]);
        await joiner.takeParsed({ ...message.batch, rows }, message.fingerprint);
      }
      const taken = (Atomics.add(counters, TAKEN, 1) + 1) | 0;
      if (taken === Atomics.load(counters, WAKE_AT)) Atomics.notify(counters, TAKEN);
    }
  } finally {
    worker.off('message', receive);
  }
}

/** An error loses its class between threads. */
export function revived({ failed, name }: { failed: unknown; name?: string }): unknown {
  const Class = name === 'UsageError' ? UsageError : name === 'Failure' ? Failure : undefined;
  return Class ? new Class((failed as Error).message) : failed;
}
