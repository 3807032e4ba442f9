import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';

export const HEAD_BYTES = 4096;

/** Together with their length, this identifies the first bytes of an input. */
export interface Fingerprint {
  /** SHA-256 of the first HEAD_BYTES or fewer: it tells inputs apart. */
  readonly head: string;
  /** CRC-32 of all of them: it shows a change further in, at several gigabytes a second. */
  readonly crc: number;
}

export class Fingerprinter {
  length = 0;
  private readonly hash = createHash('sha256');
  private head: string | undefined;
  private crc = 0;

  add(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    if (this.length < HEAD_BYTES) {
      this.hash.update(bytes.subarray(0, HEAD_BYTES - this.length));
      this.head = undefined;
    }
    this.crc = crc32(bytes, this.crc);
    this.length += bytes.length;
  }

  get value(): Fingerprint {
    return { head: (this.head ??= this.hash.copy().digest('hex')), crc: this.crc };
  }
}

/** The fingerprint of more bytes of an input whose head is complete. */
export const extended = ({ head, crc }: Fingerprint, bytes: Uint8Array): Fingerprint => ({
  head,
  crc: crc32(bytes, crc),
});
