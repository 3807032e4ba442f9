// Which summaries a stream stores: one table for each rollup, and one for each set of answers that group alike.
import { type Measure, type Slot, type Summary, withNeeds } from '../aggregates/aggregate.ts';
import { counter, EVENTS } from '../aggregates/count.ts';
import { ROLLUP_AGGREGATES } from '../aggregates/index.ts';
import { toExpr } from '../ir/convert.ts';
import { column, type Expr } from '../ir/expr.ts';
import type { Assignment, Column, Row, Step, Table } from '../ir/program.ts';
import type { Answer, Field, Rollup, Stream } from '../policy.ts';
import { PERIODS, WINDOW, windowStart } from '../rules/grid.ts';
import type { Builder } from './builder.ts';
import { type Event, fieldColumn } from './event.ts';

/** Unusual events bypass the panes, so only rollups have this slot. */
export const ANOMALIES = counter('_anomalies', toExpr(0));

function measuredValue(event: Event, field: Field): Expr {
  const value = event.valueOf(field);
  return event.stream.layout?.sparse.includes(field.name) ? { ...value, nullable: true } : value;
}

/** Without a field, it measures the events themselves. */
export const measureOf = (event: Event, field: Field | null): Measure => ({
  name: field?.name ?? '',
  value: field ? measuredValue(event, field) : toExpr(1),
  time: event.time,
  accuracy: event.stream.accuracy,
});

/** Assignments that merge a later summary into the current row. */
export const mergeInto = (slots: readonly Slot[], later: Summary): Assignment[] =>
  slots.map((slot) => [slot, slot.merge((own) => column(own), later)]);

export const mergeStep = (row: Row, slots: readonly Slot[], later: Summary): Step & { kind: 'upsert' } => ({
  kind: 'upsert',
  row,
  insert: slots.map(later),
  set: mergeInto(slots, later),
});

export function rollupSlots(event: Event): Slot[] {
  const measures = event.stream.values.map((value) => measureOf(event, value));
  return withNeeds([
    EVENTS,
    ...measures.flatMap((measure) => ROLLUP_AGGREGATES.flatMap((aggregate) => aggregate.slots(measure))),
  ]);
}

export const rollupTable = (builder: Builder, rollup: Rollup, slots: readonly Slot[]): Table =>
  builder.windowedTable(
    rollup.name,
    `A summary for each ${rollup.name} window and key, less what is still in a pane.`,
    rollup,
    [...slots, ...(builder.stream.anomalies.length > 0 ? [ANOMALIES] : [])],
  );

/** Answers with the same keys, period and condition. They share rows, and the slots in them. */
export interface Grouping extends Pick<Answer, 'by' | 'period' | 'where'> {
  readonly answers: readonly Answer[];
  readonly slots: readonly Slot[];
  /**
   * - `overall`: one row, kept with the clock.
   * - `paned`: a row belongs to one key of the stream, so that key's pane can stand in for it.
   * - `direct`: each event updates its row.
   */
  readonly upkeep: 'overall' | 'paned' | 'direct';
}

/** Equal for answers that group alike. */
export const groupingIdentity = ({ by, period, where }: Answer): string =>
  JSON.stringify([by.map(({ name }) => name), period, where?.identity]);

export function groupAnswers(event: Event): Grouping[] {
  const { stream } = event;
  const cohorts = new Map(stream.layout?.cohorts);
  const groups = new Map<string, Answer[]>();
  for (const answer of stream.answers) {
    const identity = `${groupingIdentity(answer)} ${cohorts.get(answer.name) ?? 0}`;
    groups.set(identity, [...(groups.get(identity) ?? []), answer]);
  }
  return [...groups.values()].map((answers) => {
    const [{ name, by, period, where }] = answers;
    const cohort = cohorts.get(name) ?? 0;
    const slots = withNeeds(answers.flatMap(({ aggregate, field }) => aggregate.slots(measureOf(event, field))));
    const upkeep = where
      ? 'direct'
      : by.length === 0 && !period && cohort === 0
        ? 'overall'
        : by.length === stream.keys.length && (by.length > 0 || period)
          ? 'paned'
          : 'direct';
    return { by, period, where, answers, slots, upkeep };
  });
}

/** The same for every cohort, so that a migrated file has each table that the policy's own SQL would make. */
export function groupingSuffix({ by, period, where, answers }: Grouping, stream: Stream): string {
  if (where) return stream.answers.find((answer) => groupingIdentity(answer) === groupingIdentity(answers[0]))!.name;
  return (
    [by.length > 0 && `by_${by.map(({ name }) => name).join('_')}`, period && `per_${period}`]
      .filter(Boolean)
      .join('_') || 'overall'
  );
}

export const groupingKey = ({ by, period }: Grouping): Column[] => [
  ...by.map(fieldColumn),
  ...(period ? [WINDOW] : []),
];

export const groupingKeyOf = (builder: Builder, { by, period }: Grouping, second: Expr): Expr[] => [
  ...builder.keys(by),
  ...(period ? [windowStart(PERIODS[period].grid, second, builder.stream.zone)] : []),
];

export function groupingTable(builder: Builder, grouping: Grouping): Table {
  const { slots, answers, by, upkeep } = grouping;
  const key = groupingKey(grouping);
  return builder.table(groupingSuffix(grouping, builder.stream), {
    comment: `What ${answers.map(({ name }) => name).join(', ')} ${answers.length > 1 ? 'are' : 'is'} read from${upkeep === 'paned' ? ', less what is still in a pane' : ''}.`,
    kind: key.length > 0 ? 'keyed' : 'single',
    key,
    columns: slots,
    seed: key.length > 0 ? undefined : slots.map(({ ofNoEvent }) => ofNoEvent),
    indexed: by.length > 0,
  });
}
