// The general way to read a CSV record: find where it ends, and let csv-parse split it.
import { parse } from 'csv-parse/sync';
import { decode, isLineEnd, QUOTE, SPACE, TAB } from '../bytes.ts';
import { MAX_COLUMNS } from '../faults.ts';
import type { Window } from '../window.ts';

export interface Extent {
  /** `open`: the window ends inside a quoted cell. `broken`: text follows a closing quote. */
  readonly quotes: 'closed' | 'open' | 'broken';
  readonly end: number;
  /** It has too many cells to be split. */
  readonly isTooWide?: boolean;
}

/** Finds the end of the record that starts at `from`. Only a quote at the start of a cell opens anything. */
export function findRecord({ bytes, complete }: Window, from: number, delimiter: number): Extent {
  const isPadding = (at: number): boolean =>
    at < complete && bytes[at] !== delimiter && (bytes[at] === SPACE || bytes[at] === TAB);
  const endsCell = (at: number): boolean => at >= complete || bytes[at] === delimiter || isLineEnd(bytes[at]);
  const present = bytes.subarray(0, complete);
  for (let at = from, cells = 1; ; at++, cells++) {
    while (isPadding(at)) at++;
    if (present[at] === QUOTE) {
      do {
        at = present.indexOf(QUOTE, at + 1) + 1;
        if (at === 0) return { quotes: 'open', end: complete };
      } while (present[at] === QUOTE);
      while (isPadding(at)) at++;
      if (!endsCell(at)) return { quotes: 'broken', end: at };
    }
    while (!endsCell(at)) at++;
    if (present[at] !== delimiter) return { quotes: 'closed', end: at, isTooWide: cells > MAX_COLUMNS };
  }
}

/** The cells of one record, with the padding outside quotes removed. Undefined if it is not one record. */
export const splitRecord = ({ bytes }: Window, from: number, to: number, delimiter: number): string[] | undefined =>
  splitText(decode(bytes, from, to), delimiter);

export function splitText(text: string, delimiter: number): string[] | undefined {
  const separator = String.fromCharCode(delimiter);
  if (!text.includes('"')) return text.split(separator).map((cell) => cell.trim());
  try {
    const records = parse(text, { delimiter: separator, trim: true, relax_quotes: true });
    return records.length === 1 ? records[0] : undefined;
  } catch {
    return undefined;
  }
}

export const isEmptyRecord = (cells: readonly string[]): boolean => cells.every((cell) => cell === '');

/** A longer record is no header, and is not worth splitting for what it could show. */
export const LONGEST_SAMPLED = 1024 * 1024;

export interface Sampled {
  readonly cells: readonly string[];
  readonly start: number;
  readonly end: number;
}

/** The records with something in them that start between `from` and `to`, without those that cannot be split. */
export function* sampleRecords(window: Window, from: number, to: number, delimiter: number): Generator<Sampled> {
  for (let start = from; start < to; start++) {
    if (isLineEnd(window.bytes[start])) continue;
    const { quotes, end, isTooWide } = findRecord(window, start, delimiter);
    const cells =
      quotes === 'closed' && !isTooWide && end - start <= LONGEST_SAMPLED
        ? splitRecord(window, start, end, delimiter)
        : undefined;
    if (cells && !isEmptyRecord(cells)) yield { cells, start, end };
    start = quotes === 'closed' && (cells || end - start > LONGEST_SAMPLED) ? end : window.lineEnd(start);
  }
}
