// From a checked query to the plan that runs it: the plan as it was written, improved by one pass after another.
import type { TableQuery } from '../tables.ts';
import { boundsOf } from './bounds.ts';
import type { Estimator } from './estimate.ts';
import { orderJoins } from './join-order.ts';
import { filtered, joined, mapInputs, type Plan, type Step } from './plan.ts';
import { pruneColumns } from './prune.ts';
import { pushDown } from './pushdown.ts';

/** Beyond this many rows, sorting them all is cheaper than keeping the best. */
const MOST_FOR_TOP_K = 20_000;

export interface PlannerSettings {
  /** False leaves each condition where it was written. */
  readonly pushdown?: boolean;
  /** False joins the tables in their written order. */
  readonly reorder?: boolean;
  /** A baseline for tests and benchmarks. */
  readonly nestedLoops?: boolean;
}

interface Context extends PlannerSettings {
  readonly query: TableQuery;
  readonly estimator: Estimator;
}

const everywhere = (plan: Plan, change: (plan: Plan) => Plan): Plan =>
  change(mapInputs(plan, (input) => everywhere(input, change)));

/** In their order. */
const PASSES: Readonly<Record<string, (plan: Plan, context: Context) => Plan>> = {
  'push conditions down': (plan, { query, pushdown = true }) => (pushdown ? pushDown(plan, query) : plan),
  'order joins': (plan, { estimator, reorder = true }) => (reorder ? orderJoins(plan, estimator) : plan),
  'hash the smaller side': (root, { estimator, nestedLoops }) =>
    everywhere(root, (plan) => {
      if (plan.kind !== 'Join') return plan;
      const build = estimator.rows(plan.left) < estimator.rows(plan.right) ? 'left' : 'right';
      return { ...plan, build, isNestedLoop: nestedLoops };
    }),
  'bound the scans': (root, { query, pushdown = true }) =>
    everywhere(root, (plan) =>
      pushdown && plan.kind === 'Filter' && plan.input.kind === 'Scan'
        ? { ...plan, input: { ...plan.input, bounds: plan.predicates.flatMap((piece) => boundsOf(piece, query)) } }
        : plan,
    ),
  'prune columns': (plan, { query }) => pruneColumns(plan, query),
  'keep only the top rows': (plan, { query: { query } }) =>
    plan.kind === 'Limit' && plan.input.kind === 'Sort' && query.offset + query.limit <= MOST_FOR_TOP_K
      ? { kind: 'TopK', input: plan.input.input }
      : plan,
};

function asWritten({ query, relations, joins, where }: TableQuery): Plan {
  const [first, ...others] = relations.map((relation): Plan => ({ kind: 'Scan', relation, columns: [] }));
  const from = joins.reduce((left, { isLeft, on }, index) => joined(left, others[index], isLeft, on), first);
  const steps: Record<Exclude<Step['kind'], 'TopK'>, boolean> = {
    HashAggregate: query.isGrouped,
    Project: true,
    Distinct: query.distinct,
    Sort: query.order.length > 0,
    Limit: query.limit < Infinity || query.offset > 0,
  };
  // The other clauses apply within each window, so they are part of reading one.
  const kinds = hasWindows(query)
    ? ['HashAggregate']
    : Object.keys(steps).filter((kind) => steps[kind as keyof typeof steps]);
  return kinds.reduce<Plan>((input, kind) => ({ kind: kind as Step['kind'], input }), filtered(from, where));
}

export const hasWindows = ({ window }: TableQuery['query']): boolean => window !== null && window !== 'all';

export function planQuery(query: TableQuery, estimator: Estimator, settings: PlannerSettings = {}): Plan {
  return Object.values(PASSES).reduce((plan, pass) => pass(plan, { ...settings, query, estimator }), asWritten(query));
}
