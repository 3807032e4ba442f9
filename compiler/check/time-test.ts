// Comparisons of times, which as text would depend on how each of them is spelled.
import type { Expression, Path } from '../../grammar/syntax.ts';
import { timeKey } from '../emit-js/support/time.ts';
import { asAny } from '../ir/any.ts';
import { apply, type Expr, isLiteral, literal } from '../ir/expr.ts';
import { toTime } from '../values/time.ts';
import { UTC, type Zone } from '../values/zone.ts';

const COMPARISON = /^([=<>]+|in|between)$/;

export const spellsDate = (text: unknown): text is string =>
  typeof text === 'string' && /^\d{4}-/.test(text) && toTime(text) !== undefined;

/** Whether it compares a stream's time with ISO text. */
export function isTimeTest(node: Expression, isTime: (path: Path) => boolean): boolean {
  if (node.kind !== 'operator' || !COMPARISON.test(node.operator)) return false;
  const others = node.operands.filter((operand) => operand.kind !== 'text' || !spellsDate(operand.value));
  return others.length === 1 && others[0].kind === 'path' && isTime(others[0].path);
}

const isNumber = (expr: Expr): boolean => expr.type !== 'text' && expr.type !== 'any' && !isLiteral(expr, null);

/**
 * Tables have their times as text. Where one of some compared values is an ISO time, or a column that `holdsTimes`,
 * this gives each in one spelling.
 */
export function inOneSpelling(exprs: Expr[], holdsTimes: (expr: Expr) => boolean, { name }: Zone = UTC): Expr[] {
  const hasDate = exprs.some((expr) => expr.kind === 'literal' && spellsDate(expr.value));
  const applies = hasDate
    ? exprs.every((expr) => !isNumber(expr) || holdsTimes(expr))
    : exprs.some(holdsTimes) && exprs.every((expr) => !isNumber(expr) && expr.kind !== 'literal');
  if (!applies) return exprs;
  const zone = literal(name, 'text');
  return exprs.map((expr) => {
    if (expr.kind === 'literal') return expr.type === 'text' ? literal(timeKey(expr.value, name), 'text') : expr;
    if (expr.type === 'text' || !hasDate) return apply({ sql: 'NULL', js: 'timeKey($0, $1)' }, expr.type, [expr, zone]);
    return apply({ sql: 'NULL', js: 'epochKey($0, $1)' }, 'text', [asAny(expr), zone], true);
  });
}
