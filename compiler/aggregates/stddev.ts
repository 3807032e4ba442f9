import { add, divide, multiply, square, squareRoot, subtract } from '../ir/arithmetic.ts';
import { convert } from '../ir/convert.ts';
import { type Expr, labelled, literal } from '../ir/expr.ts';
import { choose, coalesce, compare, onlyIf } from '../ir/logic.ts';
import type { Aggregate, Measure, Slot } from './aggregate.ts';
import { countSlot } from './count.ts';
import { maxSlot, minSlot } from './extremes.ts';
import { sumSlot } from './sum.ts';

const real = (x: Expr): Expr => convert(x, 'real');

/** The sum of squared distances from the mean. Merging by the gap between two means avoids cancellation. */
function spreadSlot(measure: Measure): Slot {
  const [n, sum] = [countSlot(measure), sumSlot(measure)];
  const slot: Slot = {
    name: `_spread_${measure.name}`,
    type: 'real',
    needs: [n, sum],
    dependsOnOrder: true,
    ofNoEvent: literal(0, 'real'),
    ofOneEvent: literal(0, 'real'),
    merge(a, b) {
      // Both means are scaled by both counts, which leaves one division, and all values can share it.
      const gap = labelled('gap', subtract(multiply(real(b(sum)), a(n)), multiply(real(a(sum)), b(n))));
      const weight = coalesce(divide(1, multiply(multiply(real(add(a(n), b(n))), a(n)), b(n))), 0);
      return add(add(a(slot), b(slot)), multiply(square(gap), weight));
    },
  };
  return slot;
}

export const stddev: Aggregate = {
  name: 'stddev',
  takes: 'number',
  slots: (measure) => [spreadSlot(measure), minSlot(measure), maxSlot(measure)],
  read(summary, measure) {
    const n = summary(countSlot(measure));
    // A rounded sum leaves a trace of spread even among equal values.
    const allEqual = compare('=', summary(minSlot(measure)), summary(maxSlot(measure)));
    const deviation = squareRoot(divide(summary(spreadSlot(measure)), subtract(n, 1)));
    return onlyIf(compare('>', n, 1), choose(allEqual, convert(0, 'real'), deviation));
  },
};
