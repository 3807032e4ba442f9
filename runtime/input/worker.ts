// The thread that reads and parses large input. Its other end is in load/feed.ts.
import { parentPort } from 'node:worker_threads';
import { IN_FLIGHT, TAKEN, WAKE_AT, type FromWorker, type ToWorker } from '../load/feed.ts';
import { pump, type Job, type Partner, type Take } from '../load/pump.ts';
import type { Rows } from './batch.ts';

/** With no more messages than this on their way, the other thread is about to run out of work. */
const NEARLY_IDLE = 3;

const aborter = new AbortController();
const post = (message: FromWorker): void => parentPort!.postMessage(message);

/** The counters wrap around, so only their differences mean anything. */
function waitUntilTaken(counters: Int32Array, count: number): void {
  Atomics.store(counters, WAKE_AT, count);
  for (let taken; ((count - (taken = Atomics.load(counters, TAKEN))) | 0) > 0;) Atomics.wait(counters, TAKEN, taken);
}

async function read(job: Job, counters: Int32Array): Promise<void> {
  const pool: Rows[] = [];
  let batches = 0;
  let segments = 0;
  let sent = 0;
  let lastSegment: number | undefined;
  const inFlight = (): number => (sent - Atomics.load(counters, TAKEN)) | 0;
  const send = (message: FromWorker): void => {
    post(message);
    sent++;
    // Waking a thread is dear, so it sleeps through several messages.
    if (inFlight() === IN_FLIGHT) waitUntilTaken(counters, sent - IN_FLIGHT / 2);
  };
  const take: Take = (batch, fingerprint) => {
    const turn = batches++ % IN_FLIGHT;
    send({ batch: pool[turn] === batch.rows ? { ...batch, rows: undefined } : batch, fingerprint });
    pool[turn] = batch.rows;
    // A batch too large for the shared memory is a copy, and only one of those may be on its way.
    if (!(batch.rows.bytes.buffer instanceof SharedArrayBuffer)) waitUntilTaken(counters, sent);
  };
  const partner: Partner = {
    hasTime: () => inFlight() <= NEARLY_IDLE,
    take(segment, setting, ends) {
      send({ segment, ends, setting: segments++ === 0 ? setting : undefined });
      lastSegment = sent;
    },
    catchUp() {
      if (lastSegment !== undefined) waitUntilTaken(counters, lastSegment);
      lastSegment = undefined;
    },
  };
  try {
    const memory = { batches: IN_FLIGHT, allocate: (bytes: number) => new SharedArrayBuffer(bytes) };
    await pump(job, take, aborter.signal, memory, partner);
    post({ done: true });
  } catch (error) {
    post({ failed: error, name: (error as Error).name });
  }
}

parentPort!.on('message', (message: ToWorker) =>
  message === 'stop' ? aborter.abort() : void read(message.job, message.counters),
);
