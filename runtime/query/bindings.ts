// How generated code reads the values of the row that it is at.
import { TEXT_UNIT } from '../../compiler/emit-js/contract.ts';
import { convert } from '../../compiler/ir/convert.ts';
import { apply, type Expr, type Type } from '../../compiler/ir/expr.ts';

/** One value. Only `value` is needed; the rest are shorter ways to what could be worked out from it. */
export interface Binding {
  readonly value: Expr;
  /** The type that expressions take it for, where that is not its own. */
  readonly type?: Type;
  /** As `Dictionary` has it. For `any`, its sign tells JSON from a string. */
  readonly code?: Expr;
  /** The code, or one that matches nothing where the dictionary lacks the value. */
  readonly sought?: Expr;
  /** For text: the JavaScript for a `TextList`, and the position in it. */
  readonly listed?: { readonly list: string; readonly position: Expr };
  /** For `any`: a cell that is of the value's kind. */
  readonly kind?: Expr;
  /** What DISTINCT compares, where that is not the value. */
  readonly identity?: Binding;
  /** It needs no change to be shown. */
  readonly isPlain?: boolean;
}

/** By the variable's name. */
export type Row = ReadonlyMap<string, Binding>;

export const js = (template: string, type: Type, ...operands: Expr[]): Expr =>
  apply({ sql: '', js: template }, type, operands, true);

export function codeOf({ value, code }: Binding): Expr {
  if (code) return code;
  if (value.type === 'text') return js('dictionary.idOf($0)', 'real', value);
  if (value.type === 'boolean') return convert(value, 'whole');
  const isItself = `typeof $0 === 'number' && !(Math.abs($0) > ${Number.MAX_SAFE_INTEGER})`;
  return js(`${isItself} ? $0 + 0 : +dictionary.codeOf($0)`, 'real', value);
}

export function soughtCodeOf(binding: Binding): Expr {
  const { value, sought, code } = binding;
  return sought ?? (!code && value.type === 'text' ? js('dictionary.idOf($0, false)', 'real', value) : codeOf(binding));
}

/** Reads back a value that was stored as its code, at the given JavaScript. */
export function storedBinding({ value: { type }, type: takenFor }: Binding, place: string): Binding {
  const code = js(place, 'real');
  if (type === 'text')
    return { value: js('dictionary.text($0)', type, code), code, listed: { list: 'dictionary', position: code } };
  if (type === 'boolean') return { value: convert(js('$0', 'whole', code), type), code };
  const entry = type === 'real' || type === 'whole' ? 'Number(dictionary.decoded($0))' : 'dictionary.decoded($0)';
  const itself = type === 'any' ? '$0 === $0 ? $0 : null' : '$0';
  const value = js(`Math.abs($0) >= ${TEXT_UNIT} ? ${entry} : ${itself}`, type, code);
  if (type !== 'any') return { value, code, type: takenFor };
  return { value, code, kind: js("typeof $1 === 'string' ? $0 : $1 === null ? NaN : 0", 'real', code, value) };
}

/** As it leaves generated code. */
export function shownValue({ value, kind, isPlain }: Binding): Expr {
  if (isPlain || value.type === 'text') return value;
  if (!kind) return js('plainValue($0)', 'any', value);
  return js("typeof $0 === 'string' && $1 < 0 ? new JsonText($0) : $0", 'any', value, kind);
}
