// The thread that writes the file. Its other end is writer.ts.
import { existsSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { compile } from '../../../compiler/index.ts';
import { UsageError } from '../../errors.ts';
import { ensureSchema } from '../../store/schema.ts';
import { openStore } from '../../store/sqlite.ts';
import type { Store } from '../../store/store.ts';
import { Ingest } from './ingest.ts';
import type { FromWriter, Start, ToWriter, WriterSetting } from './writer.ts';

const port = parentPort!;

function answer(store: Store, ingest: Ingest): void {
  let replies: Omit<FromWriter, 'counters'> = { ids: [], statuses: [], bodies: [] };
  let posted = 0;
  let answered = 0;
  let isClosing = false;
  const closeIfDone = (): void => {
    if (!isClosing || answered < posted) return;
    store.close();
    port.close();
  };
  const send = (): void => {
    port.postMessage({ ...replies, counters: ingest.counters() } satisfies FromWriter);
    answered += replies.ids.length;
    replies = { ids: [], statuses: [], bodies: [] };
    closeIfDone();
  };
  port.on('message', (message: ToWriter) => {
    isClosing ||= message === 'close';
    if (message === 'close') return closeIfDone();
    let at = 0;
    message.bodies.forEach(async (given, index) => {
      const id = posted++;
      const bytes = typeof given === 'number' ? message.joined.subarray(at, (at += given)) : given;
      const { status, body } = await ingest.post(message.queries[index], bytes);
      replies.statuses.push(status);
      replies.bodies.push(body);
      // A tick comes after all the promises that a checkpoint settles, so their replies go as one message.
      if (replies.ids.push(id) === 1) process.nextTick(send);
    });
  });
}

async function start({ file, policy }: WriterSetting): Promise<void> {
  if (policy === undefined && !existsSync(file))
    throw new UsageError(`${file}: no such file; to make it, give its policy with --policy`);
  const store = openStore(file, { access: 'engine' });
  try {
    answer(store, await Ingest.start(store, ensureSchema(store, policy === undefined ? undefined : compile(policy))));
  } catch (error) {
    store.close();
    throw error;
  }
}

start(workerData as WriterSetting).then(
  () => port.postMessage('ready' satisfies Start),
  (error: Error) => port.postMessage({ failed: new Error(error.message), name: error.name } satisfies Start),
);
