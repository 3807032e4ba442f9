// Unusual events, judged against a running mean and variance for each key.
import { add, divide, logarithm, multiply, square, squareRoot, subtract } from '../ir/arithmetic.ts';
import { convert, type Operand, toExpr } from '../ir/convert.ts';
import { column, type Expr, labelled, literal } from '../ir/expr.ts';
import { and, cases, choose, coalesce, compare, isNull, isPresent, oneIf, onlyIf } from '../ir/logic.ts';
import type { Assignment, Column, Step } from '../ir/program.ts';
import type { Builder } from '../lower/builder.ts';
import { parameter } from '../lower/event.ts';
import type { AnomalyRule } from '../policy.ts';
import type { Clock } from './clock.ts';
import { keepEvents, keptEventColumns } from './kept-events.ts';

/** The most, in deviations, by which one event moves the baseline. */
const CLIP = 1.5;
/** The variance that is left of a standard normal variable once it is clipped. */
const CLIPPED_VARIANCE = 0.7785;

const Z: Column = { name: '_z', type: 'real' };

/** One rule's part of a key's row. The expressions read that row. */
export interface Baseline {
  readonly rule: AnomalyRule;
  /** The row before the key's first event, and after it. */
  readonly unseen: readonly Assignment[];
  readonly start: readonly Assignment[];
  readonly isUnusual: Expr;
  /** The event's z-score if it is unusual, else NULL, and the parameter that passes it on. */
  readonly score: Assignment;
  /** The row after an event that is known not to be unusual. */
  readonly afterUsual: readonly Assignment[];
  readonly afterAny: readonly Assignment[];
}

export function lowerBaseline({ event, stream }: Pick<Builder, 'event' | 'stream'>, rule: AnomalyRule): Baseline {
  const { value, memory, warmup, threshold } = rule;
  const ordinal = stream.anomalies.length > 1 ? stream.anomalies.indexOf(rule) + 1 : '';
  const declare = (part: string, type: Column['type']): Column => ({ name: `_${part}${ordinal}`, type });
  const columns = {
    seen: declare('seen', 'whole'),
    mean: declare('mean', 'real'),
    variance: declare('variance', 'real'),
    run: declare('run', 'whole'),
  };
  const previous = declare('previous', 'real');
  const [seen, mean, variance, run] = Object.values(columns).map((stored) => column(stored));

  const x = rule.log
    ? event.carry(`_ln_${value.name}`, logarithm(event.stored(value)))
    : convert(event.stored(value), 'real');
  const gap = labelled('gap', subtract(rule.change ? subtract(x, column(previous)) : x, mean));
  const gapSquared = labelled('gap_squared', square(gap));
  const isWarming = compare('<', seen, warmup);
  const isUnusual = labelled(
    'unusual',
    and(
      compare('>', gapSquared, multiply(variance, threshold * threshold)),
      compare('>=', seen, warmup),
      compare('>', variance, 0),
    ),
  );

  const nextSeen = add(seen, 1);
  const clipSquared = multiply(variance, CLIP * CLIP);
  /** What a part becomes: while warming up, for a plain event, while the variance is zero, and for a clipped event. */
  const learn = (kept: Expr, warming: Expr, plain: Expr, flat: Expr, clipped: Expr): Expr =>
    coalesce(
      cases(
        [
          [isWarming, warming],
          [compare('=', variance, 0), flat],
          [compare('>', gapSquared, clipSquared), clipped],
        ],
        plain,
      ),
      kept,
    );
  const meanAfter = (step: Expr): Expr => add(mean, divide(step, memory));
  const varianceAfter = (stepSquared: Expr): Expr =>
    add(multiply(variance, divide(memory - 1, memory)), multiply(stepSquared, divide(1, CLIPPED_VARIANCE * memory)));
  const learned = {
    seen: choose(and(isWarming, isPresent(gap)), nextSeen, seen),
    mean: learn(
      mean,
      add(mean, divide(gap, nextSeen)),
      meanAfter(gap),
      meanAfter(gap),
      meanAfter(multiply(squareRoot(variance), subtract(multiply(oneIf(compare('>', gap, 0)), 2 * CLIP), CLIP))),
    ),
    variance: learn(
      variance,
      divide(multiply(add(variance, divide(gapSquared, nextSeen)), seen), nextSeen),
      varianceAfter(gapSquared),
      divide(gapSquared, memory),
      varianceAfter(clipSquared),
    ),
    run: choose(isNull(gap), run, 0),
  };

  // An unusual event leaves the baseline alone, until `memory` of them in a row start it again.
  const startsAgain = compare('>=', add(run, 1), memory);
  const unlearned = { seen, mean, variance, run: add(run, 1) };
  const parts = Object.keys(columns) as (keyof typeof columns)[];
  const assign = (valueOf: (part: keyof typeof columns) => Operand, nextPrevious: Expr): Assignment[] => [
    ...parts.map((part): Assignment => [columns[part], convert(valueOf(part), columns[part].type)]),
    ...(rule.change ? [[previous, nextPrevious] as const] : []),
  ];
  const first = rule.change ? {} : { seen: convert(isPresent(x), 'whole'), mean: coalesce(x, 0) };
  const latest = coalesce(x, column(previous));
  return {
    rule,
    unseen: assign(() => 0, literal(null, 'real')),
    start: assign((part) => (first as Partial<typeof learned>)[part] ?? toExpr(0), x),
    isUnusual,
    score: [declare('z', 'real'), onlyIf(isUnusual, divide(gap, squareRoot(variance)))],
    afterUsual: assign((part) => learned[part], latest),
    afterAny: assign((part) => choose(isUnusual, choose(startsAgain, 0, unlearned[part]), learned[part]), latest),
  };
}

export const scoreOf = ({ score }: Baseline): Expr => parameter(score[0], true);

/** Steps that keep unusual events whole. They read each baseline's score parameter. */
export function keepAnomalies(builder: Builder, clock: Clock, baselines: readonly Baseline[]): Step[] {
  const { stream } = builder;
  if (baselines.length === 0) return [];
  const saysWhich = baselines.length > 1;
  const kept = baselines.map((baseline) => {
    const { value, kept: allowance } = baseline.rule;
    const z = scoreOf(baseline);
    const { steps, select } = keepEvents(builder, clock, {
      suffix: saysWhich ? `anomaly_${value.name}` : 'anomaly',
      what: 'anomalies',
      allowance,
      when: isPresent(z),
      place: (offered) => offered,
      extra: [[Z, z]],
    });
    const values = [...select.values, ...(saysWhich ? [literal(value.name, 'text')] : []), column(Z, 'stored')];
    return { steps, select: { ...select, values } };
  });
  builder.view(builder.viewName('anomaly'), {
    kind: 'anomaly',
    description: `the unusual events of ${stream.name}`,
    columns: [...keptEventColumns(stream), ...(saysWhich ? [{ name: 'anomaly_of' }] : []), { name: 'z' }],
    selects: kept.map(({ select }) => select),
  });
  return kept.flatMap(({ steps }) => steps);
}
