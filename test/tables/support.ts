import { fileURLToPath } from 'node:url';
import type { Path } from '../../grammar/syntax.ts';
import { openCatalog, type CatalogOptions } from '../../runtime/query/sources/catalog.ts';
import { TypesChanged, type Table } from '../../runtime/query/table.ts';
import { rowsOf } from '../query/text-support.ts';

export const fixture = (name: string) => fileURLToPath(new URL(`files/${name}.parquet`, import.meta.url));

export async function withTable<T>(options: CatalogOptions, name: string, use: (table: Table) => T | Promise<T>) {
  const catalog = openCatalog(options);
  try {
    for (let table = (await catalog.open(name))!; ;) {
      try {
        return await use(table);
      } catch (error) {
        if (!(error instanceof TypesChanged)) throw error;
        table = error.table;
      }
    }
  } finally {
    await catalog.close();
  }
}

export async function scanned(table: Table, paths?: Path[]) {
  const columns = paths?.map((path) => table.nested!(path)!) ?? table.columns;
  const rows: unknown[][] = [];
  for await (const batch of table.scan({ columns })) rows.push(...rowsOf(batch, columns));
  return rows;
}

export const rowsAt = (path: string, version?: number, paths?: Path[]) =>
  withTable({ tables: { t: path }, version }, 't', (table) => scanned(table, paths));
