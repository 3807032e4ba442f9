import { compileQuery } from '../../compiler/index.ts';
import { encodeAny } from '../../runtime/engine/events.ts';
import { getter } from '../../runtime/input/paths.ts';
import { Aggregation } from '../../runtime/stream/groups/aggregation.ts';

export const SECOND = 1_000_000;

/** `ts` is in seconds. For `*`, a record may give its own JSON as `line`. */
export function eventsOf(inputs, records) {
  const width = 1 + inputs.length;
  const events = { cells: new Float64Array(records.length * width), texts: [] as string[], wide: new Map() };
  const positions = new Map();
  const positionOf = (text) => positions.get(text) ?? positions.set(text, events.texts.push(text) - 1).get(text);
  const getters = inputs.map(({ path }) =>
    path.length > 0 ? getter(path) : (record) => record.line ?? JSON.stringify(record),
  );
  records.forEach((record, index) => {
    events.cells[index * width] = record.ts * SECOND;
    getters.forEach((get, input) => encodeAny(events, index * width + 1 + input, get(record), positionOf));
  });
  return events;
}

export function aggregating(sql, options = {}) {
  const query = compileQuery(sql);
  const aggregation = new Aggregation(query, query.inputs, options);
  const add = (records) => aggregation.add(eventsOf(query.inputs, records), 0, records.length);
  const close = (second = Infinity) => [...aggregation.close(second * SECOND)];
  return { aggregation, add, close };
}

export function windowsOf(sql, records, options = {}) {
  const { add, close } = aggregating(sql, options);
  add(records);
  return close();
}

export const rowsOf = (sql, records, options = {}) => windowsOf(sql, records, options).flatMap(({ rows }) => rows);

/** Each row after its window's start in seconds. */
export const timed = (windows) => windows.flatMap(({ start, rows }) => rows.map((row) => [start / SECOND, ...row]));

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** Seeded, from 0 to below 1. */
export const random = (seed) => () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
