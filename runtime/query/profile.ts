import type { Plan } from '../../compiler/plan/plan.ts';

const MOST_ROWS_PER_RUN = 2048;

interface Measure {
  rows: number;
  selfMs: number;
  wasStopped: boolean;
}

/** The rows and the time of each operator. One has its turn at a time. */
export class Profile {
  /** How many rows an operator gives before the next has its turn. */
  readonly rowsPerRun: number;
  private readonly measures = new Map<Plan, Measure>();
  private current: Measure | undefined;
  private since = 0;

  /** Operators should not run far past the rows that a LIMIT needs. */
  constructor(private readonly rowsNeeded: number) {
    this.rowsPerRun = Math.max(1, Math.min(rowsNeeded, MOST_ROWS_PER_RUN));
  }

  readonly of = (plan: Plan): Measure => {
    if (!this.measures.has(plan)) this.measures.set(plan, { rows: 0, selfMs: 0, wasStopped: this.rowsNeeded === 0 });
    return this.measures.get(plan) as Measure;
  };

  /** Returns whose turn it was. */
  turnTo(measure: Measure | undefined): Measure | undefined {
    const [before, now] = [this.current, performance.now()];
    if (before) before.selfMs += now - this.since;
    [this.current, this.since] = [measure, now];
    return before;
  }
}
