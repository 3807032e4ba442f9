// A thread that parses pieces of tables. Its other end is in helpers.ts.
import { parentPort } from 'node:worker_threads';
import { readerOf } from './file.ts';
import type { FromHelper, ToHelper } from './helpers.ts';
import { PieceParser, type Slot } from './piece.ts';

const scans = new Map<number, { readonly parser: PieceParser; readonly slots: Map<number, Slot> }>();

const post = (message: FromHelper): void => parentPort!.postMessage(message);

async function handle({ scan, task }: ToHelper): Promise<void> {
  if (!task) return void scans.delete(scan);
  const { setting, slot, slotStart, fd, from, to } = task;
  if (setting) scans.set(scan, { parser: new PieceParser(setting), slots: new Map() });
  const { parser, slots } = scans.get(scan)!;
  if (slot) slots.set(slotStart, slot);
  post({ piece: await parser.parse(readerOf(fd), from, to, slots.get(slotStart)!) });
}

let last = Promise.resolve();
parentPort!.on('message', (message: ToHelper) => (last = last.then(() => handle(message))));
post({});
