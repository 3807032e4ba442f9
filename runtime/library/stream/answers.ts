import type { Query } from '../../../compiler/query.ts';
import type { ClosedWindow, RunningQuery, Subscription } from '../../stream/pipeline.ts';
import type { Spill } from '../../stream/spill/spill.ts';
import type { Lane } from './lane.ts';
import { Outbox } from './outbox.ts';
import { driftReports, type Findings } from './rows.ts';

/** Collects what one query gives. */
export class Answers implements Subscription {
  readonly outbox = new Outbox<ClosedWindow>();
  latest: ClosedWindow | null = null;
  /** Set when its lane starts. */
  running!: RunningQuery;
  lane!: Lane;
  private folded = 0;
  private topError = 0;

  constructor(
    readonly query: Query,
    readonly spill?: Spill,
  ) {}

  readonly onWindow = (window: ClosedWindow): void => {
    this.latest = window;
    this.folded += window.folded?.keys ?? 0;
    this.topError = Math.max(this.topError, window.trimmed?.error ?? 0);
    if (window.rows.length > 0) this.outbox.push(window, window.rows.length);
  };

  join(lane: Lane, index: number): void {
    this.lane = lane;
    this.running = lane.pipeline.queries[index];
  }

  get findings(): Findings {
    const { folded, topError } = this;
    return { drift: driftReports(this.running.drift), absent: this.lane.absentFrom(this.query), folded, topError };
  }
}
