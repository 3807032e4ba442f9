// A plan is a tree of operators, each of which takes the rows of those below it.
import {
  keyBetween,
  type Operand,
  type Predicate,
  type Relation,
  type RelationSet,
  type UsedColumn,
} from '../tables.ts';
import type { Bounds } from './bounds.ts';

export interface Scan {
  readonly kind: 'Scan';
  readonly relation: Relation;
  readonly columns: readonly UsedColumn[];
  /** Those of the filter above it. */
  readonly bounds?: readonly Bounds[];
}

export interface Filter {
  readonly kind: 'Filter';
  readonly input: Plan;
  readonly predicates: readonly Predicate[];
}

export interface Join {
  readonly kind: 'Join';
  readonly left: Plan;
  readonly right: Plan;
  /** A left row without a match comes out all the same. */
  readonly isLeft: boolean;
  readonly on: readonly Predicate[];
  /** The side that is held in memory, while the other streams past it. */
  readonly build: 'left' | 'right';
  /** Every pair of rows is tried. It is only a baseline for tests and benchmarks. */
  readonly isNestedLoop?: boolean;
  /** The variables that are held with each row of the build side. */
  readonly held: readonly string[];
}

/** An operator whose particulars are the query's own. */
export interface Step {
  readonly kind: 'HashAggregate' | 'Project' | 'Distinct' | 'Sort' | 'TopK' | 'Limit';
  readonly input: Plan;
}

export type Plan = Scan | Filter | Join | Step;

/** For a join, the side that streams and then the one that is held. */
export function inputsOf(plan: Plan): Plan[] {
  if (plan.kind === 'Join') return plan.build === 'right' ? [plan.left, plan.right] : [plan.right, plan.left];
  return plan.kind === 'Scan' ? [] : [plan.input];
}

export function mapInputs(plan: Plan, change: (input: Plan) => Plan): Plan {
  if (plan.kind === 'Join') return { ...plan, left: change(plan.left), right: change(plan.right) };
  return plan.kind === 'Scan' ? plan : { ...plan, input: change(plan.input) };
}

export const scansOf = (plan: Plan): Scan[] => (plan.kind === 'Scan' ? [plan] : inputsOf(plan).flatMap(scansOf));

const relationSets = new WeakMap<Plan, RelationSet>();

export function relationsOf(plan: Plan): RelationSet {
  const set =
    plan.kind === 'Scan'
      ? 1 << plan.relation.index
      : (relationSets.get(plan) ?? inputsOf(plan).reduce((all, input) => all | relationsOf(input), 0));
  relationSets.set(plan, set);
  return set;
}

export const filtered = (input: Plan, predicates: readonly Predicate[]): Plan =>
  predicates.length > 0 ? { kind: 'Filter', input, predicates } : input;

export const joined = (left: Plan, right: Plan, isLeft: boolean, on: readonly Predicate[]): Join => ({
  kind: 'Join',
  left,
  right,
  isLeft,
  on,
  build: 'right',
  held: [],
});

/** A join's equalities, each as its left and right side, and the conditions that are tested on the pairs that they find. */
export function conditionsOf({ left, right, on }: Join): { keys: [Operand, Operand][]; others: Predicate[] } {
  const keys = on.map((predicate) => keyBetween(predicate, relationsOf(left), relationsOf(right)));
  return { keys: keys.filter((key) => key !== undefined), others: on.filter((_, index) => !keys[index]) };
}
