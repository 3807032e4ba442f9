// Runs the raw events through the parts of the new policy that need them, in the Engine, into temporary tables.
import { REFUSED } from '../../compiler/emit-js/contract.ts';
import { expressionSql } from '../../compiler/emit-sql/expression.ts';
import { tableSql } from '../../compiler/emit-sql/objects.ts';
import { identifier } from '../../compiler/emit-sql/quote.ts';
import { literal } from '../../compiler/ir/expr.ts';
import type { Step, StreamProgram, Table } from '../../compiler/ir/program.ts';
import { EVENT_TIME, storedField } from '../../compiler/lower/event.ts';
import { lowerPolicy } from '../../compiler/lower/stream.ts';
import type { Field, Stream } from '../../compiler/policy.ts';
import { ARRIVALS, CLOCK } from '../../compiler/rules/clock.ts';
import { ARRIVAL } from '../../compiler/rules/raw.ts';
import { encodeCell, type Events, MISSING } from '../engine/events.ts';
import { RunningStream } from '../engine/running-stream.ts';
import type { Scan } from '../store/store.ts';
import type { Continuity } from './continuity.ts';
import { exprOf } from './meaning.ts';
import { foldPanes } from './pour.ts';
import { inputsRead, judgedBy, readBy } from './sources.ts';
import type { Reading, Summary } from './summaries.ts';
import type { Work } from './work.ts';

const MEMORY_BUDGET = 32 * 2 ** 20;
const EVENTS_PER_PAGE = 4096;
const NAME = '_replay';

/** Something that needs the raw events from a time on. `take` is called while the temporary tables exist. */
export interface Request {
  readonly from: number;
  readonly wants: 'samples' | 'anomalies' | { readonly summary: Summary; readonly readings: readonly Reading[] };
  take(work: Work, replayed: StreamProgram): void;
}

/** The name of a view in a replay. */
export const replayedName = ({ kind, name }: Summary, stream: Stream): string =>
  kind === 'rollup' ? NAME + name.slice(stream.name.length) : name;

/** The stream with only what is asked for, and with no reason to turn away an event that was counted once. */
function pruned(stream: Stream, requests: readonly Request[]): { stream: Stream; read: Set<string> } {
  const parts = requests.flatMap(({ wants }) => (typeof wants === 'string' ? [] : [wants]));
  const readings = parts.flatMap((part) => part.readings);
  const isAsked = (what: string): boolean => requests.some(({ wants }) => wants === what);
  const has = (view: string | undefined, part: string, field = ''): boolean =>
    readings.some(
      (reading) => reading.part === part && reading.field === field && (view ?? reading.view) === reading.view,
    );
  const viewOf = ({ name }: { name: string }): string => `${stream.name}_${name}`;

  const anomalies = isAsked('anomalies') || has(undefined, 'anomalies') ? stream.anomalies : [];
  const samples = isAsked('samples') ? stream.samples : null;
  const rollups = stream.rollups
    .filter((rollup) => readings.some(({ view }) => view === viewOf(rollup)))
    .map((rollup) => ({
      ...rollup,
      quantiles: rollup.quantiles.filter(({ name }) => has(viewOf(rollup), 'percentiles', name)),
    }));
  const answers = stream.answers.filter(({ name }) => has(name, 'rows'));
  const keepsEvents = samples !== null || anomalies.length > 0;
  const keys = stream.keys.filter(
    (key) => keepsEvents || rollups.length > 0 || answers.some(({ by }) => by.includes(key)),
  );
  const values = stream.values.filter(
    ({ name }) => has(undefined, 'field', name) || has(undefined, 'percentiles', name),
  );

  const needed = inputsRead([
    ...parts.flatMap(({ summary, readings: own }) => readBy(stream, summary, own)),
    ...(anomalies.length > 0 ? judgedBy(stream) : keys.map(exprOf)),
  ]);
  const used = new Set<Field | null>([
    ...keys,
    ...values,
    ...answers.map(({ field }) => field),
    ...anomalies.map(({ value }) => value),
  ]);
  return {
    read: keepsEvents ? new Set(stream.inputs.map(({ name }) => name)) : needed,
    stream: {
      ...stream,
      ...{ name: NAME, where: null, rawKeep: null, exact: null, future: Infinity, leap: Infinity, quotas: [] },
      ...{ keys, values, rollups, answers, samples, anomalies },
      inputs: stream.inputs.map((input) => (needed.has(input.name) ? input : { ...input, required: false })),
      computed: stream.computed.flatMap((field) =>
        used.has(field) ? field : keepsEvents ? { ...field, required: false } : [],
      ),
      queries: stream.queries.filter(({ name }) => has(name, 'rows')),
    },
  };
}

/** The clock stays where the file has it, so what is kept is what the file would keep by now. */
function withClockStopped(program: StreamProgram): StreamProgram {
  const stop = (step: Step): Step =>
    step.kind === 'update' ? { ...step, set: step.set.filter(([own]) => own !== CLOCK) } : step;
  const { procedure } = program.count;
  return { ...program, count: { ...program.count, procedure: { ...procedure, steps: procedure.steps.map(stop) } } };
}

/** Reads a page of the raw events from a time on, after an arrival. Those that leapt ahead are stored by time, so they are copied. */
function rawPages(work: Work, [raw, ahead]: readonly Table[], columns: readonly string[], from: number): Scan {
  const recent = Number.isFinite(from) ? ` AND ${EVENT_TIME.name} >= ${from}` : '';
  const select = (table: string): string =>
    `SELECT ${[ARRIVAL.name, ...columns].join(', ')} FROM ${table} AS stored WHERE ${ARRIVAL.name} > (SELECT arrival FROM after)${recent}`;
  if (ahead) {
    work.store.exec(`CREATE TEMP TABLE ${NAME}_ahead AS SELECT * FROM ${work.nameOf(ahead)};
      CREATE INDEX ${NAME}_ahead_order ON ${NAME}_ahead (${ARRIVAL.name})`);
  }
  const selects = [work.nameOf(raw), ...(ahead ? [`${NAME}_ahead`] : [])].map(select);
  const names = [ARRIVAL, ...columns].map((_, index) => `c${index}`);
  const page = `page (${names.join()}) AS (${selects.join(' UNION ALL ')} ORDER BY 1 LIMIT ${EVENTS_PER_PAGE})`;
  return work.store.prepareScan(names, `FROM (WITH after (arrival) AS (SELECT ?), ${page} SELECT * FROM page)`);
}

function run(
  work: Work,
  { past, meanings }: Continuity,
  program: StreamProgram,
  read: Set<string>,
  from: number,
): void {
  const { store, progress } = work;
  const { inputs } = program.stream;
  const fed = [...inputs.entries()].filter(([, { name }]) => read.has(name) && meanings.origins.has(name));
  const columns = fed.map(([, { name }]) => expressionSql(storedField(meanings.origins.get(name)!)));
  const readPage = rawPages(work, past.rawTables, [EVENT_TIME.name, ...columns], from);
  const running = new RunningStream(withClockStopped(program), store);
  const { width } = running;
  const [cells, outcomes] = [new Float64Array(EVENTS_PER_PAGE * width), new Uint16Array(EVENTS_PER_PAGE)];
  running.reload();
  progress?.start(`${past.stream.name}: reading raw events`, past.events, 'events');
  for (let [after, count] = [0, EVENTS_PER_PAGE]; count === EVENTS_PER_PAGE; progress?.update(after)) {
    const events: Events = { cells: cells.fill(MISSING), texts: [], wide: new Map() };
    count = 0;
    readPage([after], (row) => {
      after = row[0] as number;
      cells[count * width] = Number(row[1]);
      for (let at = 0; at < fed.length; at++)
        encodeCell(events, count * width + 1 + fed[at][0], fed[at][1].type, row[at + 2]);
      count++;
    });
    if (running.apply(events, 0, count, outcomes, 0) > 0) {
      for (const outcome of outcomes.subarray(0, count)) {
        if (outcome >= REFUSED)
          work.refuse(running.refusals[outcome - REFUSED].message.replace(NAME, past.stream.name));
      }
    }
    if (running.bytes < MEMORY_BUDGET) continue;
    running.save();
    running.tidy();
    if (running.bytes > MEMORY_BUDGET / 2) running.reload();
  }
  running.save();
}

/** `stream` is the new one with its layout. Requests that start at the same time share one pass. */
export function replay(work: Work, continuity: Continuity, stream: Stream, all: readonly Request[]): void {
  const { store } = work;
  const { clock, events } = continuity.past;
  for (const from of new Set(all.map((request) => request.from))) {
    const requests = all.filter((request) => request.from === from);
    const part = pruned(stream, requests);
    const [program] = lowerPolicy({ streams: [part.stream] }).streams;
    for (const table of program.tables) store.exec(tableSql(table).replace(/^CREATE TABLE/m, 'CREATE TEMP TABLE'));
    // Kept events are in the order of their arrival numbers, which must not pass those of the events to come.
    const first = from === -Infinity ? 0 : events - work.count(continuity.past.rawTables);
    store.exec(
      `UPDATE ${identifier(program.state.name)} SET ${CLOCK.name} = ${expressionSql(literal(clock!, 'whole'))}, ${ARRIVALS.name} = ${first}`,
    );

    const horizons = requests.map(
      ({ wants }) => (typeof wants === 'string' ? undefined : wants.summary.cut?.horizon(clock)) ?? -Infinity,
    );
    run(
      work,
      continuity,
      program,
      part.read,
      Math.max(from, part.stream.anomalies.length > 0 ? -Infinity : Math.min(...horizons)),
    );
    for (const summary of continuity.summariesOf(program))
      if (summary.isPaned) work.move(foldPanes(program.panes!, summary, clock));
    for (const request of requests) request.take(work, program);
    for (const { name } of [...program.tables, { name: `${NAME}_ahead` }])
      store.exec(`DROP TABLE IF EXISTS temp.${identifier(name)}`);
  }
}
