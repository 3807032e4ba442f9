// A SELECT over tables: its joins, its `*`, and its conditions in pieces.
import { Mistake, suggest } from '../../grammar/diagnostics.ts';
import type { TableSelect } from '../../grammar/joins.ts';
import type { Expression, Path, Select, SelectItem, Span } from '../../grammar/syntax.ts';
import { aggregateNamed } from '../aggregates/index.ts';
import { equalityKey } from '../ir/any.ts';
import { type Expr, variablesOf } from '../ir/expr.ts';
import { compare } from '../ir/logic.ts';
import {
  keyBetween,
  type Operand,
  type Predicate,
  type Relation,
  type Schema,
  type TableQuery,
  type UsedColumn,
} from '../tables.ts';
import { columnName, TableColumns } from './columns.ts';
import { type ExpressionChecker, TIME } from './expression.ts';
import { folded, Namespace, pathText } from './names.ts';
import { checkQuery, keyMeant, type QueryOptions } from './query.ts';
import { childrenOf } from './source.ts';

/** A set of relations is the bits of one integer. */
const MAX_TABLES = 30;
const MAX_CONDITIONS = 500;

export interface TableOptions extends Omit<QueryOptions, 'inFile' | 'checkConditions'> {
  /** The column that holds the time, or null where rows have only their order. */
  readonly time?: Path | null;
  /** The usual names of such a column, the likeliest first. */
  readonly timeNames: readonly string[];
}

export function sourcesOf({ source, joins }: TableSelect): Select['source'][] {
  const sources = [source, ...joins.map((join) => join.source)];
  if (sources.length <= MAX_TABLES) return sources;
  throw new Mistake(`a query is limited to ${MAX_TABLES} tables`, sources[MAX_TABLES].name.span, 'join fewer');
}

/** `schemas` has one for each of `sourcesOf(select)`. */
export function checkTableQuery(select: TableSelect, schemas: readonly Schema[], options: TableOptions): TableQuery {
  const written = ({ start, end }: Span): string => options.text.slice(start, end).replace(/\s+/g, ' ');
  const aliases = new Namespace();
  const relations = sourcesOf(select).map(({ name, alias }, index): Relation => {
    const { text, span } = alias ?? name;
    aliases.claim(text, 'an earlier table', span, `give it another: ${name.text} AS other`);
    const showsAll = select.items.some(
      ({ expression, table }) => !expression && folded(table?.text ?? text) === folded(text),
    );
    return { index, table: name.text, alias: text, schema: schemas[index], showsAll };
  });
  const { window } = select;
  if (window?.keep) throw new Mistake('only a file keeps windows', window.keep.span, 'remove this');
  const columns = new TableColumns(relations, Boolean(window?.length));
  const items = namedItems(select, relations, columns);
  const shown = items.map(({ expression }) => expression as Expression);
  const calls = callsIn([
    ...shown,
    ...(select.having ? [select.having] : []),
    ...select.orderBy.map(({ expression }) => expression),
  ]);
  const goesByTime = window?.length || calls.some(({ name }) => /^(first|last)$/i.test(name.text));
  const time = goesByTime ? timeColumn(select, relations, columns, options) : undefined;

  const operand = (expr: Expr, node: Expression): Operand => {
    const read = [...variablesOf(expr)].map((name) => (name === TIME ? time : columns.used.get(name)) as UsedColumn);
    return { expr, node, reads: read.reduce((set, { relation }) => set | (1 << relation.index), 0) };
  };
  const predicates = (checker: ExpressionChecker, condition: Expression | null): Predicate[] =>
    piecesOf(condition).map((node) => {
      const text = written(node.span);
      if (node.kind !== 'operator' || node.operator !== '=') return { ...operand(checker.condition(node), node), text };
      const values = checker.compared(node.operands);
      const [a, b] = values.map((value, side) =>
        operand(value.type === 'any' ? equalityKey(value) : value, node.operands[side]),
      );
      return { ...operand(compare('=', values[0], values[1]), node), text, sides: [a, b] };
    });
  let joins: TableQuery['joins'] = [];
  let where: Predicate[] = [];
  const checkConditions = (checker: ExpressionChecker): void => {
    joins = select.joins.map(({ isLeft, on }, before) => {
      const own = 2 << before;
      columns.visible = before + 2;
      const pieces = predicates(checker, on);
      if (pieces.some((piece) => keyBetween(piece, own - 1, own))) return { isLeft, on: pieces };
      const [{ alias: earlier }, { alias }] = relations.slice(before);
      const hint = `for example: ON ${alias}.id = ${earlier}.id; other conditions can follow with AND`;
      throw new Mistake(`a join needs an equality between "${alias}" and the tables before it`, on.span, hint);
    });
    where = predicates(checker, select.where);
  };
  const expanded = { ...select, items, where: null };
  const query = checkQuery(expanded, columns, { ...options, inFile: false, checkConditions });

  const keys = select.groupBy.map((node) => keyMeant(expanded, node));
  const listed = (nodes: readonly Expression[]): string =>
    [...new Set(nodes.map(({ span }) => written(span)))].join(', ');
  const hops = [window?.length, window?.step].flatMap((duration) => (duration ? written(duration.span) : []));
  const text = {
    keys: listed(keys),
    calls: listed(calls),
    having: select.having ? written(select.having.span) : '',
    window: window ? hops.join(' every ') || 'all' : '',
    order: select.orderBy
      .map(({ expression, descending }) => written(expression.span) + (descending ? ' DESC' : ''))
      .join(', '),
  };
  const columnAt = (node: Expression): UsedColumn | undefined => {
    const [found, ...others] = node.kind === 'path' ? columns.find(node.path) : [];
    return columns.bySpan.get(node.span) ?? (found && others.length === 0 ? columns.use(found, node.span) : undefined);
  };
  return {
    query,
    relations,
    joins,
    where,
    columns: columns.used,
    time,
    columnAt,
    written: { items: shown, keys, text },
  };
}

function piecesOf(condition: Expression | null): Expression[] {
  const pieces: Expression[] = [];
  for (const pending = condition ? [condition] : []; pending.length > 0;) {
    const node = pending.pop() as Expression;
    if (node.kind === 'operator' && node.operator === 'and') pending.push(...node.operands.toReversed());
    else if (pieces.push(node) > MAX_CONDITIONS)
      throw new Mistake(`a clause is limited to ${MAX_CONDITIONS} conditions`, node.span, 'NOT IN can stand for many');
  }
  return pieces;
}

function callsIn(roots: readonly Expression[]): (Expression & { kind: 'call' })[] {
  const nodes = [...roots];
  for (const node of nodes) for (const child of childrenOf(node)) nodes.push(child);
  return nodes
    .filter((node) => node.kind === 'call')
    .filter(({ name }) => aggregateNamed(name.text.toLowerCase()))
    .sort((a, b) => a.span.start - b.span.start);
}

/** Spells out each `*`. A column is shown under its own name, and with its table's where two would have the same. */
function namedItems({ items }: TableSelect, relations: readonly Relation[], columns: TableColumns): SelectItem[] {
  const all = items.flatMap(({ expression, table, alias, span }): SelectItem[] => {
    if (expression) return [{ expression, alias, span }];
    return (table ? [columns.relationNamed(table)] : relations).flatMap((relation) =>
      relation.schema.columns.map(({ path }) => ({
        expression: { kind: 'path', path: [relation.alias, ...path], span: { ...span } },
        alias: null,
        span,
      })),
    );
  });
  const found = all.map(({ expression, alias }) => {
    const matches = expression?.kind === 'path' && !alias ? columns.find(expression.path) : [];
    return matches.length === 1 ? matches[0] : undefined;
  });
  const uses = new Map<string | undefined, number>();
  all.forEach(({ alias }, index) => {
    const name = found[index] ? columnName(found[index].column) : alias?.text;
    uses.set(name, (uses.get(name) ?? 0) + 1);
  });
  return all.map((item, index) => {
    const one = found[index];
    if (!one) return item;
    const name = columnName(one.column);
    return { ...item, alias: { text: uses.get(name) === 1 ? name : columns.labelOf(one), span: item.span } };
  });
}

function timeColumn(
  { window, span }: TableSelect,
  relations: readonly Relation[],
  columns: TableColumns,
  { time, timeNames }: TableOptions,
): UsedColumn | undefined {
  const place = window?.span ?? span;
  const among = (names: (relation: Relation) => readonly string[]): ReturnType<TableColumns['find']> =>
    relations.flatMap((relation) => names(relation).flatMap((name) => columns.find([name], [relation])));
  const likely = among(({ schema }) => schema.times ?? []);
  if (time) {
    const found = columns.find(time);
    if (found.length === 1) return columns.use(found[0], place);
    const names = (found.length > 0 ? found : among(({ schema }) => schema.columns.map(columnName))).map((one) =>
      columns.labelOf(one),
    );
    const fault = found.length > 0 ? 'is ambiguous' : 'is not a column';
    throw new Mistake(`the time "${pathText(time)}" ${fault}`, place, suggest(pathText(time), names));
  }
  const found =
    time === null ? undefined : (among(() => timeNames).at(0) ?? (likely.length === 1 ? likely[0] : undefined));
  if (found || !window?.length) return found && columns.use(found, place);
  const choices = likely.map((one) => `--time ${columns.labelOf(one)}`).join(' or ');
  const fault = likely.length > 1 ? 'several columns look like one' : 'none is known to hold one';
  throw new Mistake(
    `a window needs a column with the time, and ${fault}`,
    place,
    `name it with ${choices || '--time'}`,
  );
}
