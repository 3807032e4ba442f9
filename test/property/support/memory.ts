// Gives a scenario's events to `Stream`, to a Pipeline behind a reader, and to the `tailq` command.
import assert from 'node:assert/strict';
import { parse } from 'lossless-json';
import { differences, type Expected } from '../../reference/expected.ts';
import { fitsInteger, readInput, readTime, settled } from '../../reference/inputs.ts';
import { outcomeOf, type Limits } from '../../reference/memory.ts';
import { inputsOf, type Counted, type Input, type Query, type Value } from '../../reference/model.ts';
import { canonical } from '../../reference/untyped.ts';
import { UNTYPED_FIELDS } from '../generate/queries.ts';
import type { Scenario } from '../generate/scenarios.ts';
import { assertNone } from './agreement.ts';

/** An event's time, and its value for each of the untyped fields. */
export interface Arrival {
  ts: Input;
  values: Value[];
}

/** Leaves out what has no usable time, and what would be counted at the wall clock's. */
export function arrivalsOf({ policy, steps }: Scenario): Arrival[] {
  const places = UNTYPED_FIELDS.map(({ name }) => inputsOf(policy[0]).findIndex((field) => field.name === name));
  return steps
    .filter(({ ts, inputs }) => inputs && (readTime(ts) ?? Infinity) < Date.now() * 1000)
    .map(({ ts, inputs }) => ({ ts, values: places.map((at) => inputs![at] as Value) }));
}

const JSON_TEXT = /^(true|false|\[1\])$/;

/** NULL is null in some events and absent from others. */
export function objectOf({ ts, values }: Arrival, index: number): object {
  const event = { ts, unread: { cpu: 1, list: ['}', { host: '\\"' }] } };
  UNTYPED_FIELDS.forEach(({ path }, at) => {
    if (values[at] === null && (index + at) % 2 === 0) return;
    const value = JSON_TEXT.test(String(values[at])) ? JSON.parse(String(values[at])) : values[at];
    event[path[0] as string] = path.length === 1 ? value : path[1] === 0 ? [value] : { [path[1]]: value };
  });
  return index % 5 === 4 ? Object.fromEntries(Object.entries(event).reverse()) : event;
}

/** JavaScript prints a large whole double with other digits than its own, and beyond 64 bits those would be text. */
export function digitsOf(number: bigint | number): string {
  const value = settled(number);
  return typeof value === 'number' && Number.isInteger(value) ? value.toExponential() : String(value);
}

function json(value: unknown): string {
  if (typeof value === 'number' || typeof value === 'bigint') return digitsOf(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(json)}]`;
  return `{${Object.entries(value).map(([name, member]) => `${json(name)}:${json(member)}`)}}`;
}

export const jsonLine = (arrival: Arrival, index: number): string => `${json(objectOf(arrival, index))}\n`;

function csvCell(value: Input): string {
  if (typeof value !== 'string') return value === null ? '' : String(settled(value));
  return /^[\w.:+%-]+$/.test(value) ? value : `"${value.replaceAll('"', '""')}"`;
}

export const csvText = (arrivals: Arrival[]): string =>
  [['ts', ...UNTYPED_FIELDS.map(({ name }) => name)], ...arrivals.map(({ ts, values }) => [ts, ...values])]
    .map((row) => `${row.map(csvCell)}\n`)
    .join('');

/** CSV has no types: a cell is a number if it is spelled as one prints. */
export function asInCsv({ ts, values }: Arrival): Arrival {
  const carried = (value: Value): Value => {
    const text = String(settled(value));
    if (value === null || text === '') return null;
    if (/^-?\d+$/.test(text)) return canonical(text);
    return String(Number(text)) === text && Number.isFinite(Number(text)) ? Number(text) : text;
  };
  return { ts, values: values.map(carried) };
}

export function rowsOfJson(lines: string): Record<string, unknown>[] {
  const parseNumber = (digits: string) =>
    /^-?\d+$/.test(digits) && fitsInteger(BigInt(digits)) ? BigInt(digits) : Number(digits);
  return lines
    .split('\n')
    .filter(Boolean)
    .map((line) => parse(line, null, { parseNumber }) as Record<string, unknown>);
}

export interface Answer {
  rows: Record<string, unknown>[];
  drift: { path: string; converted: number; rejected: number; firstRejected: string | null }[];
  late: number;
  partlyLate: number;
}

const cellOf = (value: unknown): Value =>
  typeof value === 'boolean' || Array.isArray(value) ? json(value) : settled(value as Value);

/** JavaScript has no types of number to compare. */
const byValue = (cell: Expected): Expected => (typeof cell === 'number' ? { low: cell, high: cell } : cell);

/** With `isTyped` false, as for CSV, numeric text may or may not count as converted. */
export function assertAnswer(query: Query, arrivals: Arrival[], limits: Limits, answer: Answer, isTyped = true): void {
  const events = arrivals.map(({ ts, values }): Counted => {
    const fields = UNTYPED_FIELDS.map(({ name }, at): [string, Value] => [name, readInput(values[at], 'any') as Value]);
    return { micros: readTime(ts, query.zone)!, fields: new Map([['ts', readTime(ts, query.zone)! / 1e6], ...fields]) };
  });
  const { view, drift, late, partlyLate } = outcomeOf(query, events, limits);
  // Whether such a column shows 200 or "200" depends on what else its field has held.
  const isLoose = view.columns.map((name) =>
    query.items.some((item) => item.name === name && item.expr.type === 'any'),
  );
  const loosened = <Cell>(row: Cell[]) => row.map((cell, at) => (isLoose[at] ? canonical(cell as Value) : cell));
  for (const group of view.groups.values()) group.rows = group.rows.map((row) => loosened(row).map(byValue));
  const rows = answer.rows.map((row) => loosened(Object.values(row).map(cellOf)));
  assertNone(differences(view, { columns: answer.rows[0] ? Object.keys(answer.rows[0]) : view.columns, rows }));

  const reported = answer.drift.map((each) => [each.path, each.converted, each.rejected, each.firstRejected]);
  const comparable = (all: unknown[][]) =>
    all
      .map(([path, converted, rejected, first]) => [path, isTyped ? Number(converted) : 0, Number(rejected), first])
      .filter(([, converted, rejected]) => converted || rejected)
      .sort();
  assert.deepEqual(comparable(reported), comparable(drift));
  assert.deepEqual({ late: answer.late, partlyLate: answer.partlyLate }, { late, partlyLate });
}
