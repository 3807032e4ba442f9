// Makes a version from CSV or JSON lines.
import { sameName } from '../../compiler/check/names.ts';
import { suggest } from '../../grammar/diagnostics.ts';
import { Failure, UsageError } from '../errors.ts';
import { nameOf, statInput, STDIN } from '../load/inputs.ts';
import type { Progress } from '../progress.ts';
import { confirmed, openTextTable, type TextOptions, type TextTable } from '../query/sources/text/index.ts';
import { TypesChanged, type Column } from '../query/table.ts';
import { baseFor, commitRows, type Committed, type WriteOperation } from './commit.ts';
import { RowEncoder } from './encode.ts';
import type { Folder } from './folder.ts';
import { QUERY_TYPES, typeCalled, type ColumnType, type Declaration, type Schema } from './schema.ts';

export interface WriteOptions extends Pick<TextOptions, 'format' | 'columns' | 'encoding' | 'set'> {
  /** Paths, with `-` for stdin. */
  readonly inputs: readonly string[];
  /** By default a new table's columns are inferred, and another's stay as they are. */
  readonly declaration?: Declaration;
  readonly progress?: Progress;
  readonly onNote?: (note: string) => void;
}

export interface Written extends Committed {
  readonly schema: Schema;
}

export async function writeTable(folder: Folder, operation: WriteOperation, options: WriteOptions): Promise<Written> {
  const { inputs, progress, onNote } = options;
  // This comes before any input is read, which may itself come from the table.
  const base = baseFor(folder, operation);
  const declaration = options.declaration ?? { columns: base.schema, open: operation === 'CREATE' };

  const commit = async (schema: Schema, copyAll: (encoder: RowEncoder) => Promise<void>): Promise<Written> => {
    const committed = await commitRows(folder, base, operation, schema, async (write) => {
      const encoder = new RowEncoder(schema, write);
      await copyAll(encoder);
      encoder.flush();
      return encoder.rows;
    });
    return { ...committed, schema };
  };
  const copy = async (table: TextTable, schema: Schema, encoder: RowEncoder): Promise<void> => {
    const columns = schema.map(({ name }) => columnOf(table, name)!);
    const types = columns.map(({ type }) => type);
    const before = encoder.rows;
    progress?.start(table.description, table.rows, 'rows');
    for await (const batch of table.scan({ columns, wantsAll: true })) {
      encoder.add(batch, types);
      progress?.update(encoder.rows - before);
    }
    for (const note of table.notes()) onNote?.(note);
  };

  if (declaration.open && inputs.length === 1) {
    // Most guesses are right, so that one pass is enough.
    const attempt = async (table: TextTable): Promise<Written> => {
      try {
        if (declaration.columns.some(({ name }) => !columnOf(table, name))) await table.confirm();
        const schema = schemaOf(table.description, [table.columns], declaration);
        return await commit(schema, (encoder) => copy(table, schema, encoder));
      } catch (error) {
        if (error instanceof TypesChanged) return attempt(error.table as TextTable);
        throw error;
      }
    };
    return withInput(inputs[0], declaration, options, attempt);
  }
  const schema = declaration.open ? await inferAcross(declaration, options) : declaration.columns;
  return commit(schema, async (encoder) => {
    for (const path of inputs) {
      await withInput(path, { columns: schema, open: false }, options, (table) => {
        // It is what a failed program leaves in a pipe.
        if (operation === 'OVERWRITE' && table.isBlank)
          throw new Failure(
            `${table.description} is empty, so nothing was changed; a CSV header alone empties a table`,
          );
        return copy(table, schema, encoder);
      });
    }
  });
}

async function withInput<T>(
  path: string,
  { columns, open }: Declaration,
  { format, encoding, set, columns: names }: WriteOptions,
  use: (table: TextTable) => Promise<T>,
): Promise<T> {
  const declared = Object.fromEntries(columns.map(({ name, type }) => [name, QUERY_TYPES[type]]));
  const table = await openTextTable(path, { format, encoding, set, columns: names, declared, closed: !open });
  try {
    return await use(table);
  } finally {
    table.close();
  }
}

const columnOf = ({ columns }: TextTable, name: string): Column | undefined =>
  columns.find(({ path }) => path[0] === name) ?? columns.find(({ path }) => sameName(String(path[0]), name));

/** The schema that holds the values of all the inputs. */
async function inferAcross(declaration: Declaration, options: WriteOptions): Promise<Schema> {
  const once = options.inputs.find((path) => !statInput(path).isFile() || path === STDIN);
  if (once !== undefined)
    throw new UsageError(`${nameOf(once)} can be read only once, so among several inputs it needs a full --schema`);
  const surveys = [];
  for (const path of options.inputs)
    surveys.push(await withInput(path, declaration, options, async (table) => (await confirmed(table)).columns));
  const schema = [...schemaOf(options.inputs[0], surveys, declaration)];

  // A float would round the 64-bit integers of one input for the sake of another's fractions.
  for (const [input, survey] of surveys.entries()) {
    for (const [index, { name, type }] of schema.entries()) {
      if (type !== 'float' || !survey.some(({ path, type }) => path[0] === name && type === 'integer')) continue;
      await withInput(
        options.inputs[input],
        { columns: [{ name, type: 'int' }], open: true },
        options,
        async (table) => {
          for await (const { wide } of (await confirmed(table)).scan({ columns: [{ path: [name], type: 'integer' }] }))
            if (wide.size > 0) schema[index] = { name, type: 'str' };
        },
      );
    }
  }
  return schema;
}

/** Mixed and nested values, and columns without any, are `str`. */
function schemaOf(input: string, surveys: readonly TextTable['columns'][], { columns: declared }: Declaration): Schema {
  const types = new Map<string, Set<ColumnType>>();
  for (const { path, type, isFinal } of surveys.flat()) {
    const seen = types.get(String(path[0])) ?? new Set();
    types.set(String(path[0]), type === 'any' && !isFinal ? seen : seen.add(typeCalled(type) ?? 'str'));
  }
  const names = [...types.keys()];
  if (names.length === 0)
    throw new Failure(`${input} shows no columns; declare them, as with --schema id:int,name:str`);
  const absent = declared.find(({ name }) => !names.some((other) => sameName(other, name)));
  if (absent) throw new UsageError(`--schema: ${input} has no column "${absent.name}"; ${suggest(absent.name, names)}`);
  return [...types].map(([name, seen]) => {
    if (seen.has('float')) seen.delete('int');
    return { name, type: seen.size === 1 ? [...seen][0] : 'str' };
  });
}
