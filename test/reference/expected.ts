// What a view should hold, and the comparison with what it does hold.
import { inspect } from 'node:util';
import type { Value } from './model.ts';

/** A number of either type, for results that are rounded or estimated. */
export interface Range {
  low: number;
  high: number;
}

export type Expected = Value | Range;

export const isRange = (cell: Expected | undefined): cell is Range => typeof cell === 'object' && cell !== null;

export const around = (centre: number, slack: number): Range => ({ low: centre - slack, high: centre + slack });

/** The view holds `count` of these rows, each at most once. A null count leaves the group unchecked. */
export interface Group {
  rows: Expected[][];
  count: number | null;
}

export interface ExpectedView {
  name: string;
  columns: string[];
  groups: Map<string, Group>;
  groupOf(row: Value[], position: number): string;
  /** Whether the groups, and the rows of each, must come in their order here. */
  ordered?: boolean;
}

export interface Table {
  columns: string[];
  rows: Value[][];
}

function matches(expected: Expected, actual: Value): boolean {
  if (!isRange(expected)) return expected === actual;
  if (actual === null || typeof actual === 'string') return false;
  return Number(actual) >= expected.low && Number(actual) <= expected.high;
}

const show = (value: unknown): string => inspect(value, { breakLength: Infinity });

function describeStray(columns: string[], row: Value[], candidates: Expected[][]): string {
  if (candidates.length !== 1) return `${show(row)} is none of ${show(candidates)}`;
  const wrong = columns.flatMap((column, at) =>
    matches(candidates[0][at], row[at]) ? [] : [`${column} is ${show(row[at])}, not ${show(candidates[0][at])}`],
  );
  return `${wrong.join('; ')} in ${show(row)}`;
}

function differencesInOrder({ columns, groups, groupOf }: ExpectedView, rows: Value[][]): string[] {
  const wanted = [...groups.values()].flatMap((group) => group.rows);
  const judged = rows.filter((row, position) => groups.get(groupOf(row, position))?.count !== null);
  const isRight = (row: Value[], position: number) => wanted[position]?.every((cell, at) => matches(cell, row[at]));
  const stray = judged.findIndex((row, position) => !isRight(row, position));
  return [
    ...(judged.length === wanted.length ? [] : [`${judged.length} rows, not ${wanted.length}`]),
    ...(stray < 0 ? [] : [`row ${stray}: ${describeStray(columns, judged[stray], wanted.slice(stray, stray + 1))}`]),
  ];
}

/** Empty if the table is what the view should hold. */
export function differences(view: ExpectedView, { columns, rows }: Table): string[] {
  if (show(columns) !== show(view.columns))
    return [`${view.name}: columns ${show(columns)}, not ${show(view.columns)}`];
  if (view.ordered) return differencesInOrder(view, rows).map((difference) => `${view.name}: ${difference}`);
  const found: string[] = [];
  const unmatched = new Map([...view.groups].map(([identity, group]) => [identity, [...group.rows]]));
  const counts = new Map<string, number>();
  rows.forEach((row, position) => {
    const identity = view.groupOf(row, position);
    if (view.groups.get(identity)?.count === null) return;
    counts.set(identity, (counts.get(identity) ?? 0) + 1);
    const candidates = unmatched.get(identity) ?? [];
    const match = candidates.findIndex((candidate) => candidate.every((cell, at) => matches(cell, row[at])));
    if (match >= 0) candidates.splice(match, 1);
    else found.push(describeStray(columns, row, candidates));
  });
  for (const [identity, { count }] of view.groups) {
    const actual = counts.get(identity) ?? 0;
    if (count !== null && actual !== count) found.push(`${actual} rows for ${identity}, not ${count}`);
  }
  return found.map((difference) => `${view.name}: ${difference}`);
}
