// JSON lines can be cut at any line end, so a reader may leave runs of them to another thread.
import type { Batch } from '../batch.ts';
import { BatchBuilder, ONE_AT_A_TIME } from '../builder.ts';
import { retrying } from '../faults.ts';
import type { ReadPlan } from '../plan.ts';
import { Window } from '../window.ts';
import { JsonLines, type JsonState } from './lines.ts';

/** Whole lines that lie in a reader's ring, unread. That reader leaves them out of its count of lines. */
export interface Segment {
  readonly from: number;
  readonly to: number;
  /** As the window had them at `from`. */
  readonly offset: number;
  readonly line: number;
}

/** What is the same for every segment of one input. */
export interface SegmentSetting {
  readonly ring: ArrayBufferLike;
  readonly state: JsonState;
}

/** Reads the segments of one input, in order. */
export class SegmentReader {
  /** How many lines they have had. */
  lines = 0;
  private readonly window: Window;
  private readonly builder: BatchBuilder;
  private readonly format: JsonLines;

  constructor(plan: ReadPlan, { ring, state }: SegmentSetting) {
    const window = (this.window = new Window(ring));
    const builder = (this.builder = new BatchBuilder(plan, window, ONE_AT_A_TIME));
    this.format = new JsonLines({ plan, window, builder }, state);
  }

  async read({ from, to, offset, line }: Segment, emit: (batch: Batch) => void | Promise<void>): Promise<void> {
    const { window, builder } = this;
    Object.assign(window, { at: from, terminated: to, end: to, offset, line: line + this.lines });
    while (window.at < to) {
      await retrying(() => this.format.read());
      if (builder.count === 0) break;
      await emit(builder.build(true));
      builder.begin();
    }
    this.lines = window.line - line;
  }
}
