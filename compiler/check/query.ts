// A SELECT: its names resolved, its expressions typed, and its aggregates taken out of them.
import { Mistake } from '../../grammar/diagnostics.ts';
import type * as Syntax from '../../grammar/syntax.ts';
import { canonical, sortKeys } from '../ir/any.ts';
import { type Expr, isLiteral } from '../ir/expr.ts';
import type { Item, Query } from '../query.ts';
import type { Zone } from '../values/zone.ts';
import { positiveSeconds, wholeNumber } from './amounts.ts';
import { type ExpressionChecker, OPTIONAL_TIME_IN_SECONDS, TIME_IN_SECONDS } from './expression.ts';
import { Groups, hasAggregate, sameExpression } from './groups.ts';
import { folded, Namespace, pathText } from './names.ts';
import { EventScope, type Source } from './source.ts';
import { checkWindow } from './window.ts';

const MAX_ITEMS = 500;

export const WINDOW_COLUMNS = ['window_start', 'window_end'];

export interface QueryOptions {
  /** The text that the spans are in. */
  readonly text: string;
  /** Whether it has to run as SQL too. */
  readonly inFile: boolean;
  /** The relative error that a percentile may have. */
  readonly accuracy: number;
  readonly zone: Zone;
  /** For conditions that are kept apart from the query, as those of tables are for the planner. */
  readonly checkConditions?: (checker: ExpressionChecker) => void;
}

export function checkQuery(select: Syntax.Select, source: Source, options: QueryOptions): Query {
  const { window, having, orderBy, items: list } = select;
  const written = ({ start, end }: Syntax.Span): string => options.text.slice(start, end).replace(/\s+/g, ' ');
  const { tables } = source;
  // The columns that a table's `*` stands for have its span, and count as one.
  const entries = [...new Map(list.map((item) => [item.span, item])).values()];
  const longest = [entries, select.groupBy, orderBy.map(({ expression }) => expression)].find(
    (all) => all.length > MAX_ITEMS,
  );
  if (longest) throw new Mistake(`a list is limited to ${MAX_ITEMS} entries`, longest[MAX_ITEMS].span, 'ask for fewer');
  const shown = [...list.map(({ expression }) => expression), ...orderBy.map(({ expression }) => expression)];
  const isGrouped = select.groupBy.length > 0 || having !== null || shown.some((node) => node && hasAggregate(node));
  checkShape(select, isGrouped, options);

  const time = options.inFile || window?.length ? TIME_IN_SECONDS : OPTIONAL_TIME_IN_SECONDS;
  const events = new EventScope(source, select.source, {
    time: isGrouped && !tables ? time : undefined,
    printsReals: !options.inFile,
    zone: options.zone,
  });
  const where = select.where && events.checker(undefined, true).condition(select.where);
  options.checkConditions?.(events.checker(undefined, true));
  const groupBy = select.groupBy.map((node) => keyMeant(select, node));
  const groups = isGrouped ? new Groups(events, groupBy, options.accuracy) : undefined;
  const aliases = list.flatMap(({ alias }) => (alias ? [alias.text] : []));
  const checker = (useAliases: boolean): ExpressionChecker => {
    const aliased = (node: Syntax.Expression): Expr | undefined => {
      const meant = useAliases && node.kind === 'path' ? itemMeant(select, node) : undefined;
      return meant && checker(false).any(meant);
    };
    return groups ? groups.checker(aliased, useAliases ? aliases : undefined) : events.checker(aliased);
  };

  const names = new Namespace();
  if (window?.length) for (const name of WINDOW_COLUMNS) names.claim(name, 'a column that every window has');
  const items = list.map(({ expression, alias, span }): Item => {
    if (!expression) return events.wholeEvent(span);
    const name =
      alias?.text ?? (expression.kind === 'path' ? pathText(events.unqualified(expression.path)) : written(span));
    const expr = checker(false).any(expression);
    // The names of a table's columns may differ only in case.
    if (!tables || alias?.span !== span)
      names.claim(name, 'an earlier column', alias?.span ?? span, alias ? 'choose another name' : 'name it with AS');
    const shows = groups ? groups.shownBy(expr) : events.inputOf(expr);
    return { name, span, shows, expr: select.distinct && expr.type === 'any' ? canonical(expr) : expr };
  });
  // Only now, since a misspelt aggregate is the likelier mistake.
  if (window && !isGrouped)
    throw new Mistake('a window needs an aggregate or GROUP BY', window.span, 'for example: SELECT count(*) AS n');
  const filter = having && checker(true).condition(having);
  const order = orderBy.flatMap(({ expression, descending }) => {
    const meant = itemMeant(select, expression);
    const isShown = (node: Syntax.Expression | null): boolean =>
      !node || sameExpression(node, meant ?? expression, (path) => events.unqualified(path));
    if (select.distinct && !list.some((item) => isShown(item.expression)))
      throw new Mistake('with DISTINCT, ORDER BY takes only what is selected', expression.span, 'select it too');
    const expr = checker(!meant).any(meant ?? expression);
    return isLiteral(expr, null) ? [] : sortKeys(expr).map((key) => ({ expr: key, descending }));
  });
  return {
    definition: written(select.span),
    from: { name: select.source.name.text, span: select.source.name.span },
    zone: options.zone,
    ...events.finish(),
    where,
    isGrouped,
    keys: groups?.keys ?? [],
    calls: groups?.calls ?? [],
    items,
    having: filter,
    distinct: select.distinct,
    order,
    limit: select.limit ? wholeNumber(select.limit, 0) : Infinity,
    offset: select.offset ? wholeNumber(select.offset, 0) : 0,
    window: window && checkWindow(window, options.zone),
    keep: positiveSeconds(window?.keep?.duration ?? null),
  };
}

function checkShape({ window, items, span }: Syntax.Select, isGrouped: boolean, { inFile }: QueryOptions): void {
  const star = items.find(({ expression }) => !expression);
  if (star && (isGrouped || window))
    throw new Mistake('a group keeps no whole events, so it has no *', star.span, 'name its keys and aggregates');
  if (inFile && !window) {
    const end = { start: span.end, end: span.end };
    throw new Mistake('a query that is kept current needs a WINDOW', end, 'add WINDOW TUMBLING 5m, or WINDOW ALL');
  }
  if (window?.keep && !window.length)
    throw new Mistake('WINDOW ALL never ends, so it cannot expire', window.keep.span, 'remove this');
}

export function keyMeant(select: Syntax.Select, node: Syntax.Expression): Syntax.Expression {
  const meant = itemMeant(select, node, (item) => !hasAggregate(item)) ?? node;
  if (meant !== node && hasAggregate(meant))
    throw new Mistake('this column is an aggregate, so it cannot be a key', node.span, 'group by the other columns');
  return meant;
}

/** The selected expression that a position or an AS name stands for. */
function itemMeant(
  { items }: Syntax.Select,
  node: Syntax.Expression,
  fits: (meant: Syntax.Expression) => boolean = () => true,
): Syntax.Expression | undefined {
  if (node.kind === 'path') {
    if (node.path.length > 1) return undefined;
    const name = pathText(node.path);
    const named = items.filter(({ alias }) => alias && folded(alias.text) === folded(name));
    const meant = (named.find(({ alias }) => alias?.text === name) ?? named.at(0))?.expression;
    return meant && fits(meant) ? meant : undefined;
  }
  if (node.kind === 'text')
    throw new Mistake('this is text, so it is the same for every row', node.span, `for a field, write "${node.value}"`);
  if (node.kind !== 'number') return undefined;
  const position = Number(node.digits);
  const meant = items.slice(0, position).every(({ expression }) => expression) && items[position - 1]?.expression;
  if (meant) return meant;
  throw new Mistake(`no selected expression has the position ${node.digits}`, node.span, 'name the column instead');
}
