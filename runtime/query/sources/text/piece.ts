// Parses the lines of any range of a file by themselves, on the bet that the first of them starts a record.
import { isUtf8 } from 'node:buffer';
import { Failure } from '../../../errors.ts';
import type { Batch, Rows } from '../../../input/batch.ts';
import { allocateRows, BatchBuilder, ONE_AT_A_TIME } from '../../../input/builder.ts';
import { LF } from '../../../input/bytes.ts';
import { retrying } from '../../../input/faults.ts';
import type { Format, FormatState } from '../../../input/format.ts';
import { PackedNumbers } from '../../../input/packed.ts';
import type { ReadPlan } from '../../../input/plan.ts';
import { continued } from '../../../input/recognise.ts';
import { Window } from '../../../input/window.ts';
import type { Parsed } from './read.ts';

/** So that a piece is still in the processor's cache when it is parsed. */
export const MAX_PIECE_BYTES = 256 * 1024;
/** A piece's last line is looked for so far past its range. */
const OVERHANG_BYTES = 8 * 1024;
const SPARE_FROM = 1 + MAX_PIECE_BYTES + OVERHANG_BYTES;
/** Scanners look a little past the last byte. */
const PADDING = 63;
const SLOT_BYTES = SPARE_FROM + MAX_PIECE_BYTES + PADDING;

/** The memory of one piece. */
export interface Slot {
  /** Of its bytes, in the ring. */
  readonly start: number;
  readonly rows: Rows;
  readonly textSpans: Int32Array;
}

/** What is the same for every piece of a scan, as plain data that can cross threads. */
export interface Setting {
  readonly plan: ReadPlan;
  readonly state: FormatState;
  readonly ring: Uint8Array;
}

/** The lines that start in a range, or the first of them. Its batch counts lines from 0, and ends at a record's end. */
export interface Piece {
  readonly start: number;
  readonly batch: Omit<Batch, 'rows'>;
  readonly texts: number;
}

export type ReadAt = (buffer: Uint8Array, position: number) => number;

const shared = (bytes: number): SharedArrayBuffer => new SharedArrayBuffer(bytes);

export const allocateRing = (slots: number): Uint8Array => new Uint8Array(shared(slots * SLOT_BYTES));

export function allocateSlot({ plan, ring }: Setting, index: number): Slot {
  const rows = allocateRows(plan, ring, shared);
  return { start: index * SLOT_BYTES, rows, textSpans: new Int32Array(shared(rows.cells[0].byteLength)) };
}

export const parsedOf = ({ batch, texts }: Piece, { rows, textSpans }: Slot, linesBefore: number): Parsed => ({
  batch: { ...batch, rows },
  texts: { bytes: rows.bytes, spans: textSpans, length: texts },
  linesBefore,
});

export class PieceParser {
  private readonly window: Window;
  private readonly texts: PackedNumbers;
  private readonly builder: BatchBuilder;
  private format: Format | undefined;

  constructor(private readonly setting: Setting) {
    const { plan, state, ring } = setting;
    this.window = new Window(ring.buffer);
    this.texts = new PackedNumbers(ring, state.format === 'jsonl');
    this.builder = new BatchBuilder(plan, this.window, ONE_AT_A_TIME, this.texts);
  }

  /** Undefined where the range is left to a reader that goes through the file in order. One call at a time. */
  async parse(readAt: ReadAt, from: number, to: number, slot: Slot): Promise<Piece | undefined> {
    const { window, builder, texts, setting } = this;
    const first = Math.max(0, from - 1);
    const room = Buffer.from(setting.ring.buffer, slot.start, to - first + OVERHANG_BYTES);
    const bytes = room.subarray(0, readAt(room, first));
    const start = from === 0 ? 0 : bytes.indexOf(LF) + 1;
    const end = bytes.indexOf(LF, to - 1 - first) + 1 || bytes.lastIndexOf(LF) + 1;
    const lines = bytes.subarray(start, end);
    if (lines.length === 0 || lines.includes(0) || !isUtf8(lines)) return undefined;

    const limit = slot.start + end;
    Object.assign(window, {
      at: slot.start + start,
      terminated: limit,
      end: limit,
      offset: first - slot.start,
      line: 0,
    });
    texts.restart(slot.textSpans, slot.start + SPARE_FROM, slot.start + SLOT_BYTES - PADDING);
    builder.begin(slot.rows);
    const format = (this.format ??= await continued({ plan: setting.plan, window, builder }, setting.state));
    try {
      await retrying(() => format.read(false));
    } catch (error) {
      if (error instanceof Failure) return undefined;
      throw error;
    }
    const { rows: _, ...batch } = builder.build(true);
    return { start: first + start, batch, texts: texts.count };
  }
}
