// A sorted load applies a file's records out of their order, so a place cannot say how far it got. A mark does.
import type { Place } from '../../input/batch.ts';

/** The records up to this time are applied, and of those at this very time, the ones that start up to this offset. */
export interface Mark {
  readonly time: number;
  readonly offset: number;
}

export const covers = (mark: Mark | null, time: number, offset: number): boolean =>
  mark !== null && (time < mark.time || (time === mark.time && offset <= mark.offset));

/** The part of a file that one run set out to sort. Its bookmark keeps it, as JSON, until all of it is applied. */
export interface Stretch {
  readonly start: Place;
  /** An offset. */
  end: number;
  mark: Mark | null;
  /** A hash of how the times were read, since the mark means nothing for others. */
  timing: string;
}
