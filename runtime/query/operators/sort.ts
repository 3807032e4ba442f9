// ORDER BY. Rows that tie stay in the order in which they came.
import type { Step } from '../../../compiler/plan/plan.ts';
import { Ordering } from '../../stream/groups/ordering.ts';
import type { Plain } from '../../stream/groups/values.ts';
import { type Binding, shownValue, storedBinding } from '../bindings.ts';
import type { Pipeline, Source, Stage } from '../loop.ts';
import { CodeRows } from '../memory/code-rows.ts';
import { sortedRows } from '../memory/sort.ts';
import { rangesTo, type Run } from '../run.ts';
import { listedRows, outputRow } from './project.ts';

export async function sort(plan: Step, run: Run, input: readonly Pipeline[]): Promise<Source> {
  const { items, order } = run.checked.query;
  const outputs = [...items, ...order].map(({ expr }) => expr);
  // A column that is both shown and sorted by is stored once.
  const identities = outputs.map((expr, index) => (expr.kind === 'variable' ? expr.name : index));
  const stored = [...new Set(identities)];
  const offsets = identities.map((identity) => stored.indexOf(identity));
  const rows = new CodeRows(stored.length, run.estimator.rows(plan));
  let bindings: Binding[] = [];
  const sink: Stage = {
    plan,
    print(loop, row) {
      bindings = [...row.values()];
      const values = stored.map((identity) => bindings[identities.indexOf(identity)]);
      loop.appendRow(rows, values);
    },
  };
  const keys = order.map(({ expr, descending }, index) => ({
    offset: offsets[items.length + index],
    isText: expr.type === 'text',
    descending,
  }));
  const sorted = await run.fill(input, sink, 'the rows that it sorts', () => sortedRows(rows, keys, run.dictionary));
  return {
    plan,
    ranges: () => rangesTo(rows.count),
    print(loop, next) {
      const [codes, at] = [
        loop.bind(rows.codes, 'codes'),
        loop.cursor(`${loop.bind(sorted, 'order')}[index] * ${rows.width}`),
      ];
      const row = outputRow(
        items.map((_, index) => storedBinding(bindings[index], `${codes}[${at} + ${offsets[index]}]`)),
      );
      const places = (): string[] => [0, rows.width - 1].map((offset) => `${codes}[${at} + ${offset}]`);
      loop.withCodes([], { adds: false, size: () => rows.count, touch: { first: () => at, places } }, () => next(row));
    },
  };
}

/** Most rows are turned away by their first value, before any other is worked out. */
export async function topK(plan: Step, run: Run, input: readonly Pipeline[]): Promise<Source> {
  const { query } = run.checked;
  const { items, order } = query;
  const [{ descending, expr }] = order;
  const ordering = new Ordering({ ...query, distinct: false }, String);
  /** The first value of the last row that could be shown. */
  const bound = { number: NaN, text: null as string | null };
  let arrivals = 0;
  const keep = (row: Plain[]): void => {
    row.push(arrivals++);
    ordering.add(row);
    run.guard();
    const last = ordering.cutoff?.[items.length];
    if (typeof last === 'number') bound.number = last;
    else if (typeof last === 'string') bound.text = last;
  };
  const sink: Stage = {
    plan,
    print(loop, row) {
      const outputs = [...row.values()];
      const [first] = loop.constants([outputs[items.length].value], 'first');
      const [name, beyond] = [loop.bind(bound, 'bound'), descending ? '<' : '>'];
      if (expr.type === 'text') loop.code.line(`if (compareText(${first}, ${name}.text) ${beyond} 0) continue;`);
      else loop.code.line(`if (typeof ${first} === 'number' && ${first} ${beyond} ${name}.number) continue;`);
      const values = outputs.map((output, index) =>
        shownValue(index < items.length ? output : { value: output.value }),
      );
      loop.code.line(`${loop.bind(keep, 'keep')}([${loop.values(values).join(', ')}]);`);
    },
  };
  return listedRows(plan, items.length, [await run.fill(input, sink, 'its top rows', () => ordering.result())]);
}
