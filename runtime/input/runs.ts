import type { Rows } from './batch.ts';
import type { Reading } from './format.ts';

/**
 * Generated code that reads one record a line, from `start` up to `complete`, into the rows from `row` up to `limit`.
 * Returns the first row that it did not fill, and leaves where it stopped in `stop[0]`.
 */
export type ScanRecords = (
  bytes: Uint8Array,
  view: DataView,
  rows: Rows,
  start: number,
  complete: number,
  row: number,
  limit: number,
  lineOfRowZero: number,
) => number;

/** V8 optimises a function that is called often much sooner and better than one that stays in a long loop. */
const RECORDS_PER_CALL = 64;

/** Reads records from the window's place on, for as long as the scanner takes them. */
export function scanInRuns({ window, builder }: Reading, scanRecords: ScanRecords, stop: Int32Array): void {
  for (let limit = builder.count; builder.count === limit && limit < builder.limit;) {
    const first = builder.count;
    const { bytes, view, at, terminated, line } = window;
    limit = Math.min(builder.limit, first + RECORDS_PER_CALL);
    builder.count = scanRecords(bytes, view, builder.rows, at, terminated, first, limit, line - first);
    window.at = stop[0];
    window.line += builder.count - first;
  }
}
