// The threads that parse pieces of tables beside the one that runs the query. All open tables share them.
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { Piece, Setting, Slot } from './piece.ts';

export interface Range {
  readonly fd: number;
  readonly from: number;
  readonly to: number;
}

/** A helper is sent each setting and slot once. Without a task, the scan is over. */
export interface ToHelper {
  readonly scan: number;
  readonly task?: Range & { readonly slotStart: number; readonly setting?: Setting; readonly slot?: Slot };
}

/** The first message says that the helper is ready, and each other answers a task. */
export interface FromHelper {
  readonly piece?: Piece | undefined;
}

/** More would parse faster than one thread can take their rows. */
export const MAX_HELPERS = 3;
/** A helper has so many tasks, so that it does not run dry while the query's thread is busy. */
export const TASKS_EACH = 4;
/** For less, starting a thread and optimising its code cost more than it saves. */
const WORTH_HELP_BYTES = 32 * 1024 * 1024;

export class Helper {
  private readonly worker = new Worker(new URL('./table-worker.cjs', import.meta.url), {
    resourceLimits: { maxYoungGenerationSizeMb: 4 },
  });
  private isReady = false;
  private readonly waiting: ((piece: Piece | undefined) => void)[] = [];
  /** By scan, the slots that it has been sent. */
  private readonly known = new Map<number, Set<Slot>>();

  constructor() {
    this.worker.on('message', ({ piece }: FromHelper) => {
      this.isReady = true;
      this.waiting.shift()?.(piece);
      if (this.waiting.length === 0) this.worker.unref();
    });
    // Its ranges are then read in order like any that give no piece, which meets the same fault if it is the file's.
    this.worker.on('error', () => {
      this.isReady = false;
      for (const answer of this.waiting.splice(0)) answer(undefined);
    });
    this.worker.unref();
  }

  get hasTime(): boolean {
    return this.isReady && this.waiting.length < TASKS_EACH;
  }

  parse(scan: number, setting: Setting, range: Range, slot: Slot): Promise<Piece | undefined> {
    const slots = this.known.get(scan) ?? new Set();
    const news = { setting: slots.size === 0 ? setting : undefined, slot: slots.has(slot) ? undefined : slot };
    this.known.set(scan, slots.add(slot));
    this.worker.postMessage({ scan, task: { ...range, ...news, slotStart: slot.start } } satisfies ToHelper);
    this.worker.ref();
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  forget(scan: number): void {
    if (this.known.delete(scan)) this.worker.postMessage({ scan } satisfies ToHelper);
  }

  stop(): void {
    void this.worker.terminate();
  }
}

export const helpers: Helper[] = [];
let hirers = 0;

/** Starts the helpers if so many bytes are worth it. Returns a function that lets them go, to be called once. */
export function hireHelpers(bytes: number): () => void {
  if (bytes < WORTH_HELP_BYTES) return () => {};
  hirers++;
  while (helpers.length < Math.min(MAX_HELPERS, availableParallelism() - 1)) helpers.push(new Helper());
  return () => {
    if (--hirers === 0) for (const helper of helpers.splice(0)) helper.stop();
  };
}
