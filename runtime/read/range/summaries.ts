// Reads the windows and open panes of one step at a time, and merges them into a row for each group.
import { EVENTS } from '../../../compiler/aggregates/count.ts';
import { type RangeJs, rangeJs } from '../../../compiler/emit-js/range.ts';
import * as support from '../../../compiler/emit-js/support/index.ts';
import { identifier } from '../../../compiler/emit-sql/quote.ts';
import type { StreamProgram, Table } from '../../../compiler/ir/program.ts';
import { fieldColumn } from '../../../compiler/lower/event.ts';
import { SLICE } from '../../../compiler/lower/panes.ts';
import { CELL, CELL_VALUE } from '../../../compiler/lower/sketches.ts';
import { ANOMALIES } from '../../../compiler/lower/summaries.ts';
import type { Field } from '../../../compiler/policy.ts';
import { WINDOW } from '../../../compiler/rules/grid.ts';
import { MICROS } from '../../../compiler/values/time.ts';
import { evaluate } from '../../engine/evaluate.ts';
import type { Scan, SqlValue, Store } from '../../store/store.ts';
import { SketchCells } from '../../stream/groups/sketch-cells.ts';
import { compareValues, identityOf, type Plain, plainValue } from '../../stream/groups/values.ts';
import type { Extent, Piece, Tiled } from './tiling.ts';

/** The values, as they are stored, that a key must have one of. */
export type Filter = ReadonlyMap<Field, readonly SqlValue[]>;

export interface GroupRow {
  readonly keys: readonly Plain[];
  /** `n`, `anomalies`, and then each value's results. */
  readonly results: readonly Plain[];
}

interface Generated {
  blank(): unknown[];
  merge(summary: unknown[], row: readonly SqlValue[]): void;
  read(summary: unknown[], sketches: readonly (SketchCells | null)[]): Plain[];
  readonly mergeCells: readonly ((earlier: number, later: number) => number)[];
}

interface Group {
  readonly keys: Plain[];
  readonly summary: unknown[];
  readonly sketches: (SketchCells | null)[];
  anomalies: number;
}

const columnOf = (key: Field): string => identifier(fieldColumn(key).name);

export function compareKeys(a: readonly Plain[], b: readonly Plain[]): number {
  const differing = a.findIndex((key, index) => key !== b[index]);
  return differing < 0 ? 0 : compareValues(a[differing], b[differing]);
}

export class Summaries {
  readonly columns: readonly string[];
  private readonly js: RangeJs;
  private readonly code: Generated;
  private readonly scans = new Map<Table, Scan>();
  private readonly wanted: SqlValue[];
  private readonly tests: string;
  private readonly shownKeys: string[];
  /** The latest slice first. */
  private panes: SqlValue[][] = [];

  constructor(
    private readonly store: Store,
    private readonly program: StreamProgram,
    private readonly by: readonly Field[],
    private readonly filter: Filter,
  ) {
    const js = (this.js = rangeJs(program.stream));
    this.code = evaluate<Generated>(js.source, { ...support, plainValue, readers: js.readers });
    this.columns = js.columns.toSpliced(1, 0, 'anomalies');
    this.wanted = [...filter.values()].flat();
    this.tests = [...filter]
      .map(([key, values]) => ` AND ${columnOf(key)} IN (${values.map(() => '?').join()})`)
      .join('');
    this.shownKeys = by.map((key) => `nullif(${columnOf(key)}, x'')`);
  }

  /** Steps must then be read in order. */
  start({ from, to }: Extent): void {
    const sql = `SELECT ${this.summarySql(SLICE.name).join(', ')} FROM ${identifier(this.program.panes!.name)}
      WHERE ${SLICE.name} >= ? AND ${SLICE.name} < ? AND ${EVENTS.name} > 0${this.tests}`;
    const at = this.js.slots.length;
    this.panes = [...this.store.prepare(sql).rows([from / MICROS, to / MICROS, ...this.wanted])]
      .sort((a, b) => Number(a[at]) - Number(b[at]))
      .reverse();
  }

  /** In the order of their keys. */
  read(step: Tiled): GroupRow[] {
    const { code, js, panes } = this;
    const groups = new Map<Plain, Group>();
    const lacking = step.unsketched;
    const groupOf = (row: SqlValue[], at: number): Group => {
      const identity = this.by.length > 1 ? (row.slice(at) as Plain[]).map(identityOf).join() : (row[at] as Plain);
      let group = groups.get(identity);
      if (group) return group;
      const sketches = js.sketches.map(({ value }, index) =>
        lacking.includes(value) ? null : new SketchCells(code.mergeCells[index], 0),
      );
      groups.set(identity, (group = { keys: row.slice(at) as Plain[], summary: code.blank(), sketches, anomalies: 0 }));
      return group;
    };

    const extra = js.slots.length;
    for (const piece of step.pieces) {
      const { table, sketches } = piece.level;
      this.scan(table, piece, (row) => {
        const group = groupOf(row, extra + 1);
        code.merge(group.summary, row);
        group.anomalies += row[extra] as number;
      });
      for (const [index, { value }] of js.sketches.entries()) {
        if (lacking.includes(value)) continue;
        this.scan(sketches.get(value)!, piece, (row) =>
          groupOf(row, 2).sketches[index]!.add(row[0] as number, row[1] as number),
        );
      }
    }
    // A pane's events came after the stored ones of its key and slice. They are in the sketches already.
    while (panes.length > 0 && Number(panes[panes.length - 1][extra]) * MICROS < step.to) {
      const pane = panes.pop()!;
      if (Number(pane[extra]) * MICROS >= step.from) code.merge(groupOf(pane, extra + 1).summary, pane);
    }
    return [...groups.values()]
      .sort((a, b) => compareKeys(a.keys, b.keys))
      .map(({ keys, summary, sketches, anomalies }) => ({
        keys,
        results: code.read(summary, sketches).toSpliced(1, 0, anomalies),
      }));
  }

  private summarySql(extra: string): string[] {
    return [...this.js.slots.map(({ name }) => identifier(name)), extra, ...this.shownKeys];
  }

  /** A row is a cell and its value, or the slots and the anomalies, and then the keys. */
  private scan(table: Table, { from, to }: Piece, visit: (row: SqlValue[]) => void): void {
    let scan = this.scans.get(table);
    if (!scan) {
      scan = table.key.includes(CELL)
        ? this.store.prepareScan([CELL.name, CELL_VALUE.name, ...this.shownKeys], this.fromSql(table))
        : this.store.prepareScan(
            this.summarySql(table.columns.includes(ANOMALIES) ? ANOMALIES.name : '0'),
            `${this.fromSql(table)} AND ${EVENTS.name} > 0`,
          );
      this.scans.set(table, scan);
    }
    scan([from / MICROS, to / MICROS, ...this.wanted], visit);
  }

  /** Rows lie in the order of window and key, so a filter on the first key is sought in one window after another. */
  private fromSql(table: Table): string {
    const [name, w] = [identifier(table.name), WINDOW.name];
    if (!this.filter.has(this.program.stream.keys[0])) return `FROM ${name} WHERE ${w} >= ? AND ${w} < ?${this.tests}`;
    return `FROM ${name} WHERE ${w} IN (
      WITH RECURSIVE _windows (_start, _end) AS (
        SELECT (SELECT min(${w}) FROM ${name} WHERE ${w} >= ?), ?
        UNION ALL SELECT (SELECT min(${w}) FROM ${name} WHERE ${w} > _start), _end FROM _windows WHERE _start < _end)
      SELECT _start FROM _windows WHERE _start < _end)${this.tests}`;
  }
}
