import { column, type Expr, lookup } from '../ir/expr.ts';
import type { Assignment, Procedure, Refusal, Row, Step, StreamProgram, Table } from '../ir/program.ts';
import { rowOf } from '../lower/builder.ts';
import { CLOCK } from '../rules/clock.ts';
import { secondOf } from '../rules/grid.ts';
import { CHANGED, COUNTED, NOT_TAKEN, REFUSED, shelfOf, TOO_OLD } from './contract.ts';
import { JsFunction, JsRow, JsScope } from './expression.ts';

export interface StreamJs {
  /**
   * A function body. It needs `tables` (in the program's order), `keys` and the support functions in scope, and returns
   * `apply(events, from, to, outcomes, now)` and `horizons()`, which gives each table's horizon or NaN.
   */
  readonly source: string;
  readonly refusals: readonly Refusal[];
}

export const streamJs = (program: StreamProgram): StreamJs => new StreamEmitter(program).emit();

const valuesOf = (assignments: readonly Assignment[]): Expr[] => assignments.map(([, value]) => value);

class StreamEmitter {
  private readonly refusals: Refusal[] = [];
  private readonly functions: string[] = [];
  private readonly functionNames = new Map<Procedure, string>();

  constructor(private readonly program: StreamProgram) {}

  emit(): StreamJs {
    const { tables, state, stream, entry } = this.program;
    const width = 1 + stream.inputs.length;

    const apply = this.newFunction();
    apply.line('const { cells, texts, wide } = events;');
    apply.line('let exceptions = 0;');
    apply.block('for (let index = from; index < to; index++)', () => {
      apply.line(`const at = index * ${width};`);
      for (let cell = 0; cell < width; cell++) apply.line(`const cell${cell} = cells[at + ${cell}];`);
      apply.line(`let outcome = ${COUNTED};`);
      apply.block('event:', () => this.steps(apply, entry, 'break event;'));
      apply.line('outcomes[index] = outcome;');
      apply.line(`if (outcome !== ${COUNTED}) exceptions++;`);
    });
    apply.line('return exceptions;');

    const horizons = this.newFunction();
    const second = lookup(state, rowOf(state).key, secondOf(column(CLOCK)));
    const limits = tables.map(({ expiry }) => expiry?.horizon(second));
    const scope = new JsScope(
      horizons,
      limits.filter((limit) => limit !== undefined),
    );
    horizons.line(`return [${limits.map((limit) => (limit ? scope.value(limit) : 'NaN')).join(', ')}];`);

    const source = [
      ...tables.map((table, index) => `const ${this.tableName(table)} = tables[${index}];`),
      ...this.functions,
      ['function apply(events, from, to, outcomes, now) {', ...apply.lines, '}'].join('\n'),
      ['function horizons() {', ...horizons.lines, '}'].join('\n'),
      'return { apply, horizons };',
    ].join('\n');
    return { source, refusals: this.refusals };
  }

  private readonly tableName = (table: Table): string =>
    `table${this.program.tables.indexOf(table)}${table.name.replace(/\W/g, '')}`;

  private newFunction(): JsFunction {
    return new JsFunction(this.tableName);
  }

  /** Numbers are passed in an array of the function's own, since an argument would be boxed. */
  private functionFor(procedure: Procedure): string {
    const known = this.functionNames.get(procedure);
    if (known) return known;
    const name = `procedure${this.functionNames.size}${procedure.name.replace(/\W/g, '')}`;
    this.functionNames.set(procedure, name);
    const code = this.newFunction();
    const boxed: string[] = [];
    procedure.parameters.forEach((parameter, index) => {
      if (shelfOf(parameter.type) === 'numbers') {
        code.variables.set(parameter.name, code.constant(parameter.name, `${name}_numbers[${index}]`));
      } else {
        boxed.push(`argument${index}`);
        code.variables.set(parameter.name, `argument${index}`);
      }
    });
    this.steps(code, procedure.steps, 'return;');
    this.functions.push(
      `const ${name}_numbers = new Float64Array(${procedure.parameters.length});`,
      [`function ${name}(${boxed.join(', ')}) {`, ...code.lines, '}'].join('\n'),
    );
    return name;
  }

  private steps(code: JsFunction, steps: readonly Step[], leave: string): void {
    for (const step of steps) this.step(code, step, leave);
  }

  private step(code: JsFunction, step: Step, leave: string): void {
    const test = (when: Expr): string => new JsScope(code, [when]).test(when);
    switch (step.kind) {
      case 'refuse':
        for (const refusal of step.refusals) {
          code.line(`if (${test(refusal.when)}) { outcome = ${REFUSED + this.refusals.push(refusal) - 1}; ${leave} }`);
        }
        return;
      case 'stop':
        return code.line(`if (${test(step.when)}) { ${step.notTaken ? `outcome = ${NOT_TAKEN}; ` : ''}${leave} }`);
      case 'noteTooOld':
        return code.line(`if (${test(step.when)}) outcome = ${TOO_OLD};`);
      case 'update':
        return this.guarded(code, step.row, step.when, valuesOf(step.set), (scope, row) => {
          assign(code, scope, row as JsRow, step.set);
          if (step.thenStop) code.line(leave);
        });
      case 'upsert':
        return this.guarded(code, undefined, step.when, step.row.key, (scope) => {
          const row = code.find(step.row, scope);
          const inserted = step.row.table.columns.map((stored, index): Assignment => [stored, step.insert[index]]);
          code.block(`if (${row.exists})`, () =>
            assign(code, new JsScope(code, valuesOf(step.set), row), row, step.set),
          );
          code.block('else', () => assign(code, new JsScope(code, step.insert), row, inserted));
        });
      case 'append':
        return this.guarded(code, step.from, step.when, step.values, (scope) => {
          const row = new JsRow(code, step.table, code.constant('row', `${this.tableName(step.table)}.add()`));
          const columns = [...step.table.key, ...step.table.columns];
          columns.forEach(({ name }, index) => code.line(`${row.cell(name)} = ${scope.value(step.values[index])};`));
        });
      case 'call':
        return this.guarded(code, step.from, step.when, step.values, (scope) =>
          this.call(
            code,
            step.procedure,
            step.values.map((value) => scope.value(value)),
            leave,
          ),
        );
    }
  }

  /** Emits `body` for where the row, if one is given, exists and the condition holds. */
  private guarded(
    code: JsFunction,
    at: Row | undefined,
    when: Expr | undefined,
    values: readonly Expr[],
    body: (scope: JsScope, row?: JsRow) => void,
  ): void {
    const row = at && code.find(at, new JsScope(code, at.key));
    code.block(`if (${row?.exists ?? true})`, () => {
      const scope = new JsScope(code, when ? [when, ...values] : values, row);
      if (when) code.block(`if (${scope.test(when)})`, () => body(scope, row));
      else body(scope, row);
    });
  }

  private call(code: JsFunction, procedure: Procedure, values: readonly string[], leave: string): void {
    const { parameters } = procedure;
    if (procedure.inline) {
      code.variables = new Map(parameters.map(({ name }, index) => [name, code.constant(name, values[index])]));
      return this.steps(code, procedure.steps, leave);
    }
    const name = this.functionFor(procedure);
    const isNumber = (index: number): boolean => shelfOf(parameters[index].type) === 'numbers';
    values.forEach((value, index) => isNumber(index) && code.line(`${name}_numbers[${index}] = ${value};`));
    code.line(`${name}(${values.filter((_, index) => !isNumber(index)).join(', ')});`);
  }
}

/** Works out every value before it stores one, as an UPDATE does. */
function assign(code: JsFunction, scope: JsScope, row: JsRow, assignments: readonly Assignment[]): void {
  const values = assignments.map(([{ name }, value]) => code.constant(name, scope.value(value)));
  assignments.forEach(([{ name, type }], index) => {
    const value = values[index];
    code.line(
      `${row.cell(name)} = ${type === 'integer' ? `typeof ${value} === 'object' ? settle(${value}) : ${value}` : value};`,
    );
  });
  code.line(`${row.state} = ${CHANGED};`);
}
