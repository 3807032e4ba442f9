// Only a dedicated worker can use a file without awaiting it. So a page works on a copy in memory, and a worker of its
// own repeats each change on the real file, in order. That file is always as it would be after a crash a moment ago.
import { Failure, StoreFailure } from '../errors.ts';
import { type Disk, type DiskFile, MemoryFile } from './disk.ts';

export type Change = { file: number } & (
  { kind: 'write'; bytes: Uint8Array; at: number } | { kind: 'truncate'; size: number } | { kind: 'flush' }
);

/** Each gets an `Answer`, in order. */
export type Question = { kind: 'open'; name: string } | { kind: 'saved' } | { kind: 'close' };

export interface Answer {
  /** The first failure. No change has been made since. */
  readonly failure?: string;
  /** After `open`, each file's bytes in pieces. */
  readonly contents?: Uint8Array[][];
}

function mirrored(worker: Worker, file: number, pieces: Uint8Array[]): DiskFile {
  const copy = new MemoryFile();
  while (pieces.length > 0) copy.write(pieces.shift()!, { at: copy.getSize() });
  const send = (change: Change, moved: ArrayBuffer[] = []): void => worker.postMessage(change, moved);
  return {
    read: (into, place) => copy.read(into, place),
    getSize: () => copy.getSize(),
    write(given, { at }) {
      const bytes = given.slice();
      copy.write(bytes, { at });
      send({ file, kind: 'write', bytes, at }, [bytes.buffer]);
      return given.length;
    },
    truncate(size) {
      copy.truncate(size);
      send({ file, kind: 'truncate', size });
    },
    flush: () => send({ file, kind: 'flush' }),
  };
}

export async function openMirror(name: string): Promise<Disk> {
  const worker = new Worker(new URL('./precomputing-disk.js', import.meta.url), { type: 'module' });
  const waiting: ((answer: Answer) => void)[] = [];
  let last: Promise<Answer> | undefined;
  worker.onmessage = ({ data }: MessageEvent<Answer>) => waiting.shift()!(data);
  worker.onerror = () => {
    const failure = `${name}: precomputing-disk.js did not run; serve it beside precomputing.js`;
    last = Promise.resolve({ failure });
    for (const resolve of waiting.splice(0)) resolve({ failure });
  };
  const ask = (question: Question): Promise<Answer> =>
    last ??
    new Promise((resolve) => {
      waiting.push(resolve);
      worker.postMessage(question);
    });

  const { failure, contents } = await ask({ kind: 'open', name });
  if (!contents) {
    worker.terminate();
    throw new Failure(failure);
  }
  return {
    files: [mirrored(worker, 0, contents[0]), mirrored(worker, 1, contents[1])],
    async saved() {
      const { failure } = await ask({ kind: 'saved' });
      if (failure) throw new StoreFailure(failure);
    },
    close() {
      last = ask({ kind: 'close' }).finally(() => worker.terminate());
    },
  };
}
