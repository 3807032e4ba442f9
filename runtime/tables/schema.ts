import { sameName } from '../../compiler/check/names.ts';
import { suggest } from '../../grammar/diagnostics.ts';
import { UsageError } from '../errors.ts';

export const COLUMN_TYPES = ['int', 'float', 'str', 'bool'] as const;
export type ColumnType = (typeof COLUMN_TYPES)[number];

export interface SchemaColumn {
  readonly name: string;
  readonly type: ColumnType;
}

export type Schema = readonly SchemaColumn[];

/** Columns that a user declares. If it is `open`, the input's other columns are inferred. */
export interface Declaration {
  readonly columns: Schema;
  readonly open: boolean;
}

/** What queries and policies call the types. A declaration may use either name. */
export const QUERY_TYPES = { int: 'integer', float: 'real', str: 'text', bool: 'boolean' } as const;

export const typeCalled = (name: string): ColumnType | undefined =>
  COLUMN_TYPES.find((type) => type === name || QUERY_TYPES[type] === name);

export const isColumnType = (type: unknown): type is ColumnType => COLUMN_TYPES.includes(type as ColumnType);

export const describeSchema = (schema: Schema): string => schema.map(({ name, type }) => `${name}:${type}`).join(', ');

export const sameSchema = (a: Schema, b: Schema): boolean =>
  a.length === b.length && a.every(({ name, type }, index) => name === b[index].name && type === b[index].type);

/** Reads `id:int,name:str,*`. */
export function parseDeclaration(text: string): Declaration {
  const items = text.split(',').map((item) => item.trim());
  const columns: SchemaColumn[] = [];
  for (const item of items.filter((item) => item !== '*')) {
    const colon = item.lastIndexOf(':');
    if (colon < 1) throw new UsageError(`--schema: write "${item}" as NAME:TYPE, such as id:int,price:float,name:str`);
    const [name, written] = [item.slice(0, colon).trim(), item.slice(colon + 1).trim()];
    const type = typeCalled(written.toLowerCase());
    if (!type) throw new UsageError(`--schema: "${written}" is no type; ${suggest(written, COLUMN_TYPES)}`);
    if (columns.some((other) => sameName(other.name, name))) throw new UsageError(`--schema names "${name}" twice`);
    columns.push({ name, type });
  }
  return { columns, open: items.includes('*') };
}
