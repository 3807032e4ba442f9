// A file that is still being written, read until it is rotated. The file that takes its place is another input.
import { fstatSync, readSync, type BigIntStats } from 'node:fs';
import { basename, parse } from 'node:path';
import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Chunks } from '../../input/decode.ts';
import { CHUNK_BYTES, gunzip, readFile } from '../chunks.ts';
import { closeAll, isCompressed, isSameFile, openNeighbours, statOf } from './rotations.ts';

export const POLL_MS = 50;

/** A writer goes on with a renamed file until it is told to reopen, so that file must first be quiet for this long. */
const DRAIN_MS = 1000;

/** A file that is rewritten between two polls may be longer than before, so its last bytes read are compared. */
const REMEMBERED_BYTES = 1024;

/** A place in a file, known by the bytes before it. */
class Cursor {
  private readonly buffer = Buffer.allocUnsafe(REMEMBERED_BYTES + CHUNK_BYTES);
  private before = Buffer.alloc(0);
  private position = 0;

  /** The next bytes, or null if this file does not have the earlier ones. One read gives both, so nothing comes between. */
  read(fd: number): Uint8Array | null {
    const { buffer, before } = this;
    const size = readSync(fd, buffer, 0, buffer.length, this.position - before.length);
    if (size < before.length || !before.equals(buffer.subarray(0, before.length))) return null;
    this.position += size - before.length;
    this.before = Buffer.from(buffer.subarray(Math.max(0, size - REMEMBERED_BYTES), size));
    return new Uint8Array(buffer.buffer, buffer.byteOffset + before.length, size - before.length);
  }

  /** The rest of content that can only be read from its start, or nothing if it lacks the earlier bytes. */
  async *restOf(content: Chunks): Chunks {
    const { before, position } = this;
    let offset = 0;
    for await (const chunk of content) {
      const [from, to] = [position - before.length - offset, position - offset].map((at) => Math.max(0, at));
      const compared = chunk.subarray(from, to);
      const start = offset + from - (position - before.length);
      if (!before.subarray(start, start + compared.length).equals(compared)) return;
      offset += chunk.length;
      if (offset >= position) yield chunk.subarray(to);
    }
  }
}

/** A file as it was at one moment. */
export interface Sighting {
  readonly stats: BigIntStats;
  readonly start: Buffer;
}

export function sight(fd: number): Sighting {
  const stats = fstatSync(fd, { bigint: true });
  const buffer = Buffer.alloc(REMEMBERED_BYTES);
  return { stats, start: buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, 0)) };
}

interface Watch {
  /** What the file started with when its place to resume was looked for. */
  readonly start?: Buffer;
  /** Is called whenever it waits for more. */
  readonly onEnd: () => void;
  readonly signal?: AbortSignal;
}

/**
 * Ends once the file has been truncated, or replaced at `path` and drained, or at an abort. Without a path, it ends
 * with the file.
 */
export async function* readGrowing(fd: number, path: string | undefined, { start, onEnd, signal }: Watch): Chunks {
  const { stats, start: now } = sight(fd);
  if (start && !start.equals(now.subarray(0, start.length))) return;
  const cursor = new Cursor();
  const began = Date.now();
  let quietSince: number | undefined;
  for (let wasDrained = false; !signal?.aborted;) {
    const chunk = cursor.read(fd);
    if (chunk?.length) {
      [quietSince, wasDrained] = [undefined, false];
      yield chunk;
      await setImmediate();
      continue;
    }
    if (path === undefined || (chunk && wasDrained)) return;
    if (chunk === null) return yield* restOfCopy(path, cursor, began);
    const successor = statOf(path);
    // While the new file is empty, the writer may not have moved to it.
    if (successor && successor.size > 0 && !isSameFile(successor, stats)) {
      quietSince ??= performance.now();
      wasDrained = performance.now() - quietSince >= DRAIN_MS;
    } else onEnd();
    await setTimeout(POLL_MS);
  }
}

/** What was written between the last read and a copy-and-truncate is only in the copy, such as app.log.1 or app-1.log. */
async function* restOfCopy(path: string, cursor: Cursor, began: number): Chunks {
  const { name, base } = parse(path);
  const neighbours = openNeighbours(path, (other) => basename(other).startsWith(name) && basename(other) !== base);
  const copies = neighbours.filter(({ stats }) => stats.ctimeMs >= began).reverse();
  try {
    for (const { fd } of copies.filter((copy) => !isCompressed(copy))) {
      let chunk = cursor.read(fd);
      if (chunk === null) continue;
      for (; chunk?.length; chunk = cursor.read(fd)) yield chunk;
      return;
    }
    for (const { fd } of copies.filter(isCompressed)) {
      let isCopy = false;
      for await (const chunk of cursor.restOf(gunzip(readFile({ fd, kind: 'named file' })))) {
        isCopy = true;
        yield chunk;
      }
      if (isCopy) return;
    }
  } finally {
    closeAll(neighbours);
  }
}
