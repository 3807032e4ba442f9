// Follows a path through its rotations, as a series of files that are each read to their end.
import { existsSync, fstatSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { Failure } from '../../errors.ts';
import { recordText, type Batch } from '../../input/batch.ts';
import { LF } from '../../input/bytes.ts';
import { peek } from '../../input/decode.ts';
import { openChunks, type Origin } from '../chunks.ts';
import { HEAD_BYTES } from '../fingerprint.ts';
import { openInput } from '../inputs.ts';
import { POLL_MS, readGrowing, sight, type Sighting } from './growing-file.ts';
import {
  closeAll,
  isCompressed,
  isRotationOf,
  isSameFile,
  openNeighbours,
  statOf,
  type Neighbour,
} from './rotations.ts';

export interface FollowedFile {
  readonly path: string;
  /** Whoever reads it closes it. */
  readonly origin: Origin;
  /** Why it is read, unless it is the one that was named. */
  readonly reason?: string;
}

/** A file is known by its first bytes, whatever it is called later. */
interface Known {
  head: Buffer;
}

/** So many files of one path are remembered, besides those that are still in its folder. */
const FILES_REMEMBERED = 16;

export class Follower {
  /** Whether it has come to the end of what there was to read. */
  hasCaughtUp = false;
  private known: Known[] = [];
  /** An old rotation of another input is only read. Whatever takes its name later has been read under the other. */
  readonly isOld: boolean;

  constructor(
    readonly path: string,
    allPaths: readonly string[],
    private readonly encoding: string | undefined,
    private readonly signal: AbortSignal,
  ) {
    this.isOld = allPaths.some((other) => isRotationOf(path, other));
  }

  /** Read each file before asking for the next. `wasLast` knows the head of the file where an earlier run stopped. */
  async *files(first: Origin, wasLast?: (head: Uint8Array) => boolean): AsyncGenerator<FollowedFile> {
    const { path, signal } = this;
    if (this.isOld) return yield { path, origin: this.followed(first, false) };
    let isFirstLook = true;
    for (let origin = first, since = 0n; ; origin = openInput(path, this.encoding)) {
      let seen: Sighting;
      let missed: (Neighbour & Known)[];
      do {
        seen = sight(origin.fd);
        missed = await this.unknownRotations(origin, since);
        since = seen.stats.mtimeMs / 1000n;
        if (isFirstLook) {
          const isSameLog = wasLast?.(await headOf(origin)) ?? true;
          const last = isSameLog ? -1 : missed.findLastIndex(({ head }) => wasLast!(head));
          closeAll(missed.slice(0, last < 0 ? missed.length : last));
          missed = last < 0 ? [] : missed.slice(last);
          isFirstLook = false;
        }
        for (const [index, older] of missed.entries()) {
          // The writer may not have left the newest yet.
          const waits = index === missed.length - 1 && !isCompressed(older);
          const reason = `rotated from ${path} before all of it was read`;
          yield { path: older.path, origin: this.followed({ ...origin, fd: older.fd }, waits), reason };
        }
      } while (await this.mayHaveBeenCopied(seen, missed.length > 0));
      const reason = origin === first ? undefined : 'rotated or truncated; reading it from its start';
      yield { path, origin: this.followed(origin, true, seen.start), reason };
      this.hasCaughtUp = true;
      while (!signal.aborted && !existsSync(path)) await setTimeout(POLL_MS);
      if (signal.aborted) return;
    }
  }

  /** Nothing in a file shows that it was copied and truncated while it was empty or others were read. Waits while it is empty. */
  private async mayHaveBeenCopied({ stats, start }: Sighting, othersWereRead: boolean): Promise<boolean> {
    while (!this.signal.aborted) {
      const now = statOf(this.path);
      if (!now || !isSameFile(now, stats)) return false;
      if (othersWereRead || start.length > 0) return othersWereRead;
      if (now.size > 0 || now.mtimeNs !== stats.mtimeNs) return true;
      this.hasCaughtUp = true;
      await setTimeout(POLL_MS);
    }
    return false;
  }

  private followed(origin: Origin, waits: boolean, start?: Buffer): Origin {
    const known: Known = { head: Buffer.alloc(0) };
    this.known.push(known);
    const onEnd = (): void => void (this.hasCaughtUp = true);
    return {
      ...origin,
      follow: {
        read: (signal) => readGrowing(origin.fd, waits ? this.path : undefined, { start, onEnd, signal }),
        saw(chunk) {
          const { head } = known;
          if (head.length < HEAD_BYTES) known.head = Buffer.concat([head, chunk.subarray(0, HEAD_BYTES - head.length)]);
        },
      },
    };
  }

  /** The rotations, oldest first, that were written `since` that second, and are neither `current` nor known. */
  private async unknownRotations(current: Origin, since: bigint): Promise<(Neighbour & Known)[]> {
    const stats = fstatSync(current.fd, { bigint: true });
    const rotations: (Neighbour & Known)[] = [];
    for (const each of openNeighbours(this.path, (other) => isRotationOf(other, this.path)))
      rotations.push({ ...each, head: await headOf({ ...current, fd: each.fd }) });
    const currentHead = await headOf(current);
    const heads = [...this.known.map(({ head }) => head), currentHead];
    const isUnknown = (each: Neighbour & Known): boolean =>
      each.stats.mtimeMs / 1000n >= since &&
      !isSameFile(each.stats, stats) &&
      !heads.some((head) => isSameContent(head, each.head));
    const unknown = new Set<Neighbour & Known>();
    // A file that is being compressed is there twice, and only the plain one is whole.
    for (const each of rotations.toSorted((a, b) => Number(isCompressed(a)) - Number(isCompressed(b)))) {
      if (!isUnknown(each)) continue;
      unknown.add(each);
      heads.push(each.head);
    }
    // A copy of the current file becomes known only when that is read.
    const others = rotations.filter((each) => !isSameFile(each.stats, stats) && !isSameContent(currentHead, each.head));
    this.known = [...others.map(({ head }) => ({ head })), ...this.known.slice(-FILES_REMEMBERED)];
    closeAll(rotations.filter((each) => !unknown.has(each)));
    return rotations.filter((each) => unknown.has(each));
  }
}

/** A file may have grown since it was seen, but a header alone says nothing. */
function isSameContent(seen: Buffer, head: Buffer): boolean {
  const shared = Math.min(seen.length, head.length);
  if (!seen.subarray(0, shared).equals(head.subarray(0, shared))) return false;
  return head.length <= seen.length || seen.indexOf(LF) !== seen.lastIndexOf(LF) || seen.includes('{');
}

/** Empty if it is damaged, as a file is whose compression has just begun. */
async function headOf(origin: Origin): Promise<Buffer> {
  try {
    const [head, rest] = await peek(await openChunks(origin), (bytes) => bytes.length >= HEAD_BYTES);
    await rest[Symbol.asyncIterator]().return?.();
    return Buffer.from(head.subarray(0, HEAD_BYTES));
  } catch (error) {
    if (error instanceof Failure) return Buffer.alloc(0);
    throw error;
  }
}

/** A rotation may cut a line in two. Only a JSON object shows by itself that it is whole. */
export function withoutHalfLine(batch: Batch): Batch {
  const last = batch.count - 1;
  if (!batch.unterminated || (!batch.faults?.has(last) && /\{.*\}\s*$/.test(recordText(batch, last)))) return batch;
  const faults = new Map(batch.faults).set(last, 'the file was rotated in the middle of this line');
  return { ...batch, faults };
}
