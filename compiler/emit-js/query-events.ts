// The loop that takes a query's events: WHERE, drift, and then a group's update or a row of the result.
import { ofOneEvent, type Sketch } from '../aggregates/aggregate.ts';
import { encodeKey } from '../ir/convert.ts';
import { type Expr, type Input, substitution } from '../ir/expr.ts';
import { isPresent } from '../ir/logic.ts';
import { mergeInto } from '../lower/summaries.ts';
import type { InputField } from '../policy.ts';
import type { Query } from '../query.ts';
import { TEXT_UNIT } from './contract.ts';
import { JsScope } from './expression.ts';
import type { JsFunction } from './function.ts';
import {
  cellMergersJs,
  functionOver,
  type GroupLayout,
  groupRow,
  openStoreJs,
  outputsOf,
  type Store,
  valuesJs,
} from './query-groups.ts';
import { inputExpr, Memo } from './query-memo.ts';
import { assign } from './steps.ts';

/** The kinds of value that an input has held, as bits. */
export const HELD_NUMBER = 1;
export const HELD_STRING = 2;
export const HELD_JSON = 4;

export const kindJs = (cell: string): string =>
  `${cell} >= ${TEXT_UNIT} ? ${HELD_STRING} : ${cell} > ${-TEXT_UNIT} || ${cell} === -Infinity ? ${HELD_NUMBER} : ${cell} < 0 ? ${HELD_JSON} : 0`;

const samePath = ({ path: a }: InputField, { path: b }: InputField): boolean =>
  a.length === b.length && a.every((step, index) => step === b[index]);

export interface LoopJs {
  /**
   * A function body that returns `add(events, from, to, tally)`. It needs `memo`, `reject`, `plainValue` and the support
   * functions in scope.
   */
  readonly source: string;
  /** How many entries of `memo.values` each text has. */
  readonly memoWidth: number;
}

/** For events whose cells follow `inputs`. It also needs `keep`, which takes the row of each event. */
export function rowsLoopJs(query: Query, inputs: readonly InputField[]): LoopJs {
  const loop = new LoopPrinter(query, inputs);
  return loop.print([], () => {
    loop.countDrift(false);
    const values = outputsOf(query).map(loop.ofEvent);
    loop.code.line(`keep([${valuesJs(new JsScope(loop.code, { values }), values).join(', ')}]);`);
  });
}

/** The same for a grouped query. In place of `keep` it needs `panes`, `room`, `index`, `keys`, and what `groupsJs` does. */
export function groupsLoopJs(query: Query, inputs: readonly InputField[], layout: GroupLayout): LoopJs {
  const loop = new LoopPrinter(query, inputs);
  const { code } = loop;
  const hasWindows = query.window !== null && query.window !== 'all';
  const setUp = hasWindows
    ? ['const { countsFrom, wholeFrom } = panes;', 'let pane = panes.recent;']
    : ['const pane = panes.at(0);'];
  const { source, memoWidth } = loop.print(setUp, () => {
    if (hasWindows) {
      const time = code.input(0);
      code.block(`if (!(${time} >= wholeFrom))`, () => {
        code.line(`if (!(${time} >= countsFrom)) { tally.late++; continue; }`);
        code.line('tally.partlyLate++;');
      });
      code.line(`if (!(${time} >= pane.from && ${time} < pane.until)) pane = panes.at(${time});`);
    }
    loop.countDrift(false);
    const parts = query.keys.map(({ expr }) => loop.keyNumber(expr));
    code.line(`const group = ${parts.length > 0 ? parts.reduce((a, b) => `keys.numberOfPair(${a}, ${b})`) : 0};`);
    code.line('let row = index.find(pane.id, group);');
    code.line('if (row < 0) row = room.admit(pane, group);');
    updateSlots(code, layout, loop.ofEvent);
    layout.stores.forEach((store, index) => addToStore(code, store, index, loop.ofEvent, loop.digestOf));
  });
  return { source: [...cellMergersJs(layout), source].join('\n'), memoWidth };
}

/** Turns an expression over an event's variables into one that can be printed. */
type OfEvent = (expr: Expr) => Expr;

/** Counts an event in the slots of the group whose number is `row`. */
export function updateSlots(code: JsFunction, layout: GroupLayout, ofEvent: OfEvent): void {
  const changes = mergeInto(layout.slots, ofOneEvent).map(([slot, value]) => [slot, ofEvent(value)] as const);
  assign(code, groupRow(code, layout), changes);
}

/** The same for one of its stores. */
export function addToStore(code: JsFunction, store: Store, index: number, ofEvent: OfEvent, digestOf = ofEvent): void {
  const entryOf = (sketch: Sketch, digest: Expr): Expr[] => [sketch.cell(digest), sketch.ofOneEvent(digest)];
  const values =
    store.kind === 'sketch' ? entryOf(store.sketch, digestOf(store.sketch.digest)) : [ofEvent(store.value)];
  const test = ofEvent(isPresent(store.value));
  const scope = new JsScope(code, { values, tests: [test] });
  code.block(`if (${scope.test(test)})`, () =>
    code.line(`${openStoreJs(store, index)}.add(${values.map((value) => scope.value(value)).join(', ')});`),
  );
}

class LoopPrinter {
  readonly code = functionOver();
  /** Turns an event's expression into one over its cells. */
  readonly ofEvent = (expr: Expr): Expr => this.memo.within(this.overInputs(expr));
  readonly digestOf = (expr: Expr): Expr => this.memo.whole(this.overInputs(expr));
  private readonly overInputs = substitution((name) => inputExpr(this.byName.get(name) as Input));
  private readonly memo = new Memo();
  private readonly byName = new Map<string, Input>([['ts', { name: 'ts', type: 'time', cell: 0 }]]);

  constructor(
    private readonly query: Query,
    private readonly inputs: readonly InputField[],
  ) {
    for (const own of query.inputs) {
      const cell = 1 + inputs.findIndex((shared) => samePath(own, shared));
      if (cell === 0) throw new Error(`the events have no cell for ${own.name}`);
      this.byName.set(own.name, { name: own.name, type: own.type, cell });
    }
  }

  private cellOf(name: string): string {
    return this.code.input((this.byName.get(name) as Input).cell);
  }

  /** `take` prints what happens to an event that passes WHERE. */
  print(setUp: readonly string[], take: () => void): LoopJs {
    const { code, query } = this;
    const shown = query.inputs.flatMap(({ name }, index) =>
      query.items.some(({ shows }) => shows?.name === name) ? [{ name, index }] : [],
    );
    for (const line of [...setUp, ...shown.map(({ index }) => `let held${index} = 0;`)]) code.line(line);
    code.block('for (let event = from; event < to; event++)', () => {
      code.line(`const at = Math.imul(event, ${1 + this.inputs.length});`);
      for (const { name, index } of shown) code.line(`held${index} |= ${kindJs(this.cellOf(name))};`);
      this.countDrift(true);
      if (query.where) {
        const where = this.ofEvent(query.where);
        code.line(`if (!${new JsScope(code, { tests: [where] }).test(where)}) continue;`);
      }
      take();
    });
    for (const { index } of shown) code.line(`tally.held[${index}] |= held${index};`);
    const add = `return function add({ cells, texts, wide }, from, to, tally) ${code.body};`;
    return { source: [...this.memo.declarations, add].join('\n'), memoWidth: this.memo.width };
  }

  countDrift(inWhere: boolean): void {
    this.query.drifting.forEach((drifting, index) => {
      if (drifting.inWhere !== inWhere) return;
      const { code } = this;
      const { name } = drifting.input;
      const cell = this.cellOf(name);
      const converts = isPresent(this.memo.asNumber(this.byName.get(name) as Input));
      code.block(`if (Math.abs(${cell}) >= ${TEXT_UNIT} && ${cell} !== -Infinity)`, () => {
        code.line(`if (${new JsScope(code, { tests: [converts] }).test(converts)}) tally.drift[${index}].converted++;`);
        code.line(`else reject(tally.drift[${index}], ${cell}, texts);`);
      });
    });
  }

  keyNumber(key: Expr): string {
    const number = this.memo.whole(this.overInputs(encodeKey(key)));
    return this.code.constant('key', new JsScope(this.code, { values: [number] }).value(number));
  }
}
