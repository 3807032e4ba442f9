import { EVENTS } from '../../../compiler/aggregates/count.ts';
import { type GroupLayout, groupsJs } from '../../../compiler/emit-js/query-groups.ts';
import * as support from '../../../compiler/emit-js/support/index.ts';
import type { Query } from '../../../compiler/query.ts';
import { evaluate } from '../../engine/evaluate.ts';
import { KeyNumbers } from '../../engine/key-numbers.ts';
import { Rows } from '../../engine/rows.ts';
import { DistinctValues, RankedValues } from './exact.ts';
import { GroupKeys } from './group-keys.ts';
import { PairIndex } from './pair-index.ts';
import type { Pane } from './panes.ts';
import { SketchCells } from './sketch-cells.ts';
import { type Plain, plainValue } from './values.ts';

/** A pane, or several that have been merged. */
export interface Part extends Pick<Pane, 'start' | 'rows'> {
  /** For each row of several panes, the rows that it was merged from, oldest first. */
  readonly runs?: readonly (readonly number[])[];
}

/** Gives the row that a group goes to, when a fold first meets it. */
export type Open = (group: number, part: Part) => number;

interface Generated {
  blank(row: number): void;
  merge(row: number, later: number): void;
  fold(parts: readonly Part[], targets: Int32Array, open: Open): void;
  read(row: number, keys: readonly Plain[]): Plain[] | null;
}

/** The summaries of a query's groups. All panes share one set of rows, so that a pane costs next to nothing. */
export class Groups {
  readonly keys: GroupKeys;
  /** Finds a pane's row by the pane's id and the group's number. */
  readonly index = new PairIndex();
  readonly code: Generated;
  /** What generated code needs in scope to change the rows. */
  readonly bindings: Readonly<Record<string, unknown>>;
  private readonly rows: Rows;
  private readonly eventsOffset: number;
  /** These are blank. */
  private readonly free: number[] = [];

  constructor(query: Query, layout: GroupLayout) {
    const keys = (this.keys = new GroupKeys(query.keys.length));
    const rows = (this.rows = new Rows(layout.table, new KeyNumbers()));
    this.eventsOffset = rows.layout.places.find(({ column }) => column.name === EVENTS.name)?.offset as number;
    const [stores, { readers }] = [layout.stores.map(() => []), layout];
    const classes = { SketchCells, DistinctValues, RankedValues };
    this.bindings = { ...support, ...classes, plainValue, rows, stores, readers, keys, index: this.index };
    this.code = evaluate<Generated>(groupsJs(query, layout), this.bindings);
  }

  groupOf(row: number): number {
    return this.rows.numbers[row * this.rows.layout.widths.numbers] | 0;
  }

  eventsOf(row: number): number {
    return this.rows.numbers[row * this.rows.layout.widths.numbers + this.eventsOffset];
  }

  /** A row with no events, in no pane. */
  create(group = 0): number {
    let row = this.free.pop();
    if (row === undefined) this.code.blank((row = this.rows.add()));
    this.rows.numbers[row * this.rows.layout.widths.numbers] = group;
    return row;
  }

  discard(row: number): void {
    this.code.blank(row);
    this.free.push(row);
  }

  /** Gives the pane a row for the group, at the end of its rows or in place of one. */
  enter(pane: Pane, group: number, place = pane.rows.length): number {
    if (place < pane.rows.length) this.leave(pane.rows[place]);
    const row = (pane.rows[place] = this.create(group));
    this.index.insert(row, pane.id, group);
    return row;
  }

  /** Discards a row that `enter` gave. */
  leave(row: number): void {
    this.index.remove(row);
    this.discard(row);
  }
}
