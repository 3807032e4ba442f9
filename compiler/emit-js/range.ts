// The JavaScript that merges a rollup's stored rows into longer steps, and reads the result.
import type { CellReader, ReadCells, Sketch, Slot } from '../aggregates/aggregate.ts';
import { EVENTS } from '../aggregates/count.ts';
import { ROLLUP_AGGREGATES, ROLLUP_PERCENTILES } from '../aggregates/index.ts';
import { isWide } from '../ir/convert.ts';
import { apply, type Expr, variable } from '../ir/expr.ts';
import { Event } from '../lower/event.ts';
import { measureOf, rollupSlots } from '../lower/summaries.ts';
import type { Field, Stream } from '../policy.ts';
import { JsScope } from './expression.ts';
import { functionOver, valuesJs } from './query-groups.ts';

export interface RangeJs {
  /** A summary is an array of these. */
  readonly slots: readonly Slot[];
  /** The values that some rollup has a sketch of. */
  readonly sketches: readonly { readonly value: Field; readonly sketch: Sketch }[];
  /** What `read` gives: the columns of a rollup's view, from `n` on, but for `anomalies`. */
  readonly columns: readonly string[];
  readonly readers: readonly CellReader['js'][];
  /**
   * A function body. It needs `readers`, `plainValue` and the support functions in scope, and returns `blank()`,
   * `merge(summary, row)` for a row of the file that starts with the slots, `mergeCells`, and `read(summary, sketches)`,
   * in which a sketch that is null has no percentiles.
   */
  readonly source: string;
}

const slotOf =
  (owner: string) =>
  ({ name, type }: Slot): Expr =>
    variable(`${owner}${name}`, type, true);

/** An integer that is too large to be exact, and yet no bigint, has overflowed. */
const storedJs = ({ type }: Slot, cell: string): string =>
  isWide(type)
    ? `typeof ${cell} === 'number' && !Number.isSafeInteger(${cell}) ? Object(${cell}) : ${cell} ?? NaN`
    : `${cell} ?? NaN`;

/** A body that ends in `finish` of the values' JavaScript. */
function body(
  cells: Iterable<readonly [string, string]>,
  values: readonly Expr[],
  finish: (scope: JsScope) => string,
): string {
  const code = functionOver(cells);
  code.line(finish(new JsScope(code, { values })));
  return code.body;
}

export function rangeJs(stream: Stream): RangeJs {
  const event = new Event(stream);
  const slots = rollupSlots(event);
  const sketches = stream.values
    .filter((value) => stream.rollups.some(({ quantiles }) => quantiles.includes(value)))
    .map((value) => ({ value, sketch: ROLLUP_PERCENTILES[0].sketch?.(measureOf(event, value)) as Sketch }));
  const [own, later] = [slotOf('own'), slotOf('later')];
  const ownCells = slots.map(({ name }, index) => [`own${name}`, `summary[${index}]`] as const);
  const laterCells = slots.map((slot, index) => [`later${slot.name}`, storedJs(slot, `row[${index}]`)] as const);

  const readers: CellReader['js'][] = [];
  const shown = stream.values.flatMap((value) => {
    const index = sketches.findIndex((sketched) => sketched.value === value);
    const cells: ReadCells = (reader, type, operands = []) => {
      const given = [`sketches[${index}] ?? []`, ...operands.map((_, place) => `$${place}`)];
      return apply(
        { sql: '', js: `readers[${readers.push(reader.js) - 1}](${given.join(', ')})` },
        type,
        operands,
        true,
      );
    };
    return [...ROLLUP_AGGREGATES, ...(index < 0 ? [] : ROLLUP_PERCENTILES)].map((aggregate) => {
      const result = aggregate.read(own, measureOf(event, value), cells);
      const ifKnown = { sql: '', js: `sketches[${index}] === null ? NaN : $0` };
      return {
        name: `${value.name}_${aggregate.name}`,
        expr: aggregate.sketch ? apply(ifKnown, result.type, [result]) : result,
      };
    });
  });

  const blanks = slots.map(({ ofNoEvent }) => ofNoEvent);
  const merged = slots.map((slot) => slot.merge(own, later));
  const results = [own(EVENTS), ...shown.map(({ expr }) => expr)];
  const mergeCells = sketches.map(({ sketch }) => {
    const cell = sketch.merge(variable('a', 'whole'), variable('b', 'whole'));
    return `(a, b) => ${body(
      ['a', 'b'].map((name) => [name, name]),
      [cell],
      (scope) => `return ${scope.value(cell)};`,
    )}`;
  });
  const source = [
    `function blank() ${body([], blanks, (scope) => `return [${blanks.map((value) => scope.value(value)).join(', ')}];`)}`,
    // Each slot is read into a constant before any is written.
    `function merge(summary, row) ${body([...ownCells, ...laterCells], merged, (scope) =>
      merged.map((value, index) => `summary[${index}] = ${scope.value(value)};`).join('\n  '),
    )}`,
    `function read(summary, sketches) ${body(ownCells, results, (scope) => `return [${valuesJs(scope, results).join(', ')}];`)}`,
    `return { blank, merge, read, mergeCells: [${mergeCells.join(', ')}] };`,
  ].join('\n');
  return { slots, sketches, columns: ['n', ...shown.map(({ name }) => name)], readers, source };
}
