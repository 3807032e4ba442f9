import { crc32 } from 'node:zlib';
import type { Store } from '../store/store.ts';
import { HEAD_BYTES } from './fingerprint.ts';

/**
 * The CRCs of a load's bookmarks that end within the head, by length. No index can find those from a file that has
 * grown, so they are read once for all the inputs.
 */
export class ShortBookmarks {
  private readonly crcs: (Set<number> | undefined)[] = [];

  constructor(store: Store, load: string) {
    const short = store.prepare('SELECT length, crc FROM _precomputing_inputs WHERE load = ? AND length <= ?');
    for (const [length, crc] of short.rows([load, HEAD_BYTES])) this.add(Number(length), Number(crc));
  }

  add(length: number, crc: number): void {
    if (length <= HEAD_BYTES) (this.crcs[length] ??= new Set()).add(crc);
  }

  /** The lengths at which content that starts with these bytes may have a bookmark, longest first. */
  lengthsIn(head: Uint8Array): number[] {
    const lengths: number[] = [];
    for (let length = 1, from = 0, crc = 0; length <= Math.min(head.length, HEAD_BYTES); length++) {
      const known = this.crcs[length];
      if (!known) continue;
      crc = crc32(head.subarray(from, length), crc);
      from = length;
      if (known.has(crc)) lengths.unshift(length);
    }
    return lengths;
  }
}
