// Conversions between types.

import { isRealSql, settledSql } from '../values/number.ts';
import { apply, Binding, type Expr, hasNull, isLiteral, literal, type Type, type ValueType } from './expr.ts';

export type Operand = Expr | number;

export const toExpr = (operand: Operand): Expr =>
  typeof operand === 'number' ? literal(operand, Number.isSafeInteger(operand) ? 'whole' : 'real') : operand;

const AS_IS = { sql: '$0', js: '$0' };

const WIDENING: readonly Type[] = ['boolean', 'whole', 'integer', 'number', 'real', 'text', 'any'];

/** Whether JavaScript may hold it as a bigint. */
export const isWide = (type: Type): boolean => type === 'integer' || type === 'number';

/** Makes a `number` of what SQL has worked out from numbers. JavaScript's operations give one already. */
export const settled = (x: Expr): Expr => apply({ sql: settledSql('$0'), js: '$0' }, 'number', [x]);

/** Up to six decimals, every build prints a fraction alike. Any other has no text. */
const FRACTION_SQL = `iif(abs(#0) BETWEEN 1 / 1e4 AND 1e9 AND floor($0 * 1e6 + 0.5) / 1e6 = $0, rtrim(printf('%.6f', #0), '0'), NULL)`;

function convertAny(x: Expr, type: Type): Expr {
  if (type === 'text') {
    const sql = `iif(typeof(#0) = 'real', ${FRACTION_SQL}, CAST(#0 AS TEXT))`;
    return apply({ sql, js: "typeof $0 === 'string' ? $0 : numberToText($0)" }, type, [x], true);
  }
  const sql = `CASE\n  WHEN typeof(#0) <> 'text' THEN #0\n  WHEN ${isRealSql('$0')}\n  THEN ${settledSql('CAST(#0 AS NUMERIC)')}\nEND`;
  return convert(
    apply({ sql, js: "typeof $0 === 'number' ? $0 : anyToNumber($0)", costly: true }, 'number', [x], true),
    type,
  );
}

/** The narrowest type that holds all of them. A bare NULL fits any. */
export function commonType(operands: readonly Operand[]): Type {
  const all = operands.map(toExpr);
  const typed = all.filter((operand) => !isLiteral(operand, null));
  return (typed.length > 0 ? typed : all)
    .map(({ type }) => type)
    .reduce((a, b) => (WIDENING.indexOf(a) >= WIDENING.indexOf(b) ? a : b));
}

/** Widens a value, or cuts a real to an integer. A real never becomes text: SQLite builds print it differently. */
export function convert(operand: Operand, type: Type): Expr {
  const x = toExpr(operand);
  if (x.type === type) return x;
  if (isLiteral(x, null)) return literal(null, type);
  if (x.type === 'boolean') return convert(apply({ sql: '$0', js: '$0 === null ? NaN : +$0' }, 'whole', [x]), type);
  if (type === 'boolean') return apply({ sql: '$0', js: '$0 === $0 ? $0 !== 0 : null' }, type, [x]);
  if (x.type === 'any' || (x.type === 'number' && type === 'text')) return convertAny(x, type);
  if (x.type === 'text') {
    const sql = `iif(${isRealSql('$0')}, CAST(${type === 'real' ? '#0 AS REAL' : 'CAST(#0 AS NUMERIC) AS INTEGER'}), NULL)`;
    return apply({ sql, js: type === 'real' ? 'textToReal($0)' : 'textToInteger($0)' }, type, [x], true);
  }
  if (type === 'text') return apply({ sql: 'CAST(#0 AS TEXT)', js: 'integerToText($0)' }, type, [truncate(x)]);
  if (type === 'number') {
    const isSettled = x.type === 'whole' || (x.type === 'integer' && x.kind === 'literal');
    return apply(isSettled ? AS_IS : { sql: settledSql('$0'), js: 'settleNumber($0)' }, type, [x]);
  }
  if (x.type === 'real' || (x.type === 'number' && type !== 'real'))
    return type === 'whole'
      ? apply({ sql: 'CAST(#0 AS INTEGER)', js: 'Math.trunc(Number($0))' }, type, [x])
      : truncate(x);
  if (x.kind === 'literal') return literal(type === 'real' ? Number(x.value) : x.value, type);
  if (type === 'integer') return apply(AS_IS, type, [x]);
  return apply({ sql: 'CAST(#0 AS REAL)', js: x.type === 'whole' ? '$0' : 'Number($0)' }, 'real', [x]);
}

/** A true 64-bit integer: cut toward zero, and held at the ends of the range. */
export const truncate = (x: Expr): Expr =>
  x.type === 'whole' ? x : apply({ sql: 'CAST(#0 AS INTEGER)', js: 'truncate($0)' }, 'integer', [x]);

/** Whether a number is held as a real, as an integer is once it has overflowed. */
export const isHeldAsReal = (x: Expr): Expr =>
  x.type === 'real'
    ? literal(true, 'boolean')
    : apply(
        {
          sql: "typeof(#0) = 'real'",
          binding: Binding.comparison,
          js: x.type === 'number' ? 'isFraction($0)' : "typeof $0 === 'object'",
        },
        'boolean',
        [x],
        false,
      );

/** A primary key cannot hold NULL, so an empty blob stands for it. The Engine numbers the keys that it has seen. */
export const encodeKey = (x: Expr): Expr =>
  apply({ sql: "ifnull(#0, x'')", js: 'keys.numberOf($0)' }, 'key', [x], false);

/** The CAST gives a view's column its field's affinity. */
export const decodeKey = (key: Expr, type: ValueType): Expr =>
  apply(
    {
      sql: type === 'any' || type === 'number' ? "nullif(#0, x'')" : `CAST(nullif(#0, x'') AS ${type.toUpperCase()})`,
      js: hasNull(type) ? 'keys.values[$0]' : 'keys.values[$0] ?? NaN',
    },
    type,
    [key],
    true,
  );
