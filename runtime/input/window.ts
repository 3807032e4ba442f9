import { countLineEnds, CR, findLineEnd, isLineEnd, LF } from './bytes.ts';

export const WINDOW_BYTES = 256 * 1024;

/** Scanners may look this far past the last byte. */
const PADDING = 32;

/** The part of the input that is in memory, and the reader's place in it. */
export class Window {
  bytes = new Uint8Array(WINDOW_BYTES + PADDING);
  view = new DataView(this.bytes.buffer);
  /** The first byte that is not yet read. */
  at = 0;
  /** The line that `at` is on, from 1. */
  line = 1;
  /** Just past the last line end. */
  terminated = 0;
  end = 0;
  ended = false;
  /** How many bytes of the input came before `bytes[0]`. */
  offset = 0;

  /** The lines before this place are whole. */
  get complete(): number {
    return this.ended ? this.end : this.terminated;
  }

  get room(): number {
    return this.bytes.length - PADDING - this.end;
  }

  append(piece: Uint8Array): void {
    this.bytes.set(piece, this.end);
    const last = piece.findLastIndex(isLineEnd);
    if (last >= 0) this.terminated = this.end + last + 1;
    this.end += piece.length;
  }

  /** Drops what has been read, except for one byte: it tells the LF of a CRLF from an empty line. */
  makeRoom(needed: number): void {
    const dropped = Math.max(0, this.at - 1);
    const kept = this.bytes.subarray(dropped, this.end);
    let size = WINDOW_BYTES;
    while (size < kept.length + needed) size *= 2;
    if (size + PADDING !== this.bytes.length) {
      this.bytes = new Uint8Array(size + PADDING);
      this.view = new DataView(this.bytes.buffer);
    }
    this.bytes.set(kept);
    this.offset += dropped;
    this.at -= dropped;
    this.terminated = Math.max(0, this.terminated - dropped);
    this.end -= dropped;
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
