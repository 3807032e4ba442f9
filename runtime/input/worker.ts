// The thread that parses large input. Its other end is in load/feed.ts.
import { parentPort } from 'node:worker_threads';
import { BATCHES_IN_FLIGHT, type FromWorker, type ToWorker } from '../load/feed.ts';
import { pump, type Job, type Take } from '../load/pump.ts';
import type { Rows } from './batch.ts';

const aborter = new AbortController();
const send = (message: FromWorker): void => parentPort!.postMessage(message);

async function read(job: Job, taken: Int32Array): Promise<void> {
  const pool: Rows[] = [];
  let sent = 0;
  const take: Take = (batch, fingerprint) => {
    const turn = sent++ % BATCHES_IN_FLIGHT;
    send({ batch: pool[turn] === batch.rows ? { ...batch, rows: undefined } : batch, fingerprint });
    pool[turn] = batch.rows;
    // A batch too large for the shared memory is a copy, and only one of those may be on its way.
    const allowed = batch.rows.bytes.buffer instanceof SharedArrayBuffer ? BATCHES_IN_FLIGHT - 1 : 0;
    for (let done; ((sent - (done = Atomics.load(taken, 0))) | 0) > allowed;) Atomics.wait(taken, 0, done);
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
  message === 'stop' ? aborter.abort() : void read(message.job, message.taken),
);
