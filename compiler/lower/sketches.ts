// Sketches are tables with a row for each cell in use. Events go to them directly, not through a pane.
import type { Measure, ReadCells, Sketch } from '../aggregates/aggregate.ts';
import { apply, column, type Expr } from '../ir/expr.ts';
import { and, isPresent, TRUE } from '../ir/logic.ts';
import type { Column, Step, Table } from '../ir/program.ts';
import { type Builder, rowOf } from './builder.ts';

export const CELL: Column = { name: '_cell', type: 'whole' };
export const CELL_VALUE: Column = { name: '_value', type: 'whole' };

/** `key` finds the event's group: the table's key without the cell. */
export function sketchStep(
  { event }: Builder,
  table: Table,
  key: readonly Expr[],
  when: Expr,
  sketch: Sketch,
  measure: Measure,
): Step {
  const digest = event.carry(`_${sketch.name}`, sketch.digest);
  const entry = sketch.ofOneEvent(digest);
  return {
    kind: 'upsert',
    comment: `Update ${sketch.description}.`,
    row: rowOf(table, [...key, sketch.cell(digest)]),
    when: and(measure.value.nullable ? isPresent(measure.value) : TRUE, when),
    insert: [entry],
    set: [[CELL_VALUE, sketch.merge(column(CELL_VALUE), entry)]],
  };
}

/** Reads the cells that belong to a view's `stored` row. */
export const cellsOf =
  (table: Table | undefined, overPanes?: Sketch['mergeSql']): ReadCells =>
  (reader, type, operands = []) => {
    if (!table) throw new Error('an aggregate read a sketch that it did not declare');
    const from: Expr = { kind: 'cells', table, overPanes, type, nullable: true, depth: 0 };
    return apply({ sql: reader.sql(`#${operands.length}`), costly: true }, type, [...operands, from], true);
  };
