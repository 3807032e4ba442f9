// Well-typed expressions. A shape is a bare tree of choices, which becomes an expression of whatever type is wanted.
import fc from 'fast-check';
import type { Expr, Type, Value } from '../../reference/model.ts';
import { choice, pick, upTo } from './choices.ts';
import { INTEGERS, REALS, TEXTS } from './values.ts';

export interface Shape {
  choice: number;
  parts: Shape[];
}

const leaf: fc.Arbitrary<Shape> = choice.map((drawn) => ({ choice: drawn, parts: [] }));

const bushy = (depth: number): fc.Arbitrary<Shape> =>
  depth === 0 ? leaf : fc.record({ choice, parts: upTo(3, bushy(depth - 1)) });

/** Deeper than the parser of SQLite 3.35 can nest. */
const deep: fc.Arbitrary<Shape> = upTo(40, choice, 1).map((choices) =>
  choices.reduce<Shape>((inner, drawn) => ({ choice: drawn, parts: [inner] }), { choice: choices[0], parts: [] }),
);

export const shape = fc.oneof(
  { arbitrary: bushy(1), weight: 4 },
  { arbitrary: bushy(2), weight: 4 },
  { arbitrary: bushy(3), weight: 1 },
  { arbitrary: deep, weight: 1 },
);

export type Reference = Omit<Extract<Expr, { kind: 'field' }>, 'kind'>;

export interface Scope {
  fields: Reference[];
  /** Whether a real may become text. */
  printsReals?: boolean;
  /** Keeps TRUE and FALSE out. Whether a field drifts in a branch that is never taken is left open. */
  undecided?: boolean;
  /** Whether logarithms may feed other operators, which magnify their last bit beyond what a reference can judge. */
  logarithms: boolean;
}

/** `digits` is a small literal, and `places` one that is not negative. `null` is the literal NULL. */
type Operand = Type | 'digits' | 'places' | 'null';
type Form = [operator: string, ...operands: Operand[]];

const each = (operators: string, ...operands: Operand[]): Form[] =>
  operators.split(',').map((operator) => [operator, ...operands]);

const choosing = (type: Type, other: Type = type): Form[] => [
  ...each('coalesce,ifnull', type, other),
  ['coalesce', other, 'null', type],
  ['nullif', type, type],
  ['iif', 'boolean', type, other],
  ['case', 'boolean', type],
  ['case', 'boolean', other, 'boolean', 'null', type],
  ['case of', 'text', 'text', type, other],
  ['case of', 'integer', 'integer', type, 'real', other],
];

const comparing = (a: Type, b: Type): Form[] => [
  ...each('>,=,<>,<,<=,>=', a, b),
  ['is null', a],
  ...each('in,between', a, b, a),
  ['in', a, b, 'null'],
];

const LOGARITHMS: Form[] = [...each('ln,log10,log2', 'real'), ...each('ln,log10,log2', 'integer')];

const FORMS: Record<Type, Form[]> = {
  any: [],
  number: [],
  integer: [
    ...each('+,-,*,%,+,-,*,least,greatest', 'integer', 'integer'),
    ...each('+,*', 'boolean', 'integer'),
    ...each('negate,abs,sign,floor,ceil,round,cast integer', 'integer'),
    ...each('cast integer', 'real'),
    ...each('cast integer,length', 'text'),
    ['cast integer', 'boolean'],
    ['instr', 'text', 'text'],
    ...choosing('integer'),
  ],
  real: [
    ...each('+,-,*,/,%,least,greatest', 'real', 'real'),
    ...each('+,-,*,/,%', 'integer', 'real'),
    ...each('*,/,%', 'real', 'integer'),
    ['/', 'integer', 'integer'],
    ['greatest', 'real', 'integer', 'real'],
    ...each('negate,abs,floor,ceil,round,sqrt', 'real'),
    ...each('sqrt,cast real', 'integer'),
    ['round', 'real', 'digits'],
    ['cast real', 'text'],
    ...choosing('real', 'integer'),
  ],
  text: [
    ...each('||,||,least,greatest,trim,ltrim,rtrim', 'text', 'text'),
    ['||', 'text', 'integer'],
    ...each('lower,upper,trim,ltrim,rtrim,cast text', 'text'),
    ['cast text', 'integer'],
    ['substr', 'text', 'integer'],
    ['substr', 'text', 'integer', 'integer'],
    ['substr', 'text', 'digits', 'digits'],
    ['replace', 'text', 'text', 'text'],
    ...choosing('text'),
  ],
  boolean: [
    ...comparing('real', 'integer'),
    ...comparing('integer', 'integer'),
    ...comparing('text', 'text'),
    ...each('and,or,and,or,and,or,=,coalesce', 'boolean', 'boolean'),
    ...each('not,not,not,not,is null', 'boolean'),
    ...each('like,like,like', 'text', 'text'),
  ],
};

/** For where a name in scope has one of the types `any` and `number`. */
const untypedForms = (x: 'any' | 'number'): Record<Type, Form[]> => ({
  any: [],
  number: [
    ...[...each('+,-,*,%', x, 'integer'), ...each('+,-,*,%', 'number', x), ...each('+,-,*', x, x)],
    ...[...each('least,greatest,coalesce,nullif', x, 'integer'), ['iif', 'boolean', 'integer', x] as Form],
    ...[...each('negate,abs,floor,ceil,round', x), ['round', x, 'places'] as Form],
  ],
  integer: [...each('cast integer,sign,length', x), ['instr', x, 'text']],
  real: [...each('/', x, x), ...each('/,+,*,%,coalesce,least', x, 'real'), ...each('sqrt,cast real', x)],
  text: [...each('||', x, 'text'), ...each('||', x, x), ...each('cast text,upper', x), ['substr', x, 'digits', x]],
  boolean: [...comparing(x, x), ...comparing(x, 'integer'), ...comparing('real', x), ['not', x], ['like', x, 'text']],
});

const ONLY_ANY: Record<Type, Form[]> = {
  any: [
    ...each('coalesce,ifnull,nullif,least,greatest', 'any', 'any'),
    ['coalesce', 'any', 'null', 'any'],
    ['iif', 'any', 'any', 'any'],
    ['case', 'boolean', 'any'],
    ['case of', 'any', 'any', 'any', 'any'],
    ['case of', 'any', 'text', 'any'],
  ],
  number: [['case of', 'any', 'integer', 'any', 'number']],
  integer: [['iif', 'any', 'integer', 'integer']],
  real: [],
  text: [...each('coalesce,nullif,greatest', 'any', 'text'), ['iif', 'boolean', 'text', 'any']],
  boolean: [
    ...comparing('any', 'text'),
    ...each('=,<>,and,or,coalesce', 'any', 'boolean'),
    ...each('=,or', 'boolean', 'any'),
  ],
};

const has = (scope: Scope, type: Type): boolean => scope.fields.some((field) => field.type === type);

const UNTYPED_FORMS = { any: untypedForms('any'), number: untypedForms('number') };

function formsOf(type: Type, scope: Scope): Form[] {
  const ofAny = has(scope, 'any') ? [...UNTYPED_FORMS.any[type], ...ONLY_ANY[type]] : [];
  return [
    ...[...ofAny, ...ofAny, ...(has(scope, 'any') || has(scope, 'number') ? UNTYPED_FORMS.number[type] : [])],
    ...FORMS[type],
    ...(type === 'real' && scope.logarithms ? LOGARITHMS : []),
    ...(type === 'text' && scope.printsReals ? each('cast text,lower', 'real') : []),
  ];
}

const LITERALS: Partial<Record<Type, Value[]>> = {
  integer: [...INTEGERS.slice(0, 10), ...INTEGERS],
  real: [...REALS.slice(0, 12), ...REALS],
  text: [...TEXTS, '%a%', '_b', '%😀_', '__'],
  boolean: [1n, 0n],
};

/** A further choice that follows from one already drawn, and shrinks with it. */
const next = (drawn: number, salt: number): number => Math.floor((drawn * (7919 + 104_729 * salt)) / 97) % 99_991;

function atom(type: Type, drawn: number, scope: Scope): Expr {
  if (type === 'boolean' && (drawn % 8 !== 7 || scope.undecided) && scope.fields.length > 0) {
    const field = pick(scope.fields, next(drawn, 1));
    const beside = { any: pick<Type>(['integer', 'text'], next(drawn, 3)), number: 'integer' }[field.type as string];
    const literal = atom((beside as Type) ?? field.type, next(drawn, 2), { ...scope, fields: [] });
    const operands = [{ kind: 'field', ...field } as const, literal];
    return { kind: 'operation', type, operator: pick(['<>', '>', '<='], drawn), operands };
  }
  const fields = scope.fields.filter((field) => field.type === type);
  const literals = LITERALS[type];
  if (fields.length > 0 && (drawn % 3 !== 2 || !literals)) return { kind: 'field', ...pick(fields, next(drawn, 1)) };
  if (!literals) return { kind: 'operation', type, operator: 'abs', operands: [atom('any', drawn, scope)] };
  return { kind: 'literal', type, value: pick(literals, next(drawn, 1)) };
}

function fill(type: Type, [operator, ...wanted]: Form, { choice: drawn, parts }: Shape, outer: Scope): Expr {
  const scope = type === 'any' ? { ...outer, undecided: true } : outer;
  const operands = wanted.map((operand, index): Expr => {
    const own = next(drawn, index + 1);
    if (operand === 'null') return { kind: 'literal', type, value: null };
    if (operand === 'places') return { kind: 'literal', type: 'integer', value: BigInt(own % 3) };
    if (operand === 'digits') return { kind: 'literal', type: 'integer', value: pick([1n, 0n, 2n, 3n, -1n, -2n], own) };
    const part = parts[(index + next(drawn, 0)) % wanted.length];
    return part ? expressionOf(operand, part, scope) : atom(operand, own, scope);
  });
  return { kind: 'operation', type, operator, operands };
}

export function expressionOf(type: Type, from: Shape, scope: Scope): Expr {
  if (from.parts.length === 0) return atom(type, from.choice, scope);
  return fill(type, pick(formsOf(type, scope), from.choice), from, scope);
}

export const logarithmOf = (from: Shape, scope: Scope): Expr =>
  fill('real', pick(LOGARITHMS, from.choice), from, scope);
