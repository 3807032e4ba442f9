import type { Events } from './events.ts';

interface Run {
  readonly stream: number;
  readonly width: number;
  readonly texts: string[];
  readonly wide: Map<number, bigint>;
  readonly late: Events['late'];
  /** The wall clock that its events were judged by. */
  readonly now: number;
  readonly start: number;
  end: number;
}

const FIRST_CELLS = 2 ** 14;
const USUAL_CELLS = 2 ** 19;
const CAPACITY_CELLS = 2 ** 22;
const CAPACITY_RUNS = 2 ** 14;
/** What fewer cells than this are copied by, since making a view of them costs more. */
const LOOP_BELOW = 64;

/** Copies of the events since the last checkpoint, for applying again if another connection writes first. */
export class ReplayLog {
  private cells = new Float64Array(FIRST_CELLS);
  private runs: Run[] = [];
  private used = 0;

  get isEmpty(): boolean {
    return this.runs.length === 0;
  }

  get isLong(): boolean {
    return this.used >= USUAL_CELLS;
  }

  /** False, and nothing is kept, if they do not fit. */
  keep(
    stream: number,
    width: number,
    { cells, texts, wide, late }: Events,
    from: number,
    to: number,
    now: number,
  ): boolean {
    const [first, size] = [from * width, (to - from) * width];
    if (this.used + size > CAPACITY_CELLS || this.runs.length === CAPACITY_RUNS) return false;
    late?.detach();
    if (this.used + size > this.cells.length) this.grow(this.used + size);
    let run = this.runs.at(-1);
    if (run?.stream !== stream || run.texts !== texts || run.late !== late || run.now !== now) {
      this.runs.push((run = { stream, width, texts, late, wide: new Map(), now, start: this.used, end: this.used }));
    }
    if (size >= LOOP_BELOW) this.cells.set(cells.subarray(first, first + size), this.used);
    else for (let at = 0; at < size; at++) this.cells[this.used + at] = cells[first + at];
    for (let at = 0; wide.size > 0 && at < size; at++) {
      const integer = wide.get(first + at);
      if (integer !== undefined) run.wide.set(this.used - run.start + at, integer);
    }
    run.end = this.used += size;
    return true;
  }

  /** In large steps, since the part that is never reached takes no memory. But V8 counts it, so small loads do without. */
  private grow(needed: number): void {
    const { cells } = this;
    (this.cells = new Float64Array(needed <= 2 * USUAL_CELLS ? 2 * USUAL_CELLS : CAPACITY_CELLS)).set(cells);
  }

  replay(apply: (stream: number, events: Events, count: number, now: number) => void): void {
    for (const { stream, width, texts, wide, late, now, start, end } of this.runs) {
      apply(stream, { cells: this.cells.subarray(start, end), texts, wide, late }, (end - start) / width, now);
    }
  }

  clear(): void {
    this.runs = [];
    this.used = 0;
  }
}
