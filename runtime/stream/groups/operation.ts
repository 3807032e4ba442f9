import type { Events } from '../../engine/events.ts';
import type { Pane } from './panes.ts';
import type { Tally, WindowResult } from './results.ts';

/** What a query does with its events: it groups them or it selects them. */
export interface Operation {
  add(events: Events, from: number, to: number, tally: Tally): void;
  /** The window that has this start, so far. */
  read(start: number, tally: Tally): Omit<WindowResult, 'start' | 'end' | 'place' | 'zone'>;
  /** Forgets a pane that has closed. */
  release(pane: Pane): void;
}

export interface AggregationOptions {
  /** A window's further keys share one row. */
  readonly maxGroups?: number;
  /** Keeps only so many keys of each window: those with the most events. */
  readonly top?: number;
}
