// A plan as users see it.
import { columnName } from '../check/columns.ts';
import type { Predicate, TableQuery } from '../tables.ts';
import type { Estimator } from './estimate.ts';
import { inputsOf, type Plan, scansOf } from './plan.ts';
import { hasWindows } from './planner.ts';

/** An estimate that is so many times too high or too low is pointed out. */
const FAR_OFF = 10;

export interface Measured {
  readonly rows: number;
  readonly selfMs: number;
  /** A LIMIT had its rows before this had given all of its own. */
  readonly wasStopped: boolean;
}

export interface Explained {
  readonly operator: string;
  readonly detail: string;
  readonly estimatedRows: number;
  /** The rest is there only for a plan that has been run. */
  readonly actualRows?: number;
  /** With that of its inputs. */
  readonly timeMs?: number;
  readonly selfMs?: number;
  /** Set from tenfold. */
  readonly estimateOffBy?: number;
  /** For a join, the side that streams and then the one that is hashed. */
  readonly inputs: readonly Explained[];
}

const isBareOr = ({ node }: Predicate): boolean =>
  node.kind === 'operator' && node.operator === 'or' && node.span.start === node.operands[0].span.start;

const conjunction = (pieces: readonly Predicate[]): string =>
  pieces.map((piece) => (pieces.length > 1 && isBareOr(piece) ? `(${piece.text})` : piece.text)).join(' AND ');

const present = (...parts: (string | false)[]): string => parts.filter(Boolean).join(' ');

function detailOf(plan: Plan, { query, written, time }: TableQuery): string {
  const { text } = written;
  const limit = present(query.limit < Infinity && `${query.limit}`, query.offset > 0 && `offset ${query.offset}`);
  switch (plan.kind) {
    case 'Scan': {
      const { table, alias } = plan.relation;
      const columns = [...(time?.relation === plan.relation ? [time] : []), ...plan.columns];
      return present(
        table,
        alias !== table && alias,
        `[${[...new Set(columns.map(({ column }) => columnName(column)))].join(', ')}]`,
      );
    }
    case 'Filter':
      return conjunction(plan.predicates);
    case 'Join': {
      const kept = scansOf(plan.left).map(({ relation }) => relation);
      const names = kept.sort((a, b) => a.index - b.index).map(({ alias }) => alias);
      return present(plan.isLeft && 'LEFT', conjunction(plan.on), plan.isLeft && `[keeps ${names.join(', ')}]`);
    }
    case 'HashAggregate':
      return present(
        text.calls,
        text.keys && `by ${text.keys}`,
        text.window && `window ${text.window}`,
        text.having && `having ${text.having}`,
        hasWindows(query) &&
          present(query.distinct && 'distinct', text.order && `order by ${text.order}`, limit && `limit ${limit}`),
      );
    case 'Project':
      return query.items.map(({ name }) => name).join(', ');
    case 'Distinct':
      return '';
    case 'Sort':
      return text.order;
    case 'TopK':
      return `${limit} by ${text.order}`;
    case 'Limit':
      return limit;
  }
}

const rounded = (ms: number): number => Math.round(ms * 1000) / 1000;

export function explain(
  plan: Plan,
  query: TableQuery,
  estimator: Estimator,
  measured?: (plan: Plan) => Measured,
): Explained {
  const inputs = inputsOf(plan).map((input) => explain(input, query, estimator, measured));
  const operator = plan.kind !== 'Join' ? plan.kind : plan.isNestedLoop ? 'NestedLoopJoin' : 'HashJoin';
  const planned = { operator, detail: detailOf(plan, query), estimatedRows: Math.round(estimator.rows(plan)) };
  if (!measured) return { ...planned, inputs };
  const { rows, selfMs, wasStopped } = measured(plan);
  const [fewer, more] = [Math.min, Math.max].map((pick) => Math.max(1, pick(rows, planned.estimatedRows)));
  // Neither a LIMIT that stops its inputs early, nor a scan that passes over rows, makes an estimate wrong.
  const mayFallShort = wasStopped || (plan.kind === 'Scan' && Boolean(plan.bounds?.length));
  const isOff = more / fewer >= FAR_OFF && !(rows < planned.estimatedRows && mayFallShort);
  return {
    ...planned,
    actualRows: rows,
    timeMs: rounded(inputs.reduce((sum, { timeMs = 0 }) => sum + timeMs, selfMs)),
    selfMs: rounded(selfMs),
    ...(isOff && { estimateOffBy: Math.round(more / fewer) }),
    inputs,
  };
}

/** A line for each operator, above its inputs. */
export function planLines(step: Explained, indent = ''): string[] {
  const { operator, detail, estimatedRows, actualRows, timeMs = 0, selfMs = 0, estimateOffBy } = step;
  const actual =
    actualRows === undefined ? '' : ` actual=${actualRows}  time=${timeMs.toFixed(2)}ms self=${selfMs.toFixed(2)}ms`;
  const warning = estimateOffBy ? `  <-- estimate off by ${estimateOffBy}x` : '';
  const line = `${indent}${present(operator, detail)}  (rows est=${estimatedRows}${actual})${warning}`;
  return [line, ...step.inputs.flatMap((input) => planLines(input, `${indent}  `))];
}
