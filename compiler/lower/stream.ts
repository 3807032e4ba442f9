// Puts the rules together, in the order in which an event meets them.
import { ofOneEvent, type Sketch } from '../aggregates/aggregate.ts';
import { ROLLUP_PERCENTILES } from '../aggregates/index.ts';
import type { Expr } from '../ir/expr.ts';
import { or, TRUE, unless } from '../ir/logic.ts';
import type { Program, Step, StreamProgram, Table } from '../ir/program.ts';
import type { Answer, Field, Policy, Rollup, Stream } from '../policy.ts';
import { admitInputs, admitWorkedOut } from '../rules/admission.ts';
import { type Clock, lowerClock } from '../rules/clock.ts';
import { lowerExactness, refusalCounters } from '../rules/exact.ts';
import { isKept, windowStart } from '../rules/grid.ts';
import { declareQuota } from '../rules/quota.ts';
import { lowerRaw } from '../rules/raw.ts';
import { lowerSamples } from '../rules/samples.ts';
import { Builder, FileNames, rowOf } from './builder.ts';
import { lowerPanes } from './panes.ts';
import { lowerQueries } from './queries.ts';
import { CELL, CELL_VALUE, sketchStep } from './sketches.ts';
import {
  groupAnswers,
  type Grouping,
  groupingKey,
  groupingKeyOf,
  groupingSuffix,
  groupingTable,
  measureOf,
  mergeStep,
  rollupSlots,
  rollupTable,
} from './summaries.ts';
import { declareAnswerView, declareRollupView } from './views.ts';

/** Throws a `Mistake` where a user's name clashes with a generated one. */
export function lowerPolicy({ streams }: Pick<Policy, 'streams'>): Program {
  const names = new FileNames();
  return { streams: streams.map((stream) => lowerStream(stream, names)) };
}

interface Sketches<Owner> {
  readonly tables: Map<Owner, Table>;
  readonly steps: Step[];
}

function rollupSketches(builder: Builder, clock: Clock, rollup: Rollup): Sketches<Field> {
  const { event } = builder;
  const sketches: Sketches<Field> = { tables: new Map(), steps: [] };
  const key = [windowStart(rollup.grid, event.second, rollup.zone), ...builder.keys()];
  for (const value of new Set(rollup.quantiles)) {
    const measure = measureOf(event, value);
    const sketch = ROLLUP_PERCENTILES[0].sketch?.(measure) as Sketch;
    const table = builder.windowedTable(
      `${rollup.name}_${sketch.name}`,
      `For each ${rollup.name} window and key, ${sketch.description}.`,
      rollup,
      [CELL_VALUE],
      [CELL],
    );
    sketches.tables.set(value, table);
    sketches.steps.push(sketchStep(builder, table, key, isKept(rollup, event.second, clock.second), sketch, measure));
  }
  return sketches;
}

function answerSketches(builder: Builder, grouping: Grouping, passes: Expr): Sketches<Answer> {
  const { event } = builder;
  const sketches: Sketches<Answer> = { tables: new Map(), steps: [] };
  const shared = new Map<string, Table>();
  for (const answer of grouping.answers) {
    const measure = measureOf(event, answer.field);
    const sketch = answer.aggregate.sketch?.(measure);
    if (!sketch) continue;
    let table = shared.get(sketch.name);
    if (!table) {
      const key = [...groupingKey(grouping), CELL];
      table = builder.table(`${groupingSuffix(grouping, builder.stream)}_${sketch.name}`, {
        comment: `For ${answer.name}, ${sketch.description}.`,
        kind: 'keyed',
        key,
        columns: [CELL_VALUE],
      });
      shared.set(sketch.name, table);
      sketches.steps.push(
        sketchStep(builder, table, groupingKeyOf(builder, grouping, event.second), passes, sketch, measure),
      );
    }
    sketches.tables.set(answer, table);
  }
  return sketches;
}

function lowerAnswers(
  builder: Builder,
  clock: Clock,
  grouping: Grouping,
): { grouping: Grouping; table: Table; sketches: Map<Answer, Table>; steps: Step[] } {
  const { event } = builder;
  const table = grouping.upkeep === 'overall' ? clock.row.table : groupingTable(builder, grouping);
  const passes = grouping.where ? event.afterAdmission(grouping.where.condition) : TRUE;
  const direct: Step = {
    ...mergeStep(rowOf(table, groupingKeyOf(builder, grouping, event.second)), grouping.slots, ofOneEvent),
    comment: `Update ${grouping.answers.map(({ name }) => name).join(', ')}.`,
    when: passes,
  };
  const { tables, steps } = answerSketches(builder, grouping, passes);
  return { grouping, table, sketches: tables, steps: grouping.upkeep === 'direct' ? [direct, ...steps] : steps };
}

function lowerStream(stream: Stream, names: FileNames): StreamProgram {
  const builder = new Builder(stream, names);
  const { event } = builder;
  const groupings = groupAnswers(event);
  const clock = lowerClock(
    builder,
    groupings.find(({ upkeep }) => upkeep === 'overall')?.slots ?? [],
    refusalCounters(stream),
  );
  const raw = lowerRaw(builder, clock);
  const exact = lowerExactness(builder, clock);
  const slots = rollupSlots(event);
  const rollups = stream.rollups.map((rollup) => ({
    rollup,
    slots,
    table: rollupTable(builder, rollup, slots),
    sketches: rollupSketches(builder, clock, rollup),
  }));
  const answers = groupings.map((grouping) => lowerAnswers(builder, clock, grouping));
  const samples = lowerSamples(builder, clock);
  const panes = lowerPanes(
    builder,
    clock,
    { rollups, answers: answers.filter(({ grouping }) => grouping.upkeep === 'paned') },
    raw.keepAhead,
  );

  const queries = lowerQueries(builder, clock);
  const keptBy = [...stream.rollups.map((rollup) => isKept(rollup, event.second, clock.second)), ...queries.isKept];
  const tooOld: Step[] = keptBy.length > 0 ? [{ kind: 'noteTooOld', when: unless(or(...keptBy)) }] : [];
  const count = builder.procedure('count', {
    comment: 'Counts one event, whose fields now have their types.',
    parameters: event.parameters,

    steps: [
      admitWorkedOut(event),
      ...exact.decline,
      clock.tick,
      ...exact.remember,
      ...tooOld,
      ...raw.keep,
      ...rollups.flatMap(({ sketches }) => sketches.steps),
      ...answers.flatMap(({ steps }) => steps),
      ...samples,
      ...queries.steps,
      ...panes.steps,
    ],
  });

  for (const { rollup, table, sketches } of rollups)
    declareRollupView(builder, rollup, table, panes.table as Table, sketches.tables);
  for (const answer of stream.answers) {
    const { grouping, table, sketches } = answers.find((lowered) =>
      lowered.grouping.answers.includes(answer),
    ) as (typeof answers)[number];
    declareAnswerView(
      builder,
      answer,
      table,
      grouping.upkeep === 'paned' ? panes.table : undefined,
      sketches.get(answer),
    );
  }

  for (const quota of stream.quotas) declareQuota(builder, quota);

  const { tables, procedures, views } = builder;

  return {
    stream,
    tables,
    state: clock.row.table,
    admission: admitInputs(event),
    count: { kind: 'call', procedure: count, values: event.arguments },
    advance: clock.advance,
    drift: queries.drift,
    rollups: rollups.map(({ rollup, table, sketches }) => ({ rollup, table, sketches: sketches.tables })),
    panes: panes.table,
    answers,
    queries: queries.stored,
    procedures,
    views,
  };
}
