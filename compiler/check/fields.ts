import { Mistake, nearest, suggest } from '../../grammar/diagnostics.ts';
import type { Expression, FieldLine, Path, Span } from '../../grammar/syntax.ts';

import { isHeldAsReal, truncate } from '../ir/convert.ts';
import { type Expr, labelled, literal, variable } from '../ir/expr.ts';
import { and, compare, or } from '../ir/logic.ts';
import type { ComputedField, Field, FieldType, InputField } from '../policy.ts';
import { INTEGER_MIN } from '../values/number.ts';

import type { Zone } from '../values/zone.ts';
import { ExpressionChecker, TIME, TIME_IN_SECONDS } from './expression.ts';
import { FUNCTIONS } from './functions.ts';
import { declared, findNamed, folded, Namespace, pathText } from './names.ts';

/** They keep a rollup's columns within SQLite's 2,000. */
const MAX_FIELDS = { id: Infinity, key: 32, value: 150, field: 500 };

const ROLE_ORDER: readonly Field['role'][] = ['id', 'key', 'value', 'field'];

const roleOf = ({ role }: FieldLine): Field['role'] => (role === 'derive' ? 'value' : role);

/** A stream's fields, and the expressions over them. */
export class Fields {
  readonly inputs: InputField[];
  readonly computed: ComputedField[];
  /** Inputs and computed fields alike, as declared. */
  readonly all: Field[];
  private readonly formulas = new Map<string, FieldLine>();
  private readonly resolved = new Map<FieldLine, ComputedField | 'pending'>();

  constructor(
    lines: readonly FieldLine[],
    where: Expression | null,
    readonly zone: Zone,
    private readonly requiresKeys = false,
  ) {
    const names = new Namespace();
    const counts = { id: 0, key: 0, value: 0, field: 0 };
    for (const line of lines) {
      const role = roleOf(line);
      if (folded(line.name.text) === TIME)
        throw new Mistake(
          `every stream has "${TIME}" already`,
          line.name.span,
          `it is the event's time; remove this line, or name its input field with "time from"`,
        );
      names.claim(declared(line.name).name, `an earlier ${role}`, line.name.span);
      if (++counts[role] > MAX_FIELDS[role]) {
        throw new Mistake(
          `a stream is limited to ${MAX_FIELDS[role]} ${role}s`,
          line.name.span,
          'split it into several streams',
        );
      }
      if (line.expression) this.formulas.set(folded(line.name.text), line);
    }
    const declaredInputs = lines.filter((line) => !line.expression).map((line) => inputField(line, requiresKeys));
    this.inputs = ROLE_ORDER.flatMap((role) => declaredInputs.filter((input) => input.role === role));
    if (where) this.adoptUndeclared(where, 'real');
    this.computed = [...this.formulas.values()].map((line) => this.compute(line, 0));
    const fields = [...this.inputs, ...this.computed];
    this.all = fields.sort((a, b) => a.span.start - b.span.start);
  }

  checker(nesting = 0): ExpressionChecker {
    return new ExpressionChecker((path, span, depth) => this.reference(path, span, depth), nesting, {
      zone: this.zone,
    });
  }

  private inputAt(path: Path): InputField | undefined {
    const text = pathText(path);
    return findNamed(this.inputs, text) ?? this.inputs.find((input) => pathText(input.path) === text);
  }

  private knownNames(): string[] {
    return [...this.inputs.map(({ name }) => name), ...[...this.formulas.values()].map(({ name }) => name.text), TIME];
  }

  reference(path: Path, span: Span, nesting: number): Expr {
    const name = pathText(path);
    if (folded(name) === TIME) return TIME_IN_SECONDS;
    const formula = this.formulas.get(folded(name));
    const isPending = formula && this.resolved.get(formula) === 'pending';
    if (formula && !isPending) return this.compute(formula, nesting).expr;
    const input = this.inputAt(path);
    if (input) return variable(input.name, input.type, !input.required);
    if (isPending)
      throw new Mistake(
        `"${name}" is computed from itself`,
        span,
        `a formula sees one event; to add events up, use sum(), and to read an input of this name: field raw_${name} from ${name}`,
      );
    const declare = `declare it (field ${String(path.at(-1))}${path.length > 1 ? ` from ${name}` : ''}), or put text in single quotes`;
    throw new Mistake(`unknown field "${name}"`, span, suggest(String(path.at(-1)), this.knownNames(), declare));
  }

  private compute(line: FieldLine, nesting: number): ComputedField {
    const known = this.resolved.get(line);
    if (typeof known === 'object') return known;
    this.resolved.set(line, 'pending');
    const field = computedField(line, this.checker(nesting), this.requiresKeys);
    this.resolved.set(line, field);
    return field;
  }

  /** A stream's `where` may name inputs that are not declared. Each becomes a field of the type that it meets. */
  private adoptUndeclared(root: Expression, rootType: FieldType): void {
    const pending: [Expression, FieldType][] = [[root, rootType]];
    for (const [node, type] of pending) {
      for (const child of this.typedChildren(node, type)) pending.push(child);
      if (node.kind !== 'path') continue;
      const name = pathText(node.path);
      if (this.inputAt(node.path) || this.formulas.has(folded(name)) || folded(name) === TIME) continue;
      // A slip of the finger would quietly drop every event.
      const close =
        name.length > 3
          ? nearest(
              name,
              this.knownNames().filter((known) => known.length > 3),
            )
          : undefined;
      if (close)
        throw new Mistake(
          `unknown field "${name}"`,
          node.span,
          `did you mean "${close}"? If not, declare it: field ${name}`,
        );
      if (this.inputs.length >= MAX_FIELDS.field)
        throw new Mistake(`a stream is limited to ${MAX_FIELDS.field} fields`, node.span, 'read fewer');
      this.inputs.push({
        ...declared({ text: name, span: node.span }),
        role: 'field',
        type,
        required: false,
        optional: true,
        path: node.path,
      });
    }
  }

  private typedChildren(node: Expression, type: FieldType): [Expression, FieldType][] {
    const as = (nodes: readonly (Expression | null)[], wanted: FieldType): [Expression, FieldType][] =>
      nodes.flatMap((child) => (child ? [[child, wanted]] : []));
    const together = (nodes: readonly Expression[]): [Expression, FieldType][] =>
      as(nodes, nodes.map((child) => this.evidentType(child)).find((evident) => evident) ?? 'text');
    switch (node.kind) {
      case 'cast':
        return as([node.operand], 'text');
      case 'case': {
        const whens = node.branches.map(({ when }) => when);
        const values = as([...node.branches.map(({ then }) => then), node.otherwise], type);
        return [...(node.subject ? together([node.subject, ...whens]) : as(whens, 'real')), ...values];
      }
      case 'call':
        return node.operands.map((operand, index) => {
          const kind = FUNCTIONS.get(node.name.text.toLowerCase())?.parameters[index] ?? 'alike';
          return [operand, kind === 'alike' ? type : kind === 'text' ? 'text' : 'real'];
        });
      case 'operator':
        if (['||', 'like', 'is null'].includes(node.operator)) return as(node.operands, 'text');
        return /^([=<>]+|in|between)$/.test(node.operator) ? together(node.operands) : as(node.operands, 'real');
      default:
        return [];
    }
  }

  /** Real stands for any number, unless only an integer could equal it. */
  private evidentType(node: Expression): FieldType | undefined {
    if (node.kind === 'text') return 'text';
    if (node.kind === 'number') return /^-?\d{16,19}$/.test(node.digits) ? 'integer' : 'real';
    if (node.kind === 'boolean') return 'real';
    if (node.kind === 'operator') return node.operator === '||' ? 'text' : 'real';
    if (node.kind !== 'path') return undefined;
    const name = folded(pathText(node.path));
    const type = name === TIME || this.formulas.get(name)?.role === 'derive' ? 'real' : this.inputAt(node.path)?.type;
    return type === 'integer' ? 'real' : type;
  }
}

function declaredType(line: FieldLine): FieldType {
  const type = (line.type?.text ?? (line.role === 'value' ? 'real' : 'text')) as FieldType;
  const span = line.type?.span ?? line.name.span;
  if (line.role === 'id' && type === 'real')
    throw new Mistake('an id is text or integer', span, 'text keeps every digit');
  if (line.role === 'key' && type === 'real')
    throw new Mistake('a key is text or integer', span, 'to group by ranges: key band integer = floor(price / 10)');
  if (line.role === 'value' && type === 'text')
    throw new Mistake(
      'a value is real or integer',
      span,
      `for text, write "key ${line.name.text}" or "field ${line.name.text}"`,
    );
  return type;
}

function inputField(line: FieldLine, requiresKeys: boolean): InputField {
  return {
    ...declared(line.name),
    role: roleOf(line),
    type: declaredType(line),
    required: !line.optional && (line.role === 'key' ? requiresKeys : line.role !== 'field'),
    optional: line.optional || line.role === 'field',
    path: line.from ?? [line.name.text],
  };
}

function computedField(line: FieldLine, checker: ExpressionChecker, requiresKeys: boolean): ComputedField {
  const { name, span } = declared(line.name);
  const formula = line.expression as Expression;
  if (line.role === 'derive') {
    const expr = labelled(name, checker.number(formula, `a derive is a number; for text, write: key ${name} = ...`));
    return { name, span, role: 'value', type: expr.type as FieldType, required: !expr.nullable, expr };
  }
  if (line.role !== 'key')
    throw new Mistake(`a ${line.role} cannot have a formula`, span, `write: derive ${name} = ...`);
  if (line.from) throw new Mistake('a key has either "from" or a formula', span, 'remove one of them');
  const key = { name, span, role: 'key', type: declaredType(line), required: requiresKeys && !line.optional } as const;
  if (key.type === 'text') return { ...key, expr: checker.text(formula) };
  const exact = checker.number(formula);
  const expr = truncate(exact);
  // A real that equals the least integer may have been rounded to it from below the range.
  const isRounded = and(compare('=', expr, literal(INTEGER_MIN, 'integer')), isHeldAsReal(exact));
  const isNotWhole = or(compare('<>', exact, expr), isRounded);
  return { ...key, expr, isNotWhole };
}
