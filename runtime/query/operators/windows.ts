// GROUP BY with windows in time. The rows become events of the aggregation that streams use, in which none is late.
import { TIME } from '../../../compiler/check/expression.ts';
import { jsonCell, MISSING, stringCell, WIDE } from '../../../compiler/emit-js/contract.ts';
import type { Step } from '../../../compiler/plan/plan.ts';
import { resultReads } from '../../../compiler/plan/prune.ts';
import type { InputField } from '../../../compiler/policy.ts';
import { MAX_TEXTS } from '../../input/texts.ts';
import { isoTime } from '../../read/iso-time.ts';
import { Aggregation } from '../../stream/groups/aggregation.ts';
import type { JsonText, Value } from '../../stream/groups/results.ts';
import { type Binding, shownValue } from '../bindings.ts';
import type { Pipeline, Source, Stage } from '../loop.ts';
import type { Run } from '../run.ts';
import { countDrift } from './drift.ts';
import { listedRows } from './project.ts';

const EVENTS_PER_RUN = 1024;

class EventFeed {
  readonly cells: Float64Array;
  readonly wide = new Map<number, bigint>();
  texts: string[] = [];
  count = 0;
  private readonly positions = new Map<string, number>();

  constructor(
    private readonly aggregation: Aggregation,
    width: number,
  ) {
    this.cells = new Float64Array(EVENTS_PER_RUN * width);
  }

  cellOf(value: string | bigint | JsonText | null, at: number): number {
    if (value === null) return MISSING;
    if (typeof value === 'bigint') return this.wide.set(at, value) && WIDE;
    return typeof value === 'string' ? stringCell(this.positionOf(value)) : jsonCell(this.positionOf(value.text));
  }

  private positionOf(text: string): number {
    let position = this.positions.get(text);
    if (position === undefined) this.positions.set(text, (position = this.texts.push(text) - 1));
    return position;
  }

  flush(): void {
    this.aggregation.add(this, 0, this.count);
    this.count = 0;
    this.wide.clear();
    if (this.texts.length < MAX_TEXTS) return;
    this.texts = [];
    this.positions.clear();
  }
}

export async function windowAggregate(plan: Step, run: Run, input: readonly Pipeline[]): Promise<Source> {
  const { query } = run.checked;
  const read = resultReads(run.checked);
  const inputs = query.inputs
    .filter(({ name }) => read.includes(name))
    .map((own): InputField => ({ ...own, path: [own.name], type: own.type === 'text' ? 'any' : own.type }));
  const aggregation = new Aggregation({ ...query, inputs, drifting: [] }, inputs, { maxGroups: Infinity });
  const feed = new EventFeed(aggregation, 1 + inputs.length);
  const sink: Stage = {
    plan,
    print(loop, row) {
      const { code } = loop;
      const [events, cells] = [loop.bind(feed, 'feed'), loop.bind(feed.cells, 'eventCells')];
      const [time] = loop.constants([(row.get(TIME) as Binding).value], 'time');
      code.line(`if (${time} !== ${time}) { run.tally.untimed++; continue; }`);
      countDrift(loop, row, false);
      const at = code.constant('at', `${events}.count * ${1 + inputs.length}`);
      code.line(`${cells}[${at}] = ${time};`);
      const bindings = inputs.map(({ name }) => row.get(name) as Binding);
      const values = loop.constants(
        bindings.map((binding) => (binding.kind ? shownValue(binding) : binding.value)),
        'value',
      );
      values.forEach((value, index) => {
        const place = `${at} + ${1 + index}`;
        code.line(
          `${cells}[${place}] = typeof ${value} === 'number' ? ${value} : +${events}.cellOf(${value}, ${place});`,
        );
      });
      code.line(`if (++${events}.count === ${EVENTS_PER_RUN}) { ${events}.flush(); guard(); }`);
    },
  };
  await run.fill(input, sink, 'its windows and their groups', () => feed.flush());

  function* pages(): Generator<Value[][]> {
    let page: Value[][] = [];
    for (const { start, zone, rows } of aggregation.close(Infinity)) {
      const shown = isoTime(start, zone);
      for (const row of rows) page.push([shown, ...row]);
      if (page.length < EVENTS_PER_RUN) continue;
      yield page;
      page = [];
    }
    yield page;
  }
  return listedRows(plan, 1 + query.items.length, pages());
}
