import { column, type Expr, literal, lookup } from '../ir/expr.ts';
import type { Refusal, StreamProgram, Table } from '../ir/program.ts';
import { rowOf } from '../lower/builder.ts';
import { CLOCK } from '../rules/clock.ts';
import { secondOf } from '../rules/grid.ts';
import { COUNTED } from './contract.ts';
import { JsScope } from './expression.ts';
import { finderSource, JsFrame, JsFunction, jsName, SHELVES } from './function.ts';
import { StepEmitter } from './steps.ts';

export interface StreamJs {
  /**
   * A function body. It needs `tables` (in the program's order), `keys`, the dials and the support functions in scope,
   * and returns `apply(events, from, to, outcomes, now)` and `horizons()`, which gives each table's horizon or NaN.
   */
  readonly source: string;
  readonly refusals: readonly Refusal[];
}

/** Events are admitted and then counted in runs of so many. A power of two. */
const EVENTS_TOGETHER = 128;

/** A longer chain of operations gets a loop of its own, where the processor overlaps it for several events. */
const LONGEST_CHAIN = 8;

const APPLY = `const wallClock = new Float64Array(1);
let lateTexts;
function apply({ cells, texts, wide, late }, first, end, outcomes, now) {
  lateTexts = late;
  wallClock[0] = now;
  outcomes.fill(${COUNTED}, first, end);
  let exceptions = 0;
  for (let from = first; from < end; from += ${EVENTS_TOGETHER}) {
    const length = Math.min(end - from, ${EVENTS_TOGETHER});
    exceptions += admit(cells, texts, wide, from, length, outcomes) + count(from, length, outcomes);
  }
  return exceptions;
}`;

export function streamJs(program: StreamProgram): StreamJs {
  const tableName = (table: Table): string => jsName(`table${program.tables.indexOf(table)}`, table.name);
  const tables = program.tables.flatMap((table, index) => {
    const name = tableName(table);
    const shelves = table.kind === 'single' ? SHELVES : [];
    return [
      `const ${name} = tables[${index}];`,
      ...shelves.map((shelf) => `const ${name}_${shelf} = ${name}.${shelf};`),
    ];
  });
  const finders = program.tables.filter(({ kind }) => kind === 'keyed' || kind === 'windowed').map(finderSource);
  const emitter = new StepEmitter(tableName);
  const admitted = new JsFrame('admitted', program.count.procedure.parameters, EVENTS_TOGETHER);
  const admit = admitBody(new JsFunction(tableName), program, emitter, admitted);
  const count = overEvents(new JsFunction(tableName, admitted), [
    (code) => emitter.steps(code, program.count.procedure.steps, 'continue;'),
  ]);
  const source = [
    ...tables,
    ...admitted.declarations,
    ...emitter.declarations,
    ...new Set(finders),
    `function admit(cells, texts, wide, from, length, outcomes) ${admit}`,
    `function count(from, length, outcomes) ${count}`,
    APPLY,
    `function horizons() ${horizonsBody(new JsFunction(tableName), program)}`,
    'return { apply, horizons };',
  ];
  return { source: source.join('\n'), refusals: emitter.refusals };
}

/** A body that makes each pass over the events of a run that are still to be counted, and returns how many fell out. */
function overEvents(code: JsFunction, passes: readonly ((code: JsFunction) => void)[]): string {
  code.line('let exceptions = 0;');
  for (const pass of passes) {
    code.block('for (let slot = 0; slot < length; slot++)', () => {
      code.line(`if (outcomes[from + slot] !== ${COUNTED}) continue;`);
      pass(code);
    });
  }
  code.line('return exceptions;');
  return code.body;
}

function admitBody(
  code: JsFunction,
  { stream, admission, count }: StreamProgram,
  emitter: StepEmitter,
  admitted: JsFrame,
): string {
  const cells = [...admitted.cells.values()];
  const pass = (steps: typeof admission, values: readonly Expr[]) => (): void => {
    code.line(`const at = Math.imul(from + slot, ${1 + stream.inputs.length});`);
    emitter.steps(code, steps, 'continue;');
    const scope = new JsScope(code, { values });
    for (const [index, value] of count.values.entries()) {
      if (values.includes(value)) code.line(`${cells[index]} = ${scope.argument(value)};`);
    }
  };
  const long = count.values.filter(({ depth }) => depth > LONGEST_CHAIN);
  const short = count.values.filter((value) => !long.includes(value));
  return overEvents(code, [pass(admission, short), ...long.map((value) => pass([], [value]))]);
}

function horizonsBody(code: JsFunction, { tables, state }: StreamProgram): string {
  const second = lookup(state, rowOf(state).key, secondOf(column(CLOCK)));
  const values = tables.map(({ expiry }) => expiry?.horizon(second) ?? literal(null, 'whole'));
  const scope = new JsScope(code, { values });
  code.line(`return [${values.map((value) => scope.value(value)).join(', ')}];`);
  return code.body;
}
