import type { CellRing } from './cell-ring.ts';
import type { Aggregation } from './groups/aggregation.ts';
import type { Drift } from './groups/results.ts';
import { NO_COUNTS, type ClosedWindow, type RunningQuery } from './running.ts';

/** A query without a window. It does no work until it is asked. */
export class RingQuery implements RunningQuery {
  readonly counts = NO_COUNTS;
  readonly isIdle = false;
  drift: readonly Drift[] = [];

  constructor(
    private readonly ring: CellRing,
    private readonly aggregate: () => Aggregation,
    private readonly onWindow: (window: ClosedWindow) => void,
  ) {}

  peek(): ClosedWindow {
    const aggregation = this.aggregate();
    for (const { content, first, count } of this.ring.blocks) aggregation.add(content, first, count);
    const [result] = [...aggregation.close(Infinity)];
    this.drift = aggregation.drift;
    return { ...result, cause: 'end', partial: false, coverage: this.ring.coverage };
  }

  end(): void {
    this.onWindow(this.peek());
  }
}
