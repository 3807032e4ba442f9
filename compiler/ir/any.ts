// Values that are text or numbers, as they came.
import { convert } from './convert.ts';
import { apply, Binding, type Expr, literal } from './expr.ts';
import { cases, compare } from './logic.ts';

export const holdsText = (x: Expr): Expr =>
  apply(
    { sql: "typeof(#0) = 'text'", binding: Binding.comparison, js: "typeof $0 === 'string'" },
    'boolean',
    [x],
    false,
  );

const CANONICAL = {
  sql: 'iif(CAST(CAST(#0 AS INTEGER) AS TEXT) = $0, CAST(#0 AS INTEGER), #0)',
  js: "typeof $0 === 'string' ? integerOrText($0) : $0",
};

/** What a value is grouped and counted as: text that spells an integer plainly is that integer. */
export function canonical(x: Expr): Expr {
  if (x.type === 'any') return apply(CANONICAL, 'any', [x]);
  return x.type === 'real' || x.type === 'text' ? x : convert(x, 'number');
}

/** Text or a number, as a value that may be either. */
export const asAny = (x: Expr): Expr =>
  x.type === 'any'
    ? x
    : apply({ sql: '$0', js: x.type === 'text' ? '$0' : '$0 === $0 ? settleNumber($0) : null' }, 'any', [x]);

/** The same for two values of type `any` exactly where `=` holds between them. */
export const equalityKey = (x: Expr): Expr =>
  apply(
    { sql: 'NULL', js: "typeof $0 === 'string' ? integerOrText($0) : isFraction($0) ? numberToText($0) ?? $0 : $0" },
    'any',
    [x],
  );

const NUMBER_OR_ELSE = { sql: 'coalesce(#0, #1)', js: '$0 === $0 ? $0 : $1' };

/** What ORDER BY goes by, in turn. Numeric text such as `10.50` has the place of its number. */
export const sortKeys = (x: Expr): Expr[] =>
  x.type === 'any' ? [apply(NUMBER_OR_ELSE, 'any', [convert(x, 'number'), x]), canonical(x)] : [x];

/** JSON's booleans come as their text. */
export function truthOf(x: Expr): Expr {
  const spells = (word: boolean): readonly [Expr, Expr] => [
    compare('=', x, literal(String(word), 'text')),
    literal(word, 'boolean'),
  ];
  return cases([spells(true), spells(false)], compare('<>', convert(x, 'number'), 0));
}

/** As JavaScript prints it, so only for where there is no SQL to agree with. */
export const printed = (x: Expr): Expr =>
  apply({ sql: 'NULL', js: "typeof $0 === 'string' ? $0 : $0 === null || $0 !== $0 ? null : String($0)" }, 'text', [x]);
