// What a query keeps for each group in memory, and the JavaScript that starts, merges and reads it.
import {
  type CellReader,
  type KeptValues,
  type Measure,
  type ReadCells,
  type Sketch,
  type Slot,
  withNeeds,
} from '../aggregates/aggregate.ts';
import { EVENTS } from '../aggregates/count.ts';
import { convert } from '../ir/convert.ts';
import { apply, column, type Expr, hasNull, substitution, type Type, variable } from '../ir/expr.ts';
import { coalesce } from '../ir/logic.ts';
import type { Column, Table } from '../ir/program.ts';
import { mergeInto } from '../lower/summaries.ts';
import type { Call, Query } from '../query.ts';
import { rowLayout } from './contract.ts';
import { JsScope } from './expression.ts';
import { type JsFrame, JsFunction, type JsRow } from './function.ts';
import { assign } from './steps.ts';

/** The number of a row's keys. */
export const GROUP: Column = { name: '_group', type: 'whole' };

/** What a group keeps of one measure that is too large for slots. */
export type Store = { readonly name: string; readonly value: Expr } & (
  { readonly kind: 'sketch'; readonly sketch: Sketch } | { readonly kind: 'DistinctValues' | 'RankedValues' }
);

export interface GroupLayout {
  readonly table: Table;
  readonly slots: readonly Slot[];
  readonly stores: readonly Store[];
  readonly readers: readonly CellReader['js'][];
  /** Each call's result by its name, at the row `row`, and the type that the query's expressions take it for. */
  readonly results: ReadonlyMap<string, { readonly value: Expr; readonly type: Type }>;
}

const stored = (slot: Slot): Expr => column(slot);

const held = ({ name, type }: Slot): Expr => variable(name, type, true);

const onlyJs = (js: string, type: Type, operands: readonly Expr[] = []): Expr =>
  apply({ sql: '', js }, type, operands, true);

const typeOf = ({ aggregate, measure }: Call): Type =>
  aggregate.read(stored, measure, (_, type) => onlyJs('', type)).type;

/** `stores` has a list for each store, with an entry for each row that has given it a value. */
export const storeJs = (index: number, row = 'row'): string => `stores[${index}][${row}]`;

export function groupLayout({ calls, window }: Query): GroupLayout {
  const stores: Store[] = [];
  const readers: CellReader['js'][] = [];
  const storeOf = (store: Store): string => {
    const index = stores.findIndex(({ name, kind }) => name === store.name && kind === store.kind);
    return storeJs(index < 0 ? stores.push(store) - 1 : index);
  };

  function resultOf({ aggregate, measure }: Call): Expr {
    const { name, value } = measure;
    const cells: ReadCells = (reader, type, operands = []) => {
      const sketch = aggregate.sketch?.(measure) as Sketch;
      const store = storeOf({ kind: 'sketch', name: sketch.name, value, sketch });
      const given = [`${store} ?? []`, ...operands.map((_, index) => `$${index}`)];
      return onlyJs(`readers[${readers.push(reader.js) - 1}](${given.join(', ')})`, type, operands);
    };
    if (window !== null || !aggregate.readExactly) return aggregate.read(stored, measure, cells);
    const values: KeptValues = {
      distinctCount: () => onlyJs(`${storeOf({ kind: 'DistinctValues', name, value })}?.count ?? 0`, 'whole'),
      atRank: (rank) =>
        onlyJs(`${storeOf({ kind: 'RankedValues', name, value })}?.atRank($0) ?? NaN`, value.type, [rank]),
    };
    return aggregate.readExactly(stored, measure, values);
  }

  // Without windows, events need no time. Those that have none tie, so that first and last go by arrival.
  const timed = (measure: Measure): Measure =>
    window === null || window === 'all' ? { ...measure, time: coalesce(measure.time, 0) } : measure;
  const all = calls.map((call) => ({ ...call, measure: timed(call.measure) }));
  const slots = withNeeds([EVENTS, ...all.flatMap(({ aggregate, measure }) => aggregate.slots(measure))]);
  const results = new Map(all.map((call) => [call.name, { value: resultOf(call), type: typeOf(call) }]));
  const table: Table = { name: 'groups', suffix: '', comment: '', kind: 'keyed', key: [GROUP], columns: slots };
  return { table, slots, stores, readers, results };
}

/** A function whose variables are read from the given JavaScript. */
export function functionOver(cells: Iterable<readonly [string, string]> = []): JsFunction {
  const frame: JsFrame = { declarations: [], cells: new Map(cells), hasSlots: false };
  return new JsFunction(() => 'rows', frame);
}

/** Nothing is saved, so a row keeps no state. */
export const groupRow = (code: JsFunction, { table }: GroupLayout, number = 'row'): JsRow =>
  Object.assign(code.row(table, 'rows', number), { state: undefined });

/** Declares `mergeCell0` and so on, by the index of the store. */
export const cellMergersJs = ({ stores }: GroupLayout): string[] =>
  stores.flatMap((store, index) => {
    if (store.kind !== 'sketch') return [];
    const code = functionOver(['earlier', 'later'].map((name) => [name, name]));
    const merged = store.sketch.merge(variable('earlier', 'whole'), variable('later', 'whole'));
    code.line(`return ${new JsScope(code, { values: [merged] }).value(merged)};`);
    return `function mergeCell${index}(earlier, later) ${code.body}`;
  });

/** The store of the row `row`, which is made on first use. */
export const openStoreJs = (store: Store, index: number): string =>
  `(${storeJs(index)} ??= ${
    store.kind === 'sketch' ? `new SketchCells(mergeCell${index}, ${store.sketch.bytes ?? 0})` : `new ${store.kind}()`
  })`;

export const valuesJs = (scope: JsScope, values: readonly Expr[]): string[] =>
  values.map((value) => `plainValue(${scope.value(value)})`);

/** The select list, and then what ORDER BY sorts by. */
export const outputsOf = ({ items, order }: Query): Expr[] => [...items, ...order].map(({ expr }) => expr);

/**
 * Merges the rows of some parts of a window, in their order, each into the row that `targets` has for its group. Where a
 * part stands for several panes, its `runs` have each row's own rows in them, for the slots that depend on order.
 */
const foldJs = ({ table }: GroupLayout): string => `function fold(parts, targets, open) {
  for (const part of parts) {
    const { rows: list, runs } = part;
    for (let index = 0; index < list.length; index++) {
      const later = list[index];
      const group = rows.numbers[Math.imul(later, ${rowLayout(table).widths.numbers})] | 0;
      const row = targets[group] >= 0 ? targets[group] : (targets[group] = open(group, part));
      mergeAnyOrder(row, later);
      if (runs === undefined) mergeInOrder(row, later);
      else mergeRun(row, runs[index]);
    }
  }
}`;

/**
 * A function body. It needs `rows`, `stores`, `readers`, `plainValue`, the stores' classes and the support functions in
 * scope, and returns `blank(row)`, `merge(row, later)`, `fold(parts, targets, open)` and `read(row, keys)`.
 */
export function groupsJs(query: Query, layout: GroupLayout): string {
  const inOrder = withNeeds(layout.slots.filter(({ dependsOnOrder }) => dependsOnOrder));
  const anyOrder = layout.slots.filter((slot) => !inOrder.some(({ name }) => name === slot.name));
  return [
    ...cellMergersJs(layout),
    `function blank(row) ${blankBody(layout)}`,
    `function mergeAnyOrder(row, later) ${mergeBody({ ...layout, slots: anyOrder })}`,
    `function mergeInOrder(row, later) ${mergeBody({ ...layout, slots: inOrder, stores: [] })}`,
    `function mergeRun(row, run) ${inOrder.length > 0 ? runBody({ ...layout, slots: inOrder }) : '{}'}`,
    'function merge(row, later) { mergeAnyOrder(row, later); mergeInOrder(row, later); }',
    foldJs(layout),
    `function read(row, keys) ${readBody(query, layout)}`,
    'return { blank, merge, fold, read };',
  ].join('\n');
}

function blankBody(layout: GroupLayout): string {
  const code = functionOver();
  assign(
    code,
    groupRow(code, layout),
    layout.slots.map((slot) => [slot, slot.ofNoEvent]),
  );
  layout.stores.forEach((_, index) => code.line(`${storeJs(index)} = null;`));
  return code.body;
}

function mergeBody(layout: GroupLayout): string {
  const code = functionOver();
  const later = groupRow(code, layout, 'later');
  for (const { name } of layout.slots) code.frame?.cells.set(name, later.cell(name));
  assign(code, groupRow(code, layout), mergeInto(layout.slots, held));
  layout.stores.forEach((store, index) =>
    code.line(`if (${storeJs(index, 'later')}) ${openStoreJs(store, index)}.absorb(${storeJs(index, 'later')});`),
  );
  return code.body;
}

/** Merges a list of rows in turn. It is several times faster for storing nothing until the end. */
function runBody(layout: GroupLayout): string {
  const { slots } = layout;
  const code = functionOver(slots.map(({ name }, index) => [name, `merged${index}`]));
  const row = groupRow(code, layout);
  slots.forEach(({ name }, index) => code.line(`let merged${index} = ${row.cell(name)};`));
  code.block('for (let index = 0; index < run.length; index++)', () => {
    const values = slots.map((slot) => slot.merge(held, stored));
    const scope = new JsScope(code, { values }, groupRow(code, layout, 'run[index]'));
    values.map((value) => scope.value(value)).forEach((js, index) => code.line(`merged${index} = ${js};`));
  });
  assign(
    code,
    row,
    slots.map((slot) => [slot, held(slot)]),
  );
  return code.body;
}

/** Gives the outputs and then the keys, or null for a group that HAVING leaves out. */
function readBody(query: Query, layout: GroupLayout): string {
  const types = new Map(query.keys.map(({ name, expr }) => [name, expr.type]));
  const keys = query.keys.map((_, index) => `keys[${index}]`);
  const code = functionOver(
    query.keys.map(({ name, expr }, index) => [name, hasNull(expr.type) ? keys[index] : `${keys[index]} ?? NaN`]),
  );
  const atRow = substitution((name) => {
    const result = layout.results.get(name);
    return result ? convert(result.value, result.type) : variable(name, types.get(name) as Type, true);
  });
  // An exact percentile that is shown as it is keeps all 64 bits.
  const values = outputsOf(query).map(
    (expr) => (expr.kind === 'variable' && layout.results.get(expr.name)?.value) || atRow(expr),
  );
  const tests = query.having ? [atRow(query.having)] : [];
  const scope = new JsScope(code, { values, tests }, groupRow(code, layout));
  for (const test of tests) code.line(`if (!${scope.test(test)}) return null;`);
  code.line(`return [${[...valuesJs(scope, values), ...keys].join(', ')}];`);
  return code.body;
}
