import { encodeAny, encodeCell } from '../../runtime/engine/events.ts';
import { answer, type QuerySettings } from '../../runtime/query/query.ts';
import { TextPack } from '../../runtime/query/sources/cells.ts';
import type { Catalog, ColumnType, Table } from '../../runtime/query/table.ts';

/** A table with declared types, in batches of three rows whose texts are strings or `packed`. */
export function typedTable(types: Record<string, ColumnType>, rows: Record<string, unknown>[], packed = false): Table {
  return {
    description: 'a table',
    columns: Object.entries(types).map(([name, type]) => ({ path: [name], type })),
    rows: rows.length,
    *scan({ columns, time }) {
      const [texts, pack]: [string[], TextPack] = [[], new TextPack()];
      for (let from = 0; from < rows.length; from += 3) {
        const own = rows.slice(from, from + 3);
        const events = { cells: new Float64Array(own.length * (1 + columns.length)), wide: new Map(), texts };
        let cell = 0;
        for (const row of own) {
          events.cells[cell++] = time ? Number(row[time.path[0]]) * 1e6 : NaN;
          for (const { path, type } of columns) {
            if (type === 'any') encodeAny(events, cell++, row[path[0]], (text) => texts.push(text) - 1);
            else encodeCell(events, cell++, type === 'boolean' ? 'integer' : type, row[path[0]]);
          }
        }
        while (pack.length < texts.length) pack.add(texts[pack.length]);
        yield { ...events, count: own.length, texts: packed ? pack : texts };
      }
    },
  };
}

export const catalogOf = (tables: Record<string, Table>): Catalog => ({
  open: async (name) => tables[name],
  names: async () => Object.keys(tables),
  close: async () => {},
});

export async function ask(sql: string, tables: Record<string, Table>, settings: QuerySettings = {}) {
  const result = await answer(sql, catalogOf(tables), settings);
  const pages = [];
  for await (const page of result.pages) pages.push(page);
  return { columns: [...result.columns], rows: pages.flat(), plan: result.plan(), ...result.findings() };
}
