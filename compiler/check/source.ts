// What a query's paths lead to: the fields of a declared stream, or whatever the events have.
import { Mistake } from '../../grammar/diagnostics.ts';
import type { Expression, Path, Select, Span } from '../../grammar/syntax.ts';
import { type Expr, variable } from '../ir/expr.ts';
import type { InputField } from '../policy.ts';
import type { Item, Query } from '../query.ts';
import type { Zone } from '../values/zone.ts';
import { ExpressionChecker, type Hooks, OPTIONAL_TIME_IN_SECONDS, TIME } from './expression.ts';
import { declared, folded, pathText } from './names.ts';
import { isTimeTest } from './time-test.ts';

const MAX_PATHS = 500;

/** The variable `ts` is the event's time, so the field needs a name that no path has. */
const TS_AS_FIELD = `${TIME}\0`;

export interface Source {
  readonly inputs: readonly InputField[];
  reference(path: Path, span: Span, nesting: number): Expr;
  /** Only tables have these. */
  readonly tables?: {
    /** One spelling for all paths that lead to the same column. */
    identify(path: Path): Path;
    /** The column of booleans that an expression is, if it is one. */
    truthsIn(expr: Expr): InputField | undefined;
    holdsTimes(expr: Expr): boolean;
    /** Whether `window_start` is one of their columns, and does not come from WINDOW. */
    readonly ownWindows: boolean;
  };
}

/** A stream that nobody declared. Each path that is named becomes an input that may hold anything. */
export class OpenSource implements Source {
  private readonly byName = new Map<string, InputField>();

  get inputs(): InputField[] {
    return [...this.byName.values()];
  }

  reference(path: Path, span: Span): Expr {
    const text = pathText(path);
    const { name } = declared({ text: text === TIME ? TS_AS_FIELD : text, span });
    const known = this.byName.get(name);
    if (!known && this.byName.size === MAX_PATHS)
      throw new Mistake(`a stream is limited to ${MAX_PATHS} fields`, span, 'read fewer');
    // The readers also look for `a.b` under the name "a.b", so the longer path serves both spellings.
    if (!known || known.path.length < path.length)
      this.byName.set(name, { name, span, path, role: 'field', type: 'any', required: false, optional: true });
    return variable(name, 'any', true);
  }
}

/** One query's expressions over an event, and what they read of it. */
export class EventScope {
  /** For each input of type `any`, the references to it that have not been read as numbers. */
  private readonly references = new Map<string, Set<Expr>>();
  /** For each that has, whether WHERE did so. */
  private readonly asNumbers = new Map<string, boolean>();

  constructor(
    readonly source: Source,
    private readonly from: Select['source'],
    /** Without a `time`, `ts` is a field like any other. */
    private readonly options: { readonly time: Expr | undefined; readonly printsReals: boolean; readonly zone: Zone },
  ) {}

  /** What every expression of the query is checked with. */
  hooks(over: Hooks['overTables']): Hooks {
    const { printsReals, zone } = this.options;
    const { tables } = this.source;
    return { inSelect: true, printsReals, zone, overTables: tables && over, holdsTimes: tables?.holdsTimes };
  }

  checker(intercept?: Hooks['intercept'], inWhere = false): ExpressionChecker {
    return new ExpressionChecker((path, span, nesting) => this.reference(path, span, nesting), 0, {
      intercept: (node) => intercept?.(node) ?? this.timeTest(node),
      ...this.hooks('rows'),
      onNumber: (expr) => this.readAsNumber(expr, inWhere),
    });
  }

  /** Even where a stream's `ts` is a field like any other, it meets ISO text as the event's time. */
  private timeTest(node: Expression): Expr | undefined {
    if (this.options.time || this.source.tables) return undefined;
    if (!isTimeTest(node, (path) => folded(pathText(this.unqualified(path))) === TIME)) return undefined;
    return new ExpressionChecker(() => OPTIONAL_TIME_IN_SECONDS, 0, this.hooks('rows')).any(node);
  }

  /** Without the stream's name or alias before it. A table's column has one spelling, with its table. */
  unqualified(path: Path): Path {
    if (this.source.tables) return this.source.tables.identify(path);
    const [head, ...rest] = path;
    const { text } = this.from.alias ?? this.from.name;
    return typeof rest[0] === 'string' && folded(String(head)) === folded(text) ? rest : path;
  }

  private reference(qualified: Path, span: Span, nesting: number): Expr {
    const path = this.unqualified(qualified);
    if (this.options.time && folded(pathText(path)) === TIME) return this.options.time;
    const expr = this.source.reference(path, span, nesting);
    if (expr.kind === 'variable' && expr.type === 'any')
      this.references.set(expr.name, (this.references.get(expr.name) ?? new Set<Expr>()).add(expr));
    return expr;
  }

  private readAsNumber(expr: Expr, inWhere: boolean): void {
    for (const origin of originsOf(expr)) this.references.get(origin.name)?.delete(origin);
    this.mayDrift(expr, inWhere);
  }

  /** Has text in it counted, since it is read as a number sooner or later. */
  mayDrift(expr: Expr, inWhere = false): void {
    for (const { name } of originsOf(expr)) this.asNumbers.set(name, inWhere || this.asNumbers.get(name) === true);
  }

  /** The input that an expression is, if it is one of type `any` or of booleans. */
  inputOf(expr: Expr): InputField | undefined {
    if (expr.kind !== 'variable' || expr.type !== 'any') return this.source.tables?.truthsIn(expr);
    return this.source.inputs.find(({ name }) => name === expr.name);
  }

  wholeEvent(span: Span): Item {
    const expr = this.reference([], span, 0);
    return { name: '*', span, expr, shows: this.inputOf(expr) };
  }

  /** Complete only once every expression has been checked. */
  finish(): Pick<Query, 'inputs' | 'drifting'> {
    const inputs = this.source.inputs
      .filter(({ name, type }) => type !== 'any' || this.references.has(name))
      .map((input) => (this.references.get(input.name)?.size === 0 ? { ...input, numeric: true } : input));
    const drifting = inputs.flatMap((input) => {
      const inWhere = this.asNumbers.get(input.name);
      return inWhere === undefined ? [] : [{ input, inWhere }];
    });
    return { inputs, drifting };
  }
}

const mayBeText = ({ type, kind }: Expr): boolean => type === 'any' || (type === 'text' && kind === 'variable');

/** A value of type `any` is a variable's, or is chosen from among others of that type and columns of text. */
export function originsOf(root: Expr): (Expr & { kind: 'variable' })[] {
  const reached = new Set([root].filter(mayBeText));
  for (const expr of reached)
    if (expr.kind === 'apply') for (const operand of expr.operands.filter(mayBeText)) reached.add(operand);
  return [...reached].filter((expr) => expr.kind === 'variable');
}

export function childrenOf(node: Expression): readonly Expression[] {
  switch (node.kind) {
    case 'operator':
      return node.operands;
    case 'call':
      return node.filter ? [...node.operands, node.filter] : node.operands;
    case 'cast':
      return [node.operand];
    case 'case':
      return [node.subject, ...node.branches.flatMap(({ when, then }) => [when, then]), node.otherwise].filter(
        (child) => child !== null,
      );
    default:
      return [];
  }
}
