// Which parts of two policies mean the same, whatever they are called and however they are written.
import { TIME } from '../../compiler/check/expression.ts';
import { findNamed, pathText } from '../../compiler/check/names.ts';
import { type Expr, type Type, variable } from '../../compiler/ir/expr.ts';
import type { ComputedField, Field, InputField, Stream } from '../../compiler/policy.ts';

/** Equal for two expressions over an event that give the same number or text. */
export type MeaningOf = (expr: Expr) => number;

/** These operators only widen a number. */
const WIDENING = ['$0', 'CAST(#0 AS REAL)'];

/** Whether what was stored as one type can stand as the other. */
export const canHold = (now: Type, was: Type): boolean =>
  now === was || (now === 'real' && (was === 'integer' || was === 'whole'));

/** A field as an expression over the inputs. */
export const exprOf = (field: Field): Expr =>
  (field as Partial<ComputedField>).expr ?? variable(field.name, field.type, !field.required);

export const fieldsOf = ({ inputs, computed }: Stream): Field[] => [...inputs, ...computed];

/** One stream, under the file's policy and under the new one. */
export class Meanings {
  private readonly numbers = new Map<string, number>();
  /** For each input that goes on, what it was. */
  readonly origins = new Map<string, InputField>();
  readonly before = this.reader((name) => `input ${name}`);
  readonly after = this.reader((name) => {
    const origin = name === TIME ? TIME : this.origins.get(name)?.name;
    return origin === undefined ? `new ${name}` : `input ${origin}`;
  });

  constructor(
    private readonly was: Stream,
    now: Stream,
  ) {
    const unclaimed = was.inputs.filter(({ name }) => !findNamed(now.inputs, name));
    for (const input of now.inputs) {
      // An input under a new name is known by where it is read from.
      const origin =
        findNamed(was.inputs, input.name) ?? unclaimed.find(({ path }) => pathText(path) === pathText(input.path));
      if (origin && canHold(input.type, origin.type)) this.origins.set(input.name, origin);
    }
  }

  /** The field of the old stream whose stored values this one can take. */
  originOf(field: Field, among: readonly Field[] = fieldsOf(this.was)): Field | undefined {
    const alike = among.filter(
      (old) => canHold(field.type, old.type) && this.before(exprOf(old)) === this.after(exprOf(field)),
    );
    return findNamed(alike, field.name) ?? alike.at(0);
  }

  private reader(nameOf: (variable: string) => string): MeaningOf {
    const known = new Map<Expr, number>();
    const describe = (expr: Expr): string => {
      if (expr.kind === 'variable') return nameOf(expr.name);
      if (expr.kind === 'literal') return `${typeof expr.value === 'string' ? 'text' : 'value'} ${expr.value}`;
      if (expr.kind !== 'apply') throw new Error(`an expression over an event has a ${expr.kind}`);
      return `apply ${expr.operands.map(meaningOf).join()} ${expr.operator.sql}`;
    };
    const meaningOf: MeaningOf = (expr) => {
      if (expr.kind === 'apply' && WIDENING.includes(expr.operator.sql)) return meaningOf(expr.operands[0]);
      if (!known.has(expr)) {
        const text = describe(expr);
        if (!this.numbers.has(text)) this.numbers.set(text, this.numbers.size);
        known.set(expr, this.numbers.get(text)!);
      }
      return known.get(expr)!;
    };
    return meaningOf;
  }
}
