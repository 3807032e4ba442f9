// What an exact stream declines to count: a repeat, a late event, or one for a closed period. Such an event moves no
// clock and uses up no id.
import { TIME } from '../check/expression.ts';
import { add, floorTo, subtract } from '../ir/arithmetic.ts';
import { convert, toExpr } from '../ir/convert.ts';
import { column, type Expr, literal, lookup } from '../ir/expr.ts';
import { and, cases, choose, compare, FALSE, greater, lesser, or, unless } from '../ir/logic.ts';
import { type Column, DECLINED, type Declined, type Step } from '../ir/program.ts';
import { type Builder, rowOf } from '../lower/builder.ts';
import { EVENT_TIME, fieldColumn, storedField } from '../lower/event.ts';
import type { Exactness, Stream } from '../policy.ts';
import { LATEST_TIME, MICROS } from '../values/time.ts';
import { CLOCK, type Clock } from './clock.ts';
import { isClosed, lastOpenSecond } from './closing.ts';
import { longestWindow, PERIODS, readableTime, secondOf } from './grid.ts';

/** The last second of the clock at which an id is remembered. */
const UNTIL: Column = { name: '_until', type: 'whole' };
const REFUSAL: Column = { name: '_refusal', type: 'whole' };
const REASON: Column = { name: '_reason', type: 'text' };

/** Forgotten ids are deleted by a scan, so many times in the life of one. */
const SWEEPS = 4;

const counterOf = (reason: Declined): Column => ({ name: `_refused_${reason}`, type: 'whole' });

/** They are kept in the clock's row. */
export const refusalCounters = ({ exact }: Stream): Column[] => (exact ? DECLINED.map(counterOf) : []);

/** The longest that an event can still be counted after its time, or Infinity. */
const longestCountable = ({ late, period }: Exactness): number =>
  Math.min(late, period ? longestWindow(PERIODS[period.unit].grid) + period.close : Infinity);

/** The longest that an id is remembered. */
export const idLife = (exact: Exactness): number => Math.max(exact.id?.repeats ?? 0, longestCountable(exact));

/** For `repeats` after the event's time or its arrival, and for as long as the same event could be counted. */
function rememberedUntil({ late, period }: Exactness, repeats: number, second: Expr, clockSecond: Expr): Expr {
  const asked = add(greater(second, clockSecond), repeats);
  if (late <= repeats) return asked;
  const limits = [...(late < Infinity ? [add(second, late)] : []), ...(period ? [lastOpenSecond(period, second)] : [])];
  return greater(
    asked,
    limits.reduce((a, b) => lesser(a, b)),
  );
}

/** `isRepeat` is for a step at the clock's row. */
function lowerIds(builder: Builder, clock: Clock, exact: Exactness): { isRepeat: Expr; remember: Step[] } {
  if (!exact.id) return { isRepeat: FALSE, remember: [] };
  const { event } = builder;
  const { field, repeats } = exact.id;
  const life = idLife(exact);
  const forgets = life < Infinity;
  const table = builder.table('id', {
    comment: 'The ids that were counted, each with the last second of the clock at which it is remembered.',
    kind: 'ids',
    key: [{ name: '_id', type: field.type }],
    columns: [UNTIL],
    expiry: forgets ? { column: UNTIL, horizon: (second) => floorTo(second, Math.ceil(life / SWEEPS)) } : undefined,
  });
  const row = rowOf(table, [event.stored(field)]);
  const until = forgets ? rememberedUntil(exact, repeats, event.second, clock.second) : toExpr(LATEST_TIME / MICROS);
  return {
    isRepeat: compare('>=', lookup(table, row.key, column(UNTIL)), secondOf(column(CLOCK))),
    remember: [{ kind: 'upsert', comment: 'Remember the id.', row, insert: [until], set: [[UNTIL, until]] }],
  };
}

function declareCounts(builder: Builder, clock: Clock): void {
  builder.view(builder.viewName('refused'), {
    kind: 'refused',
    description: `how many events ${builder.stream.name} did not count, by reason`,
    columns: [{ name: 'reason' }, { name: 'n' }],
    selects: DECLINED.map((reason, index) => {
      const count = column(counterOf(reason), 'stored');
      const values = [literal(reason, 'text'), count];
      return { from: clock.row.table, values, where: compare('>', count, 0), arrival: toExpr(index) };
    }),
  });
}

/** They are numbered by the counters, so a number is never used again after the user has deleted its row. */
function keepRefused(builder: Builder, clock: Clock, isLate: Expr, when: Expr): Step {
  const { stream, event } = builder;
  const table = builder.table('refused_event', {
    comment: `Events that came too late for ${stream.name}, in the order of arrival.`,
    kind: 'appended',
    key: [REFUSAL],
    columns: [EVENT_TIME, ...stream.inputs.map(fieldColumn), REASON],
  });
  const [time, reason, number] = [EVENT_TIME, REASON, REFUSAL].map((stored) => column(stored, 'stored'));
  builder.view(builder.viewName('refused_event'), {
    kind: 'refused',
    description: `the late and closed events of ${stream.name}, until they are deleted from here`,
    columns: [{ name: TIME }, ...stream.inputs, { name: 'reason' }, { name: 'refusal' }],
    selects: [
      { from: table, values: [readableTime(time), ...stream.inputs.map(storedField), reason, number], arrival: number },
    ],
    deletedBy: 'refusal',
  });
  return {
    kind: 'append',
    comment: 'An event that is late, or whose period is closed, is kept apart.',
    table,
    from: clock.row,
    when,
    values: [
      add(add(column(counterOf('late')), column(counterOf('closed'))), 1),
      event.time,
      ...stream.inputs.map((field) => event.stored(field)),
      choose(isLate, literal('late', 'text'), literal('closed', 'text')),
    ],
  };
}

/** `decline` comes before the clock moves, and `remember` after. */
export function lowerExactness(builder: Builder, clock: Clock): { decline: Step[]; remember: Step[] } {
  const { stream, event } = builder;
  const { exact } = stream;
  if (!exact) return { decline: [], remember: [] };
  const { isRepeat, remember } = lowerIds(builder, clock, exact);
  const isLate = exact.late < Infinity ? compare('<', event.time, subtract(column(CLOCK), exact.late * MICROS)) : FALSE;
  const isPastClosing = exact.period ? isClosed(exact.period, event.second, secondOf(column(CLOCK))) : FALSE;
  const isTooOld = or(isLate, isPastClosing);
  const declined = cases(
    [
      [isRepeat, 0],
      [isLate, 1],
    ],
    2,
  );
  const count: Step = {
    kind: 'update',
    comment: 'It is not counted, and nor is a repeat.',
    row: clock.row,
    when: or(isRepeat, isTooOld),
    set: DECLINED.map(counterOf).map((counter, index) => [
      counter,
      add(column(counter), convert(compare('=', declined, index), 'whole')),
    ]),
    thenStop: true,
    declined,
  };
  declareCounts(builder, clock);
  return {
    decline: [keepRefused(builder, clock, isLate, and(isTooOld, unless(isRepeat))), count],
    remember,
  };
}
