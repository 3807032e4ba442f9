// The Engine has a thread of its own, so that requests are received and read during a sync. Its end is worker.ts.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { revived } from '../../load/feed.ts';
import type { Reply } from '../refusal.ts';

/** Since the server started. */
export interface Counters {
  readonly events: Record<'applied' | 'skipped' | 'refused' | 'repeats' | 'not_taken', number>;
  checkpoints: number;
  checkpointSeconds: number;
  failedCheckpoints: number;
  /** Why the latest checkpoint failed, if it did. */
  failure: string | null;
}

export const newCounters = (): Counters => ({
  events: { applied: 0, skipped: 0, refused: 0, repeats: 0, not_taken: 0 },
  checkpoints: 0,
  checkpointSeconds: 0,
  failedCheckpoints: 0,
  failure: null,
});

export interface Writer {
  /** Takes a query string of `POST /v1/events`, and the body for good. Resolves once the events are synced, or refused. */
  post(query: string, body: Uint8Array): Promise<Reply>;
  counters(): Counters;
}

export interface WriterSetting {
  readonly file: string;
  /** The policy's text. */
  readonly policy: string | undefined;
}

/** Requests travel together, and are numbered in their order. A short body is its length, and lies next in `joined`. */
export type ToWriter =
  { readonly queries: string[]; readonly bodies: (Uint8Array | number)[]; readonly joined: Uint8Array } | 'close';
export type Start = { readonly failed: unknown; readonly name: string } | 'ready';

export interface FromWriter {
  readonly ids: number[];
  readonly statuses: Reply['status'][];
  readonly bodies: string[];
  readonly counters: Counters;
}

/** Below this, a copy costs less than handing the memory over. */
const TRANSFER_BYTES = 16 * 1024;

export class WriterThread implements Writer {
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private queries: string[] = [];
  private bodies: Uint8Array[] = [];
  private posted = 0;
  private latest = newCounters();
  /** Rejects if the thread dies. */
  readonly ended: Promise<unknown>;

  private constructor(private readonly worker: Worker) {
    this.ended = once(worker, 'exit');
    worker.on('message', ({ ids, statuses, bodies, counters }: FromWriter) => {
      this.latest = counters;
      for (const [index, id] of ids.entries()) {
        this.waiting.get(id)!({ status: statuses[index], body: bodies[index] });
        this.waiting.delete(id);
      }
    });
  }

  static async start(setting: WriterSetting): Promise<WriterThread> {
    const worker = new Worker(new URL('./serve-writer.cjs', import.meta.url), { workerData: setting });
    const [start] = (await once(worker, 'message')) as [Start];
    if (start !== 'ready') throw revived(start);
    return new WriterThread(worker);
  }

  counters(): Counters {
    return this.latest;
  }

  post(query: string, body: Uint8Array): Promise<Reply> {
    this.bodies.push(body);
    if (this.queries.push(query) === 1) setImmediate(() => this.send());
    return new Promise((resolve) => this.waiting.set(this.posted++, resolve));
  }

  private send(): void {
    const { queries, bodies } = this;
    [this.queries, this.bodies] = [[], []];
    const isShort = ({ length }: Uint8Array): boolean => length < TRANSFER_BYTES;
    this.worker.postMessage(
      {
        queries,
        bodies: bodies.map((body) => (isShort(body) ? body.length : body)),
        joined: Buffer.concat(bodies.filter(isShort)),
      } satisfies ToWriter,
      bodies.flatMap((body) => (isShort(body) ? [] : (body.buffer as ArrayBuffer))),
    );
  }

  /** Finishes what has been posted, and lets go of the file. */
  async close(): Promise<void> {
    this.send();
    this.worker.postMessage('close' satisfies ToWriter);
    await this.ended;
  }
}
