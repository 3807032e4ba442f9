// What a stream gives its caller, as plain data.
import { pathText } from '../../../compiler/check/names.ts';
import { isoTime } from '../../read/iso-time.ts';
import { JsonText, type Drift, type Value } from '../../stream/groups/results.ts';
import type { ClosedWindow } from '../../stream/running.ts';
import { parseJson } from './json.ts';

export type StreamValue = string | number | bigint | boolean | null | object;

/** `window_start` if the query has windows in time, the select list, and `partial: true` where a spill says so. */
export type StreamRow = Record<string, StreamValue>;

/** Text where a number was wanted. */
export interface DriftReport {
  readonly path: string;
  readonly converted: number;
  readonly rejected: number;
  readonly firstRejected: string | null;
}

/** A path that no event had a value for. */
export interface AbsentPath {
  readonly path: string;
  /** The most similar one that was seen. */
  readonly nearest: string | null;
}

/** What to know beside an answer. */
export interface Findings {
  readonly drift: DriftReport[];
  readonly absent: AbsentPath[];
  /** Keys that were folded into `__other__`, summed over the windows. */
  readonly folded: number;
  /** With `top`: no key in any window lacks more events than this. */
  readonly topError: number;
}

export function plain(value: Value): StreamValue {
  if (typeof value !== 'object' || value === null) return value;
  return value instanceof JsonText ? (parseJson(value.text) as StreamValue) : String(value);
}

export function rowsOf<Row>({ start, zone, columns, rows, partial }: ClosedWindow): Row[] {
  const before = Number.isFinite(start) ? [['window_start', isoTime(start, zone)]] : [];
  const after = partial ? [['partial', true]] : [];
  return rows.map(
    (row) =>
      Object.fromEntries([...before, ...row.map((value, index) => [columns[index], plain(value)]), ...after]) as Row,
  );
}

export const driftReports = (drift: readonly Drift[]): DriftReport[] =>
  drift.map(({ input, ...counts }) => ({ path: pathText(input.path), ...counts }));
