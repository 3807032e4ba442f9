// The expression language, evaluated on the tree. Booleans are the integers 1 and 0.
import { fitsInteger, numericText, settled } from './inputs.ts';
import type { Expr, Type, Value } from './model.ts';
import { numberOf, readingOf, textOf, truthOf, type Reading } from './untyped.ts';

type Numeric = bigint | number;
type Present = Exclude<Value, null>;

/** The language does not say what this gives, so the reference has no opinion on the whole run. */
export class Unspecified extends Error {}

export interface Place {
  inFile: boolean;
}

interface Fields {
  get(name: string): Value | undefined;
}

/** An `any` that meets only others of its kind. */
class Untyped {
  constructor(readonly value: Present) {}
}

const truth = (condition: boolean): bigint => (condition ? 1n : 0n);
export const isTrue = (value: Value): boolean => value !== null && Number(value) !== 0;
const isFalse = (value: Value): boolean => value !== null && !isTrue(value);

export function compare(a: Present, b: Present): number {
  if (typeof a === 'string' && typeof b === 'string') return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return a < b ? -1 : a > b ? 1 : 0;
}

function arithmetic(apply: (a: never, b: never) => Numeric) {
  return (a: Numeric, b: Numeric): Numeric => {
    const exact = typeof a === 'bigint' && typeof b === 'bigint' ? apply(a as never, b as never) : undefined;
    return typeof exact === 'bigint' && fitsInteger(exact) ? exact : apply(Number(a) as never, Number(b) as never);
  };
}

const subtract = arithmetic((a, b) => a - b);
const remainder = arithmetic((a, b) => a % b);

export function asText(value: Present): string {
  if (typeof value === 'number') throw new Unspecified('an overflowed integer as text');
  return String(value);
}

function asInteger(value: Present): bigint | null {
  const number = typeof value === 'string' ? numericText(value) : value;
  if (typeof number !== 'number') return number ?? null;
  return number >= 2 ** 63 ? 2n ** 63n - 1n : number <= -(2 ** 63) ? -(2n ** 63n) : BigInt(Math.trunc(number));
}

function round(value: Numeric, digits = 0n): Numeric {
  if (typeof value === 'bigint' && digits >= 0) return value;
  const scale = 10 ** Math.abs(Number(digits));
  const scaled = digits < 0 ? Math.abs(Number(value)) / scale : Math.abs(Number(value)) * scale;
  const whole = Math.sign(Number(value)) * Math.round(scaled);
  return scaled >= 2 ** 52 ? value : digits < 0 ? whole * scale : whole / scale;
}

function trimStart(text: string, letters = ' '): string {
  const [first] = text;
  return [...letters].includes(first) ? trimStart(text.slice(first.length), letters) : text;
}

const reversed = (text: string): string => [...text].reverse().join('');
const trimEnd = (text: string, letters?: string): string => reversed(trimStart(reversed(text), letters));

/** Positions count from 1, or from the end if negative. A negative length takes what comes before. */
function substring(text: string, start: Numeric, length?: Numeric): string {
  const far = (position: Numeric = 0) => (Math.abs(Number(position)) > 1e8 ? compare(position, 0) : 0);
  if (far(start) * far(length) < 0) throw new Unspecified('a range that starts far outside any text and turns back');
  const letters = [...text];
  const first = start < 0 ? BigInt(letters.length + 1) + BigInt(start) : BigInt(start);
  const other = length === undefined ? Infinity : first + BigInt(length);
  const [from, to] = other < first ? [other, first] : [first, other];
  return letters.filter((_, index) => index + 1 >= from && index + 1 < to).join('');
}

const lower = (text: string): string => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

function like(text: string, pattern: string): boolean {
  const wildcards: Record<string, string> = { '%': '.*', _: '.' };
  const parts = [...lower(pattern)].map((letter) => wildcards[letter] ?? `\\u{${letter.codePointAt(0)!.toString(16)}}`);
  return new RegExp(`^${parts.join('')}$`, 'su').test(lower(text));
}

const keepingIntegers = (apply: (x: number) => number) => (x: Numeric) => (typeof x === 'bigint' ? x : apply(x));
const ofPositive = (apply: (x: number) => number) => (x: Numeric) => (x > 0 ? apply(Number(x)) : null);

/** A fraction without a text equals only itself, and has no place among texts. */
function compareUntyped(a: Present, b: Present, asksOrder: boolean): number | null {
  const [numberA, numberB] = [a, b].map(numberOf);
  if (asksOrder && numberA !== null && numberB !== null) return compare(numberA, numberB);
  const [textA, textB] = [a, b].map((value) => textOf(value, true));
  return textA !== null && textB !== null ? compare(textA, textB) : asksOrder ? null : Number(a !== b);
}

function comparison(isMet: (sign: number) => boolean) {
  return (a: Present | Untyped, b: Present | Untyped): Value => {
    const asksOrder = isMet(-1) !== isMet(1);
    const sign =
      a instanceof Untyped ? compareUntyped(a.value, (b as Untyped).value, asksOrder) : compare(a, b as Present);
    return sign === null ? null : truth(isMet(sign));
  };
}

/** The first of equals. */
function extreme(keeps: '<=' | '>=') {
  return (...all: Value[]): Value =>
    all.reduce((best, next) => {
      const isKept = apply(keeps, [best, next]);
      return isKept === null ? null : isKept ? best : next;
    });
}

/** These give NULL if any operand is NULL. */
const STRICT: Record<string, (...operands: never[]) => Value> = {
  '+': arithmetic((a: number, b: number) => a + b),
  '-': subtract,
  '*': arithmetic((a, b) => a * b),
  '/': (a: Numeric, b: Numeric) => (Number(b) === 0 ? null : Number(a) / Number(b)),
  '%': (a: Numeric, b: Numeric) => (Number(b) === 0 ? null : remainder(a, b)),
  negate: (x: Numeric) => subtract(0n, x),
  '||': (a: Present, b: Present) => asText(a) + asText(b),
  '=': comparison((sign) => sign === 0),
  '<>': comparison((sign) => sign !== 0),
  '<': comparison((sign) => sign < 0),
  '<=': comparison((sign) => sign <= 0),
  '>': comparison((sign) => sign > 0),
  '>=': comparison((sign) => sign >= 0),
  not: (x) => truth(!isTrue(x)),
  like: (text, pattern) => truth(like(text, pattern)),
  'cast text': asText,
  'cast integer': asInteger,
  'cast real': (x: Present) => Number(typeof x === 'string' ? numericText(x) : x),
  abs: (x: Numeric) => (x < 0 ? subtract(0n, x) : x),
  sign: (x: Numeric) => BigInt(compare(x, 0)),
  floor: keepingIntegers(Math.floor),
  ceil: keepingIntegers(Math.ceil),
  round,
  sqrt: (x: Numeric) => Math.sqrt(Number(x)),
  ln: ofPositive(Math.log),
  log10: ofPositive(Math.log10),
  log2: ofPositive(Math.log2),
  least: extreme('<='),
  greatest: extreme('>='),
  lower,
  upper: (text: string) => text.replace(/[a-z]/g, (letter) => letter.toUpperCase()),
  length: (text: string) => BigInt([...text].length),
  trim: (text: string, letters?: string) => trimEnd(trimStart(text, letters), letters),
  ltrim: trimStart,
  rtrim: trimEnd,
  substr: (text: string, ...range: Numeric[]) => substring(text, ...(range.map(asInteger) as [bigint, bigint?])),
  instr: (text: string, part: string) =>
    text.includes(part) ? BigInt([...text.slice(0, text.indexOf(part))].length + 1) : 0n,
};

const and = (...all: Value[]): Value => (all.some(isFalse) ? 0n : all.includes(null) ? null : 1n);
const or = (...all: Value[]): Value => (all.some(isTrue) ? 1n : all.includes(null) ? null : 0n);
const coalesce = (...all: Value[]): Value => all.find((value) => value !== null) ?? null;

/** Conditions and results alternate, and an odd one out is the ELSE. */
function choose(...parts: Value[]): Value {
  if (parts.length < 2) return parts[0] ?? null;
  return isTrue(parts[0]) ? parts[1] : choose(...parts.slice(2));
}

const NULL_AWARE: Record<string, (...operands: Value[]) => Value> = {
  and,
  or,
  coalesce,
  ifnull: coalesce,
  iif: choose,
  case: choose,
  'case of': (subject, ...parts) =>
    choose(...parts.map((part, at) => (at % 2 === 0 && at + 1 < parts.length ? apply('=', [subject, part]) : part))),
  nullif: (a, b) => (isTrue(apply('=', [a, b])) ? null : a),
  // As in SQLite, an empty pattern leaves the text alone even if its replacement is NULL.
  replace(text, old, fresh) {
    if (old === '') return text;
    return [text, old, fresh].includes(null) ? null : String(text).split(String(old)).join(String(fresh));
  },
  'is null': (x) => truth(x === null),
  in: (x, ...list) => or(...list.map((item) => apply('=', [x, item]))),
  between: (x, low, high) => and(apply('>=', [x, low]), apply('<=', [x, high])),
};

function apply(operator: string, operands: Value[]): Value {
  if (operator in NULL_AWARE) return NULL_AWARE[operator](...operands);
  const result = operands.includes(null) ? null : STRICT[operator](...(operands as never[]));
  return Number.isNaN(result) ? null : result;
}

function read(value: Value, type: Type, reading: Reading, { inFile }: Place): Value | Untyped {
  if (value === null) return null;
  if (reading === 'text' && ['any', 'number', 'real'].includes(type)) return textOf(value, inFile);
  if (type !== 'any') return value;
  return reading === 'number' ? numberOf(value) : reading === 'condition' ? truthOf(value) : new Untyped(value);
}

export const holds = (condition: Expr, fields: Fields, place: Place): boolean =>
  isTrue(read(evaluate(condition, fields, place), condition.type, 'condition', place) as Value);

export function evaluate(expr: Expr, fields: Fields, place: Place = { inFile: true }): Value {
  if (expr.kind === 'literal') return expr.value;
  if (expr.kind === 'field') return fields.get(expr.name) ?? null;
  const operands = expr.operands.map((operand, at) => {
    const value = read(evaluate(operand, fields, place), operand.type, readingOf(expr, at), place);
    return expr.type === 'number' ? settled(value) : value;
  });
  const result: Value | Untyped = apply(expr.operator, operands as Value[]) as Value | Untyped;
  if (result instanceof Untyped) return result.value;
  if (expr.type === 'number') return settled(result);
  return expr.type === 'real' && result !== null ? Number(result) : result;
}

export function namesIn(expr: Expr): string[] {
  return expr.kind === 'operation' ? expr.operands.flatMap(namesIn) : expr.kind === 'field' ? [expr.name] : [];
}

/** A logarithm is only right to its last bits, and libraries differ in those. */
export const isLogarithm = (expr?: Expr): boolean =>
  expr?.kind === 'operation' && ['ln', 'log10', 'log2'].includes(expr.operator);
