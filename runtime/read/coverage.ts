// What to tell the reader of a migrated file's views.
import { folded } from '../../compiler/check/names.ts';
import type { Compiled, View } from '../../compiler/index.ts';
import type { Stream } from '../../compiler/policy.ts';
import { Cut, rawHorizon } from '../migrate/windows.ts';
import type { Store } from '../store/store.ts';
import { readClock } from './advance.ts';
import { type Gap, type PartKind, readGaps } from './gaps.ts';
import { isoTime } from './iso-time.ts';

/** A part of a view that a migration added, and could not fill for all of history. */
export interface PartialHistory {
  readonly view: string;
  readonly part: PartKind;
  readonly field: string | null;
  /** ISO 8601, in the policy's zone. */
  readonly since: string;
  /** The same as a sentence. */
  readonly note: string;
}

const noteOn = ({ view, part, field }: Gap, time: string): string =>
  ({
    rows: `${view} covers events from ${time} on; it lacks earlier ones, which the file did not keep`,
    key: `in ${view}, the key ${field} covers events from ${time} on; earlier ones are grouped as if they lacked it`,
    field: `in ${view}, ${field} covers events from ${time} on`,
    percentiles: `in ${view}, the percentiles of ${field} cover windows from ${time} on, and are NULL before`,
    anomalies: `in ${view}, anomalies are counted by the present rules from ${time} on`,
    stream: `the stream ${view} was added at ${time}, so it has earlier events only if they were put since`,
  })[part];

/** A view shows nothing from before this. */
function horizonOf({ name, kind }: View, stream: Stream, clock: number | undefined): number {
  if (kind === 'stream') return rawHorizon(stream, clock);
  const query = stream.queries.find((each) => each.name === name);
  if (query?.window && query.window !== 'all') return new Cut(query.window, query.keep).horizon(clock);
  const windows = {
    rollup: stream.rollups.filter((rollup) => `${stream.name}_${rollup.name}` === name),
    sample: stream.samples ? [stream.samples] : [],
    anomaly: stream.anomalies.map(({ kept }) => kept),
  }[kind as string];
  return windows ? Math.min(...windows.map((each) => Cut.of(each).horizon(clock))) : -Infinity;
}

/** For some views, as far as it still matters from a time on. */
export function partialHistory(
  store: Store,
  { policy }: Compiled,
  views: readonly View[],
  from = -Infinity,
): PartialHistory[] {
  return readGaps(store).flatMap((gap) => {
    const matters = (view: View): boolean => {
      const stream = policy.streams.find(({ name }) => name === view.stream)!;
      const read = view.kind === 'quota' ? stream.quotas.find(({ name }) => name === view.name)!.answer : view;
      const isAbout = gap.view === (gap.part === 'stream' ? stream.name : read.name);
      return isAbout && gap.since > Math.max(from, horizonOf(view, stream, readClock(store, stream.name)));
    };
    const since = isoTime(gap.since, policy.zone);
    return views.some(matters) ? { ...gap, field: gap.field || null, since, note: noteOn(gap, since) } : [];
  });
}

/** The view of that name, or else those that a statement seems to read. */
export function viewsNamedIn({ views }: Compiled, nameOrSql: string): View[] {
  const text = folded(nameOrSql);
  const words = new Set(text.match(/[\p{L}\p{N}_]+/gu));
  const isMentioned = (name: string): boolean =>
    /^[\p{L}\p{N}_]+$/u.test(name) ? words.has(name) : text.includes(name);
  const named = views.filter(({ name }) => folded(name) === text);
  return named.length > 0 ? named : views.filter(({ name }) => isMentioned(folded(name)));
}
