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
  let saving;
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
      // A page goes on while the disk takes one checkpoint, but does not get further ahead than that.
      await saving;
      saving = file.checkpoint().then(onSaved.bind(null, seq));
      checkpoints++;
    }
    await pause();
  }
  await file.checkpoint();
  const seconds = (performance.now() - started) / 1000;
  const bytes = await file.export();
  await file.close();
  return { seconds, checkpoints, base64: bytes.toBase64() };
}

async function recover({ name, policy }) {
  const file = await open(name, { policy });
  return { position: file.position(), total: file.get('trades_total')[0].value };
}

/** What a spare worker does in advance. */
async function warmUp({ policy }) {
  await (await open(':memory:', { policy })).close();
  return {};
}

const newWorker = () => new Worker('feed.js', { type: 'module' });

function call(worker, task, job, onSaved) {
  worker.postMessage({ task, job });
  return new Promise((resolve, reject) => {
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.onmessage = ({ data }) => ('saved' in data ? onSaved?.(data.saved) : resolve(data));
  });
}

export const feedInWorker = (job) => call(newWorker(), 'feed', job);

/** Kills a worker a while after its third checkpoint, and times another until it has answered from the file. */
export async function pullPlug(job, spare) {
  const worker = newWorker();
  const acknowledged = [];
  await new Promise((resolve, reject) => {
    const onSaved = (seq) => acknowledged.push(seq) === 3 && setTimeout(resolve, Math.random() * CHECKPOINT_MS);
    call(worker, 'feed', job, onSaved).then(() => reject(new Error('the trades ended before the plug')), reject);
  });
  const started = performance.now();
  worker.terminate();
  const found = await call(spare ?? newWorker(), 'recover', job);
  return { ...found, seconds: (performance.now() - started) / 1000, acknowledged: acknowledged.at(-1) };
}

export async function pullPlugWithSpare(job) {
  const spare = newWorker();
  await call(spare, 'warmUp', job);
  return pullPlug(job, spare);
}

if (!globalThis.document) {
  const tasks = { feed, recover, warmUp };
  onmessage = ({ data: { task, job } }) =>
    tasks[task](job, (saved) => postMessage({ saved })).then(postMessage, reportError);
}
