// Only the columns that something reads are parsed, and held in hash tables.
import { TIME } from '../check/expression.ts';
import { type Expr, variablesOf } from '../ir/expr.ts';
import type { TableQuery, UsedColumn } from '../tables.ts';
import { conditionsOf, mapInputs, type Plan, relationsOf } from './plan.ts';

/** What the query reads of each row that has passed its joins and its WHERE. */
export function resultReads({ query, time }: TableQuery): string[] {
  const { isGrouped, keys, calls, items, order, drifting } = query;
  const read = isGrouped
    ? [...keys.map(({ expr }) => expr), ...calls.map(({ measure }) => measure.value)]
    : [...items, ...order].map(({ expr }) => expr);
  const counted = drifting.filter(({ inWhere }) => !inWhere).map(({ input }) => input.name);
  return [...new Set([...namesIn(read), ...counted, ...(time ? [TIME] : [])])];
}

const namesIn = (all: readonly Expr[]): string[] => all.flatMap((expr) => [...variablesOf(expr)]);

export function pruneColumns(root: Plan, query: TableQuery): Plan {
  const columnOf = (name: string): UsedColumn | undefined => (name === TIME ? query.time : query.columns.get(name));

  function prune(plan: Plan, above: readonly string[]): Plan {
    const needed = (conditions: readonly { expr: Expr }[], of: Plan): string[] =>
      [...new Set([...above, ...namesIn(conditions.map(({ expr }) => expr))])].filter((name) => {
        const column = columnOf(name);
        return column && relationsOf(of) & (1 << column.relation.index);
      });
    switch (plan.kind) {
      case 'Scan': {
        const places = new Map(plan.relation.schema.columns.map((column, place) => [column, place]));
        const placeOf = ({ column }: UsedColumn): number => places.get(column) ?? places.size;
        const columns = needed([], plan).flatMap((name) => query.columns.get(name) ?? []);
        return { ...plan, columns: columns.sort((a, b) => placeOf(a) - placeOf(b)) };
      }
      case 'Filter':
        return { ...plan, input: prune(plan.input, needed(plan.predicates, plan)) };
      case 'Join': {
        const held = needed(plan.isNestedLoop ? plan.on : conditionsOf(plan).others, plan[plan.build]);
        return mapInputs({ ...plan, held }, (input) => prune(input, needed(plan.on, input)));
      }
      default:
        return mapInputs(plan, (input) => prune(input, above));
    }
  }
  return prune(root, resultReads(query));
}
