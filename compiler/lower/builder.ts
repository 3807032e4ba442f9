import type { Span } from '../../grammar/syntax.ts';
import { folded, Namespace } from '../check/names.ts';
import { toExpr } from '../ir/convert.ts';
import type { Expr } from '../ir/expr.ts';
import type { Column, Procedure, Row, Select, Table, View } from '../ir/program.ts';
import type { Field, Named, Stream, Windows } from '../policy.ts';
import { WINDOW, windowExpiry } from '../rules/grid.ts';
import { Event, fieldColumn } from './event.ts';

/** The names in one file, shared by its streams. */
export class FileNames {
  readonly views = new Namespace();
  private readonly hidden = new Set<string>();

  hiddenName(wanted: string): string {
    let name = wanted;
    for (let copy = 2; this.hidden.has(folded(name)); copy++) name = `${wanted}_${copy}`;
    this.hidden.add(folded(name));
    return name;
  }
}

/** A column of a view. One that a user named has a span. */
export interface ViewColumn {
  readonly name: string;
  readonly span?: Span;
}

const ONLY_ROW: Column = { name: '_row', type: 'whole' };

/** A row by its key; a table with nothing to tell its rows apart has one. */
export const rowOf = (table: Table, key: readonly Expr[] = []): Row => ({
  table,
  key: key.length > 0 ? key : [toExpr(1)],
});

/** Collects the parts of one stream's program as the rules declare them. */
export class Builder {
  readonly event: Event;
  readonly tables: Table[] = [];
  readonly procedures: Procedure[] = [];
  readonly views: View[] = [];

  constructor(
    readonly stream: Stream,
    private readonly names: FileNames,
  ) {
    this.event = new Event(stream);
  }

  private hiddenName(suffix: string): string {
    return this.names.hiddenName(`_${this.stream.name}_${suffix}`);
  }

  table(suffix: string, definition: Omit<Table, 'name' | 'suffix'>): Table {
    const table = {
      ...definition,
      suffix,
      name: this.hiddenName(suffix),
      key: definition.key.length > 0 ? definition.key : [ONLY_ROW],
    };
    this.tables.push(table);
    return table;
  }

  /** A table with rows for each window and key, which go when their window does. */
  windowedTable(
    suffix: string,
    comment: string,
    windows: Windows,
    columns: readonly Column[],
    within: readonly Column[] = [],
  ): Table {
    const key = [WINDOW, ...this.stream.keys.map(fieldColumn), ...within];
    return this.table(suffix, { comment, kind: 'windowed', key, columns, expiry: windowExpiry(windows) });
  }

  procedure(suffix: string, definition: Omit<Procedure, 'name'>): Procedure {
    const procedure = { ...definition, name: this.hiddenName(suffix) };
    this.procedures.push(procedure);
    return procedure;
  }

  /** The event's keys, encoded. */
  keys(fields: readonly Field[] = this.stream.keys): Expr[] {
    return fields.map((field) => this.event.stored(field));
  }

  view(
    { name, span }: Named,
    definition: {
      kind: View['kind'];
      description: string;
      columns: readonly ViewColumn[];
      order?: readonly string[];
      selects: readonly Select[];
    } & Pick<View, 'grouped' | 'quota' | 'deletedBy'>,
  ): void {
    this.names.views.claim(name, `the view of ${definition.description}`, span);
    const columns = new Namespace();
    for (const column of definition.columns) columns.claim(column.name, `a column of the view ${name}`, column.span);
    this.views.push({
      order: [],
      ...definition,
      name,
      stream: this.stream.name,
      columns: definition.columns.map((column) => column.name),
    });
  }

  /** The name of one of the stream's own views. */
  viewName(suffix: string): Named {
    return { name: `${this.stream.name}_${suffix}`, span: this.stream.span };
  }
}
