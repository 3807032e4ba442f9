// A query's rows, recounted from all of the events of each window.
import { aggregate } from './aggregates.ts';
import { isoText, windowsAround } from './calendar.ts';
import { isRange, type Expected, type ExpectedView, type Group } from './expected.ts';
import { compare, evaluate, holds, Unspecified, type Place } from './expression.ts';
import { LARGEST_REAL, settled } from './inputs.ts';
import { groupBy, identityOf, type Call, type Counted, type Expr, type Query, type Value } from './model.ts';
import { canonical, numberOf, readAsNumbers } from './untyped.ts';

export interface Setting extends Place {
  /** Of percentiles, as a fraction. */
  accuracy: number;
}

/** What a row is worked out from: a group's keys and aggregates, or an event's fields. */
type Scope = Map<string, Expected>;

const TAKE_ANYTHING = ['count', 'distinct', 'first', 'last'];

const comparable = <Cell extends Expected>({ type }: Expr, value: Cell): Cell | Value =>
  type === 'any' ? canonical(value as Value) : value;

function measured({ aggregate, operand, filter }: Call, { fields }: Counted, place: Place): Value {
  if (filter && !holds(filter, fields, place)) return null;
  if (!operand) return 1n;
  const value = evaluate(operand, fields, place);
  if (aggregate === 'count') return value;
  if (aggregate === 'distinct') return operand.type === 'integer' ? settled(value) : comparable(operand, value);
  if (operand.type === 'any') return TAKE_ANYTHING.includes(aggregate) ? value : numberOf(value);
  const isTooLarge = operand.type !== 'integer' && typeof value === 'number' && Math.abs(value) > LARGEST_REAL;
  return isTooLarge ? null : value;
}

function resultOf(call: Call, events: Counted[], setting: Setting): Expected {
  const values = events.map((event) => ({
    micros: event.micros,
    fields: new Map([[call.name, measured(call, event, setting)]]),
  }));
  const result = aggregate(call.aggregate, values, { name: call.name, role: 'value', type: 'real' }, setting.accuracy);
  const exact = isRange(result) && result.low === result.high ? result.low : result;
  return call.type === 'number' ? settled(exact) : exact;
}

/** An estimate can be shown and sorted, but nothing can be worked out from it. */
function valueIn(scope: Scope, expr: Expr, place: Place): Expected {
  return expr.kind === 'field' ? (scope.get(expr.name) ?? null) : evaluate(expr, exactOnly(scope), place);
}

const exactOnly = (scope: Scope) => ({
  get(name: string): Value | undefined {
    const value = scope.get(name);
    if (isRange(value)) throw new Unspecified('a formula over an estimate');
    return value;
  },
});

function order(a: Expected, b: Expected, descending = false): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  if (descending) return order(b, a);
  if (!isRange(a) && !isRange(b)) return Number(typeof a === 'string') - Number(typeof b === 'string') || compare(a, b);
  const [first, second] = [a, b].map((cell) => (isRange(cell) ? cell : { low: Number(cell), high: Number(cell) }));
  if (first.low <= second.high && second.low <= first.high) throw new Unspecified('the order of two near estimates');
  return first.low - second.low;
}

/** Keeps the order of ties. */
function sortedBy<Item>(items: Item[], label: (item: Item) => Expected[], descending: boolean[] = []): Item[] {
  const labelled = items.map((item) => ({ item, cells: label(item) }));
  labelled.sort((a, b) =>
    a.cells.reduce<number>((sign, cell, at) => sign || order(cell, b.cells[at], descending[at]), 0),
  );
  return labelled.map(({ item }) => item);
}

function groupsOf({ keys, calls }: Query, events: Counted[], setting: Setting): Scope[] {
  const label = (event: Counted): Value[] =>
    keys.map(({ expr }) => {
      const value = comparable(expr, evaluate(expr, event.fields, setting));
      return expr.type === 'integer' ? settled(value) : value;
    });
  const groups = keys.length === 0 ? [events] : [...groupBy(events, label).values()];
  return sortedBy(groups, (group) => label(group[0])).map(
    (group) =>
      new Map([
        ...label(group[0]).map((value, at): [string, Expected] => [keys[at].name, value]),
        ...calls.map((call): [string, Expected] => [call.name, resultOf(call, group, setting)]),
      ]),
  );
}

/** `events` have passed WHERE. */
function rowsOf(query: Query, events: Counted[], setting: Setting): Expected[][] {
  const { items, having, orderBy, offset = 0, limit = Infinity } = query;
  const isGrouped = query.keys.length + query.calls.length > 0;
  const valueFor = (scope: Scope, expr: Expr) => comparable(expr, valueIn(scope, expr, setting));
  const row = (scope: Scope) =>
    items.map(({ expr }) => (query.distinct ? valueFor(scope, expr) : valueIn(scope, expr, setting)));
  let scopes: Scope[] = isGrouped ? groupsOf(query, events, setting) : events.map(({ fields }) => fields);
  if (having) scopes = scopes.filter((scope) => holds(having, exactOnly(scope), setting));
  if (query.distinct) {
    if (scopes.length > 1 && scopes.flatMap(row).some(isRange)) throw new Unspecified('whether estimates are equal');
    scopes = [...groupBy(scopes, (scope) => row(scope).map(settled)).values()].map(([first]) => first);
  }
  const sortKey = (scope: Scope) =>
    orderBy.flatMap(({ expr }) => {
      const value = valueFor(scope, expr);
      const isUntypedText = expr.type === 'any' && typeof value === 'string';
      return [isUntypedText ? (numberOf(value) ?? value) : value, value];
    });
  const directions = orderBy.flatMap(({ descending }) => [descending, descending]);
  return sortedBy(scopes, sortKey, directions)
    .slice(offset, offset + limit)
    .map(row);
}

export const passes = ({ where }: Query, { fields }: Counted, place: Place): boolean =>
  !where || holds(where, fields, place);

/** `counts` says whether an event counts in one of its windows, which is given by its end. */
export function queryView(
  query: Query,
  events: Counted[],
  setting: Setting & { counts?: (event: Counted, end: number) => boolean },
): ExpectedView {
  const { window } = query;
  const { counts = () => true, inFile } = setting;
  const passed = events.filter((event) => passes(query, event, setting));
  const groups = new Map<string, Group>();
  const edges = typeof window !== 'object' ? [] : inFile ? ['window_start', 'window_end'] : ['window_start'];
  const groupOf = (row: Value[]) => identityOf(row.slice(0, edges.length));

  function add(times: number[], ofWindow: Counted[]): void {
    const start = times.slice(0, edges.length).map((time) => isoText(time, query.zone));
    try {
      const rows = rowsOf(query, ofWindow, setting).map((row) => [...start, ...row]);
      groups.set(groupOf(start), { rows, count: rows.length });
    } catch (error) {
      if (!(error instanceof Unspecified)) throw error;
      groups.set(groupOf(start), { rows: [], count: null });
    }
  }

  if (typeof window === 'object') {
    const places = passed
      .flatMap((event) => windowsAround(event.micros, window, query.zone).map((around) => ({ event, ...around })))
      .filter(({ event, end }) => counts(event, end))
      .sort((a, b) => a.start - b.start);
    for (const same of groupBy(places, ({ start }) => [start]).values()) {
      const ofWindow = same.map(({ event }) => event);
      add([same[0].start, same[0].end], ofWindow);
    }
  } else add([], passed);
  return {
    name: query.name,
    columns: [...edges, ...query.items.map(({ name }) => name)],
    groups,
    groupOf,
    ordered: true,
  };
}

/** The fields that the clauses after WHERE read as numbers. */
function numericAfterWhere({ keys, calls, items, having, orderBy }: Query): string[] {
  const late = [...items, ...orderBy, ...(having ? [{ expr: having }] : [])].flatMap(({ expr }) => readAsNumbers(expr));
  if (keys.length + calls.length === 0) return late;
  return [
    ...keys.flatMap(({ name, expr }) => readAsNumbers(expr, late.includes(name))),
    ...calls.flatMap(({ name, aggregate, operand, filter }) => [
      ...(operand ? readAsNumbers(operand, !TAKE_ANYTHING.includes(aggregate) || late.includes(name)) : []),
      ...(filter ? readAsNumbers(filter) : []),
    ]),
  ];
}

/** For each field that held text where a number was wanted: its name, both counts, and the first text rejected. */
export function driftOf(queries: Query[], events: Counted[], place: Place, dropped: Counted[] = []): Value[][] {
  const readers = queries.map((query) => ({
    query,
    always: query.where ? readAsNumbers(query.where) : [],
    ifPassed: numericAfterWhere(query),
  }));
  const texts = events.flatMap((event) => {
    const names = readers.flatMap(({ query, always, ifPassed }) =>
      passes(query, event, place) && !dropped.includes(event) ? [...always, ...ifPassed] : always,
    );
    return [...new Set(names)]
      .map((name) => ({ name, value: event.fields.get(name) ?? null }))
      .filter(({ value }) => typeof value === 'string');
  });
  return [...groupBy(texts, ({ name }) => [name]).values()].map((all) => {
    const rejected = all.filter(({ value }) => numberOf(value) === null);
    return [all[0].name, BigInt(all.length - rejected.length), BigInt(rejected.length), rejected[0]?.value ?? null];
  });
}
