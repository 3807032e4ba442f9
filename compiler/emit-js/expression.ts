import { countUses, type Expr, fillTemplate, type Literal, type Type } from '../ir/expr.ts';
import type { Row, Table } from '../ir/program.ts';
import { ABSENT, rowLayout, type Shelf } from './contract.ts';

/** The lines of one function, and the names in it. Users' names only ever appear as string literals. */
export class JsFunction {
  readonly lines: string[] = [];
  /** The JavaScript for each of the program's variables. */
  variables = new Map<string, string>();
  private depth = 1;
  private count = 0;

  constructor(readonly tableName: (table: Table) => string) {}

  line(text: string): void {
    this.lines.push(`${'  '.repeat(this.depth)}${text}`);
  }

  block(head: string, body: () => void): void {
    this.line(`${head} {`);
    this.depth++;
    body();
    this.depth--;
    this.line('}');
  }

  constant(label: string | undefined, value: string): string {
    const name = `${label?.replace(/[^A-Za-z]/g, '') || 'part'}_${++this.count}`;
    this.line(`const ${name} = ${value};`);
    return name;
  }

  /** Finds a row in memory, loading it if need be. It may turn out to be absent. */
  find({ table, key }: Row, scope: JsScope): JsRow {
    const name = this.tableName(table);
    if (table.kind === 'single') return new JsRow(this, table, '0');
    key.map((part) => scope.value(part)).forEach((part, index) => this.line(`${name}.sought[${index}] = ${part};`));
    return new JsRow(this, table, this.constant('row', `${name}.find()`));
  }
}

export class JsRow {
  private readonly cells = new Map<string, string>();
  readonly state: string;
  readonly exists: string;

  constructor(code: JsFunction, table: Table, row: string) {
    const name = code.tableName(table);
    const { places, widths } = rowLayout(table);
    const starts = new Map<Shelf, string>();
    for (const { column, shelf, offset } of places) {
      if (!starts.has(shelf))
        starts.set(shelf, row === '0' ? '' : `${code.constant('at', `${row} * ${widths[shelf]}`)} + `);
      this.cells.set(column.name, `${name}.${shelf}[${starts.get(shelf)}${offset}]`);
    }
    this.state = `${name}.states[${row}]`;
    this.exists = table.kind === 'single' ? 'true' : `${this.state} !== ${ABSENT}`;
  }

  cell(name: string): string {
    return this.cells.get(name) as string;
  }
}

/** Prints the expressions of one step. A part that is used twice becomes a constant, in the block that first needs it. */
export class JsScope {
  private readonly uses: Map<Expr, number>;
  private readonly printed = new Map<Expr, string>();

  constructor(
    private readonly code: JsFunction,
    roots: readonly Expr[],
    private readonly row?: JsRow,
  ) {
    this.uses = countUses(roots, ({ js = '' }) => js);
  }

  value(expr: Expr): string {
    const known = this.printed.get(expr);
    if (known !== undefined) return known;
    const js = this.print(expr, false);
    const isShared = (this.uses.get(expr) ?? 0) > 1 && expr.kind !== 'literal' && expr.kind !== 'variable';
    const name = isShared ? this.code.constant(expr.label, js) : js;
    this.printed.set(expr, name);
    return name;
  }

  /** Truthy exactly where the condition is true. */
  test(expr: Expr): string {
    return this.printed.has(expr) || (this.uses.get(expr) ?? 0) > 1 ? this.value(expr) : this.print(expr, true);
  }

  private print(expr: Expr, asTest: boolean): string {
    switch (expr.kind) {
      case 'literal':
        return literalJs(expr.value, expr.type);
      case 'variable':
        return this.code.variables.get(expr.name) as string;
      case 'column':
        return (this.row as JsRow).cell(expr.name);
      case 'input':
        return inputJs(expr);
      case 'lookup':
        return this.lookup(expr);
      case 'apply': {
        const { js, jsTest } = expr.operator;
        if (js === undefined) break;
        const template = (asTest && jsTest) || js;
        return `(${fillTemplate(template, (index, mark) => (mark === '?' ? this.test(expr.operands[index]) : this.value(expr.operands[index])))})`;
      }
    }
    throw new Error('an expression that only views can read is in a step');
  }

  private lookup(expr: Expr & { kind: 'lookup' }): string {
    const row = this.code.find(expr, new JsScope(this.code, expr.key));
    const value = new JsScope(this.code, [expr.value], row).value(expr.value);
    return `(${row.exists} ? ${value} : ${literalJs(null, expr.type)})`;
  }
}

function literalJs(value: Literal, type: Type): string {
  if (value === null) return type === 'text' || type === 'boolean' ? 'null' : 'NaN';
  if (typeof value === 'string') return JSON.stringify(value);
  return typeof value === 'boolean' ? String(value) : `(${value}${typeof value === 'bigint' ? 'n' : ''})`;
}

function inputJs({ input: { cell, type }, form }: Expr & { kind: 'input' }): string {
  const x = `cell${cell}`;
  if (form === 'missing') return `(${x} !== ${x})`;
  if (form === 'unusable') return `(${x} === Infinity)`;
  if (form === 'key' && type === 'text') return `keys.numberOfText(${x})`;
  if (type === 'text') return `(${x} === ${x} ? texts[${x}] : null)`;
  const value = type === 'integer' ? `(${x} === -Infinity ? wide.get(at + ${cell}) : ${x})` : x;
  return form === 'key' ? `keys.numberOf(${value})` : value;
}
