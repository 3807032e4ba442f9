// What a range should give: the events of each row's extent, recounted, and which extents the rollups can serve.
import type { History } from './admission.ts';
import { aggregate } from './aggregates.ts';
import { isKept, secondsOf, wholeSeconds, windowAround } from './calendar.ts';
import type { Expected } from './expected.ts';
import { groupBy, keyOf, keysOf, valuesOf, type Counted, type Rollup, type Value } from './model.ts';
import { accuracyOf, PERCENTILES, SUMMARIES } from './views.ts';

export interface Extent {
  start: number;
  end: number;
}

/** Whether a single rollup has all of an extent as whole windows. */
export function serves({ stream, clock }: History, { window, keep }: Rollup, { start, end }: Extent): boolean {
  const isEdge = (instant: number) => windowAround(instant, window, stream.zone).start === instant;
  return (
    isEdge(start) && isEdge(end) && (clock === null || isKept(start * 1e6, window, secondsOf(keep), clock, stream.zone))
  );
}

const ANY_NUMBER = { low: -Infinity, high: Infinity };

/** Each group's keys, `n` and results. `sketched` are the values whose percentiles are known here. */
export function rowsIn(
  history: History,
  { start, end }: Extent,
  by: string[],
  passes: (event: Counted) => boolean,
  sketched: (value: string) => boolean,
): Expected[][] {
  const { stream } = history;
  const allKeys = keysOf(stream).map(({ name }) => name);
  const events = history.events.filter(
    (event) => wholeSeconds(event.micros) >= start && wholeSeconds(event.micros) < end && passes(event),
  );
  return [...groupBy(events, (event) => keyOf(event, by)).values()].map((group) => {
    const results = valuesOf(stream).flatMap((field) => {
      const present = group.filter(({ fields }) => fields.get(field.name) !== null);
      // A file does not know in which order different keys had their events of one instant.
      const isTied = (extreme: (...times: number[]) => number) => {
        const time = extreme(...present.map(({ micros }) => micros));
        return (
          groupBy(
            present.filter(({ micros }) => micros === time),
            (event) => keyOf(event, allKeys),
          ).size > 1
        );
      };
      const result = (name: string): Expected =>
        (name === 'first' && isTied(Math.min)) || (name === 'last' && isTied(Math.max))
          ? ANY_NUMBER
          : aggregate(name, group, field, accuracyOf(stream));
      const hasPercentiles = stream.rollups.some(({ quantiles }) => quantiles.includes(field.name));
      const percentiles = PERCENTILES.map((name): Expected => (sketched(field.name) ? result(name) : null));
      return [...SUMMARIES.map(result), ...(hasPercentiles ? percentiles : [])];
    });
    return [...(keyOf(group[0], by) as Value[]), BigInt(group.length), ...results];
  });
}
