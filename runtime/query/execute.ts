// Runs a plan. An operator that must see all of its input ends one loop and is the source of the next.
import { hasNull } from '../../compiler/ir/expr.ts';
import type { Plan } from '../../compiler/plan/plan.ts';
import { hasWindows } from '../../compiler/plan/planner.ts';
import { restoreKinds } from '../stream/groups/display.ts';
import { JsonText, type Value } from '../stream/groups/results.ts';
import { shownValue } from './bindings.ts';
import type { Pipeline, Source, Stage } from './loop.ts';
import { hashAggregate } from './operators/aggregate.ts';
import { hashJoin } from './operators/join.ts';
import { distinct, limit, project } from './operators/project.ts';
import { scan } from './operators/scan.ts';
import { sort, topK } from './operators/sort.ts';
import { windowAggregate } from './operators/windows.ts';
import { type Run, through } from './run.ts';

const PAGE_WEIGHT = 8192;

const TRUTHS = [new JsonText('false'), new JsonText('true')];

const from = (source: Source): Pipeline[] => [{ source, stages: [] }];

/** Does all that must be done before the operator's first row, and returns the loops that give its rows in turn. */
async function open(plan: Plan, run: Run): Promise<Pipeline[]> {
  if (plan.kind === 'Scan') return from(scan(plan, run));
  if (plan.kind === 'Join') return hashJoin(plan, run, (side) => open(side, run));
  const input = await open(plan.input, run);
  switch (plan.kind) {
    case 'Filter':
      return through(input, { plan, print: (loop, row, next) => (loop.require(row, plan.predicates), next(row)) });
    case 'HashAggregate':
      return from(await (hasWindows(run.checked.query) ? windowAggregate : hashAggregate)(plan, run, input));
    case 'Project':
      return through(input, project(plan, run));
    case 'Distinct':
      return through(input, distinct(plan, run));
    case 'Sort':
      return from(await sort(plan, run, input));
    case 'TopK':
      return from(await topK(plan, run, input));
    case 'Limit':
      return through(input, limit(plan, run));
  }
}

export function resultColumns({ query }: Run['checked']): string[] {
  return [...(hasWindows(query) ? ['window_start'] : []), ...query.items.map(({ name }) => name)];
}

/** The result, a page of rows at a time. Nothing runs while the caller has a page. */
export async function* execute(plan: Plan, run: Run): AsyncGenerator<Value[][]> {
  const { query, columns } = run.checked;
  const { profile } = run;
  if (query.limit === 0) return;
  const width = resultColumns(run.checked).length;
  const rows: Value[][] = [];
  const full = { weight: PAGE_WEIGHT };
  const sink: Stage = {
    plan,
    print(loop, row) {
      const shown = [...row.values()].slice(0, width);
      const values = loop.constants(shown.map(shownValue), 'value');
      loop.code.line(`${loop.bind(rows, 'result')}.push([${values.join(', ')}]);`);
      loop.code.line(`run.resultWeight += ${width + 1};`);
      for (const value of values.filter((_, index) => hasNull(shown[index].value.type)))
        loop.code.line(`if (typeof ${value} === 'string') run.resultWeight += ${value}.length >> 6;`);
      loop.code.line(`if (run.resultWeight >= ${loop.bind(full, 'page')}.weight) yield;`);
    },
  };
  const ofTruths = query.items.flatMap(({ shows }, index) =>
    shows && columns.get(shows.name)?.column.type === 'boolean' ? width - query.items.length + index : [],
  );
  for await (const pause of run.steps(through(await open(plan, run), sink), true)) {
    void pause;
    if (rows.length === 0) continue;
    run.guard();
    const page = rows.splice(0);
    full.weight = run.resultWeight + PAGE_WEIGHT;
    if (query.isGrouped && !hasWindows(query)) restoreKinds(query, run.tally, page);
    for (const column of ofTruths) for (const row of page) row[column] = TRUTHS[Number(row[column] ?? NaN)] ?? null;
    const paused = profile?.turnTo(undefined);
    yield page;
    profile?.turnTo(paused);
  }
  profile?.turnTo(undefined);
}
