// Functions of text. Lengths and positions count code points, and case folding is ASCII.
import { convert, truncate } from './convert.ts';
import { apply, Binding, type Expr } from './expr.ts';

/** One that SQLite has under the same name, and that is NULL if any operand is. */
export function textFunction(name: string, type: 'text' | 'integer', operands: readonly Expr[]): Expr {
  const list = (mark: string): string => operands.map((_, index) => `${mark}${index}`).join(', ');
  return apply({ sql: `${name}(${list('#')})`, js: `text.${name}(${list('$')})` }, type, operands);
}

export const concatenate = (a: Expr, b: Expr): Expr =>
  apply(
    { sql: '$0 || $1', binding: Binding.concatenation, js: '$0 === null || $1 === null ? null : $0 + $1' },
    'text',
    [convert(a, 'text'), convert(b, 'text')],
  );

/** Folding both sides makes it deaf to a client's `PRAGMA case_sensitive_like`. */
export const like = (text: Expr, pattern: Expr): Expr =>
  apply({ sql: '$0 LIKE $1', binding: Binding.comparison, js: 'text.like($0, $1)' }, 'boolean', [
    textFunction('lower', 'text', [text]),
    textFunction('lower', 'text', [pattern]),
  ]);

const FARTHEST = 2 ** 28;

/** Old SQLite builds wrap a position at 32 bits, so it is held within reach. */
export const position = (x: Expr): Expr =>
  x.kind === 'literal' && Math.abs(Number(x.value)) < FARTHEST
    ? x
    : apply(
        {
          sql: `max(min(#0, ${FARTHEST}), -${FARTHEST})`,
          js: `Math.max(Math.min(Number($0), ${FARTHEST}), -${FARTHEST})`,
        },
        'whole',
        [truncate(x)],
      );
