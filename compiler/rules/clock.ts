// A stream's clock: the newest event time that it believes.
import { ofOneEvent, type Slot } from '../aggregates/aggregate.ts';
import { TIME } from '../check/expression.ts';
import { add } from '../ir/arithmetic.ts';
import { toExpr } from '../ir/convert.ts';
import { column, type Expr, labelled, literal, lookup } from '../ir/expr.ts';
import { and, cases, choose, compare, FALSE, greater, lesser, onlyIf, unless } from '../ir/logic.ts';
import type { Assignment, Column, Row, Step } from '../ir/program.ts';
import { type Builder, rowOf } from '../lower/builder.ts';
import { EVENT_TIME, inputExpr } from '../lower/event.ts';
import { mergeInto } from '../lower/summaries.ts';
import { MICROS } from '../values/time.ts';
import { refusal, timeRefusals } from './admission.ts';
import { closedThrough } from './closing.ts';
import { readableTime, secondOf } from './grid.ts';

export const CLOCK: Column = { name: '_clock', type: 'whole' };
/** How many events the stream has counted, which is also the arrival number of the latest. */
export const ARRIVALS: Column = { name: '_arrivals', type: 'whole' };
const LEAPS: Column = { name: '_leaps', type: 'whole' };
export const EARLIEST_LEAP: Column = { name: '_earliest_leap', type: 'whole' };
/** Only a stream with neither raw events nor rollups has it, since nothing else there says how far its events reach. */
export const LATEST_EVENT: Column = { name: '_latest_event', type: 'whole' };

const LEAPS_TO_BELIEVE = 10;
const NO_TIME = literal(null, 'whole');

export interface Clock {
  readonly row: Row;
  /** These read the row, so they are the state after `tick`. */
  readonly time: Expr;
  readonly second: Expr;
  readonly arrival: Expr;
  readonly tick: Step;
  readonly advance: readonly Step[];
}

/** Every event writes the clock's row, so the stream's overall `totals` and other rules' `counters` cost least there. */
export function lowerClock(builder: Builder, totals: readonly Slot[], counters: readonly Column[]): Clock {
  const { stream, event } = builder;
  const latest = stream.leap < Infinity && stream.rawKeep === null && stream.rollups.length === 0 ? [LATEST_EVENT] : [];
  const table = builder.table('state', {
    comment: `The clock of ${stream.name} in microseconds, its run of leaping events, and its overall totals.`,
    kind: 'single',
    key: [],
    columns: [CLOCK, ARRIVALS, LEAPS, EARLIEST_LEAP, ...latest, ...counters, ...totals],
    seed: [
      NO_TIME,
      toExpr(0),
      toExpr(0),
      NO_TIME,
      ...latest.map(() => NO_TIME),
      ...counters.map(() => toExpr(0)),
      ...totals.map(({ ofNoEvent }) => ofNoEvent),
    ],
  });
  const row = rowOf(table);
  const read = (value: Expr): Expr => lookup(table, row.key, value);
  const [clock, leaps] = [column(CLOCK), column(LEAPS)];

  const isLeap =
    stream.leap === Infinity ? FALSE : labelled('leaping', compare('>', event.time, add(clock, stream.leap * MICROS)));
  const runGoesOn = and(isLeap, compare('<', leaps, LEAPS_TO_BELIEVE - 1));
  const earliest = lesser(column(EARLIEST_LEAP), event.time);
  const run: Assignment[] = [
    [LEAPS, choose(runGoesOn, add(leaps, 1), 0)],
    [EARLIEST_LEAP, onlyIf(runGoesOn, earliest)],
  ];
  const tick: Step = {
    kind: 'update',
    comment: `Move the clock. An event that leaps far ahead does not, until ${LEAPS_TO_BELIEVE} in a row move it to the earliest of them.`,
    row,
    set: [
      [
        CLOCK,
        cases(
          [
            [unless(isLeap), greater(clock, event.time)],
            [runGoesOn, clock],
          ],
          earliest,
        ),
      ],
      [ARRIVALS, add(column(ARRIVALS), 1)],
      ...(stream.leap === Infinity ? [] : run),
      ...latest.map((own): Assignment => [own, greater(column(own), event.time)]),
      ...mergeInto(totals, ofOneEvent),
    ],
  };

  const move = builder.procedure('advance', {
    comment: 'Moves the clock forward without an event.',
    parameters: [EVENT_TIME],
    steps: [
      {
        kind: 'refuse',
        refusals: [
          ...timeRefusals(stream, event.time),
          refusal(stream, TIME, compare('<', event.time, read(clock)), 'is behind the clock, which only moves forward'),
        ],
      },
      {
        kind: 'update',
        row,
        set: [
          [CLOCK, event.time],
          [LEAPS, toExpr(0)],
          [EARLIEST_LEAP, NO_TIME],
        ],
      },
    ],
  });
  const advance: Step[] = [
    { kind: 'refuse', refusals: [refusal(stream, TIME, inputExpr(event.timeInput, 'missing'), 'is missing')] },
    { kind: 'call', procedure: move, values: [inputExpr(event.timeInput, 'value')] },
  ];

  const stored = column(CLOCK, 'stored');
  builder.view(builder.viewName('clock'), {
    kind: 'clock',
    description: `the clock of ${stream.name}`,
    columns: [{ name: TIME }, ...(stream.exact ? [{ name: 'closed_through' }] : [])],
    selects: [
      {
        from: table,
        values: [readableTime(stored), ...(stream.exact ? [closedThrough(stream.exact, secondOf(stored))] : [])],
      },
    ],
  });
  return {
    row,
    time: labelled('clock', read(clock)),
    second: labelled('clock_second', read(secondOf(clock))),
    arrival: read(column(ARRIVALS)),
    tick,
    advance,
  };
}
