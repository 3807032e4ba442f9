// Valid policies, as the reference's model.
import fc from 'fast-check';
import { isLogarithm } from '../../reference/expression.ts';
import type { Answer, Expr, Field, Policy, Rollup, Stream } from '../../reference/model.ts';
import { choice, oneOf, pick, sometimes, subset, upTo, type Drawn } from './choices.ts';
import { expressionOf, logarithmOf, shape, type Scope } from './expressions.ts';

export const AWKWARD_NAMES = [
  ...['order', 'group', 'select', 'table', 'index', 'values', 'end', 'null', 'new', 'old', 'excluded', 'Mixed'],
  ...['class', 'function', 'this', 'constructor', 'toString', 'undefined', 'length', 'arguments', 'Math', 'eval'],
  ...['my name', "it's", 'say "hi"', 'back`tick', 'a.b', '[x]', '*/ --', '${x}', 'back\\slash', '?1', '1st', 'a;b'],
  ...['größe', '名前', '😀', 'é', 'É', 'sum', 'count', 'key', 'time', 'clock', 'id', 'seq', 'slot', 'state', 'event'],
];
const FIELD_NAMES = [...AWKWARD_NAMES, '__proto__', 'rowid', 'oid', 'mean', 'bucket', 'arrival', 'rule'];
/** Views have columns of these names beside the keys, but never beside the other fields. */
const NON_KEY_NAMES = [...FIELD_NAMES, 'value', 'n', 'w', 'period'];

const SHORT_WINDOWS = ['1m', '1s', '10s', '7s', '90s', '5m', '1h'];
const LONG_WINDOWS = ['1d', '30m', '2h', '5h', '3d', '1w', '14d', '1mo', '1mo', '1y'];
const WINDOWS = [...SHORT_WINDOWS, ...SHORT_WINDOWS, ...LONG_WINDOWS];
export const AGGREGATES = [
  ...['count', 'sum', 'avg', 'min', 'max', 'first', 'last', 'stddev', 'distinct'],
  ...['sum', 'first', 'last', 'p50', 'p99', 'p999', 'p5', 'p100'],
];

const flag = oneOf(false, true);

const inputDraft = fc.record({
  name: choice,
  role: oneOf('value', 'key', 'value', 'key', 'field'),
  type: choice,
  optional: oneOf(false, false, true),
});

const computedDraft = fc.record({
  name: choice,
  kind: oneOf(
    ...([
      ['value', 'real', 'real'],
      ['value', 'real', 'real'],
      ['value', 'integer', 'integer'],
      ['value', 'integer', 'integer'],
      ['value', 'integer', 'boolean'],
      ['value', 'real', 'logarithm'],
      ['key', 'text', 'text'],
      ['key', 'text', 'text'],
      ['key', 'text', 'integer'],
      ['key', 'text', 'boolean'],
      ['key', 'integer', 'integer'],
      ['key', 'integer', 'real'],
    ] as const),
  ),
  shape,
});

const ruleDraft = fc.record({
  value: choice,
  log: flag,
  change: flag,
  threshold: oneOf(1.7, 1.1, 2, 3),
  memory: oneOf(3, 2, 5, 20, undefined),
  warmup: oneOf(3, 2, 5, 8),
  keep: sometimes(70, fc.record({ count: oneOf(1, 2, 5), window: choice })),
});

const answerDraft = fc.record({
  name: choice,
  aggregate: oneOf(...AGGREGATES),
  field: choice,
  where: sometimes(30, shape),
  by: choice,
  per: sometimes(50, oneOf('day', 'hour', 'week', 'month', 'year')),
});

const streamDraft = fc.record({
  name: choice,
  inputs: upTo(6, inputDraft),
  computed: upTo(3, computedDraft),
  computedFirst: flag,
  where: sometimes(20, shape),
  implicit: sometimes(8, oneOf('text', 'real')),
  raw: sometimes(65, oneOf('forever', '1s', '30s', '5m', '2h', '3d')),
  rollups: upTo(4, fc.record({ window: oneOf(...WINDOWS), keep: choice, quantiles: sometimes(40, choice) })),
  accuracyPercent: sometimes(25, oneOf(5, 0.5, 2, 10)),
  samples: sometimes(45, fc.record({ count: oneOf(1, 2, 3), rollup: choice })),
  anomalies: upTo(2, ruleDraft),
  future: sometimes(25, oneOf('any', '1h', '2d')),
  leap: sometimes(60, oneOf('any', '5s', '1m', '1d', '1y')),
  answers: upTo(6, answerDraft),
});

type StreamDraft = Drawn<typeof streamDraft>;

/** Hands out each name once: half of them awkward, or from `names`, and the others numbered. */
export function namer(names?: string[]): (prefix: string, awkward: string[], drawn: number) => string {
  const used = new Set<string>();
  return (prefix, awkward, drawn) => {
    const wanted = drawn < 50_000 ? undefined : pick(names ?? awkward, drawn);
    const name = wanted === undefined || used.has(wanted) ? `${prefix}${used.size}` : wanted;
    used.add(name);
    return name;
  };
}

export function scopeOf(fields: Field[], logarithms: boolean): Scope {
  const readable = fields.filter((field) => logarithms || !isLogarithm(field.expr));
  return { logarithms, fields: [...readable.map(({ name, type }) => ({ name, type })), { name: 'ts', type: 'real' }] };
}

function fieldsOf(draft: StreamDraft, { logarithms = false, names }: PolicyOptions): Field[] {
  const freshName = namer(names);
  const nameFor = (role: string, drawn: number) =>
    freshName(role[0], role === 'key' ? FIELD_NAMES : NON_KEY_NAMES, drawn);
  const types = { key: ['text', 'integer'], value: ['real', 'integer'], field: ['text', 'integer', 'real'] } as const;
  const inputs = draft.inputs.map(({ name, role, type, optional }): Field => {
    return { name: nameFor(role, name), role, type: pick(types[role], type), optional: optional && role !== 'field' };
  });
  const computed: Field[] = [];
  for (const { name, kind, shape } of draft.computed) {
    const [role, type, result] = kind;
    const scope = scopeOf([...inputs, ...computed], logarithms);
    const expr = result === 'logarithm' ? logarithmOf(shape, scope) : expressionOf(result, shape, scope);
    computed.push({ name: nameFor(role, name), role, type, expr });
  }
  return draft.computedFirst ? [...computed, ...inputs] : [...inputs, ...computed];
}

function rollupsOf(draft: StreamDraft, values: string[]): Rollup[] {
  const byWindow = new Map(draft.rollups.map((rollup) => [rollup.window, rollup]));
  return [...byWindow.values()].map(({ window, keep, quantiles }) => {
    const [count, unit] = [parseInt(window), window.replace(/\d+/, '')];
    const times = (factor: number) => (unit === 'mo' ? `${31 * count * factor}d` : `${count * factor}${unit}`);
    return {
      window,
      keep: pick(
        ['forever', times(1), times(2), times(3), times(10), `${parseInt(times(2)) + 1}${times(2).at(-1)}`],
        keep,
      ),
      quantiles: subset(values, quantiles ?? 0),
    };
  });
}

function answerOf(draft: Drawn<typeof answerDraft>, name: string, fields: Field[], scope: Scope): Answer {
  const keys = fields.filter(({ role }) => role === 'key');
  const values = fields.filter(({ role }) => role === 'value');
  // Near logarithms may be equal in one library and not in another.
  const countable = [...keys, ...values.filter(({ expr }) => !isLogarithm(expr))];
  const candidates = { count: [undefined, ...values], distinct: countable }[draft.aggregate] ?? values;
  const field = candidates.length > 0 ? pick(candidates, draft.field)?.name : undefined;
  const by = subset(keys, draft.by).map((key) => key.name);
  return {
    name,
    aggregate: field === undefined ? 'count' : draft.aggregate,
    field,
    where: draft.where && expressionOf('boolean', draft.where, scope),
    by: draft.by % 3 === 2 ? by.toReversed() : by,
    per: draft.per,
  };
}

/** Adds a test of a name that the stream does not declare. */
function withImplicitField(stream: Stream, type: 'text' | 'real'): Stream {
  const name = 'only_in_where';
  const operands: Expr[] = [
    { kind: 'field', type, name },
    { kind: 'literal', type, value: type === 'text' ? 'b' : 2.5 },
  ];
  const test: Expr = { kind: 'operation', type: 'boolean', operator: '<>', operands };
  return {
    ...stream,
    fields: [...stream.fields, { name, role: 'field', type, implicit: true }],
    where: stream.where ? { kind: 'operation', type: 'boolean', operator: 'or', operands: [stream.where, test] } : test,
  };
}

function streamOf(draft: StreamDraft, freshName: ReturnType<typeof namer>, options: PolicyOptions): Stream {
  const { logarithms = false } = options;
  const fields = fieldsOf(draft, options);
  const inputs = fields.filter(({ expr }) => !expr);
  const values = fields.filter(({ role }) => role === 'value').map(({ name }) => name);
  const rollups = rollupsOf(draft, values);
  const windows = rollups.map(({ window }) => window);
  const rules = (values.length > 0 ? draft.anomalies : []).map(({ value, keep, ...rule }) => ({
    ...rule,
    value: pick(values, value),
    keep: keep && { count: keep.count, window: pick([...windows, ...windows, '1m', '1h'], keep.window) },
  }));
  const stream: Stream = {
    name: freshName('s', AWKWARD_NAMES, draft.name),
    where: draft.where && expressionOf('boolean', draft.where, scopeOf(inputs, logarithms)),
    fields,
    raw: draft.raw,
    rollups,
    accuracyPercent: draft.accuracyPercent,
    samples:
      draft.samples && windows.length > 0
        ? { count: draft.samples.count, window: pick(windows, draft.samples.rollup) }
        : undefined,
    anomalies: [...new Map(rules.map((rule) => [rule.value, rule])).values()],
    future: draft.future,
    leap: draft.leap,
    answers: draft.answers.map((answer) =>
      answerOf(answer, freshName('a', AWKWARD_NAMES, answer.name), fields, scopeOf(fields, logarithms)),
    ),
  };
  return draft.implicit ? withImplicitField(stream, draft.implicit) : stream;
}

export interface PolicyOptions {
  /** Lets logarithms feed other operators. The runtimes must still agree, but the reference cannot judge them. */
  logarithms?: boolean;
  /** Replaces the awkward names. The policy is then only valid if none of them is taken. */
  names?: string[];
}

export function policies(options: PolicyOptions = {}): fc.Arbitrary<Policy> {
  return fc.tuple(streamDraft, sometimes(20, streamDraft)).map((drafts) => {
    const freshName = namer(options.names);
    return drafts.filter((draft) => draft !== undefined).map((draft) => streamOf(draft, freshName, options));
  });
}

/** Streams that do little but evaluate many expressions, and keep every event whole to show the results. */
export function expressionPolicies(options: PolicyOptions = {}): fc.Arbitrary<Policy> {
  const inputs = [0, 0, 1, 1, 2, 2].map((type) => ({ name: 0, role: 'field', type, optional: false }));
  return upTo(6, computedDraft, 1).map((computed) => [
    {
      name: 's',
      fields: fieldsOf({ inputs, computed } as StreamDraft, options),
      rollups: [{ window: '1y', keep: 'forever', quantiles: [] }],
      samples: { count: 200, window: '1y' },
      anomalies: [],
      answers: [],
    },
  ]);
}
