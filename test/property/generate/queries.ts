// Valid queries, as the reference's model.
import fc from 'fast-check';
import { secondsOf } from '../../reference/calendar.ts';
import { namesIn } from '../../reference/expression.ts';
import type { Call, Expr, Field, Item, Policy, Query, Sort, Term, Type } from '../../reference/model.ts';
import { choice, oneOf, pick, sometimes, upTo, type Drawn } from './choices.ts';
import { expressionOf, shape, type Reference, type Scope, type Shape } from './expressions.ts';
import { AGGREGATES, AWKWARD_NAMES, namer, policies, scopeOf, type PolicyOptions } from './policies.ts';
import { printCall, printName, printOperand } from './print.ts';

const TUMBLING = ['1m', '10s', '1s', '7s', '1h', '1d', '1w', '2h', '1mo', '3mo'].map((length) => ({
  length,
  step: length,
}));
const HOPPING = [
  '1m 20s',
  '5s 2s',
  '90s 1m',
  '10s 3s',
  '1h 25m',
  '3h 1h',
  '2w 1w',
  '10d 1w',
  '1w 2d',
  '1h 10m',
  '90m 1h',
  '3mo 1mo',
]
  .map((pair) => pair.split(' '))
  .map(([length, step]) => ({ length, step }));

/** The role only says what the values are like: a key has few. */
export const UNTYPED_FIELDS = [
  { name: 'host', role: 'key', path: ['host'] },
  { name: 'cpu', role: 'value', path: ['cpu'] },
  { name: 'req.ms', role: 'value', path: ['req', 'ms'], spelling: 'req.ms' },
  { name: 'tags[0]', role: 'key', path: ['tags', 0], spelling: 'tags[0]' },
  { name: 'db.rows', role: 'value', path: ['db.rows'], spelling: '"db.rows"' },
  { name: '@is ok', role: 'field', path: ['@is ok'] },
] as const;

const formula = fc.record({ type: choice, shape });

/** A name that is in scope, or else a formula. */
const termDraft = fc.record({ name: choice, formula: sometimes(35, formula) });

export const queryDraft = fc.record({
  name: choice,
  sourceAlias: sometimes(10, oneOf('e')),
  where: sometimes(35, shape),
  keys: upTo(2, fc.record({ term: termDraft, written: choice })),
  calls: upTo(4, fc.record({ aggregate: choice, term: termDraft, filter: sometimes(25, shape), name: choice }), 1),
  formulas: upTo(2, formula),
  /** Which keys and aggregates are not selected. */
  hidden: sometimes(25, choice),
  distinct: sometimes(20, oneOf(true)),
  having: sometimes(25, shape),
  orderBy: upTo(2, fc.record({ term: termDraft, descending: oneOf(false, true), written: choice })),
  limit: sometimes(30, oneOf(1, 2, 3, 5, 0)),
  offset: sometimes(15, oneOf(1, 2)),
  window: oneOf<Query['window']>('all', ...TUMBLING, ...HOPPING, 'all', 'all'),
  keep: sometimes(40, oneOf(1, 2, 0.5, 10, 0)),
  /** For a query over the ring. */
  listsEvents: oneOf(false, false, true),
});

type QueryDraft = Drawn<typeof queryDraft>;

const ESTIMATES = /^(p\d+|distinct|stddev)$/;

function formulaOf(draft: Drawn<typeof formula>, scope: Scope): Expr {
  const has = (type: Type) => scope.fields.some((field) => field.type === type);
  const untyped: Type[] = has('any') ? ['number', 'any', 'number'] : has('number') ? ['number', 'number'] : [];
  return expressionOf(pick<Type>([...untyped, 'integer', 'real', 'text', 'boolean'], draft.type), draft.shape, scope);
}

/** GROUP BY and ORDER BY would take one for a position. */
const isLiteral = (expr: Expr): boolean =>
  expr.kind === 'literal' || (expr.kind === 'operation' && expr.operator === 'negate' && isLiteral(expr.operands[0]));

function termOf(draft: Drawn<typeof termDraft>, scope: Scope, names = scope.fields): Expr {
  const expr = draft.formula && formulaOf(draft.formula, scope);
  return expr && !isLiteral(expr) ? expr : { kind: 'field', ...pick(names, draft.name) };
}

function callOf(draft: QueryDraft['calls'][number], name: string, scope: Scope): Call {
  const drawn = pick([...AGGREGATES, 'count', 'avg', 'events', 'events'], draft.aggregate);
  const filter = draft.filter && expressionOf('boolean', draft.filter, scope);
  if (drawn === 'events') return { name, aggregate: 'count', type: 'integer', filter };
  const operand = termOf(draft.term, scope);
  const isPicked = ['min', 'max', 'first', 'last'].includes(drawn);
  const aggregate = operand.type === 'text' && !isPicked && drawn !== 'count' ? 'distinct' : drawn;
  const own = operand.type === 'boolean' ? 'integer' : operand.type;
  let type: Type = isPicked || aggregate === 'sum' ? own : 'real';
  if (type === 'any' && aggregate !== 'first' && aggregate !== 'last') type = 'number';
  return { name, aggregate, operand, filter, type: /^(count|distinct)$/.test(aggregate) ? 'integer' : type };
}

/** What may stand for a selected column in GROUP BY and ORDER BY, if not its expression. */
function standIn(items: Item[], at: number, drawn: number): string | undefined {
  if (at < 0) return undefined;
  return pick([undefined, String(at + 1), items[at].isAliased ? printName(items[at].name) : undefined], drawn);
}

/** Has `from` mention the selected columns by their names. */
function withAliases<From extends Expr | undefined>(from: From, items: Item[]): From {
  if (from?.kind === 'operation') return { ...from, operands: from.operands.map((part) => withAliases(part, items)) };
  const item = items.find(({ expr, isAliased }) => isAliased && expr.kind === 'field' && isField(from, expr.name));
  return item ? { ...from, spelling: printName(item.name) } : from;
}

const isField = (expr: Expr | undefined, name: string): boolean => expr?.kind === 'field' && expr.name === name;

export function queryOf(draft: QueryDraft, name: string, fields: Scope, overRing: boolean): Query {
  const { sourceAlias, distinct = false, limit, offset } = draft;
  const isGrouped = !(overRing && draft.listsEvents);
  const qualified = (field: Reference) => `${sourceAlias}.${field.spelling ?? printName(field.name)}`;
  const events: Scope = {
    ...fields,
    fields: fields.fields
      .filter((field) => isGrouped || field.name !== 'ts')
      .map((field) => (sourceAlias ? { ...field, spelling: qualified(field) } : field)),
  };
  const keys = (isGrouped ? draft.keys : []).map(({ term }, at): Term => ({
    name: `key ${at}`,
    expr: termOf(term, events),
  }));
  const calls = (isGrouped ? draft.calls : []).map((call, at) => callOf(call, `call ${at}`, events));
  const parts: Reference[] = isGrouped
    ? [
        ...keys.map(({ name, expr }): Reference => {
          return { name, type: expr.type === 'integer' ? 'number' : expr.type, spelling: printOperand(expr) };
        }),
        ...calls.map((call) => ({ name: call.name, type: call.type, spelling: printCall(call) })),
      ]
    : events.fields;
  const isEstimate = ({ name }: Reference) =>
    calls.some((call) => call.name === name && ESTIMATES.test(call.aggregate));
  const rows: Scope = { ...events, fields: parts.filter((part) => !isEstimate(part)) };

  const shown = parts.filter((_, at) => at === parts.length - 1 || !(((draft.hidden ?? 0) >> at) & 1));
  const exprs = [
    ...shown.map((part): Expr => ({ kind: 'field', ...part })),
    ...draft.formulas.map((each) => formulaOf(each, rows)),
  ];
  // An AS name hides a field of that name, which is harmless while only aggregates read the field.
  const taken = new Set(isGrouped ? keys.flatMap(({ expr }) => namesIn(expr)) : parts.map((part) => part.name));
  const used = new Set<string>();
  const items = exprs.map((expr, at): Item => {
    const call = calls.findIndex((each) => isField(expr, each.name));
    const source = keys.find((key) => isField(expr, key.name))?.expr ?? calls[call]?.operand ?? expr;
    const own = source.kind === 'field' && (source !== expr || !isGrouped) ? source.name : undefined;
    const drawn = draft.calls[call]?.name ?? draft.name >> at;
    const wanted = drawn % 3 === 2 ? pick(AWKWARD_NAMES, drawn >> 2) : drawn % 3 === 1 ? own : undefined;
    const isAliased = !(call < 0 && wanted === own);
    const isFree = wanted !== undefined && !used.has(wanted) && !(isAliased && taken.has(wanted));
    if (isFree) used.add(wanted);
    return isFree ? { name: wanted, expr, isAliased } : { name: `c${at}`, expr, isAliased: true };
  });

  const orderBy = draft.orderBy.flatMap(({ term, descending, written }): Sort[] => {
    const at = distinct || written % 2 === 1 ? term.name % items.length : -1;
    const expr = at < 0 ? termOf(term, rows, parts) : items[at].expr;
    if (isLiteral(expr)) return [];
    return [{ expr: at < 0 ? withAliases(expr, items) : expr, descending, spelling: standIn(items, at, written >> 1) }];
  });
  const conditionOf = (from: Shape | undefined, scope: Scope) => from && expressionOf('boolean', from, scope);
  const having = isGrouped ? withAliases(conditionOf(draft.having, rows), items) : undefined;
  const mentioned = [...items, ...orderBy, ...(having ? [{ expr: having }] : [])].flatMap(({ expr }) => namesIn(expr));
  const window = overRing ? undefined : draft.window;
  const keeps = typeof window === 'object' && draft.keep !== undefined;
  return {
    ...{ name, sourceAlias, distinct, items, having, orderBy, limit, offset, window },
    where: conditionOf(draft.where, events),
    keys: keys.map((key, at) => {
      const item = items.findIndex(({ expr }) => isField(expr, key.name));
      return { ...key, spelling: standIn(items, item, draft.keys[at].written) };
    }),
    calls: calls.filter((call) => mentioned.includes(call.name)),
    keep: keeps ? `${Math.ceil(draft.keep! * secondsOf(window.length)) || 1}s` : undefined,
  };
}

/** Streams with typed fields, and with little else but queries. */
export function declaredQueries(options: PolicyOptions = {}): fc.Arbitrary<Policy> {
  return fc.tuple(policies(options), upTo(2, queryDraft, 1)).map(([[stream], drafts]) => {
    const scope = scopeOf(stream.fields, options.logarithms ?? false);
    const queries = drafts.map((draft, at) => queryOf(draft, `q${at}`, scope, false));
    const rollups = stream.rollups.slice(3);
    return [{ ...stream, rollups, samples: undefined, anomalies: [], answers: stream.answers.slice(5), queries }];
  });
}

export interface QueryOptions {
  logarithms?: boolean;
  /** Lets reals become text, which they cannot in a file. */
  inMemory?: boolean;
  overRing?: boolean;
}

/** Queries over a stream that nobody declared. */
export function untypedQueries(options: QueryOptions = {}): fc.Arbitrary<Policy> {
  const { logarithms = false, inMemory: printsReals, overRing = false } = options;
  const fields = UNTYPED_FIELDS.map(({ name, role }): Field => ({ name, role, type: 'any', optional: true }));
  const untyped = UNTYPED_FIELDS.map((field): Reference => {
    return { name: field.name, type: 'any', spelling: 'spelling' in field ? field.spelling : undefined };
  });
  const scope: Scope = { logarithms, printsReals, fields: [...untyped, { name: 'ts', type: 'real' }] };
  return upTo(3, queryDraft, 1).map((drafts) => {
    const freshName = namer();
    const queries = drafts.map((draft) => queryOf(draft, freshName('q', AWKWARD_NAMES, draft.name), scope, overRing));
    return [{ name: 'stream', isImplied: true, fields, rollups: [], anomalies: [], answers: [], queries }];
  });
}
