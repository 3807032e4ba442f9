// Chooses the order in which tables are joined, one at a time, so that the fewest rows pass between them.
import { isWithin, keyBetween, type Predicate, type RelationSet } from '../tables.ts';
import type { Estimator } from './estimate.ts';
import { filtered, joined, mapInputs, type Plan, relationsOf } from './plan.ts';

const MOST_FOR_EXHAUSTIVE = 10;

/** A table, with the filter that has been pushed to it. */
interface Leaf {
  readonly plan: Plan;
  /** The ON of its LEFT JOIN, which cannot move. */
  readonly leftOn?: readonly Predicate[];
}

interface Candidate {
  readonly plan: Plan;
  readonly cost: number;
}

const hasJoin = (plan: Plan): boolean => plan.kind === 'Join' || (plan.kind === 'Filter' && hasJoin(plan.input));

export function orderJoins(plan: Plan, estimator: Estimator): Plan {
  if (plan.kind !== 'Join') return mapInputs(plan, (input) => orderJoins(input, estimator));
  const graph = new JoinGraph(plan, estimator);
  return (graph.leaves.length <= MOST_FOR_EXHAUSTIVE ? exhaustively(graph) : greedily(graph)).plan;
}

class JoinGraph {
  /** As they were written. */
  readonly leaves: Leaf[] = [];
  /** Each of these can be tested as soon as its tables have been joined. */
  private readonly free: Predicate[] = [];

  constructor(
    root: Plan,
    private readonly estimator: Estimator,
  ) {
    this.takeApart(root);
  }

  private takeApart(plan: Plan): void {
    if (plan.kind === 'Join') {
      this.takeApart(plan.left);
      this.leaves.push({ plan: plan.right, leftOn: plan.isLeft ? plan.on : undefined });
      if (!plan.isLeft) for (const predicate of plan.on) this.free.push(predicate);
    } else if (plan.kind === 'Filter' && hasJoin(plan)) {
      this.takeApart(plan.input);
      for (const predicate of plan.predicates) this.free.push(predicate);
    } else this.leaves.push({ plan });
  }

  get starts(): Candidate[] {
    return this.leaves.filter(({ leftOn }) => !leftOn).map(({ plan }) => ({ plan, cost: 0 }));
  }

  /** Every way to join one more table by an equality. From the first table, there is one until all are joined. */
  extensions({ plan, cost }: Candidate): Candidate[] {
    const before = relationsOf(plan);
    const isFirstJoin = !hasJoin(plan);
    return this.leaves.flatMap(({ plan: next, leftOn }) => {
      const own = relationsOf(next);
      const fits = ({ reads }: Predicate): boolean => isWithin(reads, before | own);
      if (isWithin(own, before) || (leftOn && !leftOn.every(fits))) return [];
      const due = this.free.filter((piece) => fits(piece) && (isFirstJoin || !isWithin(piece.reads, before)));
      const on = leftOn ?? due;
      if (!on.some((piece) => keyBetween(piece, before, own))) return [];
      const join = joined(plan, next, leftOn !== undefined, on);
      const [left, right, result] = [plan, next, join].map((part) => this.estimator.rows(part));
      // The rows that come out, and those that are hashed.
      return { plan: filtered(join, leftOn ? due : []), cost: cost + result + Math.min(left, right) };
    });
  }
}

/** Of equals, the first, so that the written order stays unless another is better. */
const cheaper = (a: Candidate | undefined, b: Candidate): Candidate => (a && a.cost <= b.cost * (1 + 1e-9) ? a : b);

/** Selinger's dynamic program: the best plan for a set of tables extends the best for one table fewer. */
function exhaustively(graph: JoinGraph): Candidate {
  let candidates = graph.starts;
  for (let size = 1; size < graph.leaves.length; size++) {
    const best = new Map<RelationSet, Candidate>();
    for (const next of candidates.flatMap((candidate) => graph.extensions(candidate)))
      best.set(relationsOf(next.plan), cheaper(best.get(relationsOf(next.plan)), next));
    candidates = [...best.values()];
  }
  return candidates[0];
}

/** From each table in turn, always takes the cheapest next join. */
function greedily(graph: JoinGraph): Candidate {
  let candidates = graph.starts;
  for (let size = 1; size < graph.leaves.length; size++) {
    const choices = candidates.map((candidate) => graph.extensions(candidate));
    candidates = choices.filter(({ length }) => length > 0).map((next) => next.reduce(cheaper));
  }
  return candidates.reduce(cheaper);
}
