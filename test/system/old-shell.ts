// The shell of the oldest supported SQLite. It misreads and misprints decimals, so reals go in and out as their bits.
import type { Compiled } from '../../compiler/index.ts';
import { quote } from '../property/support/database.ts';
import { sqlOf } from '../property/support/runtimes.ts';
import type { Taken } from '../property/support/schedule.ts';
import type { Table } from '../reference/expected.ts';
import type { Input, Step, Value } from '../reference/model.ts';
import { oldSqlite, type Output } from './programs.ts';

const sqlite = oldSqlite();

/** Goes on after an error, as the shell does by default. */
export const runScript = (path: string, script: string): Output =>
  sqlite(['-batch', '-init', '/dev/null', '-cmd', 'PRAGMA synchronous = OFF', path], script);

export function mustRun(path: string, script: string): string {
  const { stdout, stderr } = runScript(path, script);
  if (stderr !== '') throw new Error(stderr.slice(0, 1000));
  return stdout;
}

function literal(value: Input): string {
  if (value === null) return 'NULL';
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number') {
    const bits = Buffer.alloc(8);
    bits.writeDoubleBE(value);
    return `ieee754_from_blob(${literal(bits)})`;
  }
  const blob = `x'${Buffer.from(value).toString('hex')}'`;
  return typeof value === 'string' ? `CAST(${blob} AS TEXT)` : blob;
}

export function takeSteps(path: string, compiled: Compiled, steps: Step[]): Taken[] {
  const { stderr } = runScript(path, steps.map((step) => `${sqlOf(compiled, step, literal)};\n`).join(''));
  const taken: Taken[] = steps.map((step) => ({ step, refusal: null }));
  for (const line of stderr.split('\n').filter(Boolean)) {
    const [, number, message] = /^Error: near line (\d+): (.*)$/.exec(line) ?? [];
    if (message === undefined) throw new Error(stderr);
    taken[Number(number) - 1].refusal = message;
  }
  return taken;
}

const encoded = (column: string): string =>
  `typeof(${column}) || ':' || hex(iif(typeof(${column}) = 'real', ieee754_to_blob(${column}), ${column}))`;

function decoded(cell: string): Value {
  const [type, hex] = cell.split(':');
  const bytes = Buffer.from(hex, 'hex');
  if (type === 'null') return null;
  return type === 'real' ? bytes.readDoubleBE() : type === 'integer' ? BigInt(bytes.toString()) : bytes.toString();
}

export function readViews(path: string, views: { name: string; columns: string[] }[]): Map<string, Table> {
  const queries = views.map(
    ({ name, columns }, index) =>
      `SELECT ${index}, ${columns.map(quote).map(encoded).join(', ')} FROM ${quote(name)};\n`,
  );
  const tables = views.map(({ columns }): Table => ({ columns, rows: [] }));
  for (const line of mustRun(path, queries.join('')).split('\n').filter(Boolean)) {
    const [index, ...cells] = line.split('|');
    tables[Number(index)].rows.push(cells.map(decoded));
  }
  return new Map(views.map(({ name }, index) => [name, tables[index]]));
}
