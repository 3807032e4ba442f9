// What a panel asks for, and the SQL that all panels share.
import { sameName } from '../../../compiler/check/names.ts';
import { identifier } from '../../../compiler/emit-sql/quote.ts';
import { TEMPLATES_TABLE } from '../../../compiler/emit-sql/catalog.ts';
import type { Compiled, View } from '../../../compiler/index.ts';
import type { StreamProgram } from '../../../compiler/ir/program.ts';
import { TEMPLATE } from '../../../compiler/logs.ts';
import { fieldColumn } from '../../../compiler/lower/event.ts';
import type { Field, Stream } from '../../../compiler/policy.ts';
import { UsageError } from '../../errors.ts';
import { excerpt } from '../../input/faults.ts';
import { findStream } from '../../input/plan.ts';
import { filterOf } from '../../read/range/options.ts';
import type { SqlValue, Store } from '../../store/store.ts';
import { PAGE_ROWS, type Cell, type Page, type Templates } from '../../web/model.ts';
import { Parameters } from '../parameters.ts';

export interface Condition {
  readonly sql: string;
  readonly values: readonly SqlValue[];
}

export const allOf = (...conditions: Condition[]): Condition => ({
  sql: conditions.map(({ sql }) => `(${sql})`).join(' AND ') || '1',
  values: conditions.flatMap(({ values }) => values),
});

export const storedKey = (key: Field): string => `stored.${identifier(fieldColumn(key).name)}`;

export const templateKeyOf = ({ fromLogs, keys, inputs }: Stream): Field | undefined =>
  keys.find(
    (key) => fromLogs && inputs.some(({ name, path }) => name === key.name && sameName(path.join('.'), TEMPLATE)),
  );

export class Asked extends Parameters {
  constructor(
    readonly store: Store,
    readonly compiled: Compiled,
    query: string,
  ) {
    super(query);
  }

  get stream(): Stream {
    return findStream(this.compiled.policy, this.one('stream') ?? '');
  }

  get program(): StreamProgram {
    return this.compiled.program.streams[this.compiled.policy.streams.indexOf(this.stream)];
  }

  /** From `where.KEY=VALUE` and `null=KEY`. */
  get where(): Record<string, string | null> {
    const filtered = this.names.filter((name) => name.startsWith('where.'));
    return Object.fromEntries([
      ...filtered.map((name) => [name.slice('where.'.length), this.exactly(name)]),
      ...this.all('null').map((name) => [name, null]),
    ]);
  }

  /** The filter, as far as it is about these keys. */
  filter(keys: readonly Field[], columnOf = storedKey): Condition {
    const filter = [...filterOf(this.stream, 'where', this.where)].filter(([key]) => keys.includes(key));
    return allOf(...filter.map(([key, values]) => ({ sql: `${columnOf(key)} = ?`, values })));
  }

  number(name: string): number | undefined {
    const text = this.one(name);
    if (text === undefined) return undefined;
    if (/^-?\d{1,12}$/.test(text)) return Number(text);
    throw new UsageError(`the parameter "${name}" must be a whole number`);
  }

  view(kind: View['kind'], name = this.one('view') ?? ''): View {
    const view = this.compiled.views.find((each) => each.kind === kind && each.name === name);
    if (view) return view;
    throw new UsageError(`there is no ${kind} "${excerpt(name)}"`);
  }

  sort(columns: readonly string[], usual: NonNullable<Page['sort']>): NonNullable<Page['sort']> {
    const column = this.one('sort');
    if (column === undefined) return usual;
    if (columns.includes(column)) return { column, descending: this.flag('descending') };
    throw new UsageError(`there is no column "${excerpt(column)}" to sort by`);
  }

  get offset(): number {
    return Math.max(0, this.number('page') ?? 0) * PAGE_ROWS;
  }

  /** One row more than a page says whether there is another. */
  get limit(): string {
    return `LIMIT ${PAGE_ROWS + 1} OFFSET ${this.offset}`;
  }

  rows(sql: string, values: readonly SqlValue[] = []): Cell[][] {
    return [...this.store.prepare(sql).rows(values)] as Cell[][];
  }

  /** Runs a statement that has the `limit`. */
  page(sql: string, values: readonly SqlValue[] = []): Page {
    const statement = this.store.prepare(sql);
    return pageOf(statement.columns(), [...statement.rows(values)] as Cell[][]);
  }

  templates(key: string | undefined, ids: readonly Cell[]): Templates | undefined {
    if (key === undefined || key !== templateKeyOf(this.stream)?.name) return undefined;
    const sql = `SELECT template, text FROM ${TEMPLATES_TABLE} WHERE template IN (${ids.map(() => '?').join()})`;
    return this.rows(sql, ids) as [Cell, string][];
  }

  withTemplates(page: Page): Page {
    const key = templateKeyOf(this.stream)?.name;
    const at = page.columns.findIndex((column) => column === key);
    return at < 0
      ? page
      : {
          ...page,
          templates: this.templates(
            key,
            page.rows.map((row) => row[at]),
          ),
        };
  }
}

export const pageOf = (columns: readonly string[], rows: readonly Cell[][]): Page => ({
  columns,
  rows: rows.slice(0, PAGE_ROWS),
  hasMore: rows.length > PAGE_ROWS,
});
