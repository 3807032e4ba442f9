// Conditions and choices, in three-valued logic.
import type { ComparisonOperator } from '../../grammar/syntax.ts';
import { commonType, convert, isWide, type Operand, toExpr } from './convert.ts';
import { apply, Binding, type Expr, hasNull, isLiteral, literal, type Operator } from './expr.ts';

export const TRUE = literal(true, 'boolean');
export const FALSE = literal(false, 'boolean');

const AND: Operator = {
  sql: '$0 AND $1',
  binding: Binding.and,
  js: '$0 === false || $1 === false ? false : $0 && $1',
  jsTest: '?0 && ?1',
};
const OR: Operator = {
  sql: '$0 OR $1',
  binding: Binding.or,
  js: '$0 || $1 || ($0 === null ? null : $1)',
  jsTest: '?0 || ?1',
};

/** One of the two constants settles the result, and the other changes nothing. */
const connective =
  (operator: Operator, settling: boolean) =>
  (...conditions: Expr[]): Expr => {
    const open = conditions.filter((condition) => !isLiteral(condition, !settling));
    if (open.length === 0) return literal(!settling, 'boolean');
    return (
      open.find((condition) => isLiteral(condition, settling)) ??
      open.reduce((a, b) => apply(operator, 'boolean', [a, b]))
    );
  };

export const and = connective(AND, false);
export const or = connective(OR, true);

export const not = (condition: Expr): Expr =>
  apply({ sql: 'NOT $0', binding: Binding.not, js: '$0 === null ? null : !$0' }, 'boolean', [condition]);

/** True where the condition is false or NULL. */
export const unless = (condition: Expr): Expr =>
  condition.kind === 'literal'
    ? literal(condition.value !== true, 'boolean')
    : apply({ sql: '$0 IS NOT TRUE', binding: Binding.comparison, js: '!?0' }, 'boolean', [condition], false);

/** 1 where the condition is true, else 0 or, in SQL, NULL. It takes no branch, which matters where either is likely. */
export const oneIf = (condition: Expr): Expr => apply({ sql: '$0', js: '+?0' }, 'whole', [condition]);

const isNullJs = (x: string, { type }: Expr): string => (hasNull(type) ? `${x} === null` : `${x} !== ${x}`);

export const isNull = (x: Expr): Expr =>
  apply({ sql: '$0 IS NULL', binding: Binding.comparison, js: isNullJs('$0', x) }, 'boolean', [x], false);

export const isPresent = (x: Expr): Expr =>
  apply({ sql: '$0 IS NOT NULL', binding: Binding.comparison, js: `!(${isNullJs('$0', x)})` }, 'boolean', [x], false);

// Written with < and > alone, these are false for NaN and exact between a number and a bigint, as SQLite is.
const HOLDS: Record<ComparisonOperator, (a: string, b: string) => string> = {
  '=': (a, b) => `${a} <= ${b} && ${a} >= ${b}`,
  '<>': (a, b) => `${a} < ${b} || ${a} > ${b}`,
  '<': (a, b) => `${a} < ${b}`,
  '<=': (a, b) => `${a} <= ${b}`,
  '>': (a, b) => `${a} > ${b}`,
  '>=': (a, b) => `${a} >= ${b}`,
};

/** Both sides are text, both are `any`, or both are numbers. */
export function compare(sign: ComparisonOperator, left: Operand, right: Operand): Expr {
  const [a, b] = [toExpr(left), toExpr(right)];
  if (a.type === 'any' || b.type === 'any') {
    const as = (type: 'text' | 'number'): Expr => compare(sign, convert(a, type), convert(b, type));
    if (sign !== '=' && sign !== '<>') return coalesce(as('number'), as('text'));
    // A long fraction has no text, and equals only itself.
    const js = `$0 === null || $1 === null ? null : $0 ${sign === '=' ? '===' : '!=='} $1`;
    const operands = [convert(a, 'any'), convert(b, 'any')];
    return coalesce(as('text'), apply({ sql: `$0 ${sign} $1`, binding: Binding.comparison, js }, 'boolean', operands));
  }
  const isText = a.type === 'text';
  let jsTest = isText ? HOLDS[sign]('compareText($0, $1)', '0') : HOLDS[sign]('$0', '$1');
  if (sign === '=' && !isWide(a.type) && !isWide(b.type)) jsTest = isText ? '$0 === $1 && $0 !== null' : '$0 === $1';
  const js = `${isNullJs('$0', a)} || ${isNullJs('$1', b)} ? null : ${jsTest}`;
  return apply({ sql: `$0 ${sign} $1`, binding: Binding.comparison, js, jsTest }, 'boolean', [a, b]);
}

const placeholders = (mark: string, from: number, to: number): string[] =>
  Array.from({ length: to - from }, (_, index) => `${mark}${from + index}`);

export function isIn(x: Expr, list: readonly Expr[]): Expr {
  const items = (mark: string): string => placeholders(mark, 1, list.length + 1).join(', ');
  const operator = { sql: `$0 IN (${items('#')})`, binding: Binding.comparison, js: `isIn($0, [${items('$')}])` };
  return apply(operator, 'boolean', [x, ...list]);
}

export const CHOICE: Operator = { sql: 'iif(#0, #1, #2)', js: '?0 ? $1 : $2' };

/** The value of the first branch whose condition is true. */
export function cases(branches: readonly (readonly [Expr, Operand])[], otherwise: Operand): Expr {
  const type = commonType([...branches.map(([, value]) => value), otherwise]);
  const last = convert(otherwise, type);
  const live = branches.filter(([condition]) => !isLiteral(condition, false));
  if (live.length === 0) return last;
  const values = live.map(([, value]) => convert(value, type));
  if (isLiteral(live[0][0], true)) return values[0];
  const end = 2 * live.length;
  const whens = live.map((_, index) => `  WHEN #${2 * index} THEN #${2 * index + 1}`).join('\n');
  const operator = {
    sql: `CASE\n${whens}\n  ELSE #${end}\nEND`,
    js: `${live.map((_, index) => `?${2 * index} ? $${2 * index + 1} : `).join('')}$${end}`,
  };
  const operands = [...live.flatMap(([condition], index) => [condition, values[index]]), last];
  return apply(
    live.length === 1 ? CHOICE : operator,
    type,
    operands,
    last.nullable || values.some((value) => value.nullable),
  );
}

export const choose = (condition: Expr, then: Operand, otherwise: Operand): Expr =>
  cases([[condition, then]], otherwise);

export const onlyIf = (condition: Expr, value: Expr): Expr => choose(condition, value, literal(null, value.type));

export function coalesce(first: Operand, fallback: Operand): Expr {
  const type = commonType([first, fallback]);
  const [a, b] = [convert(first, type), convert(fallback, type)];
  const operator = { sql: 'coalesce(#0, #1)', js: `${isNullJs('$0', a)} ? $1 : $0` };
  return apply(operator, type, [a, b], a.nullable && b.nullable);
}

/** The lesser; the first of equals; the second if either is NULL. */
export const lesser = (a: Operand, b: Operand): Expr => choose(compare('<=', a, b), a, b);

/** The greater; the first of equals; the second if either is NULL. */
export const greater = (a: Operand, b: Operand): Expr => choose(compare('>=', a, b), a, b);
