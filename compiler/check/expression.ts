import { Mistake, suggest } from '../../grammar/diagnostics.ts';
import { MAX_NESTING } from '../../grammar/parse.ts';
import type { ArithmeticOperator, Expression, Path, Span } from '../../grammar/syntax.ts';
import { AGGREGATE_SYNONYMS, aggregateNamed, AGGREGATES } from '../aggregates/index.ts';
import { asAny, printed, truthOf } from '../ir/any.ts';
import { add, divide, multiply, negate, remainder, subtract } from '../ir/arithmetic.ts';
import { convert, truncate } from '../ir/convert.ts';
import { type Expr, isLiteral, literal, variable } from '../ir/expr.ts';
import { and, cases, compare, isIn, isNull, not, or } from '../ir/logic.ts';
import { concatenate, like } from '../ir/text.ts';
import { LARGEST_REAL, parseNumber } from '../values/number.ts';
import { MICROS, toTime } from '../values/time.ts';
import type { Zone } from '../values/zone.ts';
import { FUNCTIONS } from './functions.ts';
import { inOneSpelling } from './time-test.ts';

/** `nesting` is how deep the reference already is. */
export type Resolve = (path: Path, span: Span, nesting: number) => Expr;

/** What a SELECT adds to the expressions of a policy. */
export interface Hooks {
  readonly inSelect?: boolean;
  /** Gives a node another meaning. */
  readonly intercept?: (node: Expression) => Expr | undefined;
  /** Told of each value of type `any`, or column of text, that is read as a number. */
  readonly onNumber?: (expr: Expr) => void;
  /** Whether any number can become text, which it can where no SQL has to agree. */
  readonly printsReals?: boolean;
  /** Nobody declared a table's columns, so one of text can be read as what it meets, as a value of type `any` is. */
  readonly overTables?: 'rows' | 'groups';
  /** Whether an expression is a table's column of times. Only tables have it. */
  readonly holdsTimes?: (expr: Expr) => boolean;
  /** For a time that is written without an offset. */
  readonly zone?: Zone;
}

/** The variable that holds an event's time, in microseconds. */
export const TIME = 'ts';
export const TIME_IN_SECONDS = divide(variable(TIME, 'whole'), MICROS);
/** For where an event needs no time. */
export const OPTIONAL_TIME_IN_SECONDS = divide(variable(TIME, 'whole', true), MICROS);

const ARITHMETIC: Record<Exclude<ArithmeticOperator, '+'>, (a: Expr, b: Expr) => Expr> = {
  '-': subtract,
  '*': multiply,
  '/': divide,
  '%': remainder,
};

/** Functions expand into several levels each, and SQLite allows an expression 1,000. */
const MAX_EXPANDED_DEPTH = 2 * MAX_NESTING;
const MAX_ROUNDING_DIGITS = 15;

const SYNONYMS = new Map(
  Object.entries({ log: 'ln', len: 'length', substring: 'substr', nvl: 'ifnull', ceiling: 'ceil' }),
);

/** What a query has in place of other systems' functions. */
const IN_PLACE_OF: readonly (readonly [RegExp, string])[] = [
  [/percentile|quantile/, 'the rank is part of the name: p50(x), p99(x), p999(x)'],
  [/distinct|^uniq|^cardinality$/, 'write count(DISTINCT x)'],
  [/^(count|sum|avg|min|max)_?if$/, 'any aggregate takes a filter: count(*) FILTER (WHERE status >= 500)'],
  [/^json/, 'a nested field is a path: req.ms, tags[0]'],
  [/^(date_trunc|date_bin|time_bucket|strftime|tumble|hop|tostartof\w+)$/, 'group by time with WINDOW TUMBLING 5m'],
  [/^pow(er)?$/, 'there are no powers; multiply, or use sqrt()'],
  [
    /^(year|month|day|hour|date|date_part)$/,
    'group by time with WINDOW 1mo, or cut a part out of ISO text: substr(created, 1, 7)',
  ],
  [/^concat$/, 'join text with ||'],
];

const QUERY_FUNCTIONS = [
  ...AGGREGATES.map(({ name }) => name).filter((name) => name !== 'distinct'),
  ...FUNCTIONS.keys(),
];

const hintForQueryFunction = (word: string): string | undefined =>
  IN_PLACE_OF.find(([pattern]) => pattern.test(word))?.[1] ??
  suggest(SYNONYMS.get(word) ?? AGGREGATE_SYNONYMS.get(word) ?? word, QUERY_FUNCTIONS);

/** Types an expression and lowers it to primitives. */
export class ExpressionChecker {
  constructor(
    private readonly resolve: Resolve,
    private nesting = 0,
    private readonly hooks: Hooks = {},
  ) {}

  any(node: Expression): Expr {
    const expr = ++this.nesting <= MAX_NESTING ? (this.hooks.intercept?.(node) ?? this.lower(node)) : undefined;
    this.nesting--;
    if (expr && expr.depth <= MAX_EXPANDED_DEPTH) return expr;
    throw new Mistake(
      `an expression is limited to ${MAX_NESTING} levels`,
      node.span,
      'make it simpler; IN can stand for a long run of OR',
    );
  }

  number(node: Expression, hint?: string): Expr {
    return this.asNumber(this.any(node), node, hint);
  }

  asNumber(expr: Expr, node: Expression, hint = this.hintForText(node)): Expr {
    if (this.isLoose(expr)) this.hooks.onNumber?.(expr);
    if (this.isLoose(expr)) return numeric(asAny(expr));
    if (expr.type !== 'text' || isLiteral(expr, null)) return numeric(expr);
    throw new Mistake('this is text, but a number is needed', node.span, hint);
  }

  private isLoose({ type, kind }: Expr): boolean {
    return type === 'any' || (type === 'text' && kind === 'variable' && this.hooks.overTables !== undefined);
  }

  /** For text that stands where a number should. */
  private hintForText({ kind }: Expression): string {
    if (kind === 'text') return 'drop the quotes, or put backticks around the name of a field';
    return `${this.hooks.overTables ? '' : 'declare the field as real or integer, or '}write CAST(... AS real)`;
  }

  text(node: Expression): Expr {
    return this.asText(this.any(node), node.span);
  }

  private asText(expr: Expr, span: Span): Expr {
    if (isLiteral(expr, null)) return convert(expr, 'text');
    if (this.hooks.printsReals && ['any', 'number', 'real'].includes(expr.type)) return printed(expr);
    if (expr.type !== 'real') return convert(expr, 'text');
    const how = this.hooks.inSelect ? '' : ', or "key NAME integer = ..."';
    throw new Mistake(
      'a real cannot become text, as SQLite versions print it differently',
      span,
      `make it an integer first: CAST(... AS integer)${how}`,
    );
  }

  condition(node: Expression): Expr {
    const expr = this.any(node);
    if (expr.type === 'boolean' || isLiteral(expr, null)) return convert(expr, 'boolean');
    if (this.isLoose(expr)) return truthOf(asAny(expr));
    if (expr.type !== 'text') return compare('<>', expr, 0);
    throw new Mistake('this is text, but a condition is needed', node.span, "compare it with something: side = 'buy'");
  }

  /** Values that meet each other: all text, or all numbers. One that may be either is what the others are. */
  alike(nodes: readonly Expression[], written = nodes.map((node) => this.any(node))): Expr[] {
    const meetsTime = written.includes(TIME_IN_SECONDS) || written.includes(OPTIONAL_TIME_IN_SECONDS);
    const all = meetsTime ? written.map((expr) => asTime(expr, this.hooks.zone)) : written;
    const present = all.filter((expr) => !isLiteral(expr, null));
    const meetsNumber = present.some(({ type }) => type !== 'text' && type !== 'any');
    const typed = present.filter((expr) => (meetsNumber ? !this.isLoose(expr) : expr.type !== 'any'));
    // Columns of different kinds compare as fields without a type do, so "012" is not 12.
    if (this.hooks.overTables === 'rows' && meetsNumber && typed.length < present.length)
      if (present.every(({ kind }) => kind === 'variable'))
        return all.map((expr) => (isLiteral(expr, null) ? convert(expr, 'any') : asAny(expr)));
    if (typed.length === 0 && all.some(({ type }) => type === 'any')) return all.map((expr) => convert(expr, 'any'));
    const isText = typed[0]?.type === 'text';
    const odd = typed.find((expr) => (expr.type === 'text') !== isText);
    if (odd?.kind === 'literal' && odd.type === 'text' && meetsTime)
      throw new Mistake('this is not a time', nodes[all.indexOf(odd)].span, "for example: '2025-06-01T09:00:00Z'");
    if (odd) {
      const hint = isText
        ? this.hooks.overTables
          ? 'put it in quotes, or write CAST(... AS text)'
          : 'put it in quotes, or declare the field as integer or real'
        : this.hintForText(nodes[all.indexOf(odd)]);
      throw new Mistake(
        `this is ${isText ? 'a number, but it meets text' : 'text, but it meets a number'}`,
        nodes[all.indexOf(odd)].span,
        hint,
      );
    }
    const meetsTruth = typed.every(({ type }) => type === 'boolean');
    return all.map((expr, index) => {
      if (isText) return this.asText(expr, nodes[index].span);
      return this.asNumber(this.isLoose(expr) && meetsTruth ? truthOf(asAny(expr)) : expr, nodes[index]);
    });
  }

  /** The same, for values that are only compared. */
  compared(nodes: readonly Expression[]): Expr[] {
    const { holdsTimes, zone } = this.hooks;
    const written = nodes.map((node) => this.any(node));
    return this.alike(nodes, holdsTimes ? inOneSpelling(written, holdsTimes, zone) : written);
  }

  private lower(node: Expression): Expr {
    switch (node.kind) {
      case 'number':
        return numberLiteral(node.digits, node.span);
      case 'text':
        return literal(node.value, 'text');
      case 'boolean':
        return literal(node.value, 'boolean');
      case 'null':
        return literal(null, 'integer');
      case 'path':
        return this.resolve(node.path, node.span, this.nesting);
      case 'operator':
        return this.operation(node);
      case 'call':
        return this.call(node);
      case 'cast':
        return this.cast(node);
      case 'case':
        return this.case(node);
    }
  }

  private operation({ operator, operands }: Expression & { kind: 'operator' }): Expr {
    const [left, right] = operands;
    switch (operator) {
      case '+': {
        const hint = (node: Expression): string => `${this.hintForText(node)}; to join text, use ||`;
        return add(this.number(left, hint(left)), this.number(right, hint(right)));
      }
      case '-':
      case '*':
      case '/':
      case '%':
        return ARITHMETIC[operator](this.number(left), this.number(right));
      case 'negate':
        return negate(this.number(left));
      case '||':
        return concatenate(this.text(left), this.text(right));
      case 'like':
        return like(this.text(left), this.text(right));
      case 'and':
        return and(this.condition(left), this.condition(right));
      case 'or':
        return or(this.condition(left), this.condition(right));
      case 'not':
        return not(this.condition(left));
      case 'is null':
        return isNull(this.any(left));
    }
    const [subject, ...others] = this.compared(operands);
    if (operator === 'in' && subject.type === 'any') return or(...others.map((other) => compare('=', subject, other)));
    if (operator === 'in') return isIn(subject, others);
    if (operator === 'between') return and(compare('>=', subject, others[0]), compare('<=', subject, others[1]));
    return compare(operator, subject, others[0]);
  }

  private call({ name, operands, span, star, distinct, filter }: Expression & { kind: 'call' }): Expr {
    const word = name.text.toLowerCase();
    const called = FUNCTIONS.get(word);
    if (!called && aggregateNamed(word)) {
      throw new Mistake(
        `${word}() sums up many events, but this is about one`,
        name.span,
        this.hooks.inSelect
          ? 'to pick groups by it, use HAVING; to compare values, least() and greatest()'
          : 'ask for it with "precompute", or compare values with least() and greatest()',
      );
    }
    if (!called)
      throw new Mistake(
        `unknown function "${name.text}"`,
        name.span,
        this.hooks.inSelect ? hintForQueryFunction(word) : suggest(SYNONYMS.get(word) ?? word, [...FUNCTIONS.keys()]),
      );
    if (star || distinct || filter)
      throw new Mistake(`${word}() is not an aggregate`, span, 'only an aggregate takes *, DISTINCT or FILTER');
    const { parameters, required = parameters.length, variadic } = called;
    if (operands.length < required || operands.length > (variadic ? MAX_NESTING : parameters.length)) {
      const usage = parameters.map((kind) => (kind === 'alike' ? 'value' : kind)).join(', ');
      throw new Mistake(
        `${word}() cannot take ${operands.length} argument${operands.length === 1 ? '' : 's'}`,
        span,
        `write ${word}(${usage})`,
      );
    }
    const kinds = operands.map((_, index) => parameters[Math.min(index, parameters.length - 1)]);
    const alike = this.alike(operands.filter((_, index) => kinds[index] === 'alike')).values();
    return called.build(
      ...kinds.map((kind, index) =>
        kind === 'alike'
          ? (alike.next().value as Expr)
          : kind === 'digits'
            ? digits(operands[index])
            : this[kind](operands[index]),
      ),
    );
  }

  private cast({ operand, type }: Expression & { kind: 'cast' }): Expr {
    const target = type.text.toLowerCase();
    if (target === 'text') return this.text(operand);
    const value = this.any(operand);
    if (this.isLoose(value)) this.hooks.onNumber?.(value);
    if (target === 'real') return convert(value, 'real');
    if (target === 'integer' || target === 'int') return truncate(numeric(value));
    throw new Mistake(`unknown type "${type.text}"`, type.span, suggest(target, ['text', 'integer', 'real']));
  }

  private case({ subject, branches, otherwise, span }: Expression & { kind: 'case' }): Expr {
    if (branches.length > MAX_NESTING)
      throw new Mistake(`a CASE is limited to ${MAX_NESTING} branches`, span, 'join the answers to a table instead');
    const whens = branches.map(({ when }) => when);
    const [tested, ...candidates] = subject ? this.compared([subject, ...whens]) : [];
    const conditions = subject
      ? candidates.map((candidate) => compare('=', tested, candidate))
      : whens.map((when) => this.condition(when));
    const values = this.alike([...branches.map(({ then }) => then), otherwise ?? { kind: 'null', span }]);
    return cases(
      conditions.map((condition, index) => [condition, values[index]]),
      values[branches.length],
    );
  }
}

/** Users' integers may overflow, so they are never left as `whole`. */
function numeric(expr: Expr): Expr {
  return expr.type === 'real'
    ? expr
    : convert(expr, expr.type === 'any' || expr.type === 'number' ? 'number' : 'integer');
}

/** Text that meets `ts` may spell a time. */
function asTime(expr: Expr, zone?: Zone): Expr {
  const time = expr.kind === 'literal' && expr.type === 'text' ? toTime(expr.value, zone) : undefined;
  return time === undefined ? expr : literal(time / MICROS, 'real');
}

function numberLiteral(digits: string, span: Span): Expr {
  const value = parseNumber(digits) as number | bigint;
  if (Math.abs(Number(value)) > LARGEST_REAL)
    throw new Mistake('this number is too large', span, `numbers reach ±${LARGEST_REAL}`);
  const isInteger = !/[.e]/i.test(digits) && (typeof value === 'bigint' || Number.isSafeInteger(value));
  return literal(typeof value === 'number' ? value + 0 : value, isInteger ? 'integer' : 'real');
}

function digits(node: Expression): Expr {
  const places = node.kind === 'number' ? Number(node.digits) : NaN;
  if (Number.isInteger(places) && Math.abs(places) <= MAX_ROUNDING_DIGITS) return literal(places, 'whole');
  throw new Mistake(
    `the digits must be a whole number from -${MAX_ROUNDING_DIGITS} to ${MAX_ROUNDING_DIGITS}, written out`,
    node.span,
    'for example: round(price, 2)',
  );
}
