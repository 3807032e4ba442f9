// What a filter says of the values of a column, so that a scan can pass over the parts of a table that have none of them.
import type { Expression } from '../../grammar/syntax.ts';
import { compareText } from '../emit-js/support/index.ts';
import { variablesOf } from '../ir/expr.ts';
import type { Column, Predicate, TableQuery } from '../tables.ts';
import { parseNumber } from '../values/number.ts';
import { toTime } from '../values/time.ts';
import { spellsDate } from '../check/time-test.ts';

export type Bound = number | bigint | string;

/** Both ends are included, and one that is missing is open. */
export interface Extent {
  readonly low?: Bound;
  readonly high?: Bound;
}

/** The filter drops every row whose value is outside of it, or NULL. */
export interface Bounds extends Extent {
  readonly column: Column;
}

/** Whatever their offsets, the dates that two spellings of one time start with are closer than this. */
const SPELLING_MS = 3 * 86_400_000;

const isBelow = (a: Bound | undefined, b: Bound | undefined): boolean =>
  a !== undefined && b !== undefined && (typeof a === 'string' ? compareText(a, b as string) < 0 : a < (b as number));

export const overlap = (a: Extent, b: Extent): boolean => !isBelow(a.high, b.low) && !isBelow(b.high, a.low);

/** The values of a column that can equal a constant. */
function extentOf(node: Expression, { type }: Column): Required<Extent> | undefined {
  if (node.kind === 'number' && (type === 'integer' || type === 'real')) {
    const value = parseNumber(node.digits)!;
    return typeof value === 'bigint' && /[.e]/i.test(node.digits) ? undefined : { low: value, high: value };
  }
  if (node.kind !== 'text' || type !== 'text') return undefined;
  const time = spellsDate(node.value) ? toTime(node.value)! / 1000 : undefined;
  if (time === undefined) return { low: node.value, high: node.value };
  const [low, high] = [time - SPELLING_MS, time + SPELLING_MS].map((ms) => new Date(ms).toISOString().slice(0, 10));
  return { low, high };
}

export function boundsOf({ node, expr }: Predicate, query: TableQuery): Bounds[] {
  if (node.kind !== 'operator' || !/^(=|[<>]=?|in|between)$/.test(node.operator)) return [];
  const isMirrored = /^[=<>]/.test(node.operator) && node.operands[0].kind !== 'path';
  const [subject, ...others] = isMirrored ? node.operands.toReversed() : node.operands;
  const used = query.columnAt(subject);
  // With windows, a bare `ts` is the time in seconds and not the column.
  const column = used && variablesOf(expr).has(used.name) ? used.column : undefined;
  const extents = others.flatMap((other) => (column && extentOf(other, column)) ?? []);
  if (!column || extents.length < others.length) return [];
  const low = extents.map(({ low }) => low).reduce((a, b) => (isBelow(b, a) ? b : a));
  const high = extents.map(({ high }) => high).reduce((a, b) => (isBelow(a, b) ? b : a));
  if (!/^[<>]/.test(node.operator)) return [{ column, low, high }];
  return [node.operator.startsWith('>') === isMirrored ? { column, high } : { column, low }];
}
