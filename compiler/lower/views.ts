// The views of rollups and answers. They merge the open panes in, so they are always current.
import type { Aggregate, Summary } from '../aggregates/aggregate.ts';
import { EVENTS } from '../aggregates/count.ts';
import { ROLLUP_AGGREGATES, ROLLUP_PERCENTILES } from '../aggregates/index.ts';
import { toExpr } from '../ir/convert.ts';
import { column, type Expr, sealed } from '../ir/expr.ts';
import { and, choose, coalesce, compare, isNull, onlyIf, TRUE } from '../ir/logic.ts';
import type { Table } from '../ir/program.ts';
import type { Answer, Field, Rollup, Stream } from '../policy.ts';
import { type Grid, isoSecond, periodLabel, PERIODS, WINDOW, windowStart } from '../rules/grid.ts';
import { isUtc } from '../values/zone.ts';
import type { Builder, ViewColumn } from './builder.ts';
import { decodedKey, fieldColumn, storedField } from './event.ts';
import { SLICE } from './panes.ts';
import { cellsOf } from './sketches.ts';
import { ANOMALIES, measureOf } from './summaries.ts';

const stored: Summary = (slot) => column(slot, 'stored');
const pane: Summary = (slot) => column(slot, 'pane');
const merged: Summary = (slot) => slot.merge(stored, pane);
const storedWindow = column(WINDOW, 'stored');

/** Whether the pane holds events that the stored row lacks. */
function paneBelongs({ keys, zone }: Stream, grid: Grid | null): Expr {
  const sameKey = keys.map(fieldColumn).map((key) => compare('=', column(key, 'pane'), column(key, 'stored')));
  const start = grid === null ? null : windowStart(grid, column(SLICE, 'pane'), zone);
  const sameWindow = start ? compare('=', isUtc(zone) ? start : sealed(start), storedWindow) : TRUE;
  return and(...sameKey, compare('>', pane(EVENTS), 0), sameWindow);
}

/** The epoch second before which a rollup's windows have no percentiles of a value that it has quantiles of. */
export const sketchedFrom = ({ layout }: Stream, rollup: Rollup, value: Field): number =>
  layout?.sketchedFrom.find((entry) => entry[0] === rollup.name && entry[1] === value.name)?.[2] ?? -Infinity;

export function declareRollupView(
  builder: Builder,
  rollup: Rollup,
  table: Table,
  panes: Table,
  sketches: ReadonlyMap<Field, Table>,
): void {
  const { stream, event } = builder;
  const noPane = isNull(pane(EVENTS));
  const current: Summary = (slot) => choose(noPane, stored(slot), merged(slot));
  const show = (value: Field, aggregate: Aggregate): [ViewColumn, Expr] => {
    const result = aggregate.read(current, measureOf(event, value), cellsOf(sketches.get(value)));
    const from = aggregate.sketch ? sketchedFrom(stream, rollup, value) : -Infinity;
    return [
      { name: `${value.name}_${aggregate.name}`, span: value.span },
      from === -Infinity ? result : onlyIf(compare('>=', storedWindow, from), result),
    ];
  };
  const shown: [ViewColumn, Expr][] = [
    [{ name: 'w' }, storedWindow],
    [{ name: 'window_start' }, isoSecond(storedWindow, stream.zone)],
    ...stream.keys.map((key): [ViewColumn, Expr] => [key, storedField(key)]),
    [{ name: 'n' }, current(EVENTS)],
    [{ name: 'anomalies' }, stream.anomalies.length > 0 ? column(ANOMALIES, 'stored') : toExpr(0)],
    ...stream.values.flatMap((value) =>
      [...ROLLUP_AGGREGATES, ...(sketches.has(value) ? ROLLUP_PERCENTILES : [])].map((aggregate) =>
        show(value, aggregate),
      ),
    ),
  ];
  builder.view(
    { ...builder.viewName(rollup.name), span: rollup.span },
    {
      kind: 'rollup',
      description: `the ${rollup.name} rollup of ${stream.name}`,
      columns: shown.map(([name]) => name),
      order: ['w', ...stream.keys.map(({ name }) => name)],
      selects: [
        {
          from: table,
          pane: { table: panes, on: paneBelongs(stream, rollup.grid) },
          values: shown.map(([, value]) => value),
        },
      ],
    },
  );
}

/** The pane is read by a subquery and not a join, so that users' own joins to the view can still use its index. */
export function declareAnswerView(
  builder: Builder,
  answer: Answer,
  table: Table,
  panes: Table | undefined,
  sketch: Table | undefined,
): void {
  const { aggregate, by, period } = answer;
  const measure = measureOf(builder.event, answer.field);
  const read = (summary: Summary): Expr => aggregate.read(summary, measure, cellsOf(sketch));
  let value = read(stored);
  if (panes && aggregate.slots(measure).length > 0) {
    const on = paneBelongs(builder.stream, period && PERIODS[period].grid);
    value = coalesce(
      { kind: 'inPane', table: panes, on, value: read(merged), type: value.type, nullable: true, depth: 0 },
      value,
    );
  }
  const groupedBy: ViewColumn[] = [...by, ...(period ? [{ name: 'period' }] : [])];
  builder.view(answer, {
    kind: 'answer',
    description: answer.definition,
    columns: [...groupedBy, { name: 'value' }],
    order: groupedBy.map(({ name }) => name),
    selects: [
      {
        from: table,
        values: [
          ...by.map((key) => column(decodedKey(fieldColumn(key)), 'stored')),
          ...(period ? [periodLabel(period, storedWindow, builder.stream.zone)] : []),
          value,
        ],
      },
    ],
  });
}
