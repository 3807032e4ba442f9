// Puts trades into a file, in a page or a worker. It is served beside the library.
import { open } from './precomputing.js';

const CHECKPOINT_MS = 200;
const BETWEEN_PAUSES = 20_000;

/** Lets other tasks run, without the 4 ms of a repeated timer. */
const pause = () => globalThis.scheduler.postTask(() => {});

/** `trades.bin` has four integers for each trade. `onSaved` hears of each checkpoint. */
export async function feed({ name, policy, symbols }, onSaved = () => {}) {
  const trades = new Int32Array(await (await fetch('trades.bin')).arrayBuffer());
  const file = await open(name, { policy, every: 'manual' });
  const started = performance.now();
  let checkpoints = 0;
  for (let seq = 1, at = 0; at < trades.length; seq++, at += 4) {
    const trade = {
      ts: trades[at],
      symbol: symbols[trades[at + 1]],
      price: trades[at + 2] / 100,
      size: trades[at + 3],
    };
    file.put('trades', trade, { seq });
    if (seq % BETWEEN_PAUSES !== 0) continue;
    if (performance.now() - started >= (checkpoints + 1) * CHECKPOINT_MS) {
      await file.checkpoint();
      checkpoints++;
      onSaved(seq);
    }
    await pause();
  }
  await file.checkpoint();
  const seconds = (performance.now() - started) / 1000;
  const bytes = await file.export();
  await file.close();
  return { seconds, checkpoints, base64: bytes.toBase64() };
}

export async function recover({ name }) {
  const file = await open(name);
  return { position: file.position(), total: file.get('trades_total')[0].value };
}

function inWorker(job, onSaved) {
  const worker = new Worker('feed.js', { type: 'module' });
  worker.postMessage(job);
  return new Promise((resolve, reject) => {
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.onmessage = ({ data }) => ('saved' in data ? onSaved?.(data.saved, worker) : resolve(data));
  });
}

export const feedInWorker = (job) => inWorker(job);

/** Kills a worker a while after its third checkpoint, and times a new one until it has answered from the file. */
export function pullPlug(job) {
  return new Promise((resolve, reject) => {
    const acknowledged = [];
    async function pull(worker) {
      const started = performance.now();
      worker.terminate();
      const found = await inWorker({ ...job, recovers: true });
      return { ...found, seconds: (performance.now() - started) / 1000, acknowledged: acknowledged.at(-1) };
    }
    inWorker(job, (seq, worker) => {
      if (acknowledged.push(seq) === 3) setTimeout(() => resolve(pull(worker)), Math.random() * CHECKPOINT_MS);
    }).then(() => reject(new Error('the trades ended before the plug was pulled')), reject);
  });
}

if (!globalThis.document) {
  onmessage = ({ data }) =>
    (data.recovers ? recover(data) : feed(data, (saved) => postMessage({ saved }))).then(postMessage, reportError);
}
