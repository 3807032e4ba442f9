// Whole events, kept for a while.
import { TIME } from '../check/expression.ts';
import { multiply, subtract } from '../ir/arithmetic.ts';
import { column, type Expr, literal, lookup } from '../ir/expr.ts';
import { and, compare, FALSE, TRUE } from '../ir/logic.ts';
import type { Column, Expiry, Select, Step, Table } from '../ir/program.ts';
import { type Builder, rowOf } from '../lower/builder.ts';
import { EVENT_TIME, fieldColumn, storedField } from '../lower/event.ts';
import { MICROS } from '../values/time.ts';
import { ARRIVALS, CLOCK, type Clock } from './clock.ts';
import { openFrom } from './closing.ts';
import { readableTime, secondOf } from './grid.ts';

export const ARRIVAL: Column = { name: '_arrival', type: 'whole' };

export interface RawSteps {
  readonly keep: Step[];
  /** Needed only for an event that may be ahead of the clock. */
  readonly keepAhead: Step[];
}

/**
 * Events are stored by arrival with no index on time, and expire from the front. One that is ahead of the clock would
 * hold up all behind it, so those go to a table of their own.
 */
export function lowerRaw(builder: Builder, clock: Clock): RawSteps {
  const { stream, event } = builder;
  const { rawKeep, inputs } = stream;
  const declareView = (description: string, selects: Select[]): void =>
    builder.view(stream, { kind: 'stream', description, columns: [{ name: TIME }, ...inputs], selects });

  if (rawKeep === null) {
    const values = [literal(null, 'real'), ...inputs.map(({ type }) => literal(null, type))];
    declareView(`the stream ${stream.name}, which keeps no whole events`, [{ values, where: FALSE }]);
    return { keep: [], keepAhead: [] };
  }

  const expires = rawKeep !== Infinity;
  const period = stream.exact?.rawUntilClosed ? stream.exact.period : null;
  const horizon = (second: Expr): Expr => {
    const then = subtract(second, rawKeep);
    return multiply(period ? openFrom(period, then) : then, MICROS);
  };
  const oldest = period ? horizon(secondOf(column(CLOCK))) : subtract(column(CLOCK), rawKeep * MICROS);
  const expiry: Expiry | undefined = expires ? { column: EVENT_TIME, horizon } : undefined;
  const columns = inputs.map(fieldColumn);
  const fields = inputs.map((field) => event.stored(field));
  const select = (from: Table): Select => ({
    from,
    values: [readableTime(column(EVENT_TIME, 'stored')), ...inputs.map(storedField)],
    where: expires
      ? compare('>=', column(EVENT_TIME, 'stored'), lookup(clock.row.table, clock.row.key, oldest))
      : undefined,
    arrival: column(ARRIVAL, 'stored'),
  });

  const raw = builder.table('raw', {
    comment: `Whole events of ${stream.name}, in the order of arrival.`,
    kind: 'appended',
    key: [ARRIVAL],
    columns: [EVENT_TIME, ...columns],
    expiry,
  });
  // A counted event's period is open.
  const isRecent = period ? TRUE : compare('>=', event.time, oldest);
  const keep: Step = {
    kind: 'append',
    comment: 'Keep the whole event.',
    table: raw,
    from: clock.row,
    when: expires ? and(compare('<=', event.time, column(CLOCK)), isRecent) : undefined,
    values: [column(ARRIVALS), event.time, ...fields],
  };
  const description = `the whole events that ${stream.name} keeps`;
  if (!expires || stream.leap === Infinity) {
    declareView(description, [select(raw)]);
    return { keep: [keep], keepAhead: [] };
  }

  const ahead = builder.table('raw_ahead', {
    comment: `Whole events of ${stream.name} that leapt ahead of the clock.`,
    kind: 'windowed',
    key: [EVENT_TIME, ARRIVAL],
    columns,
    expiry,
  });
  declareView(description, [select(raw), select(ahead)]);
  const keepAhead: Step = {
    kind: 'upsert',
    comment: 'An event that leapt ahead of the clock is kept apart.',
    row: rowOf(ahead, [event.time, clock.arrival]),
    when: compare('>', event.time, clock.time),
    insert: fields,
    set: [],
  };
  return { keep: [keep], keepAhead: [keepAhead] };
}
