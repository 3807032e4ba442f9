import type { DataReader } from 'hyparquet';
import { readRleBitPackedHybrid } from 'hyparquet/src/encoding.js';
import { readVarInt } from 'hyparquet/src/thrift.js';

/** A value of up to so many bits lies within the four bytes from its first. */
const WIDEST = 25;

/** Fills `into` from Parquet's mix of repeated and bit-packed runs, a word at a time where the library takes a byte. */
export function readRuns(reader: DataReader, width: number, into: Int32Array): void {
  if (width === 0) return void into.fill(0);
  if (width > WIDEST) return readRleBitPackedHybrid(reader, width, into, 0);
  const { view } = reader;
  const mask = (1 << width) - 1;
  for (let done = 0; done < into.length;) {
    const header = readVarInt(reader);
    const isPacked = (header & 1) === 1;
    const end = Math.min(into.length, done + (header >>> 1) * (isPacked ? 8 : 1));
    if (isPacked) unpack(view, reader.offset, width, into, done, end);
    else into.fill(wordAt(view, reader.offset) & mask, done, end);
    reader.offset += isPacked ? (header >>> 1) * width : (width + 7) >> 3;
    done = end;
  }
}

function unpack(view: DataView, offset: number, width: number, into: Int32Array, from: number, to: number): void {
  const mask = (1 << width) - 1;
  const lastWord = view.byteLength - 4;
  for (let index = from, at = offset, bit = 0; index < to; index++) {
    into[index] = ((at <= lastWord ? view.getInt32(at, true) : wordAt(view, at)) >>> bit) & mask;
    at += (bit + width) >> 3;
    bit = (bit + width) & 7;
  }
}

/** The first byte must be there; those past the end count as zero. */
function wordAt(view: DataView, at: number): number {
  let word = view.getUint8(at);
  for (let byte = 1; byte < 4 && at + byte < view.byteLength; byte++) word |= view.getUint8(at + byte) << (8 * byte);
  return word;
}

/** Whether the first `count` values are one run of `value`, which is below 256. */
export function startsWithRun({ view, offset }: DataReader, value: number, count: number): boolean {
  const reader = { view, offset };
  const header = readVarInt(reader);
  return (header & 1) === 0 && header >>> 1 >= count && view.getUint8(reader.offset) === value;
}
