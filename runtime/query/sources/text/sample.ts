// Runs of rows from all over a file, so that its order cannot mislead the statistics.
import type { FormatState } from '../../../input/format.ts';
import type { ReadPlan } from '../../../input/plan.ts';
import { readerOf, type TextFile } from './file.ts';
import { allocateRing, allocateSlot, MAX_PIECE_BYTES, parsedOf, PieceParser, type ReadAt, type Slot } from './piece.ts';
import type { Parsed } from './read.ts';

const RUNS = 64;
const ROWS_PER_RUN = 32;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

export class Sampler {
  private readonly parser: PieceParser;
  private readonly slot: Slot;
  private readonly runBytes: number;

  constructor(plan: ReadPlan, state: FormatState, bytesPerRow: number) {
    const setting = { plan, state, ring: allocateRing(1) };
    this.parser = new PieceParser(setting);
    this.slot = allocateSlot(setting, 0);
    this.runBytes = Math.min(MAX_PIECE_BYTES, Math.ceil(ROWS_PER_RUN * bytesPerRow));
  }

  /** Where the runs start among so many bytes. They are not evenly spaced, since rows may repeat evenly too. */
  places(bytes: number): number[] {
    const runs = Math.min(RUNS, Math.ceil(bytes / this.runBytes));
    const stride = Math.max(this.runBytes, bytes / RUNS);
    return Array.from({ length: runs }, (_, run) =>
      Math.floor(run * stride + ((run * GOLDEN_RATIO) % 1) * (stride - this.runBytes)),
    );
  }

  async *at(readAt: ReadAt, places: readonly number[]): AsyncGenerator<Parsed> {
    for (const from of places) {
      const piece = await this.parser.parse(readAt, from, from + this.runBytes, this.slot);
      if (piece) yield parsedOf(piece, this.slot, 0);
    }
  }

  /** `start` is the offset of the first record. */
  async *of(file: TextFile, start: number): AsyncGenerator<Parsed> {
    if (file.isPlain) {
      return yield* this.at(
        readerOf(file.origin.fd),
        this.places(file.size - start).map((place) => start + place),
      );
    }
    for (const block of await this.blocksOf(file, start)) {
      const readAt: ReadAt = (buffer) => block.copy(buffer);
      yield* this.at(readAt, [1]);
    }
  }

  /** Unpacks the whole file, which also tells its size. Whenever there are too many blocks, every second is dropped. */
  private async blocksOf(file: TextFile, start: number): Promise<Buffer[]> {
    let blocks: Buffer[] = [];
    let [offset, next, stride] = [0, Math.max(0, start - 1), this.runBytes];
    for await (const chunk of await file.chunks()) {
      for (; next < offset + chunk.length; next += stride) {
        blocks.push(Buffer.from(chunk.subarray(next - offset, next - offset + 2 * this.runBytes)));
        if (blocks.length > RUNS) [blocks, stride] = [blocks.filter((_, index) => index % 2 === 0), 2 * stride];
      }
      offset += chunk.length;
    }
    file.size = offset;
    return blocks;
  }
}
