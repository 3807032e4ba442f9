import { add, divide } from '../ir/arithmetic.ts';
import type { Expr } from '../ir/expr.ts';
import { literal } from '../ir/expr.ts';
import { coalesce, compare, onlyIf } from '../ir/logic.ts';
import type { Aggregate, Measure, Slot, Summary } from './aggregate.ts';
import { countSlot } from './count.ts';

export function sumSlot({ name, value }: Measure): Slot {
  const slot: Slot = {
    name: `_sum_${name}`,
    type: value.type,
    dependsOnOrder: true,
    ofNoEvent: literal(0, value.type),
    ofOneEvent: value.nullable ? coalesce(value, 0) : value,
    merge: (a, b) => add(a(slot), b(slot)),
  };
  return slot;
}

const meanOf = (summary: Summary, measure: Measure): Expr =>
  divide(summary(sumSlot(measure)), summary(countSlot(measure)));

const slots = (measure: Measure): Slot[] => [countSlot(measure), sumSlot(measure)];

export const sum: Aggregate = {
  name: 'sum',
  takes: 'number',
  slots,
  read: (summary, measure) => onlyIf(compare('>', summary(countSlot(measure)), 0), summary(sumSlot(measure))),
};

export const avg: Aggregate = { name: 'avg', takes: 'number', slots, read: meanOf };
