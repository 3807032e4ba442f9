// The thread that parses large input. Its other end is in load/feed.ts.
import { parentPort } from 'node:worker_threads';
import { BATCHES_IN_FLIGHT, TAKEN, WAKE_AT, type FromWorker, type ToWorker } from '../load/feed.ts';
import { pump, type Job, type Take } from '../load/pump.ts';
import type { Rows } from './batch.ts';

const aborter = new AbortController();
const send = (message: FromWorker): void => parentPort!.postMessage(message);

/** The counters wrap around, so only their differences mean anything. */
function waitUntilTaken(counters: Int32Array, count: number): void {
  Atomics.store(counters, WAKE_AT, count);
  for (let taken; ((count - (taken = Atomics.load(counters, TAKEN))) | 0) > 0;) Atomics.wait(counters, TAKEN, taken);
}

async function read(job: Job, counters: Int32Array): Promise<void> {
  const pool: Rows[] = [];
  let sent = 0;
  const take: Take = (batch, fingerprint) => {
    const turn = sent++ % BATCHES_IN_FLIGHT;
    send({ batch: pool[turn] === batch.rows ? { ...batch, rows: undefined } : batch, fingerprint });
    pool[turn] = batch.rows;
    // A batch too large for the shared memory is a copy, and only one of those may be on its way.
    if (!(batch.rows.bytes.buffer instanceof SharedArrayBuffer)) waitUntilTaken(counters, sent);
    // Waking a thread is dear, so it sleeps through several batches.
    else if (((sent - Atomics.load(counters, TAKEN)) | 0) === BATCHES_IN_FLIGHT)
      waitUntilTaken(counters, sent - BATCHES_IN_FLIGHT / 2);
  };
  try {
    await pump(job, take, aborter.signal, {
      batches: BATCHES_IN_FLIGHT,
      allocate: (bytes) => new SharedArrayBuffer(bytes),
    });
    send({ done: true });
  } catch (error) {
    send({ failed: error, name: (error as Error).name });
  }
}

parentPort!.on('message', (message: ToWorker) =>
  message === 'stop' ? aborter.abort() : void read(message.job, message.counters),
);
