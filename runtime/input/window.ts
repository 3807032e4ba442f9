import { countLineEnds, CR, findLineEnd, isLineEnd, LF } from './bytes.ts';

/** The most bytes that a batch covers, unless one record is longer. */
export const SLOT_BYTES = 512 * 1024;

/** Scanners may look this far past the last byte. */
const PADDING = 32;

export const ringBytes = (slots: number): number => slots * SLOT_BYTES + PADDING;

/**
 * The part of the input that is in memory, and the reader's place in it. It moves through the slots of a ring, so that
 * batches can point into the slots behind it. A record that outgrows a slot gets memory of its own.
 */
export class Window {
  readonly ring: { readonly bytes: Uint8Array; readonly view: DataView };
  bytes: Uint8Array;
  view: DataView;
  /** The first byte that is not yet read. */
  at = 0;
  /** The line that `at` is on, from 1. */
  line = 1;
  /** Just past the last line end. */
  terminated = 0;
  end = 0;
  ended = false;
  /** Added to a place here, it gives the offset in the input. */
  offset = 0;
  private slotStart = 0;

  constructor(memory: ArrayBufferLike) {
    this.ring = { bytes: (this.bytes = new Uint8Array(memory)), view: (this.view = new DataView(memory)) };
  }

  get isInRing(): boolean {
    return this.bytes === this.ring.bytes;
  }

  /** The lines before this place are whole. */
  get complete(): number {
    return this.ended ? this.end : this.terminated;
  }

  get room(): number {
    return (this.isInRing ? this.slotStart + SLOT_BYTES : this.bytes.length - PADDING) - this.end;
  }

  /** Bytes that were read straight into place are not copied. */
  append(piece: Uint8Array): void {
    if (piece.buffer !== this.bytes.buffer) this.bytes.set(piece, this.end);
    const last = piece.findLastIndex(isLineEnd);
    if (last >= 0) this.terminated = this.end + last + 1;
    this.end += piece.length;
  }

  /**
   * Drops what has been read, except for one byte: it tells the LF of a CRLF from an empty line. If a batch points into
   * the slot, it `isInUse`, and the next one must be free.
   */
  makeRoom(needed: number, isInUse: boolean): void {
    const { ring } = this;
    const dropped = this.offset + this.at === 0 || this.at === 0 ? this.at : this.at - 1;
    const kept = this.bytes.subarray(dropped, this.end);
    if (isInUse) this.slotStart = (this.slotStart + SLOT_BYTES) % (ring.bytes.length - PADDING);
    // Copying into shared memory is several times faster between addresses that are aligned alike.
    const alignment = dropped & 7;
    let size = SLOT_BYTES;
    while (size < alignment + kept.length + needed) size *= 2;
    if (size === SLOT_BYTES) ({ bytes: this.bytes, view: this.view } = ring);
    else if (this.isInRing || size + PADDING !== this.bytes.length) {
      this.bytes = new Uint8Array(size + PADDING);
      this.view = new DataView(this.bytes.buffer);
    }
    const start = (this.isInRing ? this.slotStart : 0) + alignment;
    this.bytes.set(kept, start);
    const shift = start - dropped;
    this.offset -= shift;
    this.at += shift;
    this.terminated = Math.max(start, this.terminated + shift);
    this.end += shift;
  }

  passByteOrderMark(): void {
    if (this.offset + this.at === 0 && this.end >= 3 && this.view.getUint32(0) >>> 8 === 0xefbbbf) this.at = 3;
  }

  /** Moves to the start of the next line that is not empty, and tells whether all of that line is here. */
  nextLine(): boolean {
    while (this.at < this.end && isLineEnd(this.bytes[this.at])) this.skipTo(this.at + 1);
    return this.at < this.complete;
  }

  lineEnd(from = this.at): number {
    return findLineEnd(this.bytes, from, this.end);
  }

  /** Moves past the line end at `end`, if there is one. */
  passLineEnd(end: number): void {
    this.at = end;
    if (end === this.end) return;
    this.at += this.bytes[end] === CR && end + 1 < this.end && this.bytes[end + 1] === LF ? 2 : 1;
    this.line++;
  }

  skipTo(place: number): void {
    this.line += countLineEnds(this.bytes, this.at, place);
    this.at = place;
  }
}
