// The newest events, for queries without a window. They lie in blocks, whose content is the owner's business.

export type RingLimit = { readonly events: number } | { readonly bytes: number };

export const DEFAULT_RING: RingLimit = { events: 50_000 };

/** What an answer from the ring covers. */
export interface Coverage {
  readonly events: number;
  /** Older events that the ring no longer holds. */
  readonly missing: number;
  /** The earliest and latest time in microseconds, or null if no event has one. */
  readonly first: number | null;
  readonly last: number | null;
}

export const BLOCK_EVENTS = 1024;

/** A block is let go only as a whole, so one of large events ends early. */
const BLOCK_BYTES = 1024 * 1024;

export class Block<Content> {
  count = 0;
  bytes = 0;
  /** The rows before this one have left the ring. */
  first = 0;
  readonly times = new Float64Array(BLOCK_EVENTS);
  readonly sizes = new Float64Array(BLOCK_EVENTS);

  constructor(public content: Content) {}
}

export class Ring<Content> {
  /** Oldest first. The last one has room: put an event into its row `count`, then call `add`. */
  readonly blocks: Block<Content>[];
  newest: Block<Content>;
  /** False for a ring of size 0, which only counts. */
  readonly hasRoom: boolean;
  private spare: Block<Content> | undefined;
  private events = 0;
  private bytes = 0;
  private missing = 0;
  private readonly maxEvents: number;
  private readonly maxBytes: number;

  /** `emptyContent` may reuse the memory of a block that has left. */
  constructor(
    limit: RingLimit,
    private readonly emptyContent: (used?: Block<Content>) => Content,
  ) {
    this.maxEvents = 'events' in limit ? limit.events : Infinity;
    this.maxBytes = 'bytes' in limit ? limit.bytes : Infinity;
    this.hasRoom = this.maxEvents > 0 && this.maxBytes > 0;
    this.newest = new Block(emptyContent());
    this.blocks = [this.newest];
  }

  add(time: number, size: number): void {
    const block = this.newest;
    block.times[block.count] = time;
    block.sizes[block.count++] = size;
    block.bytes += size;
    this.events++;
    this.bytes += size;
    if (block.count === BLOCK_EVENTS || block.bytes >= BLOCK_BYTES) this.startBlock();
    while (this.events > this.maxEvents || this.bytes > this.maxBytes) this.dropOldest();
  }

  /** How many events have been added. */
  get total(): number {
    return this.events + this.missing;
  }

  get coverage(): Coverage {
    let [first, last] = [Infinity, -Infinity];
    for (const block of this.blocks) {
      for (const time of block.times.subarray(block.first, block.count)) {
        if (Number.isFinite(time)) [first, last] = [Math.min(first, time), Math.max(last, time)];
      }
    }
    const { events, missing } = this;
    return first > last ? { events, missing, first: null, last: null } : { events, missing, first, last };
  }

  private startBlock(): void {
    const content = this.emptyContent(this.spare);
    const block = this.spare ?? new Block(content);
    block.content = content;
    block.count = block.bytes = block.first = 0;
    this.spare = undefined;
    this.blocks.push((this.newest = block));
  }

  private dropOldest(): void {
    while (this.blocks[0].first === this.blocks[0].count) this.spare = this.blocks.shift();
    const oldest = this.blocks[0];
    this.bytes -= oldest.sizes[oldest.first++];
    this.events--;
    this.missing++;
  }
}
