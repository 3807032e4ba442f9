// GROUP BY without windows in time. A group's summary is that of a stream's; only its key is found another way.
import { TIME } from '../../../compiler/check/expression.ts';
import { rowLayout } from '../../../compiler/emit-js/contract.ts';
import { addToStore, kindJs, updateSlots } from '../../../compiler/emit-js/query-events.ts';
import { cellMergersJs, groupLayout, groupRow, storeJs } from '../../../compiler/emit-js/query-groups.ts';
import { type Expr, literal } from '../../../compiler/ir/expr.ts';
import type { Step } from '../../../compiler/plan/plan.ts';
import { Groups } from '../../stream/groups/groups.ts';
import { type Binding, codeOf, type Row, storedBinding } from '../bindings.ts';
import type { Loop, Pipeline, Source, Stage } from '../loop.ts';
import { checkLength } from '../memory/limit.ts';
import { sortedRows } from '../memory/sort.ts';
import { rangesTo, type Run } from '../run.ts';
import { countDrift } from './drift.ts';
import { Keys } from './keys.ts';

/** V8 ends the process when an array on the heap grows much past this. */
const LONGEST_ARRAY = 2 ** 26;

/** Notes the kinds of value in each column of type `any` that is shown, so that its values can be given them again. */
function noteKinds(loop: Loop, row: Row): void {
  const { checked, tally } = loop.run;
  checked.query.inputs.forEach(({ name }, index) => {
    const kind = checked.query.items.some(({ shows }) => shows?.name === name) && row.get(name)?.kind;
    if (kind)
      loop.code.line(`${loop.bind(tally.held, 'held')}[${index}] |= ${kindJs(loop.constants([kind], 'kind')[0])};`);
  });
}

export async function hashAggregate(plan: Step, run: Run, input: readonly Pipeline[]): Promise<Source> {
  const { query } = run.checked;
  const layout = groupLayout(query);
  const groups = new Groups(query, layout);
  const keys = new Keys(query.keys.length);
  const seen = layout.stores.map(({ kind }) => kind === 'DistinctValues' && new Keys(query.keys.length > 0 ? 2 : 1));
  const { integers, texts } = rowLayout(layout.table).widths;
  const onHeap = Math.max(integers, texts, Math.sign(layout.stores.length));
  const newGroup = (): void => {
    checkLength(keys.count * onHeap, LONGEST_ARRAY / 2);
    groups.create();
  };
  const shared = { ...groups.bindings, newGroup, checkLength };
  // Without GROUP BY there is one row, even of no input.
  if (query.keys.length === 0) {
    keys.add();
    newGroup();
  }

  let keyBindings: Binding[] = [];
  const sink: Stage = {
    plan,
    print(loop, given) {
      const { code } = loop;
      const row = new Map([[TIME, { value: literal(null, 'whole') }], ...given]);
      const over = (expr: Expr): Expr => loop.over(row, expr);
      loop.bindAll(shared);
      loop.declarations.push(...cellMergersJs(layout));
      countDrift(loop, row, false);
      noteKinds(loop, row);
      keyBindings = query.keys.map(({ expr }) => loop.binding(row, expr));
      const codes = loop.constants(keyBindings.map(codeOf), 'key');
      const number = codes.length > 0 ? keys.print(loop, codes, 'newGroup();') : '0';
      code.line(`const row = ${number};`);
      updateSlots(code, layout, over);
      layout.stores.forEach((store, index) => {
        const pairs = seen[index];
        if (!pairs) {
          addToStore(code, store, index, over);
          if (store.kind === 'RankedValues') code.line(`checkLength(${storeJs(index)}?.count ?? 0, ${LONGEST_ARRAY});`);
          return;
        }
        const [value] = loop.constants([codeOf(loop.binding(row, store.value))], 'value');
        const onNew = `(${storeJs(index)} ??= { count: 0 }).count++;`;
        code.block(`if (${value} === ${value})`, () =>
          pairs.print(loop, codes.length > 0 ? ['row', value] : [value], onNew),
        );
      });
      if (codes.length > 0 || layout.stores.length > 0) loop.guardMemory();
    },
  };
  const what =
    layout.stores.length > 0 ? 'its groups and the values of their distinct counts and percentiles' : 'its groups';
  const order = await run.fill(input, sink, what, () => {
    const by = keyBindings.map(({ value }, offset) => ({ offset, isText: value.type === 'text', descending: false }));
    return sortedRows(keys, by, run.dictionary);
  });

  const print: Source['print'] = (loop, next) => {
    loop.bindAll(shared);
    loop.cursor(`${loop.bind(order, 'order')}[index]`, 'row');
    loop.stored = (code) => groupRow(code, layout);
    const codes = loop.bind(keys.codes, 'codes');
    const row = new Map<string, Binding>(layout.results);
    query.keys.forEach(({ name }, offset) => {
      const { value, code, listed } = storedBinding(keyBindings[offset], `${codes}[row * ${keys.width} + ${offset}]`);
      row.set(name, { value, code, listed });
    });
    if (query.having) loop.require(row, [{ expr: query.having }]);
    next(row);
  };
  return { plan, ranges: () => rangesTo(keys.count), print };
}
