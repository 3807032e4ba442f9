// What the paths of a query over tables lead to.
import { Mistake, nearest, suggest } from '../../grammar/diagnostics.ts';
import type { Name, Path, Span } from '../../grammar/syntax.ts';
import { convert } from '../ir/convert.ts';
import { type Expr, variable } from '../ir/expr.ts';
import type { InputField } from '../policy.ts';
import type { Column, Relation, Schema, UsedColumn } from '../tables.ts';
import { OPTIONAL_TIME_IN_SECONDS, TIME } from './expression.ts';
import { folded, pathText } from './names.ts';
import type { Source } from './source.ts';

const MOST_SUGGESTED = 12;

type Found = Pick<UsedColumn, 'relation' | 'column'>;

/** Case matters only where it tells two apart. */
function named<T>(all: readonly T[], name: string, nameOf: (one: T) => string): T[] {
  const exact = all.filter((one) => nameOf(one) === name);
  return exact.length > 0 ? exact : all.filter((one) => folded(nameOf(one)) === folded(name));
}

export const columnName = ({ path }: Column): string => pathText(path);

const byFoldedName = new WeakMap<Schema, Map<string, Column[]>>();

function columnsNamed(schema: Schema, name: string): Column[] {
  let index = byFoldedName.get(schema);
  if (!index) {
    byFoldedName.set(schema, (index = new Map<string, Column[]>()));
    for (const column of schema.columns) {
      const key = folded(columnName(column));
      index.set(key, [...(index.get(key) ?? []), column]);
    }
  }
  return named(index.get(folded(name)) ?? [], name, columnName);
}

function columnsAt(schema: Schema, path: Path): Column[] {
  const flat = columnsNamed(schema, pathText(path));
  if (flat.length > 0 || path.length === 1) return flat;
  const [outer] = columnsNamed(schema, String(path[0]));
  const nested = schema.nested?.(outer ? [...outer.path, ...path.slice(1)] : path);
  return nested ? [nested] : [];
}

export class TableColumns implements Source {
  readonly inputs: InputField[] = [];
  readonly used = new Map<string, UsedColumn>();
  readonly bySpan = new Map<Span, UsedColumn>();
  readonly tables: NonNullable<Source['tables']>;
  /** An ON sees only the tables up to its own. */
  visible: number;
  private readonly truths = new Map<Expr, InputField>();

  constructor(
    private readonly relations: readonly Relation[],
    private readonly hasWindows: boolean,
  ) {
    this.visible = relations.length;
    this.tables = {
      identify: (path) => {
        const [found, ...others] = this.find(path);
        return found && others.length === 0 && !this.isTime(path) ? [found.relation.alias, ...found.column.path] : path;
      },
      truthsIn: (expr) => this.truths.get(expr),
      holdsTimes: (expr) => {
        const used = expr.kind === 'variable' ? this.used.get(expr.name) : undefined;
        return used?.relation.schema.times?.includes(columnName(used.column)) ?? false;
      },
      ownWindows: !hasWindows,
    };
  }

  /** With windows in time, a bare `ts` is that time in seconds, as in a stream. With its table's name it is a column. */
  private isTime(path: Path): boolean {
    return this.hasWindows && folded(pathText(path)) === TIME;
  }

  find(path: Path, relations = this.relations.slice(0, this.visible)): Found[] {
    const within = (some: readonly Relation[], inner: Path): Found[] =>
      some.flatMap((relation) => columnsAt(relation.schema, inner).map((column) => ({ relation, column })));
    const [head, ...rest] = path;
    const qualified =
      typeof rest[0] === 'string'
        ? within(
            named(relations, String(head), ({ alias }) => alias),
            rest,
          )
        : [];
    return qualified.length > 0 ? qualified : within(relations, path);
  }

  relationNamed({ text, span }: Name): Relation {
    const [relation] = named(this.relations, text, ({ alias }) => alias);
    if (relation) return relation;
    const [renamed] = named(this.relations, text, ({ table }) => table);
    const aliases = this.relations.map(({ alias }) => alias);
    const hint = renamed ? `this query calls it "${renamed.alias}"` : suggest(text, aliases);
    throw new Mistake(`unknown table "${text}"`, span, hint);
  }

  labelOf({ relation, column }: Found): string {
    return this.relations.length > 1 ? `${relation.alias}.${columnName(column)}` : columnName(column);
  }

  use(found: Found, span: Span): UsedColumn {
    const { relation, column } = found;
    const name = `${relation.index}.${columnName(column)}`;
    let used = this.used.get(name);
    if (used) return used;
    this.used.set(name, (used = { name, label: this.labelOf(found), relation, column }));
    const type = column.type === 'boolean' ? 'integer' : column.type;
    this.inputs.push({ name, span, path: [used.label], role: 'field', type, required: false, optional: true });
    return used;
  }

  resolve(path: Path, span: Span): Found {
    const found = this.find(path);
    if (found.length === 1) return found[0];
    if (found.length === 0) throw this.unknown(path, span);
    const choices = found.map((one) => this.labelOf(one)).join(' or ');
    throw new Mistake(`the column "${pathText(path)}" is ambiguous`, span, `write ${choices}`);
  }

  reference(path: Path, span: Span): Expr {
    if (this.isTime(path)) return OPTIONAL_TIME_IN_SECONDS;
    const used = this.use(this.resolve(path, span), span);
    this.bySpan.set(span, used);
    if (used.column.type !== 'boolean') return variable(used.name, used.column.type, true);
    const truth = convert(variable(used.name, 'integer', true), 'boolean');
    this.truths.set(truth, this.inputs.find(({ name }) => name === used.name) as InputField);
    return truth;
  }

  private unknown(path: Path, span: Span): Mistake {
    const [later] = this.find(path, [...this.relations]);
    if (later) {
      const hint = 'an ON sees its own table and those before it; move this to a later ON, or to WHERE';
      return new Mistake(`"${later.relation.alias}" has not been joined yet`, span, hint);
    }
    const all = (relations: readonly Relation[]): Found[] =>
      relations.flatMap((relation) => relation.schema.columns.map((column) => ({ relation, column })));
    const head = String(path[0]);
    const isColumn = all(this.relations).some(({ column }) => folded(String(column.path[0])) === folded(head));
    const isAlias = named(this.relations, head, ({ alias }) => alias).length > 0;
    const isQualified = typeof path[1] === 'string' && (isAlias || !isColumn);
    const meant = isQualified ? [this.relationNamed({ text: head, span })] : this.relations;
    const name = pathText(isQualified ? path.slice(1) : path);
    const names = [...new Set(all(meant).map(({ column }) => columnName(column)))];
    const elsewhere = isQualified ? this.find(path.slice(1)).at(0) : undefined;
    const close = elsewhere ? this.labelOf(elsewhere) : nearest(name, names);
    const listed = `${names.slice(0, MOST_SUGGESTED).join(', ')}${names.length > MOST_SUGGESTED ? ', ...' : ''}`;
    const otherwise = names.length > 0 ? `choose from ${listed}, or put text in single quotes` : 'it has no columns';
    const place = meant.length === 1 ? ` in ${meant[0].schema.description}` : '';
    return new Mistake(`unknown column "${name}"${place}`, span, close ? `did you mean "${close}"?` : otherwise);
  }
}
