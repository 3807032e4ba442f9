// What every query in a Pipeline offers. Times are microseconds since 1970.
import type { Hops, Query } from '../../compiler/query.ts';
import type { Drift, WindowResult } from './groups/results.ts';
import type { Coverage } from './ring.ts';

export interface ClosedWindow extends WindowResult {
  /** What closed it: later events, silence, or the end of the input. */
  readonly cause: 'watermark' | 'idle' | 'end';
  /** With a spill: an earlier run had events for it that could not be read again. */
  readonly partial: boolean;
  /** Only for a query over the ring. */
  readonly coverage: Coverage | null;
}

/** Events that did not simply count at their own time. */
export interface Counts {
  /** Dropped, as all of their windows had closed. */
  readonly late: number;
  /** Left out of those of their hopping windows that had closed. */
  readonly partlyLate: number;
  /** From the future, and counted at their arrival. */
  readonly clamped: number;
  /** Dropped for lack of a time. */
  readonly untimed: number;
  /** Counted at their own time, which was far ahead and did not move the clock. */
  readonly leaps: number;
}

export const NO_COUNTS: Counts = { late: 0, partlyLate: 0, clamped: 0, untimed: 0, leaps: 0 };

export interface RunningQuery {
  readonly counts: Counts;
  /** Whether silence is moving its watermark. */
  readonly isIdle: boolean;
  /** Over the ring, it is that of the latest answer. */
  readonly drift: readonly Drift[];
  /** The answer so far: for windows in time, that of the newest events. It closes nothing. */
  peek(): ClosedWindow | null;
}

export const hopsOf = ({ window }: Query): Hops | null => (window === 'all' ? null : window);
