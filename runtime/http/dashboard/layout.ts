// Which panels a policy gets, and what they show at first.
import { basename } from 'node:path';
import { identifier } from '../../../compiler/emit-sql/quote.ts';
import type { StreamProgram } from '../../../compiler/ir/program.ts';
import type { Field, Named, Stream } from '../../../compiler/policy.ts';
import { WINDOW } from '../../../compiler/rules/grid.ts';
import { MICROS } from '../../../compiler/values/time.ts';
import { readClock } from '../../read/advance.ts';
import { readLevels } from '../../read/range/levels.ts';
import { RANGES, type Layout, type Pulse, type StreamLayout, type ValueLayout } from '../../web/model.ts';
import { templateKeyOf, type Asked } from './asked.ts';

/** How many windows of the finest rollup the first range should have, and how many rows it may. */
const USUAL_WINDOWS = 120;
const USUAL_ROWS = 200_000;

const namesOf = (named: readonly Named[]): string[] => named.map(({ name }) => name);
const defined = ({ name, definition }: Named & { definition: string }): { name: string; definition: string } => ({
  name,
  definition,
});

function valueLayout({ rollups, anomalies, answers }: Stream, value: Field): ValueLayout {
  const hasPercentiles = rollups.some(({ quantiles }) => quantiles.includes(value));
  const rule = anomalies.find((each) => each.value === value);
  const answered = (['sum', 'last', 'avg'] as const).find((name) =>
    answers.some(({ field, aggregate }) => field === value && aggregate.name === name),
  );
  const statistic = hasPercentiles ? 'percentiles' : rule?.log && rule.change ? 'change' : (answered ?? 'avg');
  return { name: value.name, isRequired: value.required, hasPercentiles, hasAnomalies: rule !== undefined, statistic };
}

function rangesOf(asked: Asked, program: StreamProgram): Pick<StreamLayout, 'ranges' | 'range'> {
  if (program.rollups.length === 0) return { ranges: [], range: 'all' };
  const { levels, events } = readLevels(asked.store, program);
  const finest = levels.at(-1)!;
  const { step } = finest.ruler.hops;
  const longest = Math.max(...levels.map(({ rollup }) => rollup.keep));
  const offered = [...RANGES].filter(([, length]) => length >= 5 * step && length <= longest);
  const ranges = [...offered.map(([name]) => name), 'all'];
  if (!events) return { ranges, range: ranges[0] };

  const wanted = Math.min(USUAL_WINDOWS * step, (events.to - events.from) / MICROS);
  const beyond = `SELECT 1 FROM ${identifier(finest.table.name)} WHERE ${WINDOW.name} >= ? LIMIT 1 OFFSET ${USUAL_ROWS}`;
  const isLarge = (length: number): boolean => asked.rows(beyond, [events.to / MICROS - length]).length > 0;
  const at = offered.findIndex(([, length], index) => length >= wanted || isLarge(offered[index + 1]?.[1] ?? Infinity));
  return { ranges, range: ranges.at(at)! };
}

function exampleOf({ inputs }: Stream): string {
  type Holder = Record<string | number, unknown>;
  const event: Holder = Object.create(null);
  for (const { path, type, role, numeric } of inputs) {
    let holder = event;
    for (const [index, part] of path.entries()) {
      const next = path[index + 1];
      const isText = type === 'text' || (type === 'any' && !numeric);
      if (next === undefined) holder[part] ??= isText ? (role === 'id' ? 'example-1' : 'example') : 1;
      else if (typeof holder[part] === 'object') holder = holder[part] as Holder;
      // An array gets room for a position only if that keeps the example short.
      else holder = holder[part] = typeof next === 'number' && next < 100 ? [] : Object.create(null);
    }
  }
  return JSON.stringify(event);
}

function streamLayout(asked: Asked, program: StreamProgram): StreamLayout {
  const { stream } = program;
  return {
    name: stream.name,
    keys: namesOf(stream.keys),
    templateKey: templateKeyOf(stream)?.name ?? null,
    values: stream.values.map((value) => valueLayout(stream, value)),
    ...rangesOf(asked, program),
    answers: program.answers.map(({ grouping: { by, period, answers } }) => ({
      by: namesOf(by),
      period,
      answers: answers.map(defined),
    })),
    quotas: stream.quotas.map(({ name, answer }) => ({ name, by: namesOf(answer.by) })),
    queries: stream.queries.map(defined),
    kept: [
      ...(stream.anomalies.length > 0 ? (['anomaly'] as const) : []),
      ...(stream.samples ? (['sample'] as const) : stream.rawKeep !== null ? (['stream'] as const) : []),
    ],
    isExact: stream.exact !== null,
    example: stream.fromLogs ? null : exampleOf(stream),
  };
}

export function layout(asked: Asked): Layout {
  const { policy, program } = asked.compiled;
  return {
    file: basename(asked.store.path),
    zone: policy.zone.name,
    hasLogs: policy.logs !== null,
    streams: program.streams.map((each) => streamLayout(asked, each)),
  };
}

export function pulse(asked: Asked): Pulse {
  const { policy, program } = asked.compiled;
  const clocks = policy.streams.map(({ name }) => readClock(asked.store, name));
  const states = program.streams.map(({ state }) => asked.rows(`SELECT * FROM ${identifier(state.name)}`));
  const [inputs] = asked.rows(`SELECT (SELECT count(*) FROM _precomputing_rejects),
    (SELECT max(id) FROM _precomputing_rejects), total(events) FROM _precomputing_sources`);
  return {
    layout: [policy.fingerprint, clocks.map((clock) => clock === undefined)].join(),
    version: [states, inputs].join(),
    clocks: clocks.map((clock) => (clock === undefined ? null : clock / MICROS)),
    rejects: Number(inputs[0]),
  };
}
