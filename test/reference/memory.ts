// What `tailq` and `Stream` answer, for events that are all well before the wall clock.
import { secondsOf, windowsAround } from './calendar.ts';
import type { ExpectedView } from './expected.ts';
import type { Counted, Query, Value } from './model.ts';
import { driftOf, passes, queryView } from './query.ts';

export interface Limits {
  /** In seconds. */
  lateness: number;
  /** How many events a query without WINDOW sees. */
  ring: number;
}

export interface Outcome {
  view: ExpectedView;
  drift: Value[][];
  late: number;
  partlyLate: number;
}

const IN_MEMORY = { inFile: false };

/** The clock as each event finds it. One that is over `reach` ahead moves it only if the next one agrees. */
function clocksOf(events: Counted[], reach: number): Map<Counted, number> {
  let clock = -Infinity;
  let waiting: number | undefined;
  return new Map(
    events.map((event) => {
      const found = clock;
      const leaps = () => event.micros - clock > reach;
      if (waiting !== undefined && leaps() && event.micros >= waiting - reach) clock = waiting;
      waiting = leaps() ? event.micros : undefined;
      if (waiting === undefined) clock = Math.max(clock, event.micros);
      return [event, found];
    }),
  );
}

export function outcomeOf(query: Query, all: Counted[], { lateness, ring }: Limits): Outcome {
  const { window } = query;
  const events = window ? all : all.slice(-ring);
  const setting = { ...IN_MEMORY, accuracy: window ? 0.01 : 0 };
  const hops = typeof window === 'object' ? window : undefined;
  const clocks = clocksOf(events, secondsOf(hops?.length ?? 'forever') * 1e6);
  const counts = (event: Counted, end: number) => clocks.get(event)! < (end + lateness) * 1e6;
  const fates = (event: Counted) =>
    hops ? windowsAround(event.micros, hops, query.zone).map(({ end }) => counts(event, end)) : [];
  const late = events.filter((event) => passes(query, event, IN_MEMORY) && fates(event).includes(false));
  const dropped = late.filter((event) => !fates(event).includes(true));
  return {
    view: queryView(query, events, { ...setting, counts }),
    drift: driftOf([query], events, IN_MEMORY, dropped),
    late: dropped.length,
    partlyLate: late.length - dropped.length,
  };
}
