// GROUP BY without windows in time. A group's summary is that of a stream's; only its key is found another way.
import { TIME } from '../../../compiler/check/expression.ts';
import { rowLayout } from '../../../compiler/emit-js/contract.ts';
import { addToStore, kindJs, updateSlots } from '../../../compiler/emit-js/query-events.ts';
import { cellMergersJs, groupLayout, groupRow, storeJs } from '../../../compiler/emit-js/query-groups.ts';
import { type Expr, literal } from '../../../compiler/ir/expr.ts';
import type { Step } from '../../../compiler/plan/plan.ts';
import { Groups } from '../../stream/groups/groups.ts';
import { type Binding, js, type Row, storedBinding } from '../bindings.ts';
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
  const { numbers, integers, texts } = rowLayout(layout.table).widths;
  const onHeap = Math.max(integers, texts, Math.sign(layout.stores.length));
  const newGroup = (): void => {
    checkLength(keys.count * onHeap, LONGEST_ARRAY / 2);
    groups.create();
  };
  const summaryOf = (row: string): string[] => [
    `rows.numbers[Math.imul(${row}, ${numbers}) + 1]`,
    `rows.numbers[Math.imul(${row}, ${numbers}) + ${numbers - 1}]`,
    ...(integers > 0 ? [`+(rows.integers[Math.imul(${row}, ${integers})] === 0)`] : []),
  ];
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
      const row = new Map([[TIME, { value: literal(null, 'whole') }], ...given]);
      const over = (expr: Expr): Expr => loop.over(row, expr);
      const addFrom = (index: number): void => {
        const [store, pairs] = [layout.stores.at(index), seen[index]];
        if (!store) return loop.guardMemory();
        if (!pairs) {
          addToStore(loop.code, store, index, over);
          if (store.kind === 'RankedValues')
            loop.code.line(`checkLength(${storeJs(index)}?.count ?? 0, ${LONGEST_ARRAY});`);
          return addFrom(index + 1);
        }
        const group = js('row', 'whole');
        const pair = [loop.binding(row, store.value), { value: group, code: group }].slice(0, pairs.width);
        loop.withCodes(pair, pairs.lookup(loop), (codes) => {
          const onNew = `(${storeJs(index)} ??= { count: 0 }).count++;`;
          loop.code.block(`if (${codes[0]} === ${codes[0]})`, () => pairs.print(loop, codes, onNew));
          addFrom(index + 1);
        });
      };
      loop.bindAll(shared);
      loop.declarations.push(...cellMergersJs(layout));
      countDrift(loop, row, false);
      noteKinds(loop, row);
      keyBindings = query.keys.map(({ expr }) => loop.binding(row, expr));
      loop.withCodes(keyBindings, keys.lookup(loop, summaryOf), (codes) => {
        loop.cursor(codes.length > 0 ? keys.print(loop, codes, 'newGroup();') : '0', 'row');
        updateSlots(loop.code, layout, over);
        addFrom(0);
      });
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
    const places = (): string[] => [`${codes}[row * ${keys.width}]`, ...summaryOf('row')];
    loop.withCodes([], { adds: false, size: () => keys.count, touch: { first: () => 'row', places } }, () => {
      if (query.having) loop.require(row, [{ expr: query.having }]);
      next(row);
    });
  };
  return { plan, ranges: () => rangesTo(keys.count), print };
}
