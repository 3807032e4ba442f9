// Writes the reference's model as policy text.
import type {
  Allowance,
  AnomalyRule,
  Answer,
  Call,
  Expr,
  Field,
  Policy,
  Query,
  Stream,
} from '../../reference/model.ts';

const EXPRESSION_WORDS = /^(and|or|not|is|in|between|like|null|true|false|case|when|then|else|end|cast|as)$/i;

const name = (text: string): string =>
  /^[\p{L}_][\p{L}\p{N}_]*$/u.test(text) && !EXPRESSION_WORDS.test(text) ? text : `\`${text.replaceAll('`', '``')}\``;

const [OR, AND, NOT, TEST, SUM, PRODUCT, CONCATENATION, SIGNED, PRIMARY] = [1, 2, 3, 4, 5, 6, 7, 8, 9];
const CHAINS: Record<string, number> = {
  ...{ or: OR, and: AND, '+': SUM, '-': SUM },
  ...{ '*': PRODUCT, '/': PRODUCT, '%': PRODUCT, '||': CONCATENATION },
};
const WORD_TESTS = ['is null', 'in', 'between', 'like'];

function literal({ type, value }: Extract<Expr, { kind: 'literal' }>): string {
  if (value === null) return 'NULL';
  if (type === 'boolean') return value ? 'TRUE' : 'false';
  if (typeof value === 'string') return `'${value.replaceAll("'", "''")}'`;
  return typeof value === 'number' && !/[.e]/.test(String(value)) ? `${value}.0` : String(value);
}

function branches(parts: Expr[]): string {
  if (parts.length < 2) return parts.length === 0 ? 'END' : `ELSE ${expression(parts[0])} END`;
  return `WHEN ${expression(parts[0])} THEN ${expression(parts[1])} ${branches(parts.slice(2))}`;
}

function test(operator: string, operands: Expr[], not: string): string {
  const [left, ...rest] = operands.map((operand) => expression(operand, SUM));
  if (operator === 'is null') return `${left} IS ${not}NULL`;
  if (operator === 'in') return `${left} ${not}IN (${rest.join(', ')})`;
  return `${left} ${not}${operator.toUpperCase()} ${rest.join(' AND ')}`;
}

function withPrecedence(expr: Expr): [string, number] {
  if (expr.kind === 'field') return [expr.spelling ?? name(expr.name), PRIMARY];
  if (expr.kind === 'literal') return [literal(expr), literal(expr).startsWith('-') ? SIGNED : PRIMARY];
  const { operator, operands } = expr;
  const [first, second] = operands;
  const level = CHAINS[operator];
  if (level) return [`${expression(first, level)} ${operator} ${expression(second, level + 1)}`, level];
  if (WORD_TESTS.includes(operator) || /^[<=>]/.test(operator)) return [test(operator, operands, ''), TEST];
  if (operator === 'not') {
    if (first.kind !== 'operation' || !WORD_TESTS.includes(first.operator))
      return [`NOT ${expression(first, NOT)}`, NOT];
    return [test(first.operator, first.operands, 'NOT '), TEST];
  }
  if (operator === 'negate') return [`-${expression(first, PRIMARY)}`, SIGNED];
  if (operator === 'case') return [`CASE ${branches(operands)}`, PRIMARY];
  if (operator === 'case of') return [`CASE ${expression(first)} ${branches(operands.slice(1))}`, PRIMARY];
  if (operator.startsWith('cast')) return [`CAST(${expression(first)} AS ${expr.type})`, PRIMARY];
  return [`${operator}(${operands.map((operand) => expression(operand)).join(', ')})`, PRIMARY];
}

/** Uses no more parentheses than precedence needs, which puts the parser's precedence under test too. */
function expression(expr: Expr, atLeast = OR): string {
  const [text, level] = withPrecedence(expr);
  return level < atLeast ? `(${text})` : text;
}

export const printName = name;
export const printOperand = (expr: Expr): string => expression(expr, PRIMARY);

export function printCall({ aggregate, operand, filter }: Call): string {
  const value = operand ? expression(operand) : '*';
  const call = aggregate === 'distinct' ? `count(DISTINCT ${value})` : `${aggregate}(${value})`;
  return filter ? `${call} FILTER (WHERE ${expression(filter)})` : call;
}

type Part = string | false | undefined;

const words = (...parts: Part[]): string => parts.filter(Boolean).join(' ');
const clause = (word: string, value?: string | number): Part =>
  value !== undefined && value !== '' && `${word} ${value}`;
const allowance = (given?: Allowance): string | undefined => given && `${given.count} per ${given.window}`;
const list = (names: string[]): string => names.map(name).join(', ');

function field({ role, name: text, type, optional, expr }: Field, { exact }: Stream): string {
  if (role === 'id') return `id ${name(text)} ${type} refuse repeats ${exact!.repeats}`;
  if (expr && role === 'value') return `derive ${name(text)} = ${expression(expr)}`;
  return words(role, name(text), type, optional && 'optional', expr && `= ${expression(expr)}`);
}

function anomalies(rule: AnomalyRule): string {
  return words(
    ...['anomalies', name(rule.value), rule.log && 'log', rule.change && 'change', `z > ${rule.threshold}`],
    ...[clause('memory', rule.memory), clause('warmup', rule.warmup), clause('keep', allowance(rule.keep))],
  );
}

function answer(stream: Stream, { name: text, aggregate, field, where, by, per }: Answer): string {
  const source = name(stream.name) + (field === undefined ? '' : `.${name(field)}`);
  return words(
    `precompute ${name(text)} = ${aggregate}(${source})`,
    ...[clause('where', where && expression(where)), clause('by', list(by)), clause('per', per)],
  );
}

function windowOf({ window }: Query): string | undefined {
  if (typeof window !== 'object') return window?.toUpperCase();
  return window.length === window.step ? `TUMBLING ${window.length}` : `HOPPING ${window.length} EVERY ${window.step}`;
}

export function printQuery(query: Query, source = 'stream'): string {
  const { items, where, keys, having, orderBy } = query;
  const written = ({ spelling, expr }: { spelling?: string; expr: Expr }) => spelling ?? expression(expr);
  const columns = items.map((item) => words(written(item), item.isAliased && `AS ${name(item.name)}`));
  return words(
    ...['SELECT', query.distinct && 'DISTINCT', columns.join(', '), 'FROM', name(source)],
    ...[clause('AS', query.sourceAlias), clause('WHERE', where && expression(where))],
    ...[clause('GROUP BY', keys.map(written).join(', ')), clause('HAVING', having && expression(having))],
    ...[clause('WINDOW', windowOf(query)), clause('keep', query.keep)],
    clause('ORDER BY', orderBy.map((sort) => words(written(sort), sort.descending && 'DESC')).join(', ')),
    ...[clause('LIMIT', query.limit), clause('OFFSET', query.offset)],
  );
}

function stream(given: Stream): string {
  const queries = (given.queries ?? []).map(
    (each) => `precompute ${name(each.name)} = ${printQuery(each, given.name)};`,
  );
  if (given.isImplied) return queries.join('\n');
  const lines = [
    ...given.fields.filter(({ implicit }) => !implicit).map((each) => field(each, given)),
    clause(given.exact?.rawUntilClosed ? 'raw until closed +' : 'raw keep', given.raw),
    clause('late', given.exact?.late),
    given.exact?.period && `period ${given.exact.period.unit} close ${given.exact.period.close}`,
    ...given.rollups.map(({ window, keep, quantiles }) =>
      words('rollup', window, 'keep', keep, clause('quantiles', list(quantiles))),
    ),
    given.accuracyPercent && `quantile accuracy ${given.accuracyPercent}%`,
    clause('samples', allowance(given.samples)),
    ...given.anomalies.map(anomalies),
    clause('future', given.future),
    clause('leap', given.leap),
  ];
  return [
    words(
      'stream',
      name(given.name),
      given.exact && 'exact',
      clause('where', given.where && expression(given.where)),
      '{',
    ),
    ...lines.filter(Boolean).map((line) => `  ${line}`),
    '}',
    ...given.answers.map((each) => answer(given, each)),
    ...queries,
  ].join('\n');
}

export const printPolicy = (policy: Policy): string =>
  `${policy[0].zone ? `zone "${policy[0].zone}"\n` : ''}${policy.map(stream).join('\n\n')}\n`;
