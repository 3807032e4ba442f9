import { sameName } from '../../compiler/check/names.ts';
import { identifier } from '../../compiler/emit-sql/quote.ts';
import { toInteger, toReal, toText } from '../../compiler/values/number.ts';
import { suggest } from '../../grammar/diagnostics.ts';
import { UsageError } from '../errors.ts';
import type { SqlValue, Store } from '../store/store.ts';
import type { Result } from './read.ts';
import { type Relation } from './relations.ts';

export type Where = Readonly<Record<string, SqlValue>>;
export type ViewReader = (where?: Where) => Result;

type Lookup = (where: Where) => Iterable<SqlValue[]>;

/** Prepares a statement the first time that it meets each set of filtered columns. */
export function viewReader(store: Store, relation: Relation): ViewReader {
  const lookups = new Map<string, Lookup>();
  const columns = [...relation.columns];
  return (where = {}) => {
    let shape = '';
    for (const name of Object.keys(where)) shape += `${name}\0${where[name] === null ? '!' : '='}`;
    let lookup = lookups.get(shape);
    if (!lookup) lookups.set(shape, (lookup = prepareLookup(store, relation, where)));
    return { columns, rows: lookup(where) };
  };
}

function prepareLookup(store: Store, relation: Relation, sample: Where): Lookup {
  const filters = Object.keys(sample).map((given) => ({
    given,
    column: findColumn(relation, given),
    isNull: sample[given] === null,
  }));
  const tests = filters.map(({ column, isNull }) => `${identifier(column)} ${isNull ? 'IS NULL' : '= ?'}`);
  const unsorted = relation.order.filter((name) => !filters.some(({ column }) => column === name));
  const statement = store.prepare(
    `SELECT * FROM ${identifier(relation.name)}` +
      (tests.length > 0 ? ` WHERE ${tests.join(' AND ')}` : '') +
      (unsorted.length > 0
        ? ` ORDER BY ${unsorted.map((name) => `${sortKey(relation, name)} NULLS LAST`).join(', ')}`
        : ''),
  );
  const binders = filters.filter(({ isNull }) => !isNull).map(({ given, column }) => binder(relation, given, column));
  const parameters = (where: Where): SqlValue[] => binders.map((bind) => bind(where));
  if (!relation.unique || unsorted.length > 0) return (where) => statement.rows(parameters(where));
  return (where) => {
    const row = statement.row(parameters(where));
    return row ? [row] : [];
  };
}

/** East of Greenwich, the names of a repeated hour would sort the wrong way round. */
const sortKey = ({ hasLocalHours }: Relation, column: string): string =>
  hasLocalHours && column === 'period'
    ? "julianday(substr(period, 1, 13) || ':00' || substr(period, 14, 6))"
    : identifier(column);

function findColumn({ name, columns }: Relation, given: string): string {
  const column = columns.find((other) => sameName(other, given));
  if (column === undefined) throw new UsageError(`${name} has no column "${given}"; ${suggest(given, columns)}`);
  return column;
}

const CONVERSIONS = { text: toText, integer: toInteger, real: toReal, any: asSqlValue };

/** A field is looked up as it would have been stored, so the text key '200' is found by the number 200. */
function binder(relation: Relation, given: string, column: string): (where: Where) => SqlValue {
  const type = relation.fields.find(({ name }) => name === column)?.type ?? (column === 'period' ? 'text' : undefined);
  const convert = CONVERSIONS[type ?? 'any'];
  return (where) => {
    const value = convert(where[given]);
    if (value !== undefined) return value;
    throw new UsageError(`${relation.name}: the filter on "${column}" must be ${type ?? 'text, a number'} or null`);
  };
}

function asSqlValue(value: unknown): SqlValue | undefined {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value === 'bigint') return toInteger(value) === undefined ? undefined : value;
  return typeof value === 'string' || value instanceof Uint8Array ? value : undefined;
}
