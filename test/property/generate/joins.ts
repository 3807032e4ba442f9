// Small tables with NULLs, duplicates and awkward values, and queries that join them.
import fc from 'fast-check';
import { settled } from '../../reference/inputs.ts';
import type { Expr, Query, Value } from '../../reference/model.ts';
import type { Join, Table } from '../../reference/tables.ts';
import { choice, oneOf, pick, sometimes, upTo, type Drawn } from './choices.ts';
import { expressionOf, shape, type Reference, type Scope } from './expressions.ts';
import { printOperand, printQuery } from './print.ts';
import { queryDraft, queryOf } from './queries.ts';
import { INTEGERS, REALS, TEXTS } from './values.ts';

const START = 1_750_000_000n;

const COLUMNS: Record<string, [Table['types'][string], Value[]]> = {
  k: ['integer', [1n, 2n, null, 3n, 1n, 2n, 0n, -1n]],
  t: ['text', ['a', 'b', null, '', '1', '2', '01', 'a', 'é😀 and a longer tail']],
  wide: ['integer', [1n, null, 2n ** 53n + 1n, 2n ** 53n, ...INTEGERS]],
  r: ['real', [1, 2, null, 0.5, 2 ** 53, ...REALS]],
  word: ['text', [null, ...TEXTS]],
  flag: ['boolean', [1n, 0n, null]],
  ts: ['integer', [0n, 5n, 61n, 59n, 3600n, 90_000n].map((seconds) => START + seconds)],
  mixed: ['any', [1n, '1', 'a', null, 2n, '01', 0.5, '0.5', 2n ** 53n + 1n, '9007199254740993', 'n/a', 0.1 + 0.2]],
};

/** The columns of an earlier and a later table that can be set equal. */
const KEYS = [
  'k k',
  'k k',
  'k k',
  't t',
  't t',
  'wide wide',
  'r k',
  'wide r',
  'r r',
  'flag flag',
  'mixed mixed',
  'mixed t',
  't k',
  'k mixed',
];

const tableDraft = fc.record({
  rows: fc.oneof({ arbitrary: upTo(1, choice), weight: 1 }, { arbitrary: upTo(8, choice, 3), weight: 6 }),
  isLeft: oneOf(false, true),
  keys: upTo(2, fc.record({ pair: choice, other: choice, form: choice }), 1).map((keys) =>
    keys[0].form % 3 ? keys.slice(0, 1) : keys,
  ),
  also: sometimes(30, shape),
});

const operation = (operator: string, type: Expr['type'], ...operands: Expr[]): Expr => ({
  kind: 'operation',
  operator,
  type,
  operands,
});

const all = (pieces: Expr[]): Expr => pieces.reduce((a, b) => operation('and', 'boolean', a, b));

const columnOf = (table: number, column: string): Reference => ({
  name: `t${table}.${column}`,
  type: COLUMNS[column][0],
  spelling: `t${table}.${column}`,
});

function equality({ pair, other, form }: Drawn<typeof tableDraft>['keys'][number], table: number): Expr {
  const [earlier, own] = pick(KEYS, pair).split(' ');
  let sides = [columnOf(other % table, earlier), columnOf(table, own)].map((column): Expr => ({
    kind: 'field',
    ...column,
  }));
  // Columns of text and of numbers are equal where their texts are.
  if (new Set(sides.map(({ type }) => (type === 'real' ? 'integer' : type))).size > 1 && own !== 't')
    sides = sides.map((side) => ({ ...side, type: 'any' }));
  const one: Expr = { kind: 'literal', type: 'integer', value: 1n };
  const second: Expr = { kind: 'field', ...columnOf((other >> 4) % table, 'k') };
  if (earlier === 'k' && own === 'k' && form % 4 === 1) sides[0] = operation('coalesce', 'integer', sides[0], one);
  if (earlier === 'k' && own === 'k' && form % 8 === 2) sides[0] = operation('-', 'integer', sides[0], second);
  if (own === 't' && form % 4 === 1) sides[1] = operation('lower', 'text', sides[1]);
  return operation('=', 'boolean', ...(form & 16 ? sides.toReversed() : sides));
}

/** The dialect gives such columns the rules of fields without a type, which the expressions' types do not foresee. */
function mixesColumns(expr: Expr | undefined): boolean {
  if (expr?.kind !== 'operation') return false;
  const types = expr.operands.flatMap((part) => (part.kind === 'field' && /^t\d/.test(part.name) ? part.type : []));
  return (
    (types.includes('any') && types.some((type) => type === 'integer' || type === 'real')) ||
    expr.operands.some(mixesColumns)
  );
}

export interface JoinCase {
  tables: Table[];
  joins: Join[];
  query: Query;
  sql: string;
  /** Whether the rows have one right order. */
  isOrdered: boolean;
}

const caseDraft = fc.record({
  tables: upTo(4, tableDraft, 1),
  query: queryDraft,
  hasWindow: oneOf(false, false, false, true),
  hasMixed: oneOf(false, false, true),
  /** Pieces of WHERE, each on the columns of one table. */
  filters: upTo(2, fc.record({ table: choice, shape: sometimes(60, shape), form: choice })),
});

function caseOf(draft: Drawn<typeof caseDraft>): JoinCase | undefined {
  const columns = Object.keys(COLUMNS);
  const tables = draft.tables.map(({ rows }, at): Table => ({
    name: `t${at}`,
    types: Object.fromEntries(columns.map((column) => [column, COLUMNS[column][0]])),
    rows: rows.map((drawn) =>
      Object.fromEntries(
        columns.map((column, place) => [
          column,
          pick(COLUMNS[column][1], Math.floor((drawn * 7919 ** (place % 3)) / (place + 1))),
        ]),
      ),
    ),
  }));
  const usable = columns.filter((column) => column !== 'ts' && (draft.hasMixed || column !== 'mixed'));
  const scopeOf = (from: number, to: number): Scope => ({
    fields: tables.slice(from, to).flatMap((_, at) => usable.map((column) => columnOf(from + at, column))),
    logarithms: false,
    printsReals: true,
  });
  const extras = draft.tables.map(
    ({ also }, at) => also && expressionOf('boolean', also, scopeOf(also.choice % (at + 1), at + 1)),
  );
  const joins = draft.tables.slice(1).map(({ isLeft, keys }, before): Join => {
    const [at, extra] = [before + 1, extras[before + 1]];
    return { table: tables[at], isLeft, on: all([...keys.map((key) => equality(key, at)), ...(extra ? [extra] : [])]) };
  });
  const query = queryOf(
    { ...draft.query, sourceAlias: undefined, keep: undefined },
    'q',
    scopeOf(0, tables.length),
    !draft.hasWindow,
  );
  const filters = draft.filters.map(({ table, shape: drawn, form }) => {
    const at = table % tables.length;
    const isNull = operation('is null', 'boolean', { kind: 'field', ...columnOf(at, 'k') });
    return drawn
      ? expressionOf('boolean', drawn, scopeOf(at, at + 1))
      : form % 2
        ? operation('not', 'boolean', isNull)
        : isNull;
  });
  if (filters.length > 0) query.where = all([...filters, ...(query.where ? [query.where] : [])]);

  const { items, keys, calls, orderBy } = query;
  const exprs = [
    query.where,
    ...extras,
    ...[...items, ...keys, ...orderBy].map(({ expr }) => expr),
    ...calls.flatMap(({ operand, filter }) => [operand, filter]),
  ];
  // The order of a join's rows is the planner's to choose.
  const goesByOrder = joins.length > 0 && calls.some(({ aggregate }) => /first|last/.test(aggregate));
  if (goesByOrder || exprs.some(mixesColumns)) return undefined;
  const isAnyOrder = joins.length > 0 && keys.length + calls.length === 0;
  const isOrdered = !isAnyOrder || orderBy.length > 0 || query.limit !== undefined || query.offset !== undefined;
  if (isAnyOrder && isOrdered)
    orderBy.push(...items.map(({ expr }, at) => ({ expr, descending: false, spelling: String(at + 1) })));
  // A column without AS is named without its table.
  for (const item of items) item.isAliased = true;
  const written = joins.map(
    ({ table, isLeft, on }) => `${isLeft ? 'LEFT ' : ''}JOIN ${table.name} ON ${printOperand(on)}`,
  );
  for (const row of tables.flatMap(({ rows }) => rows)) row.mixed = settled(row.mixed);
  return {
    tables,
    joins,
    query,
    isOrdered,
    sql: printQuery({ ...query, sourceAlias: ['t0', ...written].join(' ') }, 't0'),
  };
}

export const joinCases = caseDraft.map(caseOf).filter((drawn) => drawn !== undefined);
