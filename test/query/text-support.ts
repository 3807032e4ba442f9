import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isTextCell, textPosition, WIDE } from '../../compiler/emit-js/contract.ts';
import { openTextTable, type TextOptions } from '../../runtime/query/sources/text/index.ts';
import { TypesChanged, type Batch, type Column, type Table } from '../../runtime/query/table.ts';

const folder = mkdtempSync(join(tmpdir(), 'text-tables-'));
afterAll(() => rmSync(folder, { recursive: true }));

export function saved(content: string | Uint8Array) {
  const path = join(folder, 't');
  rmSync(path, { force: true });
  writeFileSync(path, content);
  return path;
}

export function rowsOf({ count, cells, texts, wide }: Batch, columns: readonly Column[]) {
  const textAt = (at: number) =>
    'spans' in texts
      ? Buffer.from(texts.bytes.subarray(texts.spans[2 * at], texts.spans[2 * at + 1])).toString()
      : texts[at];
  const valueAt = (at: number, type: string): unknown => {
    const cell = cells[at];
    if (Number.isNaN(cell)) return null;
    if (cell === WIDE) return wide.get(at);
    if (type === 'any' && isTextCell(cell))
      return cell > 0 ? textAt(textPosition(cell)) : { json: textAt(textPosition(cell)) };
    return type === 'text' ? textAt(cell) : type === 'boolean' ? cell === 1 : cell;
  };
  return Array.from({ length: count }, (_, row) =>
    columns.map(({ type }, column) => valueAt(row * (1 + columns.length) + 1 + column, type)),
  );
}

/** Reads a whole table as `SELECT *` does, starting again whenever its types change. */
export async function readTable(content: string | Uint8Array, options: TextOptions = {}) {
  const opened = await openTextTable(saved(content), options);
  try {
    for (let table: Table = opened; ;) {
      const { columns } = table;
      const rows: unknown[][] = [];
      try {
        for await (const batch of table.scan({ columns, wantsAll: true })) rows.push(...rowsOf(batch, columns));
        return {
          rows,
          names: columns.map(({ path }) => path[0]),
          types: Object.fromEntries(columns.map(({ path, type }) => [path[0], type])),
          notes: opened.notes(),
        };
      } catch (error) {
        if (!(error instanceof TypesChanged)) throw error;
        table = error.table;
      }
    }
  } finally {
    opened.close();
  }
}
