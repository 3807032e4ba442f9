// Expressions over a group: they are made of its keys and of aggregates.
import { Mistake, nearest } from '../../grammar/diagnostics.ts';
import type { Expression, Path, Span } from '../../grammar/syntax.ts';
import type { Aggregate, Measure } from '../aggregates/aggregate.ts';
import { distinct } from '../aggregates/distinct.ts';
import { aggregateNamed } from '../aggregates/index.ts';
import { canonical } from '../ir/any.ts';
import { convert, toExpr } from '../ir/convert.ts';
import { type Expr, isLiteral, literal, variable } from '../ir/expr.ts';
import { onlyIf } from '../ir/logic.ts';
import type { InputField } from '../policy.ts';
import type { Call, GroupKey } from '../query.ts';
import { withinReals } from '../rules/admission.ts';
import { ExpressionChecker, type Hooks, TIME } from './expression.ts';
import { folded, pathText } from './names.ts';
import { childrenOf, type EventScope, originsOf } from './source.ts';

const MAX_KEYS = 32;
const MAX_CALLS = 150;

type CallNode = Expression & { kind: 'call' };

const aggregateOf = (node: Expression): Aggregate | undefined =>
  node.kind === 'call' ? aggregateNamed(node.name.text.toLowerCase()) : undefined;

export function hasAggregate(root: Expression): boolean {
  const nodes = [root];
  for (const node of nodes) {
    if (aggregateOf(node)) return true;
    for (const child of childrenOf(node)) nodes.push(child);
  }
  return false;
}

/** All that tells a node from another of its kind, apart from its children. */
function headOf(node: Expression, unqualified: (path: Path) => Path): unknown {
  switch (node.kind) {
    case 'path':
      return pathText(unqualified(node.path));
    case 'call':
      return `${node.name.text.toLowerCase()} ${node.distinct} ${node.operands.length}`;
    case 'cast':
      return node.type.text.toLowerCase();
    case 'case':
      return node.subject === null;
    case 'operator':
      return node.operator;
    case 'number':
      return node.digits;
    default:
      return node.kind === 'null' || node.value;
  }
}

export function sameExpression(
  first: Expression,
  second: Expression,
  unqualified = (path: Path): Path => path,
): boolean {
  const pairs = [[first, second]];
  for (const [a, b] of pairs) {
    if (a.kind !== b.kind || headOf(a, unqualified) !== headOf(b, unqualified)) return false;
    const [ofA, ofB] = [childrenOf(a), childrenOf(b)];
    if (ofA.length !== ofB.length) return false;
    ofA.forEach((child, index) => pairs.push([child, ofB[index]]));
  }
  return true;
}

/** A part of a group's row: how it was written, and what reads it. */
interface Part {
  readonly node: Expression;
  readonly read: Expr;
  /** What it takes from each event. */
  readonly value: Expr;
  readonly shows?: InputField;
}

export class Groups {
  readonly keys: GroupKey[] = [];
  readonly calls: Call[] = [];
  private readonly parts: Part[] = [];
  private readonly measures: { node: CallNode; reading: string; measure: Measure }[] = [];
  private readonly names = new Set<string>();

  constructor(
    private readonly events: EventScope,
    groupBy: readonly Expression[],
    private readonly accuracy: number,
  ) {
    for (const node of groupBy) {
      if (this.find(node)) continue;
      if (this.keys.length === MAX_KEYS)
        throw new Mistake(`GROUP BY is limited to ${MAX_KEYS} keys`, node.span, 'use fewer');
      this.refuseWindowColumn(node);
      const value = events.checker().any(node);
      const key = { name: this.nameFor('key', node), expr: canonical(value) };
      this.keys.push(key);
      const stored = variable(key.name, key.expr.type, true);
      const read = value.type === 'boolean' ? convert(stored, 'boolean') : stored;
      this.parts.push({ node, read, value, shows: events.inputOf(value) });
    }
  }

  /** `aliased` gives what a name stands for, where the select list's `aliases` may be used. */
  checker(aliased: NonNullable<Hooks['intercept']>, aliases?: readonly string[]): ExpressionChecker {
    const intercept = (node: Expression): Expr | undefined => {
      this.refuseWindowColumn(node);
      const aggregate = aggregateOf(node);
      return aliased(node) ?? this.find(node)?.read ?? (aggregate && this.call(node as CallNode, aggregate));
    };
    const { tables } = this.events.source;
    const holdsTimes = (expr: Expr): boolean =>
      this.parts.some(({ read, value }) => read === expr && read.type === value.type && tables?.holdsTimes(value));
    return new ExpressionChecker((path, span) => this.ungrouped(path, span, aliases), 0, {
      intercept,
      ...this.events.hooks('groups'),
      holdsTimes: tables && holdsTimes,
      onNumber: (expr) => {
        const origins: Expr[] = originsOf(expr);
        for (const { read, value } of this.parts) if (origins.includes(read)) this.events.mayDrift(value);
      },
    });
  }

  shownBy(expr: Expr): InputField | undefined {
    return this.parts.find(({ read }) => read === expr)?.shows;
  }

  private same(a: Expression | undefined, b: Expression | undefined): boolean {
    return a && b ? sameExpression(a, b, (path) => this.events.unqualified(path)) : a === b;
  }

  private find(node: Expression): Part | undefined {
    return this.parts.find((part) => this.same(part.node, node));
  }

  private refuseWindowColumn(node: Expression): void {
    if (this.events.source.tables?.ownWindows) return;
    if (node.kind !== 'path' || !/^window_(start|end)$/i.test(pathText(node.path))) return;
    const hint = 'remove it: rows are grouped and sorted by their window, which comes first in each';
    throw new Mistake(`${pathText(node.path)} comes from WINDOW`, node.span, hint);
  }

  private ungrouped(path: Path, span: Span, aliases?: readonly string[]): never {
    const name = pathText(path);
    const keys = this.parts.flatMap(({ node }) => (node.kind === 'path' ? [pathText(node.path)] : []));
    const [key, alias] = [keys, aliases ?? []].map((names) => nearest(name, names));
    // A column that does not exist is the greater mistake.
    if (this.events.source.tables && !alias && !aggregateNamed(name.toLowerCase()))
      this.events.source.reference(path, span, 0);
    let hint = `add it to GROUP BY, or pick one of its values: last(${name})`;
    if (aliases) hint += '; to pick events by it, use WHERE';
    if (aliases && aggregateNamed(name.toLowerCase())) hint = `write all of ${name}(...), or name that column with AS`;
    if (key) hint = `GROUP BY has "${key}"; spell them alike, or ${hint}`;
    if (alias) hint = `did you mean "${alias}"?`;
    throw new Mistake(`"${name}" is neither in GROUP BY nor inside an aggregate`, span, hint);
  }

  /** For a column of the file, which a person may read. */
  private nameFor(role: string, node: Expression | undefined): string {
    const stem = node?.kind === 'path' ? pathText(node.path).replace(/\W+/g, '_') : 'expression';
    let name = `${role}_${stem}`;
    for (let copy = 2; this.names.has(folded(name)); copy++) name = `${role}_${stem}${copy}`;
    this.names.add(folded(name));
    return name;
  }

  private call(node: CallNode, named: Aggregate): Expr {
    const { name, operands, star, span } = node;
    if (this.calls.length === MAX_CALLS)
      throw new Mistake(`a query is limited to ${MAX_CALLS} aggregates`, span, 'split it into several');
    const isCount = named.takes === 'events';
    if ((star || node.distinct) && !isCount)
      throw new Mistake(`only count() takes ${star ? '*' : 'DISTINCT'}`, span, `for example: ${name.text}(cpu)`);
    if (operands.length !== 1 && !(isCount && operands.length === 0)) {
      const compares = { min: 'least', max: 'greatest' }[named.name];
      let hint =
        compares && operands.length > 1 ? `to compare values, use ${compares}()` : `for example: ${name.text}(cpu)`;
      if (node.distinct) hint = "join them into one: count(DISTINCT host || ' ' || user)";
      throw new Mistake(`${named.name}() takes one value`, span, hint);
    }
    const aggregate = node.distinct ? distinct : named;
    const { measure, shows } = this.measure(node, aggregate);
    const result = aggregate.read(
      (slot) => variable(slot.name, slot.type, true),
      measure,
      (_, type) => variable('cells', type, true),
    );
    const call = { name: this.nameFor(aggregate.name, operands[0]), aggregate, measure };
    this.calls.push(call);
    const read = variable(call.name, result.type, true);
    this.parts.push({ node, read, value: measure.value, shows });
    return read;
  }

  /** Calls that read the same value under the same filter share a measure, and so its slots. */
  private measure(node: CallNode, aggregate: Aggregate): { measure: Measure; shows?: InputField } {
    const [operand] = node.operands as (Expression | undefined)[];
    const checker = this.events.checker();
    const written = operand ? checker.any(operand) : toExpr(1);
    let value = written;
    if (aggregate === distinct) value = canonical(written);
    else if (operand && aggregate.takes === 'number' && !aggregate.alsoTakes?.includes(written.type)) {
      value = checker.asNumber(written, operand);
      // Sums of squares must not overflow, and a formula's result has not been through admission.
      if (operand.kind !== 'path' && value.type !== 'integer') value = onlyIf(withinReals(value), value);
    }
    // A condition is handed on without its NULL, which count() must see.
    if (value.type === 'boolean') value = convert(value, 'whole');
    if (isLiteral(value, null)) value = literal(null, 'integer');
    const shows = aggregate.alsoTakes ? this.events.inputOf(written.type === 'boolean' ? written : value) : undefined;
    if (node.filter) value = onlyIf(checker.condition(node.filter), value);

    const reading = `${value.type} ${aggregate === distinct} ${aggregate.takes === 'number'}`;
    const isAlike = (other: (typeof this.measures)[number]): boolean =>
      other.reading === reading &&
      this.same(other.node.operands[0], operand) &&
      this.same(other.node.filter, node.filter);
    let measure = this.measures.find(isAlike)?.measure;
    if (!measure) {
      const name = this.nameFor('of', operand);
      measure = { name, value, time: variable(TIME, 'whole'), accuracy: this.accuracy };
      this.measures.push({ node, reading, measure });
    }
    return { measure, shows };
  }
}
