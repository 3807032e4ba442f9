import {
  absolute,
  add,
  ceil,
  decompose,
  divide,
  floor,
  logarithm,
  multiply,
  negate,
  squareRoot,
  subtract,
} from '../ir/arithmetic.ts';
import { commonType, convert, isHeldAsReal } from '../ir/convert.ts';
import { type Expr, literal } from '../ir/expr.ts';
import { cases, choose, coalesce, compare, onlyIf } from '../ir/logic.ts';
import { position, textFunction } from '../ir/text.ts';

/** The arguments that are `alike` must all be text or all be numbers. `digits` is a small whole number, written out. */
export type Parameter = 'number' | 'text' | 'condition' | 'alike' | 'digits';

export interface ScalarFunction {
  readonly parameters: readonly Parameter[];
  /** How many arguments it needs, if fewer than it takes. */
  readonly required?: number;
  /** The last parameter may repeat. */
  readonly variadic?: boolean;
  build(...operands: Expr[]): Expr;
}

const ofNumber = (build: (x: Expr) => Expr): ScalarFunction => ({ parameters: ['number'], build });

const ofText = (name: string, type: 'text' | 'integer', count: number, required = count): ScalarFunction => ({
  parameters: Array<Parameter>(count).fill('text'),
  required,
  build: (...operands) => textFunction(name, type, operands),
});

const folding = (combine: (a: Expr, b: Expr) => Expr): ScalarFunction => ({
  parameters: ['alike', 'alike'],
  variadic: true,
  build: (...operands) => operands.map((operand) => convert(operand, commonType(operands))).reduce(combine),
});

const extreme = (keeps: '<=' | '>=', yields: '>' | '<'): ScalarFunction =>
  folding((a, b) => ({
    ...cases(
      [
        [compare(keeps, a, b), a],
        [compare(yields, a, b), b],
      ],
      literal(null, a.type),
    ),
    nullable: a.nullable || b.nullable,
  }));

/** Leaves an integer as it is, with all of its digits. */
function ofFraction(x: Expr, build: (real: Expr) => Expr): Expr {
  if (x.type === 'number') return choose(isHeldAsReal(x), convert(build(convert(x, 'real')), 'number'), x);
  return x.type === 'real' ? build(x) : x;
}

/** Halves go away from zero. SQLite's own `round` differs between builds. */
function round(x: Expr, digits: Expr = literal(0, 'whole')): Expr {
  const places = digits.kind === 'literal' ? Number(digits.value) : 0;
  if (x.type !== 'real' && places >= 0) return ofFraction(x, (real) => round(real, digits));
  const scale = Number(`1e${Math.abs(places)}`);
  const size = absolute(places < 0 ? divide(x, scale) : multiply(x, scale));
  const below = floor(size);
  const whole = choose(compare('>=', subtract(size, below), 0.5), add(below, 1), below);
  const rounded = places < 0 ? multiply(whole, scale) : divide(whole, scale);
  return choose(compare('>=', size, 2 ** 52), x, choose(compare('<', x, 0), negate(rounded), rounded));
}

/** Exact for powers of two. */
function log2(x: Expr): Expr {
  const { exponent, fraction } = decompose(convert(x, 'real'));
  return onlyIf(compare('>', x, 0), add(exponent, divide(logarithm(fraction), Math.LN2)));
}

/** Snapped to a whole number within rounding error, so that `floor(log10(1000))` is 3. */
function log10(x: Expr): Expr {
  const rough = divide(logarithm(x), Math.LN10);
  const whole = floor(add(rough, 0.5));
  return choose(compare('<=', absolute(subtract(rough, whole)), multiply(absolute(whole), 2 ** -51)), whole, rough);
}

export const FUNCTIONS = new Map<string, ScalarFunction>(
  Object.entries<ScalarFunction>({
    abs: ofNumber(absolute),
    sign: ofNumber((x) => convert(subtract(compare('>', x, 0), compare('<', x, 0)), 'integer')),
    floor: ofNumber((x) => ofFraction(x, floor)),
    ceil: ofNumber((x) => ofFraction(x, ceil)),
    round: { parameters: ['number', 'digits'], required: 1, build: round },
    sqrt: ofNumber(squareRoot),
    ln: ofNumber(logarithm),
    log2: ofNumber(log2),
    log10: ofNumber(log10),
    least: extreme('<=', '>'),
    greatest: extreme('>=', '<'),
    coalesce: folding(coalesce),
    ifnull: { parameters: ['alike', 'alike'], build: coalesce },
    nullif: { parameters: ['alike', 'alike'], build: (a, b) => choose(compare('=', a, b), literal(null, a.type), a) },
    iif: { parameters: ['condition', 'alike', 'alike'], build: choose },
    lower: ofText('lower', 'text', 1),
    upper: ofText('upper', 'text', 1),
    length: ofText('length', 'integer', 1),
    trim: ofText('trim', 'text', 2, 1),
    ltrim: ofText('ltrim', 'text', 2, 1),
    rtrim: ofText('rtrim', 'text', 2, 1),
    replace: ofText('replace', 'text', 3),
    instr: ofText('instr', 'integer', 2),
    substr: {
      parameters: ['text', 'number', 'number'],
      required: 2,
      build: (text, ...range) => textFunction('substr', 'text', [text, ...range.map(position)]),
    },
  }),
);
