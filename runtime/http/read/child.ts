// A process that reads for the server. Its other end is pool.ts.
import { Worker } from 'node:worker_threads';
import { MAX_READER_BYTES, type ToChild } from './pool.ts';
import { FileReader, type ReaderSetting } from './reader.ts';

const WATCH_MS = 50;

const { parent, ...setting } = JSON.parse(process.argv[2]) as ReaderSetting & { parent: number };

// A statement that never ends keeps this thread from seeing that the server has died, or that memory is running out.
new Worker(
  `setInterval(() => {
    if (process.ppid !== ${parent} || process.memoryUsage.rss() > ${MAX_READER_BYTES}) process.kill(process.pid, 'SIGKILL');
  }, ${WATCH_MS})`,
  { eval: true },
).unref();

// Ctrl-C and systemd signal every process of the server, which still has reads to finish.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});

const reader = new FileReader(setting);
process.on('message', async ([name, asked]: ToChild) =>
  process.send!(await reader.read(name, asked as never), () => {}),
);
process.on('disconnect', () => reader.close());
