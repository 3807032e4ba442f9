import type { Events } from '../../engine/events.ts';
import type { Batch } from '../../input/batch.ts';
import { decode } from '../../input/bytes.ts';
import { cellsPerEvent, type ReadPlan } from '../../input/plan.ts';
import type { Records } from '../../load/intake.ts';
import { FACTS, LINE, TEXT_AT, TEXT_BYTES, TIME, timeOf } from '../../load/sort/block.ts';
import { Scratch } from '../../load/sort/scratch.ts';
import { Sorter } from '../../load/sort/sorter.ts';
import { Refusal } from '../refusal.ts';
import { nextTurn } from './turns.ts';

/** A run may take this many bytes for each of the body's, so that only a very long or odd body goes to disk. */
const RUN_BYTES_PER_BYTE = 4;
const MAX_RUN_BYTES = 32 * 2 ** 20;
const BLOCK_BYTES = 256 * 1024;

/** Collects the batches of one body, and gives their records back in time order. */
export class RequestSorter {
  private sorter: Sorter | undefined;
  private scratch: Scratch | undefined;
  private readonly widths: readonly number[];
  /** An unreadable record takes the time of the one before it. */
  private time = -Number.MAX_VALUE;

  constructor(
    private readonly plan: ReadPlan,
    private readonly body: Uint8Array,
    private readonly folder: string,
  ) {
    this.widths = plan.targets.map(cellsPerEvent);
  }

  /** False if the batch is the whole body and in order, and so has been left to the caller. */
  keep({ count, rows, origin, faults, end }: Batch, events: readonly Events[]): boolean {
    const isWhole = !this.sorter && end.offset >= this.body.length;
    if (isWhole && count <= 1) return false;
    const facts = new Float64Array(count * FACTS);
    let isInOrder = true;
    for (let row = 0, at = 0; row < count; row++, at += FACTS) {
      const time = (faults?.has(row) ? undefined : timeOf(events, this.widths, row)) ?? this.time;
      isInOrder &&= time >= this.time;
      facts[at + TIME] = this.time = time;
      facts[at + LINE] = rows.lines[row];
      facts[at + TEXT_AT] = origin + rows.spans[2 * row];
      facts[at + TEXT_BYTES] = rows.spans[2 * row + 1] - rows.spans[2 * row];
    }
    if (isWhole && isInOrder) return false;
    (this.sorter ??= this.newSorter()).add({ count, facts, events, faults }, 0, count);
    return true;
  }

  async give(apply: (records: Records) => void): Promise<void> {
    for (const { count, facts, events, faults } of this.sorter?.sorted() ?? []) {
      const fact = (row: number, which: number): number => facts[row * FACTS + which];
      apply({
        ...{ from: 0, to: count, events, faults, newest: fact(count - 1, TIME) },
        lineOf: (row) => fact(row, LINE),
        inputOf: () => 'request',
        textOf: (row) => decode(this.body, fact(row, TEXT_AT), fact(row, TEXT_AT) + fact(row, TEXT_BYTES)),
      });
      await nextTurn();
    }
  }

  close(): void {
    this.scratch?.close();
  }

  private newSorter(): Sorter {
    const runBytes = Math.min(MAX_RUN_BYTES, RUN_BYTES_PER_BYTE * this.body.length);
    const onDisk = <T>(work: (scratch: Scratch) => T): T => {
      try {
        return work((this.scratch ??= new Scratch(this.folder)));
      } catch (error) {
        throw new Refusal(503, (error as Error).message);
      }
    };
    return new Sorter(
      this.plan,
      {
        append: (bytes) => onDisk((disk) => disk.append(bytes)),
        read: (at, length) => onDisk((disk) => disk.read(at, length)),
      },
      { runBytes, blockBytes: Math.min(BLOCK_BYTES, runBytes), fanIn: 64 },
    );
  }
}
