// Rows are dropped as early as is safe.
import type { Expression } from '../../grammar/syntax.ts';
import { isWithin, type Predicate, type RelationSet, type TableQuery } from '../tables.ts';
import { filtered, mapInputs, type Plan, relationsOf } from './plan.ts';

/** These are NULL wherever an operand is. */
const STRICT = new Set(['=', '<>', '<', '<=', '>', '>=', '+', '-', '*', '/', '%', '||', 'negate', 'not', 'like']);

/** Whether a condition cannot be true of a row in which those relations are all NULL. In doubt, it can. */
function needsRowOf(relations: RelationSet, condition: Expression, query: TableQuery): boolean {
  const isNull = (node: Expression): boolean => {
    if (node.kind === 'path')
      return (relations & (query.columnAt(node) ? 1 << query.columnAt(node)!.relation.index : 0)) !== 0;
    if (node.kind !== 'operator') return false;
    if (node.operator === 'in' || node.operator === 'between') return isNull(node.operands[0]);
    return STRICT.has(node.operator) && node.operands.some(isNull);
  };
  const [inner] = condition.kind === 'operator' && condition.operator === 'not' ? condition.operands : [];
  return isNull(inner?.kind === 'operator' && inner.operator === 'is null' ? inner.operands[0] : condition);
}

/** Moves each piece of WHERE and ON to the lowest operator that gives the same rows. */
export function pushDown(root: Plan, query: TableQuery): Plan {
  function push(plan: Plan, above: readonly Predicate[]): Plan {
    if (plan.kind === 'Filter') return push(plan.input, [...plan.predicates, ...above]);
    if (plan.kind !== 'Join')
      return filtered(
        mapInputs(plan, (input) => push(input, [])),
        above,
      );

    const [left, right] = [relationsOf(plan.left), relationsOf(plan.right)];
    // Where WHERE drops every row that found no match, a LEFT JOIN is a plain one.
    const isLeft = plan.isLeft && !above.some(({ node }) => needsRowOf(right, node, query));
    // Otherwise its ON must not drop left rows, and WHERE must see the NULLs that it makes.
    const [outside, inside] = isLeft ? [above, plan.on] : Array<Predicate[]>(2).fill([...plan.on, ...above]);
    const toLeft = outside.filter(({ reads }) => isWithin(reads, left));
    const toRight = inside.filter((piece) => isWithin(piece.reads, right) && !toLeft.includes(piece));
    const stays = (piece: Predicate): boolean => !toLeft.includes(piece) && !toRight.includes(piece);
    const join = {
      ...plan,
      isLeft,
      on: inside.filter(stays),
      left: push(plan.left, toLeft),
      right: push(plan.right, toRight),
    };
    return filtered(join, isLeft ? above.filter(stays) : []);
  }
  return push(root, []);
}
