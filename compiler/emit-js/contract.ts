// What generated code and its host agree on.

/** Cells that hold no plain value. MISSING is NaN, so test it with `Number.isNaN`. */
export const MISSING = NaN;
export const UNUSABLE = Infinity;
export const WIDE = -Infinity;

/** What became of an event. From REFUSED up, the excess is an index into the stream program's `refusals`. */
export const COUNTED = 0;
export const TOO_OLD = 1;
export const NOT_TAKEN = 2;
export const REFUSED = 3;
