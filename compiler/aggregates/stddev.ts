import { add, divide, multiply, square, squareRoot, subtract } from '../ir/arithmetic.ts';
import { convert } from '../ir/convert.ts';
import { labelled, literal } from '../ir/expr.ts';
import { choose, coalesce, compare, onlyIf } from '../ir/logic.ts';
import type { Aggregate, Measure, Slot } from './aggregate.ts';
import { countSlot } from './count.ts';
import { maxSlot, minSlot } from './extremes.ts';
import { meanOf, sumSlot } from './sum.ts';

/** The sum of squared distances from the mean. Merging by the gap between two means avoids cancellation. */
function spreadSlot(measure: Measure): Slot {
  const n = countSlot(measure);
  const slot: Slot = {
    name: `_spread_${measure.name}`,
    type: 'real',
    needs: [n, sumSlot(measure)],
    ofNoEvent: literal(0, 'real'),
    ofOneEvent: literal(0, 'real'),
    merge(a, b) {
      const gap = labelled('gap', subtract(meanOf(b, measure), meanOf(a, measure)));
      const between = divide(multiply(multiply(square(gap), a(n)), b(n)), add(a(n), b(n)));
      return add(add(a(slot), b(slot)), coalesce(between, 0));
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
