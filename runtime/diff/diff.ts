import { TEMPLATES_TABLE } from '../../compiler/emit-sql/catalog.ts';
import { identifier } from '../../compiler/emit-sql/quote.ts';
import type { Store } from '../store/store.ts';
import { compare, exactSql, identical, literal, type Exact } from './exact.ts';

/** 0 is the first file and 1 the second. */
type Side = 0 | 1;

export interface RowDifference {
  /** The row's key, or its position in a table that has none. */
  readonly place: string;
  readonly onlyIn?: Side;
  readonly changes: readonly { readonly column: string; readonly values: readonly string[] }[];
}

interface RowsDifference {
  readonly kind: 'rows';
  readonly table: string;
  changed: number;
  readonly only: [number, number];
  /** The first few. */
  readonly examples: RowDifference[];
}

export type TableDifference =
  | { readonly kind: 'missing'; readonly table: string; readonly onlyIn: Side }
  | { readonly kind: 'columns'; readonly table: string; readonly columns: readonly (readonly string[])[] }
  | RowsDifference;

export interface Comparison {
  readonly tables: number;
  /** How many rows were the same in both. */
  readonly rows: number;
  readonly differences: readonly TableDifference[];
}

interface Layout {
  readonly columns: readonly string[];
  /** Indexes into `columns`. Empty where rows are matched by position. */
  readonly key: readonly number[];
}

const EXAMPLES = 3;

function layouts(store: Store): Map<string, Layout> {
  const tables = store.prepare(`SELECT name FROM sqlite_master
    WHERE type = 'table' AND (name NOT GLOB '_precomputing_*' OR name = '${TEMPLATES_TABLE}')
      AND name NOT GLOB 'sqlite_*' AND rootpage > 0`);
  const describe = store.prepare('SELECT name, pk FROM pragma_table_info(?)');
  return new Map(
    [...tables.rows()].map(([table]) => {
      const columns = Array.from(describe.rows([table]), ([name, pk], index) => ({ name, pk: Number(pk), index }));
      const key = columns.filter(({ pk }) => pk > 0).sort((a, b) => a.pk - b.pk);
      return [String(table), { columns: columns.map(({ name }) => String(name)), key: key.map(({ index }) => index) }];
    }),
  );
}

function scan(store: Store, table: string, { columns, key }: Layout): IterableIterator<Exact[]> {
  const names = columns.map(identifier);
  // Without an index, a table is read in the order of its rowids, whatever its columns are called.
  const order = key.length > 0 ? `ORDER BY ${key.map((at) => `${names[at]} COLLATE BINARY`).join()}` : 'NOT INDEXED';
  return store.prepare(`SELECT ${names.map(exactSql).join()} FROM ${identifier(table)} ${order}`).rows();
}

/** Walks both tables in key order, holding one row of each. */
function diffRows(stores: readonly Store[], table: string, layout: Layout): RowsDifference & { same: number } {
  const { columns, key } = layout;
  const result = { kind: 'rows' as const, table, changed: 0, only: [0, 0] as [number, number], same: 0 };
  const examples: RowDifference[] = [];
  const scans = stores.map((store) => scan(store, table, layout));
  const next = (side: Side): Exact[] | undefined => scans[side].next().value;
  const keyOrder = (a: Exact[], b: Exact[]): number => key.reduce((order, at) => order || compare(a[at], b[at]), 0);
  try {
    for (let a = next(0), b = next(1), position = 1; a || b; position++) {
      const order = !a ? 1 : !b ? -1 : keyOrder(a, b);
      const onlyIn = order < 0 ? 0 : order > 0 ? 1 : undefined;
      const row = (onlyIn === 1 ? b : a)!;
      const unequal = order === 0 ? [...columns.keys()].filter((at) => !identical(a![at], b![at])) : [];
      if (onlyIn !== undefined) result.only[onlyIn]++;
      else if (unequal.length > 0) result.changed++;
      else result.same++;

      if ((order !== 0 || unequal.length > 0) && examples.length < EXAMPLES) {
        const place = key.map((at) => `${columns[at]} = ${literal(row[at])}`).join(', ') || `row ${position}`;
        const changes = unequal.map((at) => ({ column: columns[at], values: [a![at], b![at]].map(literal) }));
        examples.push({ place, onlyIn, changes });
      }
      if (order <= 0) a = next(0);
      if (order >= 0) b = next(1);
    }
  } finally {
    for (const rows of scans) rows.return?.();
  }
  return { ...result, examples };
}

/** Compares every stored table bit for bit, log templates included, except the Engine's own records. */
export function diffFiles(first: Store, second: Store): Comparison {
  const [inFirst, inSecond] = [first, second].map(layouts);
  const tables = [...new Set([...inFirst.keys(), ...inSecond.keys()])].sort();
  const differences: TableDifference[] = [];
  let rows = 0;
  for (const table of tables) {
    const [a, b] = [inFirst.get(table), inSecond.get(table)];
    if (!a || !b) {
      differences.push({ kind: 'missing', table, onlyIn: a ? 0 : 1 });
    } else if (JSON.stringify(a) !== JSON.stringify(b)) {
      const named = ({ columns, key }: Layout): string[] =>
        columns.map((name, at) => (key.includes(at) ? `${name} (key)` : name));
      differences.push({ kind: 'columns', table, columns: [named(a), named(b)] });
    } else {
      const { same, ...difference } = diffRows([first, second], table, a);
      rows += same;
      if (difference.examples.length > 0) differences.push(difference);
    }
  }
  return { tables: tables.length, rows, differences };
}
