import { column, type Expr, isLiteral, literal, lookup } from '../ir/expr.ts';
import { CHOICE } from '../ir/logic.ts';
import type { Assignment, Procedure, Refusal, Row, Step, StreamProgram, Table } from '../ir/program.ts';
import { rowOf } from '../lower/builder.ts';
import { CLOCK } from '../rules/clock.ts';
import { secondOf } from '../rules/grid.ts';
import { CHANGED, COUNTED, NOT_TAKEN, REFUSED, TOO_OLD } from './contract.ts';
import { findRow, JsScope } from './expression.ts';
import { finderSource, JsFrame, JsFunction, jsName, type JsRow, SHELVES } from './function.ts';

export interface StreamJs {
  /**
   * A function body. It needs `tables` (in the program's order), `keys` and the support functions in scope, and returns
   * `apply(events, from, to, outcomes, now)` and `horizons()`, which gives each table's horizon or NaN.
   */
  readonly source: string;
  readonly refusals: readonly Refusal[];
}

export const streamJs = (program: StreamProgram): StreamJs => new StreamEmitter(program).emit();

/**
 * Prints many small functions: one for each procedure, and one for each way of changing a row, which tables of the same
 * shape share. V8 optimises those sooner, and again at less cost when an event takes a new turn.
 */
class StreamEmitter {
  private readonly refusals: Refusal[] = [];
  private readonly declarations: string[] = [];
  private readonly procedures = new Map<Procedure, { name: string; frame: JsFrame }>();
  private readonly changesByBody = new Map<string, string>();

  constructor(private readonly program: StreamProgram) {}

  emit(): StreamJs {
    const tables = this.program.tables.flatMap((table, index) => {
      const name = this.tableName(table);
      const shelves = table.kind === 'single' ? SHELVES : [];
      return [
        `const ${name} = tables[${index}];`,
        ...shelves.map((shelf) => `const ${name}_${shelf} = ${name}.${shelf};`),
      ];
    });
    const finders = new Set(
      this.program.tables.filter(({ kind }) => kind === 'keyed' || kind === 'windowed').map(finderSource),
    );
    const functions = [...finders, ...this.eventFunctions(), APPLY, this.horizonsFunction()];
    return {
      source: [...tables, ...this.declarations, ...functions, 'return { apply, horizons };'].join('\n'),
      refusals: this.refusals,
    };
  }

  private readonly tableName = (table: Table): string =>
    jsName(`table${this.program.tables.indexOf(table)}`, table.name);

  private eventFunctions(): string[] {
    const { stream, admission, count } = this.program;
    const admitted = new JsFrame('admitted', count.procedure.parameters, EVENTS_ADMITTED_TOGETHER);
    const waiting = [...admitted.cells.values()];

    const start = `const at = Math.imul(from + slot, ${1 + stream.inputs.length});`;
    const store = (code: JsFunction, values: readonly Expr[]): void => {
      const scope = new JsScope(code, { values });
      count.values.forEach(
        (value, index) => values.includes(value) && code.line(`${waiting[index]} = ${scope.value(value)};`),
      );
    };
    const isLong = ({ depth }: Expr): boolean => depth > LONGEST_CHAIN;

    const admit = new JsFunction(this.tableName);
    admit.line(start);
    for (const step of admission) this.step(admit, step);
    store(
      admit,
      count.values.filter((value) => !isLong(value)),
    );

    const workOut = new JsFunction(this.tableName);
    for (const value of count.values.filter(isLong)) {
      workOut.block('for (let slot = 0; slot < to - from; slot++)', () => {
        workOut.line(`if (outcomes[from + slot] !== ${COUNTED}) continue;`);
        workOut.line(start);
        store(workOut, [value]);
      });
    }

    const resume = new JsFunction(this.tableName);
    this.call(resume, count.procedure, waiting);
    return [
      ...admitted.declarations,
      `function admit(cells, texts, wide, from, slot) ${admit.body}`,
      `function workOut(cells, texts, wide, from, to, outcomes) ${workOut.body}`,
      `function count(slot) ${resume.body}`,
    ];
  }

  private horizonsFunction(): string {
    const { tables, state } = this.program;
    const code = new JsFunction(this.tableName);
    const second = lookup(state, rowOf(state).key, secondOf(column(CLOCK)));
    const values = tables.map(({ expiry }) => expiry?.horizon(second) ?? literal(null, 'whole'));
    const scope = new JsScope(code, { values });
    code.line(`return [${values.map((value) => scope.value(value)).join(', ')}];`);
    return `function horizons() ${code.body}`;
  }

  private procedure(procedure: Procedure): { name: string; frame: JsFrame } {
    const known = this.procedures.get(procedure);
    if (known) return known;
    const name = jsName(`procedure${this.procedures.size}`, procedure.name);
    const frame = new JsFrame(name, procedure.parameters);
    this.procedures.set(procedure, { name, frame });
    const code = new JsFunction(this.tableName, frame);
    for (const step of procedure.steps) this.step(code, step);
    this.declarations.push(...frame.declarations, `function ${name}() ${code.body}`);
    return { name, frame };
  }

  private step(code: JsFunction, step: Step): void {
    const test = (when: Expr): string => new JsScope(code, { tests: [when] }).test(when);
    switch (step.kind) {
      case 'refuse':
        for (const refusal of step.refusals) {
          code.line(
            `if (${test(refusal.when)}) { outcome[0] = ${REFUSED + this.refusals.push(refusal) - 1}; return; }`,
          );
        }
        return;
      case 'stop':
        return code.line(`if (${test(step.when)}) { ${step.notTaken ? `outcome[0] = ${NOT_TAKEN}; ` : ''}return; }`);
      case 'noteTooOld':
        return code.line(`outcome[0] = ${test(step.when)} ? ${TOO_OLD} : ${COUNTED};`);
      case 'update':
        return guarded(code, step.row, step.when, [], (_, row) => {
          code.line(this.change(code, row as JsRow, step.set));
          if (step.thenStop) code.line('return;');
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
        return guarded(code, step.from, step.when, step.values, (inner) =>
          this.call(
            code,
            step.procedure,
            step.values.map((value) => inner.value(value)),
          ),
        );
    }
  }

  private call(code: JsFunction, procedure: Procedure, values: readonly string[]): void {
    const { name, frame } = this.procedure(procedure);
    [...frame.cells.values()].forEach((cell, index) => code.line(`${cell} = ${values[index]};`));
    code.line(`${name}();`);
  }

  /** The call that makes the assignments. */
  private change(caller: JsFunction, { table, owner, number }: JsRow, assignments: readonly Assignment[]): string {
    const code = new JsFunction(this.tableName, caller.frame);
    assign(code, number === undefined ? code.row(table, owner) : code.row(table, 'table', 'row'), assignments);
    let name = this.changesByBody.get(code.body);
    if (name === undefined) {
      this.changesByBody.set(code.body, (name = `change${this.changesByBody.size}`));
      this.declarations.push(`function ${name}(table, row) ${code.body}`);
    }
    return `${name}(${owner}, ${number ?? 0});`;
  }
}

/** A longer chain of operations gets a loop of its own, where the processor overlaps it for several events. */
const LONGEST_CHAIN = 8;
const EVENTS_ADMITTED_TOGETHER = 128;

const APPLY = `const outcome = new Uint16Array(1);
const wallClock = new Float64Array(1);
function admitRun(cells, texts, wide, from, to, outcomes) {
  for (let index = from; index < to; index++) {
    outcome[0] = ${COUNTED};
    admit(cells, texts, wide, from, index - from);
    outcomes[index] = outcome[0];
  }
}
function countRun(from, to, outcomes) {
  let exceptions = 0;
  for (let index = from; index < to; index++) {
    outcome[0] = outcomes[index];
    if (outcome[0] === ${COUNTED}) count(index - from);
    outcomes[index] = outcome[0];
    exceptions += outcome[0] === ${COUNTED} ? 0 : 1;
  }
  return exceptions;
}
function apply({ cells, texts, wide }, from, to, outcomes, now) {
  wallClock[0] = now;
  let exceptions = 0;
  for (let start = from; start < to; start += ${EVENTS_ADMITTED_TOGETHER}) {
    const end = Math.min(to, start + ${EVENTS_ADMITTED_TOGETHER});
    admitRun(cells, texts, wide, start, end, outcomes);
    workOut(cells, texts, wide, start, end, outcomes);
    exceptions += countRun(start, end, outcomes);
  }
  return exceptions;
}`;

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
function assign(code: JsFunction, row: JsRow, assignments: readonly Assignment[]): void {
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
