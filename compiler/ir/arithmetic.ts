// Arithmetic that gives the same bits in every SQLite build and JavaScript engine.
import { commonType, convert, type Operand, settled, toExpr } from './convert.ts';
import { apply, Binding, type Expr, isLiteral, labelled, type Operator, type Type } from './expr.ts';
import { choose, compare, onlyIf } from './logic.ts';

const numericType = (a: Operand, b: Operand): Type => commonType([a, b, 0]);

/** SQLite converts an integer that meets a real by itself, so one real operand spares the other its CAST. */
function realOperands(left: Operand, right: Operand): [Expr, Expr] {
  const [a, b] = [toExpr(left), toExpr(right)];
  const isReal = (x: Expr): boolean => x.type === 'real' || x.kind === 'literal';
  const beside = (x: Expr): Expr =>
    isReal(x) || x.type === 'boolean'
      ? convert(x, 'real')
      : x.type === 'whole'
        ? x
        : apply({ sql: '$0', js: 'Number($0)' }, 'real', [x]);
  return [isReal(b) ? beside(a) : convert(a, 'real'), beside(b)];
}

function infix(sign: '+' | '-' | '*', exactly: string, left: Operand, right: Operand): Expr {
  const type = numericType(left, right);
  const neutral = sign === '*' ? 1 : 0;
  if (isLiteral(toExpr(right), neutral)) return convert(left, type);
  if (isLiteral(toExpr(left), neutral) && sign !== '-') return convert(right, type);
  const plain = `$0 ${sign} $1`;
  const binding = sign === '*' ? Binding.product : Binding.sum;
  const fits = `typeof $0 === 'number' && typeof $1 === 'number' && !(Math.abs(${plain}) > ${Number.MAX_SAFE_INTEGER})`;
  if (type === 'number') {
    const js = `${fits} ? ${plain} + 0 : combineNumbers(${exactly}, $0, $1)`;
    return settled(apply({ sql: plain, binding, js }, type, [convert(left, type), convert(right, type)]));
  }
  const operator = { sql: plain, binding, js: type === 'integer' ? `${fits} ? ${plain} : ${exactly}($0, $1)` : plain };
  return apply(
    operator,
    type,
    type === 'real' ? realOperands(left, right) : [convert(left, type), convert(right, type)],
  );
}

export const add = (a: Operand, b: Operand): Expr => infix('+', 'addWide', a, b);
export const subtract = (a: Operand, b: Operand): Expr => infix('-', 'subtractWide', a, b);
export const multiply = (a: Operand, b: Operand): Expr => infix('*', 'multiplyWide', a, b);
export const square = (x: Expr): Expr => multiply(x, x);
export const negate = (x: Expr): Expr => subtract(0, x);
export const absolute = (x: Expr): Expr => choose(compare('<', x, 0), negate(x), x);

const isNonZeroLiteral = (x: Expr): boolean => x.kind === 'literal' && x.value !== null && Number(x.value) !== 0;

/** Always real, and NULL for a zero divisor. A caller that knows it `neverZero` spares the test. */
export function divide(dividend: Operand, divisor: Operand, neverZero?: 'neverZero'): Expr {
  if (isLiteral(toExpr(divisor), 1)) return convert(dividend, 'real');
  const [a, b] = realOperands(dividend, divisor);
  const safe = neverZero !== undefined || isNonZeroLiteral(b);
  const operator = { sql: '$0 / $1', binding: Binding.product, js: safe ? '$0 / $1' : '$1 === 0 ? NaN : $0 / $1' };
  return apply(operator, 'real', [a, b], a.nullable || b.nullable || !safe);
}

/** Has the dividend's sign, and is NULL for a zero divisor. */
export function remainder(dividend: Operand, divisor: Operand): Expr {
  const type = numericType(dividend, divisor);
  const [a, b] = [convert(dividend, type), convert(divisor, type)];
  const js =
    type === 'integer'
      ? 'remainderWide($0, $1)'
      : type === 'number'
        ? 'combineNumbers(remainderWide, $0, $1)'
        : '$0 % $1';
  // SQLite's % would first cut a real, or an integer that has overflowed, to a 64-bit integer.
  const mayOverflow = type === 'number' || (type === 'integer' && (a.kind === 'apply' || b.kind === 'apply'));
  const operator =
    type === 'real'
      ? { sql: 'mod(#0, #1)', js }
      : mayOverflow
        ? { sql: "iif(typeof($0 % $1) = 'integer', $0 % $1, mod(#0, #1))", js }
        : { sql: '$0 % $1', binding: Binding.product, js };
  const result = apply(operator, type, [a, b], a.nullable || !isNonZeroLiteral(b));
  return type === 'number' ? settled(result) : result;
}

/** For a whole number, rounding down also below zero. */
export const floorDivide = (x: Expr, divisor: number): Expr =>
  apply(
    { sql: `$0 / ${divisor} - ($0 % ${divisor} < 0)`, binding: Binding.sum, js: `Math.floor($0 / ${divisor})` },
    'whole',
    [x],
  );

/** The multiple of `step` at or below a whole number. */
export function floorTo(x: Expr, step: number): Expr {
  const sql = `$0 - ($0 % ${step} + ${step}) % ${step}`;
  return step === 1 ? x : apply({ sql, binding: Binding.sum, js: `Math.floor($0 / ${step}) * ${step}` }, 'whole', [x]);
}

const ofReal = (name: string, x: Operand, nullable?: boolean): Expr =>
  apply({ sql: `${name}(#0)`, js: `Math.${name}($0)` }, 'real', [convert(x, 'real')], nullable);

export const floor = (x: Expr): Expr => ofReal('floor', x);
export const ceil = (x: Expr): Expr => ofReal('ceil', x);
export const squareRoot = (x: Expr): Expr => ofReal('sqrt', x, true);

/** Builds differ in its last bit, so it must not reach stored state. */
export const inexactExp = (x: Operand): Expr => ofReal('exp', x);

/** For a whole exponent. */
export const powerOfTwo = (exponent: Expr): Expr =>
  apply({ sql: 'pow(2, #0)', js: 'powerOfTwo($0)' }, 'real', [exponent]);

// Builds may disagree on the logarithm's floor, but only next to a power of two, where both lead to the same result.
const NEAREST_EXPONENT: Operator = {
  sql: 'min(floor(log2(#0)) + ($0 / pow(2, floor(log2(#0))) >= 181 / 128.0), 1023)',
  js: 'nearestExponent($0)',
  costly: true,
};

/** Splits a positive number into `fraction * 2 ** exponent`, with the fraction between about √½ and √2. */
export function decompose(x: Expr): { exponent: Expr; fraction: Expr } {
  const exponent = labelled('exponent', apply(NEAREST_EXPONENT, 'real', [x], true));
  return { exponent, fraction: labelled('fraction', divide(x, powerOfTwo(exponent), 'neverZero')) };
}

/** `2 * atanh(r) / r` as a ratio of polynomials in r², from its continued fraction. SQL reads whole numbers exactly. */
const ATANH_NUMERATOR = [450450, -690690, 294910, -30318];
const ATANH_DENOMINATOR = [225225, -420420, 242550, -44100, 1225];

const polynomial = (coefficients: readonly number[], x: Expr): Expr =>
  coefficients.map(toExpr).reduceRight((higher, coefficient) => add(multiply(higher, x), coefficient));

/** The natural logarithm, NULL from zero down. The built-in ones differ in the last bit, so this uses only + - * /. */
export function logarithm(value: Expr): Expr {
  const x = convert(value, 'real');
  const { exponent, fraction } = decompose(x);
  const ratio = labelled('ratio', divide(subtract(fraction, 1), add(fraction, 1), 'neverZero'));
  const squared = labelled('squared', square(ratio));
  const ofFraction = divide(
    multiply(polynomial(ATANH_NUMERATOR, squared), ratio),
    polynomial(ATANH_DENOMINATOR, squared),
    'neverZero',
  );
  return onlyIf(compare('>', x, 0), add(ofFraction, multiply(exponent, Math.LN2)));
}
