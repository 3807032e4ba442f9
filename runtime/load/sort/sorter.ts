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
type Blocks = Iterator<Block, void> & Iterable<Block>;

interface Run {
  /** How many merges it has been through. */
  readonly level: number;
  readonly blocks: Blocks;
}

export class Sorter {
  /** Add records here, and call `makeRoom` before each. */
  readonly unsorted: BlockBuilder;
  private readonly runs: Run[] = [];

  constructor(
    private readonly plan: ReadPlan,
    private readonly scratch: Scratch,
    private readonly limits = LIMITS,
  ) {
    this.unsorted = new BlockBuilder(plan, limits.runBytes);
  }

  makeRoom(): void {
    if (!this.unsorted.isFull) return;
    const { runs } = this;
    const { fanIn } = this.limits;
    runs.push({ level: 0, blocks: this.spill(this.inOrder(this.unsorted.take())) });
    for (let level = 0; runs.at(-fanIn)?.level === level; level++) {
      const merged = this.merge(runs.splice(-fanIn).map(({ blocks }) => blocks));
      runs.push({ level: level + 1, blocks: this.spill(merged) });
    }
  }

  sorted(): Blocks {
    const last = this.inOrder(this.unsorted.take());
    return this.runs.length === 0 ? last : this.merge([...this.runs.map(({ blocks }) => blocks), last]);
  }

  private *inOrder(block: Block): Blocks {
    const builder = new BlockBuilder(this.plan, this.limits.blockBytes);
    const order = orderOf(block);
    for (let next = 0; next < order.length;) {
      next = fill(builder, block, order, next);
      yield builder.take();
    }
  }

  private spill(blocks: Blocks): Blocks {
    const { scratch } = this;
    const places = Array.from(blocks, (block) => {
      const bytes = serialize(block);
      return [scratch.append(bytes), bytes.length];
    });
    return (function* (): Blocks {
      for (const [at, length] of places) yield deserialize(scratch.read(at, length)) as Block;
    })();
  }

  private *merge(runs: readonly Blocks[]): Blocks {
    const builder = new BlockBuilder(this.plan, this.limits.blockBytes);
    const queue = runs.map((blocks, rank) => new Cursor(blocks, rank)).filter((cursor) => cursor.advance());
    queue.sort((a, b) => (a.precedes(b) ? 1 : -1));
    while (queue.length > 0) {
      drain(queue, builder);
      yield builder.take();
    }
  }
}

/** V8's sort is stable, and takes little more than a pass over input that is nearly in order. */
function orderOf({ count, facts }: Block): number[] {
  const times = new Float64Array(count);
  const order: number[] = [];
  let isInOrder = true;
  for (let row = 0; row < count; row++) {
    times[row] = facts[row * FACTS + TIME];
    isInOrder &&= row === 0 || times[row - 1] <= times[row];
    order.push(row);
  }
  return isInOrder ? order : order.sort((a, b) => (times[a] < times[b] ? -1 : times[a] > times[b] ? 1 : 0));
}

function fill(builder: BlockBuilder, block: Block, order: readonly number[], next: number): number {
  while (next < order.length && !builder.isFull) builder.copy(block, order[next++]);
  return next;
}

/** The queue is kept with the earliest record last. */
function drain(queue: Cursor[], builder: BlockBuilder): void {
  while (queue.length > 0 && !builder.isFull) {
    let place = queue.length - 1;
    const cursor = queue[place];
    builder.copy(cursor.block!, cursor.row);
    if (!cursor.advance()) queue.pop();
    else {
      for (; place > 0 && queue[place - 1].precedes(cursor); place--) queue[place] = queue[place - 1];
      queue[place] = cursor;
    }
  }
}

class Cursor {
  block: Block | undefined;
  row = 0;
  private time = NaN;

  constructor(
    private readonly blocks: Blocks,
    private readonly rank: number,
  ) {}

  /** False at the end. */
  advance(): boolean {
    if (!this.block || ++this.row === this.block.count) {
      this.block = this.blocks.next().value ?? undefined;
      this.row = 0;
      if (!this.block) return false;
    }
    this.time = this.block.facts[this.row * FACTS + TIME];
    return true;
  }

  precedes(other: Cursor): boolean {
    return this.time < other.time || (this.time === other.time && this.rank < other.rank);
  }
}
