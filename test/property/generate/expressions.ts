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

export interface Scope {
  fields: { name: string; type: Type }[];
  /** Whether logarithms may feed other operators, which magnify their last bit beyond what a reference can judge. */
  logarithms: boolean;
}

/** `digits` is a small literal. `null` is the literal NULL. */
type Operand = Type | 'digits' | 'null';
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

const LITERALS: Record<Type, Value[]> = {
  integer: [...INTEGERS.slice(0, 10), ...INTEGERS],
  real: [...REALS.slice(0, 12), ...REALS],
  text: [...TEXTS, '%a%', '_b', '%😀_', '__'],
  boolean: [1n, 0n],
};

/** A further choice that follows from one already drawn, and shrinks with it. */
const next = (drawn: number, salt: number): number => Math.floor((drawn * (7919 + 104_729 * salt)) / 97) % 99_991;

function atom(type: Type, drawn: number, scope: Scope): Expr {
  if (type === 'boolean' && drawn % 8 !== 7 && scope.fields.length > 0) {
    const field = pick(scope.fields, next(drawn, 1));
    const operands = [{ kind: 'field', ...field } as const, atom(field.type, next(drawn, 2), { ...scope, fields: [] })];
    return { kind: 'operation', type, operator: pick(['<>', '>', '<='], drawn), operands };
  }
  const fields = scope.fields.filter((field) => field.type === type);
  if (fields.length > 0 && drawn % 3 !== 2) return { kind: 'field', type, name: pick(fields, next(drawn, 1)).name };
  return { kind: 'literal', type, value: pick(LITERALS[type], next(drawn, 1)) };
}

function fill(type: Type, [operator, ...wanted]: Form, { choice: drawn, parts }: Shape, scope: Scope): Expr {
  const operands = wanted.map((operand, index): Expr => {
    const own = next(drawn, index + 1);
    if (operand === 'null') return { kind: 'literal', type, value: null };
    if (operand === 'digits') return { kind: 'literal', type: 'integer', value: pick([1n, 0n, 2n, 3n, -1n, -2n], own) };
    const part = parts[(index + next(drawn, 0)) % wanted.length];
    return part ? expressionOf(operand, part, scope) : atom(operand, own, scope);
  });
  return { kind: 'operation', type, operator, operands };
}

export function expressionOf(type: Type, from: Shape, scope: Scope): Expr {
  if (from.parts.length === 0) return atom(type, from.choice, scope);
  const forms = type === 'real' && scope.logarithms ? [...FORMS.real, ...LOGARITHMS] : FORMS[type];
  return fill(type, pick(forms, from.choice), from, scope);
}

export const logarithmOf = (from: Shape, scope: Scope): Expr =>
  fill('real', pick(LOGARITHMS, from.choice), from, scope);
