import { TIME } from '../check/expression.ts';
import { decodeKey, encodeKey } from '../ir/convert.ts';
import { column, type Expr, type Input, substitution, variable } from '../ir/expr.ts';
import type { Column } from '../ir/program.ts';
import type { Field, FieldType, InputField, Stream } from '../policy.ts';
import { secondOf } from '../rules/grid.ts';

export const EVENT_TIME: Column = { name: '_ts', type: 'whole' };

/** Generated names start with exactly one underscore, so a user's name never does. A column must not hide SQL's TRUE. */
export function fieldColumn({ name, role, type }: Field): Column {
  const stored = /^(_|true$)/i.test(name) ? `_${name}` : name;
  return role === 'key' ? { name: stored, type: 'key', of: type } : { name: stored, type };
}

/** An indexed table has each key as users read it too, since a LEFT JOIN cannot use an index on an expression. */
export const decodedKey = ({ name, of }: Column): Column => ({ name: `_key_${name}`, type: of as FieldType });

export const parameter = ({ name, type }: Column, nullable = false): Expr => variable(name, type, nullable);

/** A field as users read it from a table's row. */
export function storedField(field: Field): Expr {
  const stored = column(fieldColumn(field), 'stored');
  return field.role === 'key' ? decodeKey(stored, field.type) : stored;
}

export const inputExpr = (input: Input, form: 'value' | 'key' | 'missing' | 'unusable', nullable = false): Expr => {
  const type = form === 'value' ? (input.type === 'time' ? 'whole' : input.type) : form === 'key' ? 'key' : 'boolean';
  return { kind: 'input', input, form, type, nullable, depth: 0 };
};

/**
 * One event, before and after admission. Before, it is the stream's inputs. After, it is a list of typed parameters,
 * each worked out once, which is all that the rules see.
 */
export class Event {
  readonly time = parameter(EVENT_TIME);
  readonly second = secondOf(this.time);
  readonly timeInput: Input;
  /** Each parameter, with its value before admission. */
  private readonly carried = new Map<string, { column: Column; value: Expr }>();
  private readonly inputs: Map<string, InputField>;

  /** Restates a checked expression over the inputs, for where any of them may still be missing. */
  readonly beforeChecks = this.overInputs(() => true);

  /** The same, for where the required ones are known to be there. */
  readonly beforeAdmission = this.overInputs(({ required }) => !required);

  /** Restates a checked expression over the parameters. */
  readonly afterAdmission = substitution((name) => {
    const field = this.inputs.get(name);
    return field ? this.valueOf(field) : this.time;
  });

  constructor(readonly stream: Stream) {
    this.timeInput = { name: TIME, type: 'time', cell: 0, zone: stream.zone };
    this.inputs = new Map(stream.inputs.map((field) => [field.name, field]));
    this.carried.set(EVENT_TIME.name, { column: EVENT_TIME, value: inputExpr(this.timeInput, 'value') });
    for (const field of stream.inputs) {
      this.carryField(field, inputExpr(this.input(field), field.role === 'key' ? 'key' : 'value', !field.required));
    }
    for (const field of stream.computed) {
      const value = this.beforeAdmission(field.expr);
      this.carryField(field, field.role === 'key' ? encodeKey(value) : value);
    }
  }

  input(field: InputField): Input {
    return { name: field.name, type: field.type, cell: 1 + this.stream.inputs.indexOf(field) };
  }

  /** The field as it is stored: a key stays encoded. */
  stored(field: Field): Expr {
    return parameter(fieldColumn(field), !field.required);
  }

  valueOf(field: Field): Expr {
    return field.role === 'key' ? decodeKey(this.stored(field), field.type) : this.stored(field);
  }

  /** Makes a parameter of a costly expression over the other parameters. */
  carry(name: string, expr: Expr): Expr {
    const carried = { name, type: expr.type };
    if (!this.carried.has(name)) this.carried.set(name, { column: carried, value: this.toInputs(expr) });
    return parameter(carried, true);
  }

  /** Complete only once every rule has had its say. */
  get parameters(): Column[] {
    return [...this.carried.values()].map(({ column }) => column);
  }

  get arguments(): Expr[] {
    return [...this.carried.values()].map(({ value }) => value);
  }

  private readonly toInputs = substitution((name) => (this.carried.get(name) as { value: Expr }).value);

  private overInputs(mayBeMissing: (field: InputField) => boolean): (expr: Expr) => Expr {
    return substitution((name) => {
      const field = this.inputs.get(name);
      return field ? inputExpr(this.input(field), 'value', mayBeMissing(field)) : inputExpr(this.timeInput, 'value');
    });
  }

  private carryField(field: Field, value: Expr): void {
    const carried = fieldColumn(field);
    this.carried.set(carried.name, { column: carried, value });
  }
}
