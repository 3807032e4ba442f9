// Texts repeat, so what depends on one input alone is worked out once for each of its texts.
import { convert } from '../ir/convert.ts';
import { apply, type Expr, type Input, variable } from '../ir/expr.ts';
import { TEXT_UNIT } from './contract.ts';
import { JsScope } from './expression.ts';
import { functionOver } from './query-groups.ts';

/** An entry of the memo that has not been worked out. */
export const UNKNOWN = Infinity;

/** Each costs eight bytes a text. Further expressions are worked out for every event. */
const MOST_REMEMBERED = 16;

export const templateOf = (expr: Expr): string | undefined => (expr.kind === 'apply' ? expr.operator.js : undefined);
const TO_NUMBER = templateOf(convert(variable('', 'any'), 'number'));

export const inputExpr = (input: Input): Expr => {
  const type = input.type === 'time' ? 'whole' : input.type;
  return { kind: 'input', input, form: 'value', type, nullable: true, depth: 0 };
};

interface Reads {
  /** Null for a constant, and undefined where more than one input or a group's state is read. */
  readonly input: Input | null | undefined;
  /** Whether inputs are only read as numbers, which are not text as a rule. */
  readonly asNumber: boolean;
}

/** Rewrites expressions over inputs. They then need `memo` and the `declarations` in scope. */
export class Memo {
  private readonly remembered = new Map<Expr, { readonly input: Input; readonly call: Expr }>();
  private readonly rewritten = new Map<Expr, Expr>();
  private readonly reads = new Map<Expr, Reads>();
  private readonly numbers = new Map<Input, Expr>();

  get width(): number {
    return this.remembered.size;
  }

  get declarations(): string[] {
    return [...this.remembered].map(([expr, { input }], index) => recallJs(expr, input, index, this.width));
  }

  /** The same value, with its conditions on text and its conversions to numbers remembered. */
  within(expr: Expr): Expr {
    if (expr.kind !== 'apply') return expr;
    const result = this.rewritten.get(expr) ?? this.rewrite(expr);
    this.rewritten.set(expr, result);
    return result;
  }

  private rewrite(expr: Expr & { kind: 'apply' }): Expr {
    const [first] = expr.operands;
    if (templateOf(expr) === TO_NUMBER && first.kind === 'input') return this.asNumber(first.input);
    const isCostly = expr.type === 'boolean' && expr.depth > 1 && !this.readsOf(expr).asNumber;
    return (isCostly && this.recall(expr)) || { ...expr, operands: expr.operands.map((part) => this.within(part)) };
  }

  /** The same value, remembered as a whole if it can be. It must not be text. */
  whole(expr: Expr): Expr {
    return (!this.readsOf(expr).asNumber && this.recall(expr)) || this.within(expr);
  }

  /** An input of type `any` as a number. A cell that is a number or MISSING is that already. */
  asNumber(input: Input): Expr {
    let number = this.numbers.get(input);
    if (number) return number;
    const converted = convert(inputExpr(input), 'number');
    const cell = apply({ sql: '', js: `cells[at + ${input.cell} | 0]` }, 'real', []);
    const operands = [cell, this.recall(converted) ?? converted];
    number = apply({ sql: '', js: `Math.abs($0) >= ${TEXT_UNIT} ? $1 : $0` }, 'number', operands, true);
    this.numbers.set(input, number);
    return number;
  }

  private recall(expr: Expr): Expr | undefined {
    const { input } = this.readsOf(expr);
    if (input?.type !== 'any') return undefined;
    if (!this.remembered.has(expr) && this.width < MOST_REMEMBERED) {
      const call = apply({ sql: '', js: `recall${this.width}(cells, texts, wide, at)` }, expr.type, [], true);
      this.remembered.set(expr, { input, call });
    }
    return this.remembered.get(expr)?.call;
  }

  private readsOf(expr: Expr): Reads {
    if (expr.kind === 'input') return { input: expr.input, asNumber: false };
    if (expr.kind !== 'apply') return { input: expr.kind === 'literal' ? null : undefined, asNumber: true };
    let reads = this.reads.get(expr);
    if (reads) return reads;
    const parts = expr.operands.map((part) => this.readsOf(part));
    const inputs = new Set(parts.map(({ input }) => input).filter((input) => input !== null));
    reads = {
      input: inputs.size === 0 ? null : inputs.size === 1 ? [...inputs][0] : undefined,
      asNumber: templateOf(expr) === TO_NUMBER || parts.every(({ asNumber }) => asNumber),
    };
    this.reads.set(expr, reads);
    return reads;
  }
}

/** The memo holds doubles, so a truth is 1, 0 or NaN there, and a bigint is worked out each time. */
function recallJs(expr: Expr, { cell }: Input, index: number, width: number): string {
  const code = functionOver();
  code.line(`return ${new JsScope(code, { values: [expr] }).value(expr)};`);
  const known =
    expr.type === 'boolean' ? 'known === known ? known === 1 : null' : expr.type === 'key' ? 'known | 0' : 'known';
  return `function workOut${index}(cells, texts, wide, at) ${code.body}
function recall${index}(cells, texts, wide, at) {
  const size = Math.abs(cells[at + ${cell} | 0]);
  if (!(size >= ${TEXT_UNIT} && size < Infinity)) return workOut${index}(cells, texts, wide, at);
  const entry = Math.imul(size * ${1 / TEXT_UNIT} - 1, ${width}) + ${index} | 0;
  const known = memo.values[entry];
  if (known !== ${UNKNOWN}) return ${known};
  const value = workOut${index}(cells, texts, wide, at);
  if (typeof value !== 'bigint') memo.values[entry] = value ?? NaN;
  return value;
}`;
}
