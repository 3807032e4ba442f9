import { add } from '../ir/arithmetic.ts';
import { convert, toExpr } from '../ir/convert.ts';
import type { Expr } from '../ir/expr.ts';
import { isPresent } from '../ir/logic.ts';
import type { Aggregate, Measure, Slot } from './aggregate.ts';

export function counter(name: string, ofOneEvent: Expr): Slot {
  const slot: Slot = { name, type: 'whole', ofNoEvent: toExpr(0), ofOneEvent, merge: (a, b) => add(a(slot), b(slot)) };
  return slot;
}

export const EVENTS = counter('_n', toExpr(1));

export const countSlot = ({ name, value }: Measure): Slot =>
  value.nullable ? counter(`_n_${name}`, convert(isPresent(value), 'whole')) : EVENTS;

export const count: Aggregate = {
  name: 'count',
  takes: 'events',
  slots: (measure) => [countSlot(measure)],
  read: (summary, measure) => summary(countSlot(measure)),
};
