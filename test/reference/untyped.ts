// Fields without a type: each use reads one as what it meets.
import { LARGEST_REAL, numericText, settled } from './inputs.ts';
import type { Expr, Value } from './model.ts';

type Operation = Extract<Expr, { kind: 'operation' }>;

export type Reading = 'number' | 'text' | 'condition' | 'as it is';

export function numberOf(value: Value): bigint | number | null {
  const number = typeof value === 'string' ? numericText(value) : value;
  return number === undefined || Math.abs(Number(number)) > LARGEST_REAL ? null : settled(number);
}

/** Only a short fraction has a text in a file. */
export function textOf(value: Value, inFile: boolean): string | null {
  if (value === null) return null;
  const isShort = /^-?\d{1,9}\.\d{1,6}$/.test(String(value)) && Math.abs(Number(value)) >= 1e-4;
  return typeof value === 'number' && inFile && !isShort ? null : String(value);
}

export function truthOf(value: Value): Value {
  const number = value === 'true' ? 1 : value === 'false' ? 0 : numberOf(value);
  return number === null ? null : BigInt(Number(number) !== 0);
}

/** What a value is grouped, counted and sorted as. */
export function canonical(value: Value): Value {
  const number = typeof value === 'string' ? numericText(value) : undefined;
  return typeof number === 'bigint' && String(number) === value ? number : value;
}

const OF_TEXT = ['||', 'like', 'lower', 'upper', 'length', 'trim', 'ltrim', 'rtrim', 'replace', 'instr', 'cast text'];
const OF_CONDITIONS = ['and', 'or', 'not'];
const COMPARISONS = ['=', '<>', '<', '<=', '>', '>=', 'in', 'between'];
const CHOICES = ['coalesce', 'ifnull', 'nullif', 'least', 'greatest'];

/** `compared` operands meet each other, and so do those that may be the `result`. */
function roleOf({ operator, operands }: Operation, at: number): Reading | 'compared' | 'result' {
  const isLast = at === operands.length - 1;
  if (operator === 'case' || operator === 'iif') return at % 2 === 1 || isLast ? 'result' : 'condition';
  if (operator === 'case of') return at === 0 || (at % 2 === 1 && !isLast) ? 'compared' : 'result';
  if (operator === 'is null') return 'as it is';
  if (COMPARISONS.includes(operator)) return 'compared';
  if (CHOICES.includes(operator)) return operator === 'nullif' && at === 1 ? 'compared' : 'result';
  if (OF_CONDITIONS.includes(operator)) return 'condition';
  return OF_TEXT.includes(operator) || (operator === 'substr' && at === 0) ? 'text' : 'number';
}

export function readingOf(operation: Operation, at: number): Reading {
  const role = roleOf(operation, at);
  if (role !== 'compared' && role !== 'result') return role;
  const met = operation.operands
    .filter((_, other) => operation.operator === 'nullif' || roleOf(operation, other) === role)
    .filter((other) => other.type !== 'any' && !(other.kind === 'literal' && other.value === null));
  if (met.length === 0) return 'as it is';
  return met[0].type === 'text' ? 'text' : met.every(({ type }) => type === 'boolean') ? 'condition' : 'number';
}

/** The untyped names whose values are read as numbers, given whether the expression's own value is. */
export function readAsNumbers(expr: Expr, isNumber = false): string[] {
  if (expr.kind !== 'operation') return expr.kind === 'field' && expr.type === 'any' && isNumber ? [expr.name] : [];
  return expr.operands.flatMap((operand, at) => {
    const isPassedOn = isNumber && expr.type === 'any' && roleOf(expr, at) === 'result';
    return readAsNumbers(operand, isPassedOn || readingOf(expr, at) === 'number');
  });
}
