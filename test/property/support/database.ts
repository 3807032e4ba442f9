// A plain SQLite client's side of a file.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import type { Table } from '../../reference/expected.ts';
import type { Value } from '../../reference/model.ts';

export type Connection = Database.Database;

export const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Integers read as bigints, so that types are compared too. */
export function connect(path: string | Buffer = ':memory:'): Connection {
  const connection = new Database(path).defaultSafeIntegers();
  connection.pragma('synchronous = OFF');
  return connection;
}

export function inFolder<Result>(work: (folder: string) => Result): Result {
  const folder = mkdtempSync(join(tmpdir(), 'precomputing-'));
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function readTable(connection: Connection, name: string): Table {
  const statement = connection.prepare(`SELECT * FROM ${quote(name)}`).raw();
  return { columns: statement.columns().map((column) => column.name), rows: statement.all() as Value[][] };
}

/** A number's shortest decimal form stands for one double only, once the sign of zero is kept. */
function exactly(value: unknown): string {
  if (typeof value === 'number') return `real ${Object.is(value, -0) ? '-0' : value}`;
  if (typeof value === 'bigint') return `integer ${value}`;
  return Buffer.isBuffer(value) ? `blob ${value.toString('hex')}` : JSON.stringify(value);
}

/** A line for each row of each table, in stored order, without the Engine's own records of senders and rejects. */
export function storedRows(connection: Connection): string[] {
  const tables = connection
    .prepare(`SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_precomputing_*' ORDER BY name`)
    .pluck()
    .all() as string[];
  return tables.flatMap((table) => {
    const { columns, rows } = readTable(connection, table);
    return rows.map((row) => `${table}: ${row.map((value, at) => `${columns[at]} = ${exactly(value)}`).join(', ')}`);
  });
}

/** Empty if both files hold the same bits. */
export function storedDifferences(expected: Connection, actual: Connection): string[] {
  const [wanted, found] = [storedRows(expected), storedRows(actual)];
  if (wanted.join('\n') === found.join('\n')) return [];
  const only = (rows: string[], others: Set<string>) => rows.filter((row) => !others.has(row)).slice(0, 5);
  return [
    `${found.length} rows where ${wanted.length} were expected`,
    ...only(wanted, new Set(found)).map((row) => `lacks ${row}`),
    ...only(found, new Set(wanted)).map((row) => `has   ${row}`),
  ];
}
