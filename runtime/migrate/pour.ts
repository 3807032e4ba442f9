// How the rows of one summary merge into another's.
import type { Slot } from '../../compiler/aggregates/aggregate.ts';
import { EVENTS } from '../../compiler/aggregates/count.ts';
import { arriving, mergedSlots, type Transfer } from '../../compiler/emit-sql/merge.ts';
import { convert, decodeKey, encodeKey, toExpr } from '../../compiler/ir/convert.ts';
import { column, type Expr, literal, type ValueType } from '../../compiler/ir/expr.ts';
import { compare, isPresent } from '../../compiler/ir/logic.ts';
import type { Assignment, Column, Table } from '../../compiler/ir/program.ts';
import { SLICE } from '../../compiler/lower/panes.ts';
import { CELL, CELL_VALUE } from '../../compiler/lower/sketches.ts';
import { WINDOW } from '../../compiler/rules/grid.ts';
import { canHold } from './meaning.ts';
import { indexOfKey, type Item, itemsOf, sameCut, sameFilter, serves, type Summary } from './summaries.ts';

export interface Move extends Transfer {
  readonly from: Table;
}

export const stored = (own: Column): Expr => column(own, 'stored');

export const keyColumns = ({ key }: Table): Column[] => key.filter(({ of }) => of);

/** A table with nothing to tell its rows apart has row 1. */
export const onlyRow = ({ key }: Table): Assignment[] =>
  key.filter(({ name }) => name === '_row').map((row) => [row, toExpr(1)]);

/** Restates the target's expressions over a row of the source, where they need nothing but its keys. */
export function overKeys(
  source: Summary,
  target: Summary,
  mayRead: (key: number) => boolean = () => true,
): (expr: Expr) => Expr | undefined {
  const [columns, done] = [keyColumns(source.table), new Map<Expr, Expr | undefined>()];
  function restate(expr: Expr): Expr | undefined {
    const index = source.keys.findIndex(
      (key, at) => mayRead(at) && canHold(expr.type, key.type) && source.meaningOf(key) === target.meaningOf(expr),
    );
    if (index >= 0) return convert(decodeKey(stored(columns[index]), source.keys[index].type as ValueType), expr.type);
    if (expr.kind !== 'apply') return expr.kind === 'literal' ? expr : undefined;
    const operands = expr.operands.map(once);
    return operands.includes(undefined) ? undefined : { ...expr, operands: operands as Expr[] };
  }
  const once = (expr: Expr): Expr | undefined => (done.has(expr) ? done : done.set(expr, restate(expr))).get(expr);
  return once;
}

/**
 * For each row of the source, the row of the target that it belongs to, with NULL for a key that cannot be told.
 * Undefined where its window cannot, or whether it belongs there at all.
 */
export function placing(source: Summary, target: Summary): Pick<Move, 'values' | 'where'> | undefined {
  const restate = overKeys(source, target);
  const filter = sameFilter(source, target) ? null : !source.where && restate(target.where!);
  if (filter === false || filter === undefined || (target.cut && !source.cut)) return undefined;
  const values = onlyRow(target.table);
  for (const [index, own] of keyColumns(target.table).entries()) {
    const wanted = target.keys[index];
    const same = indexOfKey(source, target, wanted);
    const key = restate(wanted) ?? literal(null, wanted.type);
    values.push([own, same >= 0 ? stored(keyColumns(source.table)[same]) : encodeKey(key)]);
  }
  if (target.cut) {
    const isSame = sameCut(source, target) && source.cut!.inPlaces === target.cut.inPlaces;
    values.push([WINDOW, isSame ? stored(WINDOW) : target.cut.storedExpr(source.cut!.startExpr)]);
  }
  return { values, where: filter ? [filter] : [] };
}

/** Seeing a value twice does not change such a sketch, so it can be made from rows that have the value as a key. */
export const digestOfKeys = (source: Summary, target: Summary, { sketch }: Item): Expr | undefined =>
  sketch?.mergeSql === 'max' ? overKeys(source, target)(sketch.digest) : undefined;

const uniqueBy = <T>(all: readonly T[], keyOf: (each: T) => unknown): T[] => [
  ...new Map(all.map((each) => [keyOf(each), each])).values(),
];

/** The moves that give the target these of its items, from the source's rows between two times. */
export function pour(source: Summary, target: Summary, items: readonly Item[], from: number, to: number): Move[] {
  const place = placing(source, target)!;
  const where = [...place.where!, ...(source.cut?.between(from, to) ?? [])];
  const offered = itemsOf(source.readings);
  const originOf = (item: Item): Item | undefined => offered.find((other) => serves(other, item));

  const slotted = uniqueBy(
    items.filter(({ slot }) => slot),
    ({ slot }) => slot!.name,
  );
  const rows: Move = {
    from: source.table,
    into: target.table,
    values: [
      ...place.values,
      ...slotted.map((item): Assignment => [item.slot!, convert(stored(originOf(item)!.slot!), item.slot!.type)]),
    ],
    where,
    set: mergedSlots(slotted.map(({ slot }) => slot!)),
  };
  const sketches = items.flatMap((item): Move[] => {
    const { sketch } = item;
    if (!sketch) return [];
    const set: Assignment[] = [[CELL_VALUE, sketch.merge(column(CELL_VALUE), arriving(CELL_VALUE))]];
    const [origin, into] = [originOf(item), item.cells];
    if (origin?.sketch) {
      const cells = [CELL, CELL_VALUE].map((own): Assignment => [own, stored(own)]);
      return [{ from: origin.cells, into, values: [...place.values, ...cells], where, set }];
    }
    const digest = digestOfKeys(source, target, item)!;
    const cells: Assignment[] = [
      [CELL, sketch.cell(digest)],
      [CELL_VALUE, sketch.ofOneEvent(digest)],
    ];
    const isKnown = isPresent(overKeys(source, target)(item.value)!);
    return [{ from: source.table, into, values: [...place.values, ...cells], where: [...where, isKnown], set }];
  });
  const isCore = target.readings.some(
    (reading) => reading.isCore && reading.items.some((item) => items.includes(item)),
  );
  return [...(isCore || slotted.length > 0 ? [rows] : []), ...uniqueBy(sketches, ({ into }) => into)];
}

/** Merges what the open panes hold into a summary, as the next event of each key would. */
export function foldPanes(panes: Table, { table, cut }: Summary, clock: number | undefined): Move {
  const inPane = ({ name }: Column): boolean => panes.columns.some((own) => own.name === name);
  const slots = table.columns.filter(inPane) as Slot[];
  const horizon = cut?.horizon(clock) ?? -Infinity;
  return {
    from: panes,
    into: table,
    values: [
      ...onlyRow(table),
      ...[...keyColumns(table), ...slots].map((own): Assignment => [own, stored(own)]),
      ...(cut ? [[WINDOW, cut.storedExpr(stored(SLICE))] as const] : []),
    ],
    where: [
      compare('>', stored(EVENTS), 0),
      ...(horizon === -Infinity ? [] : [compare('>=', stored(SLICE), cut!.stored(horizon))]),
    ],
    set: mergedSlots(slots),
  };
}
