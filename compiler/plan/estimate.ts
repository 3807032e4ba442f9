// How many rows each operator will give. Conditions are taken to be independent of each other.
import type { Expression } from '../../grammar/syntax.ts';
import { like } from '../emit-js/support/text.ts';
import type { Predicate, RelationSet, TableQuery, UsedColumn } from '../tables.ts';
import { parseNumber } from '../values/number.ts';
import { conditionsOf, inputsOf, type Join, type Plan, relationsOf } from './plan.ts';
import { type ColumnStatistics, type Sampled, shareOfMatches, shareOfValue, shareWhere } from './statistics.ts';

/** For what the statistics say nothing of. */
const GUESSED = { equal: 0.1, other: 1 / 3, distinct: 100 };

const ORDERS: Readonly<Record<string, (a: Sampled, b: Sampled) => boolean>> = {
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

function constantOf(node: Expression): Sampled | undefined {
  if (node.kind === 'number') return parseNumber(node.digits);
  return node.kind === 'text' ? node.value : node.kind === 'boolean' ? Number(node.value) : undefined;
}

const product = (factors: readonly number[]): number => factors.reduce((a, b) => a * b, 1);

export class Estimator {
  private readonly known = new WeakMap<Plan | Expression, number>();

  constructor(
    private readonly query: TableQuery,
    private readonly statistics: (column: UsedColumn) => ColumnStatistics | undefined,
  ) {}

  rows(plan: Plan): number {
    const rows = this.known.get(plan) ?? this.workOut(plan);
    this.known.set(plan, rows);
    return rows;
  }

  private workOut(plan: Plan): number {
    if (plan.kind === 'Scan') return plan.relation.schema.rows;
    if (plan.kind === 'Join') return this.joinRows(plan);
    const { query, written } = this.query;
    const input = this.rows(plan.input);
    switch (plan.kind) {
      case 'Filter':
        return Math.max(Math.min(input, 1), input * this.shareOfAll(plan.predicates));
      case 'HashAggregate': {
        const windows = typeof query.window === 'object' && query.window ? GUESSED.distinct : 1;
        const groups =
          query.keys.length === 0 && windows === 1 ? 1 : this.distinctRows(written.keys, plan.input, windows);
        return query.having ? Math.ceil(groups * GUESSED.other) : groups;
      }
      case 'Distinct':
        return this.distinctRows(written.items, plan.input);
      case 'TopK':
      case 'Limit':
        return Math.min(Math.max(0, input - query.offset), query.limit);
      default:
        return input;
    }
  }

  private distinctRows(nodes: readonly Expression[], input: Plan, factor = 1): number {
    const counts = nodes.map((node) => {
      const column = this.of(node);
      if (!column) return GUESSED.distinct;
      const own = 1 << (this.query.columnAt(node) as UsedColumn).relation.index;
      return Math.max(1, Math.min(column.distinct + Math.ceil(column.nullShare), this.fewestRows(input, own)));
    });
    return Math.min(this.rows(input), factor * product(counts));
  }

  /** On the way up from a relation's scan. None of its columns can have more values. */
  private fewestRows(plan: Plan, relation: RelationSet): number {
    const below = inputsOf(plan).find((input) => relationsOf(input) & relation);
    return Math.min(this.rows(plan), below ? this.fewestRows(below, relation) : Infinity);
  }

  private joinRows(join: Join): number {
    const [left, right] = [this.rows(join.left), this.rows(join.right)];
    const { keys, others } = conditionsOf(join);
    const shares = keys.map((sides) => {
      const [a, b] = sides.map(({ node }) => this.of(node));
      const tables = this.query.relations.filter(({ index }) => sides.some(({ reads }) => reads & (1 << index)));
      const sizes = tables.map(({ schema }) => Math.max(1, schema.rows));
      // Without statistics, it is taken for the key of the smaller table.
      const share = a && b ? this.remembered(sides[0].node, () => shareOfMatches(a, b)) : 1 / Math.min(...sizes);
      return { share, between: sides[0].reads | sides[1].reads, least: 1 / Math.max(...sizes) };
    });
    // The parts of one key depend on each other: it has no more values than its table has rows.
    const byTables = [...new Set(shares.map(({ between }) => between))].map((between) => {
      const parts = shares.filter((part) => part.between === between);
      const each = parts.map(({ share }) => share);
      return Math.max(product(each), Math.min(parts[0].least, ...each));
    });
    const matches = left * right * product(byTables) * this.shareOfAll(others);
    return Math.max(matches, join.isLeft ? left : Math.min(left, right, 1));
  }

  private remembered(node: Expression, workOut: () => number): number {
    if (!this.known.has(node)) this.known.set(node, workOut());
    return this.known.get(node) as number;
  }

  private of(node: Expression): ColumnStatistics | undefined {
    const column = this.query.columnAt(node);
    return column && this.statistics(column);
  }

  /** Two ends of a range are not independent, so the tests of each column against constants are made together. */
  private shareOfAll(predicates: readonly Predicate[]): number {
    const ranges = new Map<ColumnStatistics, ((value: Sampled) => boolean)[]>();
    const shares = predicates.map(({ node }) => {
      const range = predicates.length > 1 ? this.rangeOf(node) : undefined;
      if (range) ranges.set(range.column, [...(ranges.get(range.column) ?? []), range.test]);
      return range ? 1 : this.remembered(node, () => this.share(node));
    });
    for (const [column, tests] of ranges)
      shares.push(shareWhere(column, (value) => tests.every((test) => test(value))));
    return product(shares);
  }

  private rangeOf(node: Expression): { column: ColumnStatistics; test: (value: Sampled) => boolean } | undefined {
    if (node.kind !== 'operator') return undefined;
    const { operator, operands } = node;
    const [first, second, third] = operands.map(constantOf);
    const column = operands.length > 1 && this.of(operands[first === undefined ? 0 : 1]);
    if (!column) return undefined;
    const holds = ORDERS[operator];
    if (holds && first !== undefined) return { column, test: (value) => holds(first, value) };
    if (second === undefined) return undefined;
    if (holds) return { column, test: (value) => holds(value, second) };
    if (operator === 'like') return { column, test: (value) => like(String(value), String(second)) === true };
    if (operator !== 'between' || third === undefined) return undefined;
    return { column, test: (value) => value >= second && value <= third };
  }

  private share(node: Expression): number {
    const range = this.rangeOf(node);
    if (range) return shareWhere(range.column, range.test);
    if (node.kind === 'boolean') return Number(node.value);
    const truths = this.of(node);
    if (truths) return shareWhere(truths, Boolean);
    if (node.kind !== 'operator') return GUESSED.other;
    const [first, ...rest] = node.operands;
    switch (node.operator) {
      case 'and':
        return product(node.operands.map((operand) => this.share(operand)));
      case 'or':
        return 1 - product(node.operands.map((operand) => 1 - this.share(operand)));
      case 'not':
        return 1 - this.share(first);
      case 'is null':
        return this.of(first)?.nullShare ?? GUESSED.equal;
      case '=':
      case 'in':
        return Math.min(
          1,
          rest.reduce((sum, other) => sum + this.shareOfEqual(first, other), 0),
        );
      case '<>':
        return Math.max(0, 1 - (this.of(first)?.nullShare ?? 0) - this.shareOfEqual(first, rest[0]));
      default:
        return GUESSED.other;
    }
  }

  private shareOfEqual(left: Expression, right: Expression): number {
    const [a, b] = [this.of(left), this.of(right)];
    if (a && b) return shareOfMatches(a, b);
    const [column, value] = a ? [a, constantOf(right)] : [b, constantOf(left)];
    return column && value !== undefined ? shareOfValue(column, value) : GUESSED.equal;
  }
}
