// Storage that samples and anomalies share: so many whole events for each window and key.
import { TIME } from '../check/expression.ts';
import { add } from '../ir/arithmetic.ts';
import { toExpr } from '../ir/convert.ts';
import { column, type Expr, labelled, lookup } from '../ir/expr.ts';
import { and, compare, TRUE } from '../ir/logic.ts';
import type { Assignment, Column, Select, Step } from '../ir/program.ts';
import { type Builder, rowOf, type ViewColumn } from '../lower/builder.ts';
import { EVENT_TIME, fieldColumn, storedField } from '../lower/event.ts';
import type { Allowance, Stream } from '../policy.ts';
import type { Clock } from './clock.ts';
import { isKept, readableTime, windowStart } from './grid.ts';
import { ARRIVAL } from './raw.ts';

const OFFERED: Column = { name: '_offered', type: 'whole' };
export const PLACE: Column = { name: '_place', type: 'whole' };

export interface Keeping {
  readonly suffix: string;
  /** What the events are, as a plural noun. */
  readonly what: string;
  readonly allowance: Allowance;
  readonly when?: Expr;
  /** The place, from 1, of the `offered`th event of a window. Beyond the allowance, it is not kept. */
  place(offered: Expr, window: Expr): Expr;
  readonly extra?: readonly Assignment[];
}

export const keptEventColumns = ({ inputs, computed }: Stream): ViewColumn[] => [
  { name: TIME },
  ...inputs,
  ...computed,
];

export function keepEvents(builder: Builder, clock: Clock, keeping: Keeping): { steps: Step[]; select: Select } {
  const { stream, event } = builder;
  const { suffix, what, allowance, extra = [] } = keeping;
  const fields = [...stream.inputs, ...stream.computed];
  const whole: Assignment[] = [
    [ARRIVAL, clock.arrival],
    [EVENT_TIME, event.time],
    ...fields
      .filter(({ role }) => role !== 'key')
      .map((field): Assignment => [fieldColumn(field), event.stored(field)]),
    ...extra,
  ];
  const counts = builder.windowedTable(`${suffix}_count`, `How many events were offered as ${what}.`, allowance, [
    OFFERED,
  ]);
  const events = builder.windowedTable(
    suffix,
    `The ${what} of ${stream.name}.`,
    allowance,
    whole.map(([stored]) => stored),
    [PLACE],
  );

  const window = windowStart(allowance.grid, event.second, stream.zone);
  const key = [window, ...builder.keys()];
  const when = and(keeping.when ?? TRUE, isKept(allowance, event.second, clock.second));
  const place = labelled('place', keeping.place(labelled('offered', lookup(counts, key, column(OFFERED))), window));
  return {
    steps: [
      {
        kind: 'upsert',
        comment: `Keep up to ${allowance.count} ${what} for each window and key.`,
        row: rowOf(counts, key),
        when,
        insert: [toExpr(1)],
        set: [[OFFERED, add(column(OFFERED), 1)]],
      },
      {
        kind: 'upsert',
        row: rowOf(events, [...key, place]),
        when: and(when, compare('<=', place, allowance.count)),
        insert: whole.map(([, value]) => value),
        set: whole,
      },
    ],
    select: {
      from: events,
      values: [readableTime(column(EVENT_TIME, 'stored')), ...fields.map(storedField)],
      arrival: column(ARRIVAL, 'stored'),
    },
  };
}
