// Percentiles from counts in buckets whose edges grow by a fixed ratio, as in DDSketch.
import {
  absolute,
  add,
  ceil,
  divide,
  floorDivide,
  inexactExp,
  logarithm,
  multiply,
  negate,
  subtract,
} from '../ir/arithmetic.ts';
import { convert, toExpr } from '../ir/convert.ts';
import { type Expr, labelled } from '../ir/expr.ts';
import { cases, compare, greater, lesser } from '../ir/logic.ts';
import type { Aggregate, CellReader, Measure, Sketch } from './aggregate.ts';
import { countSlot } from './count.ts';
import { maxSlot, minSlot } from './extremes.ts';

/** Below the logarithm of every positive double. Bucket numbers count from here, so their sign is the value's. */
const LOWEST_LOGARITHM = -750;

/** Buckets per factor of e. The relative error is `tanh(1 / (2 * density))`, just under the accuracy. */
const densityOf = ({ accuracy }: Measure): number => Math.ceil(0.5 / accuracy);

const withSignOf = (x: Expr, size: Expr): Expr =>
  cases(
    [
      [compare('=', x, 0), 0],
      [compare('<', x, 0), negate(size)],
    ],
    size,
  );

function sketch(measure: Measure): Sketch {
  const density = densityOf(measure);
  const x = convert(measure.value, 'real');
  const edge = convert(ceil(multiply(logarithm(labelled('size', absolute(x))), density)), 'whole');
  return {
    name: `buckets_${measure.name}`,
    description: `how many values of ${measure.name} fell in each percentile bucket`,
    digest: withSignOf(x, labelled('bucket', add(edge, -LOWEST_LOGARITHM * density))),
    cell: (bucket) => bucket,
    ofOneEvent: () => toExpr(1),
    merge: add,
    mergeSql: 'sum',
  };
}

/** The value that is as near, in proportion, to one edge of the bucket as to the other. */
function middleOf(bucket: Expr, density: number): Expr {
  const upperEdge = inexactExp(add(divide(absolute(bucket), density), LOWEST_LOGARITHM));
  return withSignOf(bucket, labelled('middle', multiply(upperEdge, divide(2, add(inexactExp(divide(1, density)), 1)))));
}

const BUCKET_AT_RANK: CellReader = {
  sql: (from) =>
    `(SELECT min(_cell) FROM (SELECT _cell, sum(_value) OVER (ORDER BY _cell) AS _seen ${from}) WHERE _seen >= $0)`,
  js(cells, rank) {
    const buckets: [cell: number, count: number][] = [];
    cells.forEach((cell, count) => buckets.push([cell, count]));
    let seen = 0;
    return buckets.sort((a, b) => a[0] - b[0]).find((bucket) => (seen += bucket[1]) >= rank)?.[0] ?? NaN;
  },
};

/** The aggregate that a name such as `p5`, `p99` or `p999` stands for. */
export function percentile(name: string): Aggregate | undefined {
  const digits = /^p(\d{1,6})$/.exec(name)?.[1];
  if (digits === undefined) return undefined;
  const outOf = digits === '100' ? 100 : 10 ** Math.max(2, digits.length);
  const rankAmong = (n: Expr): Expr =>
    labelled('rank', floorDivide(subtract(add(multiply(n, Number(digits)), outOf), 1), outOf));
  return {
    name,
    takes: 'number',
    slots: (measure) => [countSlot(measure), minSlot(measure), maxSlot(measure)],
    sketch,
    read(summary, measure, cells) {
      const [n, low, high] = [countSlot(measure), minSlot(measure), maxSlot(measure)].map(summary);
      const rank = rankAmong(n);
      const bucket = cells(BUCKET_AT_RANK, 'whole', [rank]);
      const estimate = lesser(greater(middleOf(labelled('bucket', bucket), densityOf(measure)), low), high);
      return cases(
        [
          [compare('<=', rank, 1), low],
          [compare('>=', rank, n), high],
        ],
        estimate,
      );
    },
    readExactly: (summary, measure, values) => values.atRank(greater(rankAmong(summary(countSlot(measure))), 1)),
  };
}
