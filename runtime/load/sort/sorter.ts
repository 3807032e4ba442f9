// A stable merge sort by time. Runs that do not fit the memory go to the scratch file.
import { deserialize, serialize } from 'node:v8';
import type { ReadPlan } from '../../input/plan.ts';
import { BlockBuilder, FACTS, TIME, type Block } from './block.ts';
import type { Scratch } from './scratch.ts';

export interface SortLimits {
  readonly runBytes: number;
  readonly blockBytes: number;
  /** How many runs are merged at once, each with one block in memory. */
  readonly fanIn: number;
}

const LIMITS: SortLimits = { runBytes: 64 * 2 ** 20, blockBytes: 512 * 1024, fanIn: 64 };

/** Blocks in time order. Each is good until the next is asked for. */
type Blocks = Generator<Block, undefined>;

interface Run {
  /** How many merges it has been through. */
  readonly level: number;
  readonly blocks: Blocks;
}

const timeAt = ({ facts }: Block, row: number): number => facts[row * FACTS + TIME];

export class Sorter {
  private readonly unsorted: BlockBuilder;
  private readonly runs: Run[] = [];

  constructor(
    private readonly plan: ReadPlan,
    private readonly scratch: Pick<Scratch, 'append' | 'read'>,
    private readonly limits = LIMITS,
  ) {
    // The records that fill a run overshoot it a little.
    this.unsorted = new BlockBuilder(plan, 1.25 * limits.runBytes);
  }

  add(source: Block, from: number, to: number): void {
    const { unsorted, runs } = this;
    const { runBytes, fanIn } = this.limits;
    if (unsorted.bytes >= runBytes) {
      runs.push({ level: 0, blocks: this.spill(this.inOrder(unsorted, this.builder())) });
      for (let level = 0; runs.at(-fanIn)?.level === level; level++) {
        const merged = this.merge(runs.splice(-fanIn).map(({ blocks }) => blocks));
        runs.push({ level: level + 1, blocks: this.spill(merged) });
      }
    }
    unsorted.append(source, from, to);
  }

  sorted(): Blocks {
    const last = this.inOrder(this.unsorted, this.builder());
    return this.runs.length === 0 ? last : this.merge([...this.runs.map(({ blocks }) => blocks), last]);
  }

  private builder(): BlockBuilder {
    return new BlockBuilder(this.plan, this.limits.blockBytes);
  }

  private *inOrder(unsorted: BlockBuilder, output: BlockBuilder): Blocks {
    const step = Math.ceil((unsorted.count * this.limits.blockBytes) / unsorted.bytes);
    const block = unsorted.take();
    const order = orderOf(block);
    for (let from = 0; from < order.length; from += step) yield output.pick(block, order.subarray(from, from + step));
  }

  private spill(blocks: Blocks): Blocks {
    const { scratch } = this;
    const compact = this.builder();
    const places = Array.from(blocks, (block) => {
      compact.append(block, 0, block.count);
      const bytes = serialize(compact.take());
      return [scratch.append(bytes), bytes.length];
    });
    return (function* (): Blocks {
      for (const [at, length] of places) yield deserialize(scratch.read(at, length)) as Block;
    })();
  }

  /** Each step sorts what cannot come after the block that ends first. Among equal times, an earlier run comes first. */
  private *merge(runs: readonly Blocks[]): Blocks {
    const [front, output] = [this.builder(), this.builder()];
    let cursors = runs.map((blocks) => ({ blocks, block: blocks.next().value, row: 0 }));
    while ((cursors = cursors.filter(({ block }) => block)).length > 0) {
      const ends = cursors.map(({ block }) => timeAt(block!, block!.count - 1));
      const bound = Math.min(...ends);
      const first = ends.indexOf(bound);
      const shares = cursors.map(({ block, row }, rank) => {
        while (row < block!.count && (timeAt(block!, row) < bound || (timeAt(block!, row) === bound && rank <= first)))
          row++;
        return row;
      });
      const takers = cursors.filter(({ row }, rank) => shares[rank] > row);
      if (takers.length === 1 && takers[0].row === 0) yield takers[0].block!;
      else {
        cursors.forEach(({ block, row }, rank) => shares[rank] > row && front.append(block!, row, shares[rank]));
        yield* this.inOrder(front, output);
      }
      cursors.forEach((cursor, rank) => {
        cursor.row = shares[rank];
        if (cursor.row === cursor.block!.count) [cursor.block, cursor.row] = [cursor.blocks.next().value, 0];
      });
    }
  }
}

/** The rows by time, by a merge sort. It is several times as fast as `sort`, which calls back for each comparison. */
function orderOf(block: Block): Int32Array {
  const { count } = block;
  const [order, spareOrder] = [new Int32Array(count), new Int32Array(count)];
  const [times, spareTimes] = [new Float64Array(count), new Float64Array(count)];
  for (let row = 0; row < count; row++) times[(order[row] = row)] = timeAt(block, row);
  for (let length = 1; length < count; length *= 2)
    for (let middle = length; middle < count; middle += 2 * length)
      if (times[middle - 1] > times[middle])
        mergeAt(times, order, spareTimes, spareOrder, middle - length, middle, Math.min(count, middle + length));
  return order;
}

/** Only the part where the two halves overlap is moved, so input that is nearly in order costs little. */
function mergeAt(
  times: Float64Array,
  order: Int32Array,
  spareTimes: Float64Array,
  spareOrder: Int32Array,
  start: number,
  middle: number,
  end: number,
): void {
  let left = middle;
  let waiting = 0;
  for (const least = times[middle]; left > start && times[left - 1] > least; waiting++) {
    spareTimes[waiting] = times[--left];
    spareOrder[waiting] = order[left];
  }
  for (let right = middle; waiting > 0; left++) {
    if (right < end && times[right] < spareTimes[waiting - 1]) {
      times[left] = times[right];
      order[left] = order[right++];
    } else {
      times[left] = spareTimes[--waiting];
      order[left] = spareOrder[waiting];
    }
  }
}
