// An event touches one pane: the open summary of its key for the current slice of time. Slices end at every window
// and period boundary, and a later event folds the pane into all of the rollups and answers at once.
//
// A quiet key's first event in a slice goes straight to those, and only its second enters the pane, so sparse keys
// never fold. A busy key's first event opens the pane and leaves empty rows. Either way, every row that a view shows
// exists in a table.
import { ofOneEvent, type Slot, type Summary, withNeeds } from '../aggregates/aggregate.ts';
import { EVENTS } from '../aggregates/count.ts';
import { add, floorTo } from '../ir/arithmetic.ts';
import { convert, toExpr } from '../ir/convert.ts';
import { column, type Expr, labelled, lookup } from '../ir/expr.ts';
import { and, choose, compare, greater, isPresent, lesser, onlyIf, or, TRUE, unless } from '../ir/logic.ts';
import type { Assignment, Column, Expiry, Procedure, Step, Table } from '../ir/program.ts';
import type { Rollup, Stream } from '../policy.ts';
import { type Baseline, keepAnomalies, lowerBaseline, scoreOf } from '../rules/anomalies.ts';
import { CLOCK, type Clock } from '../rules/clock.ts';
import {
  DAY,
  edgeSpacing,
  greatestCommonDivisor,
  type Grid,
  grainOf,
  isKept,
  longestWindow,
  oldestWindow,
  PERIODS,
  secondOf,
  windowStart,
} from '../rules/grid.ts';
import { MICROS } from '../values/time.ts';
import { type Builder, rowOf } from './builder.ts';
import { type Event, fieldColumn, parameter } from './event.ts';
import { ANOMALIES, type Grouping, groupingKeyOf, mergeInto, mergeStep } from './summaries.ts';

/** The start of the pane's slice, in epoch seconds. */
export const SLICE: Column = { name: '_slice', type: 'whole' };
const CLOCK_SECOND: Column = { name: '_clock_second', type: 'whole' };

/** The slice that the event ends, if its key had several events in the pane. */
const BUSY_SLICE: Column = { name: '_busy_slice', type: 'whole' };

/** What panes are folded into. */
export interface Targets {
  readonly rollups: readonly { readonly rollup: Rollup; readonly table: Table; readonly slots: readonly Slot[] }[];
  readonly answers: readonly { readonly grouping: Grouping; readonly table: Table }[];
}

/** No longer than `leap`, so an event in an open slice never leaps. */
function sliceLength({ leap, zone }: Stream, { rollups, answers }: Targets): number {
  const grids = [
    ...rollups.map(({ rollup }) => rollup.grid),
    ...answers.map(({ grouping: { period } }) => (period ? PERIODS[period].grid : DAY)),
  ];
  const length = grids.map(edgeSpacing).reduce(greatestCommonDivisor, grainOf(zone).length) || DAY;
  return length <= leap ? length : greatestCommonDivisor(length, leap);
}

function sliceStart(stream: Stream, targets: Targets, { time, second }: Event): Expr {
  const start = floorTo(second, sliceLength(stream, targets));
  const { since } = grainOf(stream.zone);
  return since === -Infinity || start === second ? start : choose(compare('<', time, since * MICROS), second, start);
}

/** Where nothing about a key lasts, its row goes too. That takes a scan, so the horizon moves in long strides. */
function keyExpiry(stream: Stream, { rollups, answers }: Targets): Expiry | undefined {
  const stride = Math.max(...rollups.map(({ rollup }) => rollup.keep + longestWindow(rollup.grid)));
  if (stride === Infinity || answers.length > 0 || stream.anomalies.length > 0) return undefined;
  return {
    column: SLICE,
    horizon: (second) =>
      rollups.map(({ rollup }) => oldestWindow(rollup, floorTo(second, stride))).reduce((a, b) => lesser(a, b)),
  };
}

function mergeProcedure(builder: Builder, { rollups, answers }: Targets, slots: readonly Slot[]): Procedure {
  const { stream } = builder;
  const slice = parameter(SLICE);
  const later: Summary = (slot) => parameter(slot, true);
  const anomalies = stream.anomalies.length > 0 ? [ANOMALIES] : [];
  const toRollups = rollups.map(({ rollup, table, slots: kept }): Step => {
    const step = mergeStep(
      rowOf(table, [windowStart(rollup.grid, slice, rollup.zone), ...builder.keys()]),
      kept,
      later,
    );
    return {
      ...step,
      comment: `The ${rollup.name} rollup${rollup.keep === Infinity ? '' : ', unless the window has expired'}.`,
      when: isKept(rollup, slice, parameter(CLOCK_SECOND)),
      insert: [...step.insert, ...anomalies.map((count) => parameter(count))],
      set: [...step.set, ...anomalies.map((count): Assignment => [count, add(column(count), parameter(count))])],
    };
  });
  const toAnswers = answers.map(({ grouping, table }): Step => ({
    ...mergeStep(rowOf(table, groupingKeyOf(builder, grouping, slice)), grouping.slots, later),
    comment: `${grouping.answers.map(({ name }) => name).join(', ')}.`,
  }));
  return builder.procedure('merge', {
    comment: 'Merges a summary of one key and slice, a pane or a single event, into the rollups and answers.',
    parameters: [...stream.keys.map(fieldColumn), SLICE, CLOCK_SECOND, ANOMALIES, ...slots],
    steps: [...toRollups, ...toAnswers],
  });
}

/** Makes the rows that a pane for `slice` will be folded into, where they are not those of the busy slice before it. */
function emptyRows(builder: Builder, { rollups, answers }: Targets, slice: Expr, when: Expr): Step[] {
  const emptyRow = (table: Table, key: Expr[], grid: Grid, isWanted: Expr): Step => ({
    kind: 'upsert',
    row: rowOf(table, key),
    when: and(compare('>', windowStart(grid, slice, builder.stream.zone), parameter(BUSY_SLICE)), when, isWanted),
    insert: table.columns.map((stored) => (stored as Partial<Slot>).ofNoEvent ?? toExpr(0)),
    set: [],
  });
  return [
    ...rollups.map(({ rollup, table }) =>
      emptyRow(
        table,
        [windowStart(rollup.grid, slice, rollup.zone), ...builder.keys()],
        rollup.grid,
        isKept(rollup, slice, secondOf(parameter(CLOCK))),
      ),
    ),
    ...answers.flatMap(({ grouping, table }) =>
      grouping.period
        ? [emptyRow(table, groupingKeyOf(builder, grouping, slice), PERIODS[grouping.period].grid, TRUE)]
        : [],
    ),
  ];
}

/** `rare` are steps that only an event outside its key's pane can need. Returns the last steps for every event. */
export function lowerPanes(
  builder: Builder,
  clock: Clock,
  targets: Targets,
  rare: readonly Step[],
): { steps: Step[]; table?: Table } {
  const { stream, event } = builder;
  if (targets.rollups.length + targets.answers.length + stream.anomalies.length === 0) return { steps: [...rare] };

  const baselines = stream.anomalies.map((rule) => lowerBaseline(builder, rule));
  const ofBaselines = (part: (baseline: Baseline) => readonly Assignment[]): Assignment[] => baselines.flatMap(part);
  const slots = withNeeds([
    EVENTS,
    ...targets.rollups.flatMap(({ slots }) => slots),
    ...targets.answers.flatMap(({ grouping }) => grouping.slots),
  ]);
  const expiry = keyExpiry(stream, targets);
  const table = builder.table('pane', {
    comment: `For each key, its events in the current slice of time${baselines.length > 0 ? ', and its anomaly baseline' : ''}.`,
    kind: 'keyed',
    key: stream.keys.map(fieldColumn),
    columns: [SLICE, ...slots, ...ofBaselines(({ start }) => start).map(([stored]) => stored)],
    expiry,
  });
  const row = rowOf(table, builder.keys());
  const eventSlice = labelled('this_slice', sliceStart(stream, targets, event));
  const slice = parameter(SLICE);
  const merge = mergeProcedure(builder, targets, slots);
  const clockSecond = secondOf(parameter(CLOCK));
  const mergeCall = (start: Expr, anomalies: Expr, summary: Summary): Step & { kind: 'call' } => ({
    kind: 'call',
    procedure: merge,
    values: [...builder.keys(), start, clockSecond, anomalies, ...slots.map(summary)],
  });

  // An event ahead of the clock takes no pane, or it would make all that follow late.
  const isBelieved = compare('<=', event.time, parameter(CLOCK));
  const closesPane = and(compare('>', column(EVENTS), 0), compare('<=', column(SLICE), slice), isBelieved);
  const isUnusual = or(...baselines.map((baseline) => isPresent(scoreOf(baseline))));
  const isBusy = and(compare('>', column(EVENTS), 1), compare('<', column(SLICE), eventSlice));
  // The Engine may still hold a pane that the triggers have deleted.
  const wasBusy = expiry
    ? compare('>=', parameter(BUSY_SLICE), expiry.horizon(clockSecond))
    : isPresent(parameter(BUSY_SLICE));
  const opensPane = and(wasBusy, isBelieved, unless(isUnusual));
  const emptied = slots.map((slot): Assignment => [slot, slot.ofNoEvent]);
  const fold: Step[] = [
    {
      ...mergeCall(column(SLICE), toExpr(0), (slot) => column(slot)),
      comment: 'Fold the pane, unless the event is late or leaping.',
      from: row,
      when: closesPane,
    },
    {
      kind: 'update',
      comment: "A busy key's event starts the next pane.",
      row,
      when: opensPane,
      set: [
        [SLICE, slice],
        ...slots.map((slot): Assignment => [slot, slot.ofOneEvent]),
        ...ofBaselines(({ afterUsual }) => afterUsual),
      ],
    },
    ...emptyRows(builder, targets, slice, opensPane),
    { kind: 'stop', when: opensPane },
    { kind: 'update', comment: 'Otherwise the pane is left empty.', row, when: closesPane, set: emptied },
  ];
  const open: Step = {
    kind: 'upsert',
    comment: `Point the pane at the event's slice${baselines.length > 0 ? ', and update the baseline' : ''}.`,
    row,
    when: expiry ? and(isBelieved, compare('>=', slice, expiry.horizon(clockSecond))) : TRUE,
    insert: [
      onlyIf(isBelieved, slice),
      ...[...emptied, ...ofBaselines(({ start }) => start)].map(([, value]) => value),
    ],
    set: [
      [SLICE, choose(isBelieved, greater(column(SLICE), slice), column(SLICE))],
      ...ofBaselines(({ afterAny }) => afterAny),
    ],
  };
  const direct: Step = {
    ...mergeCall(slice, convert(isUnusual, 'whole'), ofOneEvent),
    comment: 'The event itself goes straight to the rollups and answers.',
  };
  const anomalySteps = keepAnomalies(builder, clock, baselines);
  const scores = baselines.map(({ score }) => score);
  const scored = [...event.parameters, ...scores.map(([score]) => score)];
  const unusualOnly: Step[] =
    anomalySteps.length === 0
      ? []
      : [
          { kind: 'stop', when: unless(isUnusual) },
          {
            kind: 'call',
            procedure: builder.procedure('unusual', {
              comment: 'Takes an unusual event.',
              parameters: scored,
              steps: anomalySteps,
            }),
            values: scored.map((passed) => parameter(passed, true)),
          },
        ];
  const bypass = builder.procedure('bypass', {
    comment:
      "Takes an event that does not enter a pane: its key's first in a slice, or a late, leaping or unusual one.",
    parameters: [...event.parameters, SLICE, CLOCK, BUSY_SLICE, ...scores.map(([score]) => score)],
    steps: [...rare, ...fold, open, direct, ...unusualOnly],
  });

  const steps: Step[] = [
    {
      kind: 'update',
      comment: "Most events only join their key's pane.",
      row,
      when: and(compare('=', column(SLICE), eventSlice), unless(or(...baselines.map(({ isUnusual }) => isUnusual)))),
      set: [...mergeInto(slots, ofOneEvent), ...ofBaselines(({ afterUsual }) => afterUsual)],
      thenStop: true,
    },
    {
      kind: 'call',
      procedure: bypass,
      values: [
        ...event.parameters.map((carried) => parameter(carried, true)),
        eventSlice,
        clock.time,
        lookup(table, row.key, onlyIf(isBusy, column(SLICE))),
        ...scores.map(([, score]) => lookup(table, row.key, score)),
      ],
    },
  ];
  return { steps, table };
}
