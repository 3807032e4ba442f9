// A file that is still being written, read until it is rotated. The file that takes its place is another input.
import { closeSync, fstatSync, openSync, readdirSync, readSync, statSync, type BigIntStats } from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { recordText, type Batch } from '../input/batch.ts';
import type { Chunks } from '../input/decode.ts';

const CHUNK_BYTES = 256 * 1024;
export const POLL_MS = 50;

/** A writer goes on with a renamed file until it is told to reopen, so that file must first be quiet for this long. */
const DRAIN_MS = 1000;

/** A file that is rewritten between two polls may be longer than before, so its last bytes read are compared. */
const REMEMBERED_BYTES = 1024;

const statOf = (path: string): BigIntStats | undefined => statSync(path, { bigint: true, throwIfNoEntry: false });

/** A place in a file, known by the bytes before it. */
class Cursor {
  private readonly buffer = Buffer.allocUnsafe(REMEMBERED_BYTES + CHUNK_BYTES);
  private before = Buffer.alloc(0);
  private position = 0;
  private isInHole = false;

  /** The next bytes, or null if this file does not have the earlier ones. One read gives both, so nothing comes between. */
  read(fd: number): Uint8Array | null {
    const { buffer, before } = this;
    const size = readSync(fd, buffer, 0, buffer.length, this.position - before.length);
    if (size < before.length || !before.equals(buffer.subarray(0, before.length))) return null;
    this.position += size - before.length;
    this.before = Buffer.from(buffer.subarray(Math.max(0, size - REMEMBERED_BYTES), size));
    return new Uint8Array(buffer.buffer, buffer.byteOffset + before.length, size - before.length);
  }

  /** A writer that does not append keeps its place after a truncation, so that the file then starts with zeros. */
  pastHole(chunk: Uint8Array): Uint8Array {
    if (this.position === chunk.length) this.isInHole = chunk[0] === 0 && chunk[1] === 0;
    if (!this.isInHole) return chunk;
    const start = chunk.findIndex((byte) => byte !== 0);
    this.isInHole = start < 0;
    return chunk.subarray(this.isInHole ? chunk.length : start);
  }
}

/** Ends once the file at `path` has been truncated, or replaced and drained, or at an abort. */
export async function* followFile(fd: number, path: string, signal?: AbortSignal): Chunks {
  const { dev, ino } = fstatSync(fd, { bigint: true });
  const cursor = new Cursor();
  const began = Date.now();
  let quietSince: number | undefined;
  for (let wasDrained = false; !signal?.aborted;) {
    const chunk = cursor.read(fd);
    if (chunk === null) return yield* restOfCopy(path, cursor, began);
    if (chunk.length > 0) {
      [quietSince, wasDrained] = [undefined, false];
      yield cursor.pastHole(chunk);
      await setImmediate();
      continue;
    }
    if (wasDrained) return;
    const successor = statOf(path);
    // While the new file is empty, the writer may not have moved to it.
    if (successor && successor.size > 0 && (successor.ino !== ino || successor.dev !== dev)) {
      quietSince ??= performance.now();
      wasDrained = performance.now() - quietSince >= DRAIN_MS;
    }
    await setTimeout(POLL_MS);
  }
}

/** What was written between the last read and a copy-and-truncate is only in the copy, such as app.log.1 or app-1.log. */
async function* restOfCopy(path: string, cursor: Cursor, began: number): Chunks {
  const folder = dirname(path);
  const copies = unlessRefused(() => readdirSync(folder)) ?? [];
  const newestFirst = copies
    .filter((name) => name.startsWith(parse(path).name) && name !== basename(path))
    .map((name) => ({ path: join(folder, name), stats: unlessRefused(() => statOf(join(folder, name))) }))
    .filter(({ stats }) => stats?.isFile() && stats.ctimeMs >= began)
    .sort((a, b) => Number(b.stats!.mtimeNs - a.stats!.mtimeNs));
  for (const copy of newestFirst) {
    const fd = unlessRefused(() => openSync(copy.path, 'r'));
    if (fd === undefined) continue;
    try {
      let chunk = cursor.read(fd);
      if (chunk === null) continue;
      for (; chunk?.length; chunk = cursor.read(fd)) yield chunk;
      return;
    } finally {
      closeSync(fd);
    }
  }
}

/** A neighbour that cannot be read is only not the copy. */
function unlessRefused<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}

/** A rotation may cut a line in two. Only a JSON object shows by itself that it is whole. */
export function withoutHalfLine(batch: Batch): Batch {
  const last = batch.count - 1;
  if (!batch.unterminated || (!batch.faults?.has(last) && /\{.*\}\s*$/.test(recordText(batch, last)))) return batch;
  const faults = new Map(batch.faults).set(last, 'the file was rotated in the middle of this line');
  return { ...batch, faults };
}
