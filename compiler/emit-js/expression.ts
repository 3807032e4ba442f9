import { type Expr, fillTemplate, hasNull, type Literal, type Type } from '../ir/expr.ts';
import type { Row } from '../ir/program.ts';
import { TEXT_UNIT } from './contract.ts';
import type { JsFunction, JsRow } from './function.ts';

/** A node, printed for its value or only for whether it is true. Nodes that would print alike are one term. */
interface Term {
  readonly id: number;
  readonly expr: Expr;
  readonly template: string;
  /** One for each placeholder in the template. */
  readonly operands: readonly Term[];
  uses: number;
  js?: string;
}

interface Roots {
  readonly values?: readonly Expr[];
  readonly tests?: readonly Expr[];
}

/** Prints the expressions of one step. A part that is used twice becomes a constant, in the block that first needs it. */
export class JsScope {
  private readonly values = new Map<Expr, Term>();
  private readonly tests = new Map<Expr, Term>();
  private readonly bySignature = new Map<string | Expr, Term>();

  constructor(
    private readonly code: JsFunction,
    { values = [], tests = [] }: Roots,
    private readonly row?: JsRow,
  ) {
    for (const root of values) this.term(root, false).uses++;
    for (const root of tests) this.term(root, true).uses++;
  }

  value(expr: Expr): string {
    return this.print(this.term(expr, false));
  }

  /** For a frame, where a late text stays its cell until something reads it. */
  argument(expr: Expr): string {
    if (expr.kind === 'variable') return this.code.variable(expr.name);
    if (expr.kind !== 'input' || expr.type !== 'text') return this.value(expr);
    const x = this.code.input(expr.input.cell);
    return `(${x} >= 0 ? texts[${x}] : ${x} === ${x} ? ${x} | 0 : null)`;
  }

  /** Truthy exactly where the condition is true. */
  test(expr: Expr): string {
    return this.print(this.term(expr, true));
  }

  find({ table, key }: Row): JsRow {
    return this.code.find(
      table,
      key.map((part) => this.value(part)),
    );
  }

  private term(expr: Expr, asTest: boolean): Term {
    const terms = asTest ? this.tests : this.values;
    const known = terms.get(expr);
    if (known) return known;
    const template = templateOf(expr, asTest);
    const operands: Term[] = [];
    const signature =
      expr.kind === 'apply'
        ? fillTemplate(
            template,
            (index, mark) => `<${operands[operands.push(this.term(expr.operands[index], mark === '?')) - 1].id}>`,
          )
        : template || expr;
    let term = this.bySignature.get(signature);
    if (!term) {
      this.bySignature.set(signature, (term = { id: this.bySignature.size, expr, template, operands, uses: 0 }));
      for (const operand of operands) operand.uses++;
    }
    terms.set(expr, term);
    return term;
  }

  private print(term: Term): string {
    const { expr, template, operands } = term;
    if (expr.kind === 'literal') return template;
    if (expr.kind === 'variable') {
      const name = this.code.variable(expr.name);
      return expr.type === 'text' && this.code.frame?.holdsLateTexts
        ? `(typeof ${name} === 'number' ? lateTexts.text(${name}) : ${name})`
        : name;
    }
    if (expr.kind === 'column') return (this.row as JsRow).read(expr.name);
    if (term.js !== undefined) return term.js;

    let next = 0;
    const js =
      expr.kind === 'lookup'
        ? this.lookup(expr)
        : expr.kind === 'input'
          ? inputJs(expr, this.code.input(expr.input.cell))
          : `(${fillTemplate(template, () => this.print(operands[next++]))})`;
    return (term.js = term.uses > 1 ? this.code.constant(expr.label, js) : js);
  }

  private lookup(expr: Expr & { kind: 'lookup' }): string {
    const row = findRow(this.code, expr);
    const value = new JsScope(this.code, { values: [expr.value] }, row).value(expr.value);
    return row.exists ? `(${row.exists} ? ${value} : ${literalJs(null, expr.type)})` : value;
  }
}

export const findRow = (code: JsFunction, row: Row): JsRow => new JsScope(code, { values: row.key }).find(row);

/** For an input, a variable or a column, only something to know it by. */
function templateOf(expr: Expr, asTest: boolean): string {
  if (expr.kind === 'literal') return literalJs(expr.value, expr.type);
  if (expr.kind === 'input') return `${expr.form} ${expr.input.cell}`;
  if (expr.kind === 'variable' || expr.kind === 'column') return `${expr.kind} ${expr.name}`;
  if (expr.kind === 'lookup') return '';
  if (expr.kind !== 'apply' || expr.operator.js === undefined) throw new Error('a step has what only views can read');
  return (asTest && expr.operator.jsTest) || expr.operator.js;
}

function literalJs(value: Literal, type: Type): string {
  if (value === null) return hasNull(type) ? 'null' : 'NaN';
  if (typeof value === 'string') return JSON.stringify(value);
  return typeof value === 'boolean' ? String(value) : `(${value}${typeof value === 'bigint' ? 'n' : ''})`;
}

function inputJs({ input: { cell, type }, form }: Expr & { kind: 'input' }, x: string): string {
  if (form === 'missing') return `(${x} !== ${x}${type === 'text' ? ` || texts[${x}] === ''` : ''})`;
  if (form === 'unusable') return `(${x} === Infinity)`;
  if (form === 'key' && type === 'text') return `keys.numberOfText(${x})`;
  if (type === 'text') return `(${x} >= 0 ? texts[${x}] : ${x} === ${x} ? lateTexts.text(${x}) : null)`;
  const value =
    type === 'any'
      ? `(Math.abs(${x}) < ${TEXT_UNIT} ? ${x} : cellValue(${x}, texts, wide, at + ${cell}))`
      : type === 'integer'
        ? `(${x} === -Infinity ? wide.get(at + ${cell}) : ${x})`
        : x;
  return form === 'key' ? `keys.numberOf(${value})` : value;
}
