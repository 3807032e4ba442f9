import type { Pane } from './panes.ts';
import type { Folded, Trimmed } from './results.ts';

/** The summaries of one window. */
export interface Gathered {
  readonly rows: readonly number[];
  /** The row of the keys that found no room. */
  readonly other: number | null;
  readonly folded: Folded | null;
  readonly trimmed: Trimmed | null;
  /** The rows that were made for it, to be discarded once it is read. */
  readonly scratch: readonly number[];
}

/** A way of keeping a bound on the groups of a window. */
export interface Room {
  /** The row for an event whose group has none in the pane. */
  admit(pane: Pane, group: number): number;
  /** Leaves the panes as they are. */
  gather(panes: readonly Pane[], end: number): Gathered;
  /** Forgets a pane that has closed. */
  release(pane: Pane): void;
}
