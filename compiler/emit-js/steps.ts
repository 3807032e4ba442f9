import { type Expr, isLiteral } from '../ir/expr.ts';
import { CHOICE } from '../ir/logic.ts';
import { type Assignment, type Procedure, type Refusal, type Row, type Step, type Table } from '../ir/program.ts';
import { CHANGED, NOT_TAKEN, REFUSED, REPEAT, TOO_OLD } from './contract.ts';
import { findRow, JsScope } from './expression.ts';
import { JsFrame, JsFunction, jsName, type JsRow } from './function.ts';

/** The steps that decide an event's outcome run inside a loop over events, which has these names. */
const setOutcome = (outcome: number | string): string => `outcomes[from + slot] = ${outcome}; exceptions++;`;

/**
 * Prints steps as many small functions: one for each procedure, and one for each way of changing a row, which tables of
 * the same shape share. V8 optimises those sooner, and again at less cost when an event takes a new turn.
 */
export class StepEmitter {
  readonly refusals: Refusal[] = [];
  readonly declarations: string[] = [];
  private readonly procedures = new Map<Procedure, { name: string; frame: JsFrame }>();
  private readonly changesByBody = new Map<string, string>();

  constructor(private readonly tableName: (table: Table) => string) {}

  /** `leave` is the statement that skips the rest of them. */
  steps(code: JsFunction, steps: readonly Step[], leave: 'return;' | 'continue;'): void {
    for (const step of steps) this.step(code, step, leave);
  }

  private step(code: JsFunction, step: Step, leave: string): void {
    const test = (when: Expr): string => new JsScope(code, { tests: [when] }).test(when);
    switch (step.kind) {
      case 'refuse':
        for (const refusal of step.refusals) {
          code.line(`if (${test(refusal.when)}) { ${setOutcome(REFUSED + this.refusals.push(refusal) - 1)} ${leave} }`);
        }
        return;
      case 'stop':
        return code.line(`if (${test(step.when)}) { ${step.notTaken ? setOutcome(NOT_TAKEN) : ''} ${leave} }`);
      case 'noteTooOld':
        return code.line(`if (${test(step.when)}) { ${setOutcome(TOO_OLD)} }`);
      case 'update':
        return guarded(code, step.row, step.when, step.declined ? [step.declined] : [], (inner, row) => {
          if (step.declined) code.line(setOutcome(`${REPEAT} + ${inner.value(step.declined)}`));
          code.line(this.change(code, row as JsRow, step.set));
          if (step.thenStop) code.line(leave);
        });
      case 'upsert':
        return guarded(code, undefined, step.when, step.row.key, (inner) => {
          const row = inner.find(step.row);
          const inserted = row.table.columns.map((stored, index): Assignment => [stored, step.insert[index]]);
          if (!row.exists) return code.line(this.change(code, row, step.set));
          code.block(`if (${row.exists})`, () => step.set.length > 0 && code.line(this.change(code, row, step.set)));
          code.block('else', () => code.line(this.change(code, row, inserted)));
        });
      case 'append':
        return guarded(code, step.from, step.when, step.values, (inner) => {
          const name = this.tableName(step.table);
          const row = code.row(step.table, name, code.constant('row', `${name}.add()`));
          [...step.table.key, ...step.table.columns].forEach((stored, index) =>
            code.line(`${row.cell(stored.name)} = ${inner.value(step.values[index])};`),
          );
        });
      case 'call':
        return guarded(code, step.from, step.when, step.values, (inner) => {
          const { name, frame } = this.procedure(step.procedure);
          const values = step.values.map((value) => inner.argument(value));
          [...frame.cells.values()].forEach((cell, index) => code.line(`${cell} = ${values[index]};`));
          code.line(`${name}();`);
        });
    }
  }

  private procedure(procedure: Procedure): { name: string; frame: JsFrame } {
    const known = this.procedures.get(procedure);
    if (known) return known;
    const name = jsName(`procedure${this.procedures.size}`, procedure.name);
    const frame = new JsFrame(name, procedure.parameters);
    this.procedures.set(procedure, { name, frame });
    const code = new JsFunction(this.tableName, frame);
    this.steps(code, procedure.steps, 'return;');
    this.declarations.push(...frame.declarations, `function ${name}() ${code.body}`);
    return { name, frame };
  }

  /** The call that makes the assignments. */
  private change(caller: JsFunction, { table, owner, number }: JsRow, assignments: readonly Assignment[]): string {
    const code = new JsFunction(this.tableName, caller.frame);
    assign(code, number === undefined ? code.row(table, owner) : code.row(table, 'table', 'row'), assignments);
    const slot = caller.frame?.hasSlots ? ', slot' : '';
    let name = this.changesByBody.get(code.body);
    if (name === undefined) {
      this.changesByBody.set(code.body, (name = `change${this.changesByBody.size}`));
      this.declarations.push(`function ${name}(table, row${slot}) ${code.body}`);
    }
    return `${name}(${owner}, ${number ?? 0}${slot});`;
  }
}

/** Emits `body` for where the row, if one is given, exists and the condition holds. An absent row's cells are junk. */
function guarded(
  code: JsFunction,
  at: Row | undefined,
  when: Expr | undefined,
  values: readonly Expr[],
  body: (scope: JsScope, row?: JsRow) => void,
): void {
  const row = at && findRow(code, at);
  const tests = when && !isLiteral(when, true) ? [when] : [];
  const scope = new JsScope(code, { values, tests }, row);
  const conditions = [...(row?.exists ? [row.exists] : []), ...tests.map((test) => scope.test(test))];
  if (conditions.length > 0) code.block(`if (${conditions.join(' && ')})`, () => body(scope, row));
  else body(scope, row);
}

/** An assignment that leaves its column as it is where `keeps` holds. That spares a load and a store. */
function asChange([target, value]: Assignment): { keeps?: Expr; value: Expr } {
  if (value.kind !== 'apply' || value.operator !== CHOICE) return { value };
  const [keeps, kept, otherwise] = value.operands;
  return kept.kind === 'column' && kept.name === target.name ? { keeps, value: otherwise } : { value };
}

/** Reads every cell that it needs before it stores one, as an UPDATE does. */
export function assign(code: JsFunction, row: JsRow, assignments: readonly Assignment[]): void {
  const changes = assignments.map(asChange);
  const scope = new JsScope(
    code,
    { values: changes.map(({ value }) => value), tests: changes.flatMap(({ keeps }) => keeps ?? []) },
    row,
  );
  const stores: string[] = [];
  for (const [index, { keeps, value }] of changes.entries()) {
    const [{ name, type }] = assignments[index];
    const js = type === 'integer' ? code.constant(name, scope.value(value)) : scope.value(value);
    const store = `${row.cell(name)} = ${type === 'integer' ? `typeof ${js} === 'object' ? settle(${js}) : ${js}` : js};`;
    stores.push(keeps ? `if (!${scope.test(keeps)}) ${store}` : store);
  }
  for (const store of stores) code.line(store);
  if (row.state) code.line(`${row.state} = ${CHANGED};`);
}
