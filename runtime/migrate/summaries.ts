// The tables of rollups, answers and queries in one form, by what they mean, so that any can be filled from any other.
import type { Aggregate, Measure, Sketch, Slot } from '../../compiler/aggregates/aggregate.ts';
import { count } from '../../compiler/aggregates/count.ts';
import { ROLLUP_AGGREGATES, ROLLUP_PERCENTILES } from '../../compiler/aggregates/index.ts';
import { toExpr } from '../../compiler/ir/convert.ts';
import { type Expr, variable, variablesOf } from '../../compiler/ir/expr.ts';
import type { StreamProgram, Table } from '../../compiler/ir/program.ts';
import { Event } from '../../compiler/lower/event.ts';
import { ANOMALIES, measureOf } from '../../compiler/lower/summaries.ts';
import type { Field } from '../../compiler/policy.ts';
import { PERIODS } from '../../compiler/rules/grid.ts';
import type { PartKind } from '../read/gaps.ts';
import { canHold, exprOf, type MeaningOf } from './meaning.ts';
import { Cut } from './windows.ts';

/** A slot or a sketch. Those with the same `id` hold the same for the same events. */
export type Item = { readonly id: string; readonly value: Expr; readonly nullable: boolean } & (
  | { readonly slot: Slot; readonly sketch?: undefined }
  | { readonly slot?: undefined; readonly sketch: Sketch; readonly cells: Table }
);

/** What one part of a view is read from. */
export interface Reading {
  readonly view: string;
  readonly part: PartKind;
  readonly field: string;
  readonly items: readonly Item[];
  /** It rests on the row's own count, so it must have seen just the events that the row has. */
  readonly isCore: boolean;
}

export interface Summary {
  readonly kind: 'rollup' | 'answer' | 'query';
  /** Of its first view. */
  readonly name: string;
  readonly table: Table;
  /** These are expressions over an event, which `meaningOf` reads. */
  readonly where: Expr | null;
  readonly keys: readonly Expr[];
  readonly keyNames: readonly string[];
  readonly meaningOf: MeaningOf;
  readonly cut: Cut | null;
  readonly isPaned: boolean;
  readonly readings: readonly Reading[];
}

const ONE = toExpr(1);

/** With repeats, so that the lists of two measures are in step whatever slots either one shares. */
const unfolded = (slots: readonly Slot[]): Slot[] => slots.flatMap((slot) => [...unfolded(slot.needs ?? []), slot]);

/** A slot's name for this measure says what it is for. */
const ANY_MEASURE: Measure = { name: '', value: variable('', 'real', true), time: ONE, accuracy: 1 };

/** `rules` stands for the anomaly rules by which the rollups count. */
export function summariesOf(program: StreamProgram, meaningOf: MeaningOf, rules: string): Summary[] {
  const { stream } = program;
  const event = new Event(stream);

  function slotItems(aggregate: Aggregate, measure: Measure, value: Expr): Item[] {
    const purposes = unfolded(aggregate.slots(ANY_MEASURE));
    const { nullable } = measure.value;
    return unfolded(aggregate.slots(measure)).map((slot, index) => ({
      id: `${meaningOf(value)} ${purposes[index].name}`,
      value,
      nullable,
      slot,
    }));
  }

  function sketchItems(aggregate: Aggregate, measure: Measure, value: Expr, cells: Table | undefined): Item[] {
    const sketch = aggregate.sketch?.({ ...measure, value });
    if (!sketch || !cells) return [];
    // A hash depends on the type, and a bucket does not.
    const id = `${meaningOf(sketch.digest)} ${sketch.mergeSql === 'max' ? value.type : ''}`;
    return [{ id, value, nullable: measure.value.nullable, sketch, cells }];
  }

  const whole = (view: string, items: Item[]): Reading => ({ view, part: 'rows', field: '', items, isCore: true });
  const measured = (field: Field | null): [Measure, Expr] => [measureOf(event, field), field ? exprOf(field) : ONE];
  const events = slotItems(count, ...measured(null));

  const rollups = program.rollups.map(({ rollup, table, sketches }): Summary => {
    const view = `${stream.name}_${rollup.name}`;
    const ofValue = (value: Field): Reading => {
      const items = ROLLUP_AGGREGATES.flatMap((aggregate) => slotItems(aggregate, ...measured(value)));
      return { view, part: 'field', field: value.name, items, isCore: !items[0].nullable };
    };
    const ofSketch = ([value, cells]: [Field, Table]): Reading => {
      const items = sketchItems(ROLLUP_PERCENTILES[0], ...measured(value), cells);
      return { view, part: 'percentiles', field: value.name, items, isCore: false };
    };
    const counts: Item = { id: `anomalies ${rules}`, value: ONE, nullable: false, slot: ANOMALIES };
    const anomalies: Reading = { view, part: 'anomalies', field: '', items: [counts], isCore: false };
    const readings = [
      whole(view, events),
      ...stream.values.map(ofValue),
      ...[...sketches].map(ofSketch),
      ...(stream.anomalies.length > 0 ? [anomalies] : []),
    ];
    const keys = stream.keys.map(exprOf);
    return {
      kind: 'rollup',
      name: view,
      table,
      where: null,
      keys,
      keyNames: stream.keys.map(({ name }) => name),
      meaningOf,
      cut: Cut.of(rollup),
      isPaned: true,
      readings,
    };
  });

  const answers = program.answers.map(({ grouping, table, sketches }): Summary => {
    const { by, period, where, upkeep } = grouping;
    const readings = grouping.answers.map((answer) => {
      const [measure, value] = measured(answer.field);
      const { name, aggregate } = answer;
      return whole(name, [
        ...slotItems(aggregate, measure, value),
        ...sketchItems(aggregate, measure, value, sketches.get(answer)),
      ]);
    });
    return {
      kind: 'answer',
      name: readings[0].view,
      table,
      where: where?.condition ?? null,
      keys: by.map(exprOf),
      keyNames: by.map(({ name }) => name),
      meaningOf,
      cut: period && Cut.of({ grid: PERIODS[period].grid, zone: stream.zone, keep: Infinity }),
      isPaned: upkeep === 'paned',
      readings,
    };
  });

  const queries = program.queries.map(({ query, table, sketches, measures }): Summary => {
    const { name, where, window, keep } = query;
    const items = query.calls.flatMap(({ aggregate, measure }) => {
      const lowered = measures.get(measure)!;
      const cells = sketches.get(aggregate.sketch?.(lowered).name ?? '');
      return [
        ...slotItems(aggregate, lowered, measure.value),
        ...sketchItems(aggregate, lowered, measure.value, cells),
      ];
    });
    return {
      kind: 'query',
      name,
      table,
      where,
      keys: query.keys.map(({ expr }) => expr),
      keyNames: query.keys.map(({ expr }) => [...variablesOf(expr)].join(', ')),
      meaningOf,
      cut: window && window !== 'all' ? new Cut(window, keep, true) : null,
      isPaned: false,
      readings: [whole(name, [...events, ...items])],
    };
  });
  return [...rollups, ...answers, ...queries];
}

export const itemsOf = (readings: readonly Reading[]): Item[] => readings.flatMap(({ items }) => items);

/** A summary that skips NULLs cannot stand in for one that shares the row's count. */
export const serves = (stored: Item, wanted: Item): boolean =>
  stored.id === wanted.id && canHold(wanted.value.type, stored.value.type) && (wanted.nullable || !stored.nullable);

export const hasAll = (stored: readonly Item[], wanted: readonly Item[]): boolean =>
  wanted.every((item) => stored.some((other) => serves(other, item)));

/** Where a key of one summary is among those of another, or -1. */
export const indexOfKey = (among: Summary, owner: Summary, key: Expr): number =>
  among.keys.findIndex((own) => own.type === key.type && among.meaningOf(own) === owner.meaningOf(key));

export const hasKeysOf = (a: Summary, b: Summary): boolean => b.keys.every((key) => indexOfKey(a, b, key) >= 0);

export const sameFilter = (a: Summary, b: Summary): boolean =>
  (a.where && a.meaningOf(a.where)) === (b.where && b.meaningOf(b.where));

const sameKeys = (a: Summary, b: Summary): boolean => hasKeysOf(a, b) && hasKeysOf(b, a);

export const sameCut = (a: Summary, b: Summary): boolean => (a.cut && b.cut ? a.cut.equals(b.cut) : a.cut === b.cut);

/** Whether the same events share a row in both. */
export const sameRows = (a: Summary, b: Summary): boolean => sameFilter(a, b) && sameKeys(a, b) && sameCut(a, b);

/** The same, but that the new one may have more keys. */
export const keepsRows = (old: Summary, now: Summary): boolean =>
  sameFilter(old, now) && hasKeysOf(now, old) && sameCut(old, now);

/** The table that a rule declared under this suffix. An answer or a query may be named like one. */
export function ruleTable({ tables, answers, queries }: StreamProgram, suffix: string): Table | undefined {
  const summaries = [...answers, ...queries].flatMap(({ table, sketches }) => [table, ...sketches.values()]);
  return tables.find((table) => table.suffix === suffix && !summaries.includes(table));
}
