// Every public view of a stream, recounted from its whole history.
import type { History } from './admission.ts';
import { aggregate, shown } from './aggregates.ts';
import { judge, type Judgements } from './anomalies.ts';
import { isKept, isoText, outlasts, periodText, secondsOf, windowAround, windowStart } from './calendar.ts';
import { closedThrough, closingOf } from './exact.ts';
import { around, type Expected, type ExpectedView, type Group } from './expected.ts';
import { evaluate, isTrue } from './expression.ts';
import { computedOf, groupBy, identityOf, inputsOf, keyOf, keysOf, valuesOf } from './model.ts';
import type {
  Allowance,
  AnomalyRule,
  Answer,
  Counted,
  Duration,
  Field,
  Query,
  Rollup,
  Stream,
  Value,
} from './model.ts';
import { driftOf, queryView } from './query.ts';

export const SUMMARIES = ['sum', 'avg', 'min', 'max', 'first', 'last', 'stddev'];
export const PERCENTILES = ['p50', 'p90', 'p95', 'p99'];

const names = (fields: Field[]): string[] => fields.map(({ name }) => name);
export const accuracyOf = (stream: Stream): number => (stream.accuracyPercent ?? 1) / 100;
const seconds = (micros: number): Value => (micros % 1e6 === 0 ? BigInt(micros / 1e6) : micros / 1e6);
const wholeFields = (stream: Stream): Field[] => [...inputsOf(stream), ...computedOf(stream)];
const lengthOf = (window: Duration): number => windowAround(0, window).end - windowAround(0, window).start;

function wholeEvent(event: Counted, fields: Field[]): Expected[] {
  return [seconds(event.micros), ...fields.map((field) => shown(field, event.fields.get(field.name) ?? null))];
}

/** A view with one row for each value of its first `width` columns. */
export function keyedView(name: string, columns: string[], width: number, rows: Expected[][]): ExpectedView {
  const groupOf = (row: Expected[]) => identityOf(row.slice(0, width));
  return { name, columns, groupOf, groups: new Map(rows.map((row) => [groupOf(row), { rows: [row], count: 1 }])) };
}

/** A view with these rows in this order. */
function listView(name: string, columns: string[], rows: Expected[][]): ExpectedView {
  const groups = new Map(rows.map((row, position) => [`row ${position}`, { rows: [row], count: 1 }]));
  return { name, columns, groups, groupOf: (_, position) => `row ${position}` };
}

function rawView({ stream, events, clock }: History): ExpectedView {
  const { raw, exact } = stream;
  const fields = inputsOf(stream);
  const isRecent = (micros: number) =>
    exact?.rawUntilClosed
      ? outlasts(closingOf(exact, micros), secondsOf(raw!), clock!)
      : micros >= clock! - secondsOf(raw!) * 1e6;
  const kept = events.filter(({ micros }) => raw && isRecent(micros));
  return listView(
    stream.name,
    ['ts', ...names(fields)],
    kept.map((event) => wholeEvent(event, fields)),
  );
}

function clockView({ stream: { name, exact }, clock }: History): ExpectedView {
  const ts = clock === null ? null : seconds(clock);
  return exact
    ? listView(`${name}_clock`, ['ts', 'closed_through'], [[ts, closedThrough(exact, clock)]])
    : listView(`${name}_clock`, ['ts'], [[ts]]);
}

function refusedViews({ stream, refusals: { declined } }: History): ExpectedView[] {
  const fields = inputsOf(stream);
  const counts = [...groupBy(declined, ({ reason }) => [reason]).values()].map((all) => [
    all[0].reason,
    BigInt(all.length),
  ]);
  const kept = declined
    .filter(({ reason }) => reason !== 'repeat')
    .map(({ event, reason }, at) => [...wholeEvent(event, fields), reason, BigInt(at + 1)]);
  return [
    keyedView(`${stream.name}_refused`, ['reason', 'n'], 1, counts),
    listView(`${stream.name}_refused_event`, ['ts', ...names(fields), 'reason', 'refusal'], kept),
  ];
}

/** The events of each window that is still kept, by window and key. */
function keptWindows({ stream, events, clock }: History, window: Duration, keep: number): Map<string, Counted[]> {
  return groupBy(
    events.filter(({ micros }) => isKept(micros, window, keep, clock!, stream.zone)),
    (event) => [windowStart(event.micros, window, stream.zone), ...keyOf(event, names(keysOf(stream)))],
  );
}

function anomalyCount(events: Counted[], judgements: Judgements[]): Expected {
  const low = events.filter((event) => judgements.some((rule) => typeof rule.get(event) === 'number')).length;
  const high = events.filter((event) => judgements.some((rule) => rule.has(event))).length;
  return low === high ? BigInt(low) : { low, high };
}

function rollupView(history: History, { window, keep, quantiles }: Rollup, judgements: Judgements[]): ExpectedView {
  const { stream } = history;
  const keys = names(keysOf(stream));
  const measures = valuesOf(stream).flatMap((field) =>
    [...SUMMARIES, ...(quantiles.includes(field.name) ? PERCENTILES : [])].map((summary) => ({ field, summary })),
  );
  const rows = [...keptWindows(history, window, secondsOf(keep)).values()].map((events) => {
    const start = windowStart(events[0].micros, window, stream.zone);
    return [
      ...[BigInt(start), isoText(start, stream.zone), ...keyOf(events[0], keys)],
      ...[BigInt(events.length), anomalyCount(events, judgements)],
      ...measures.map(({ field, summary }) => aggregate(summary, events, field, accuracyOf(stream))),
    ];
  });
  const measured = measures.map(({ field, summary }) => `${field.name}_${summary}`);
  const columns = ['w', 'window_start', ...keys, 'n', 'anomalies', ...measured];
  return keyedView(`${stream.name}_${window}`, columns, 2 + keys.length, rows);
}

function answerView({ stream, events }: History, answer: Answer): ExpectedView {
  const { where, by, per } = answer;
  const field = stream.fields.find(({ name }) => name === answer.field);
  const label = (event: Counted) => [...keyOf(event, by), ...(per ? [periodText(event.micros, per, stream.zone)] : [])];
  const value = (group: Counted[]) => aggregate(answer.aggregate, group, field, accuracyOf(stream));
  const passed = events.filter((event) => !where || isTrue(evaluate(where, event.fields)));
  const labels = [...by, ...(per ? ['period'] : [])];
  const rows =
    labels.length === 0
      ? [[value(passed)]]
      : [...groupBy(passed, label).values()].map((group) => [...label(group[0]), value(group)]);
  return keyedView(answer.name, [...labels, 'value'], labels.length, rows);
}

/** The window and key of a row that shows a whole event. */
function placeOf(stream: Stream, row: Value[], window: Duration): string {
  const key = keysOf(stream).map((field) => row[1 + wholeFields(stream).indexOf(field)]);
  return identityOf([windowAround(Math.floor(Number(row[0])), window, stream.zone).start, ...key]);
}

function rollupKeep(stream: Stream, window: Duration): number {
  const same = stream.rollups.filter((rollup) => rollup.window === window);
  const keeps = (same.length > 0 ? same : stream.rollups).map(({ keep }) => secondsOf(keep));
  return keeps.length > 0 ? Math.max(...keeps) : Infinity;
}

function sampleView(history: History, { count, window }: Allowance): ExpectedView {
  const { stream } = history;
  const fields = wholeFields(stream);
  const groups = new Map<string, Group>();
  for (const [place, events] of keptWindows(history, window, rollupKeep(stream, window))) {
    groups.set(place, {
      rows: events.map((event) => wholeEvent(event, fields)),
      count: Math.min(count, events.length),
    });
  }
  const groupOf = (row: Value[]) => placeOf(stream, row, window);
  return { name: `${stream.name}_sample`, columns: ['ts', ...names(fields)], groups, groupOf };
}

function allowanceOf(stream: Stream, rule: AnomalyRule): Allowance {
  return (
    rule.keep ?? { count: 20, window: stream.rollups.find(({ window }) => lengthOf(window) >= 60)?.window ?? '1m' }
  );
}

function anomalyView(history: History, judgements: Judgements[]): ExpectedView {
  const { stream } = history;
  const fields = wholeFields(stream);
  const several = stream.anomalies.length > 1;
  const groups = new Map<string, Group>();
  stream.anomalies.forEach((rule, index) => {
    const { count, window } = allowanceOf(stream, rule);
    for (const [place, events] of keptWindows(history, window, rollupKeep(stream, window))) {
      const kept = events.filter((event) => judgements[index].has(event)).slice(0, count);
      const scores = kept.map((event) => Number(judgements[index].get(event)));
      const rows = kept.map((event, at) => [
        ...wholeEvent(event, fields),
        ...(several ? [rule.value] : []),
        around(scores[at], 1e-6 * Math.abs(scores[at])),
      ]);
      groups.set(`${rule.value} ${place}`, { rows, count: scores.some(Number.isNaN) ? null : rows.length });
    }
  });
  return {
    name: `${stream.name}_anomaly`,
    columns: ['ts', ...names(fields), ...(several ? ['anomaly_of'] : []), 'z'],
    groups,
    groupOf(row) {
      const rule = stream.anomalies.find(({ value }) => value === row.at(-2)) ?? stream.anomalies[0];
      return `${rule.value} ${placeOf(stream, row, allowanceOf(stream, rule).window)}`;
    },
  };
}

function keptQueryView({ stream, events, clock }: History, query: Query): ExpectedView {
  const counts = (_: Counted, end: number) => outlasts(end, secondsOf(query.keep ?? 'forever'), clock!);
  return queryView(query, events, { inFile: true, accuracy: accuracyOf(stream), counts });
}

export function driftView(histories: History[]): ExpectedView {
  const rows = histories.flatMap(({ stream, events }) =>
    driftOf(stream.queries ?? [], events, { inFile: true }).map((row) => [stream.name, ...row]),
  );
  return keyedView('_precomputing_drift', ['stream', 'path', 'converted', 'rejected', 'first_rejected'], 2, rows);
}

export function viewsOf(history: History): ExpectedView[] {
  const { stream, events } = history;
  const judgements = stream.anomalies.map((rule) => judge(stream, rule, events));
  return [
    rawView(history),
    clockView(history),
    ...(stream.exact ? refusedViews(history) : []),
    ...stream.rollups.map((rollup) => rollupView(history, rollup, judgements)),
    ...stream.answers.map((answer) => answerView(history, answer)),
    ...(stream.queries ?? []).map((query) => keptQueryView(history, query)),
    ...(stream.samples ? [sampleView(history, stream.samples)] : []),
    ...(judgements.length > 0 ? [anomalyView(history, judgements)] : []),
  ];
}
