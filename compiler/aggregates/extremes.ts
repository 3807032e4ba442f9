// The aggregates that pick one event's value: by size, or by time.
import { type Expr, literal } from '../ir/expr.ts';
import { choose, coalesce, compare, isPresent, onlyIf } from '../ir/logic.ts';
import type { Aggregate, Measure, Slot } from './aggregate.ts';

/** The earlier summary keeps its value where `rank` compares so with the later one's. */
function pick(name: string, value: Expr, keeps: '<=' | '>=' | '>', rank?: Slot): Slot {
  const slot: Slot = {
    name,
    type: value.type,
    needs: rank && [rank],
    ofNoEvent: literal(null, value.type),
    ofOneEvent: value,
    merge(a, b) {
      const picked = choose(compare(keeps, a(rank ?? slot), b(rank ?? slot)), a(slot), b(slot));
      return value.nullable ? coalesce(picked, a(slot)) : picked;
    },
  };
  return slot;
}

/** Values that are never NULL share one slot for the time. */
const timeSlot = (prefix: string, { name, value, time }: Measure, keeps: '<=' | '>'): Slot =>
  value.nullable ? pick(`${prefix}_${name}`, onlyIf(isPresent(value), time), keeps) : pick(prefix, time, keeps);

export const minSlot = ({ name, value }: Measure): Slot => pick(`_min_${name}`, value, '<=');
export const maxSlot = ({ name, value }: Measure): Slot => pick(`_max_${name}`, value, '>=');

const picking = (name: string, alsoTakes: Aggregate['alsoTakes'], slotOf: (measure: Measure) => Slot): Aggregate => ({
  name,
  takes: 'number',
  alsoTakes,
  slots: (measure) => [slotOf(measure)],
  read: (summary, measure) => summary(slotOf(measure)),
});

export const min = picking('min', ['text'], minSlot);
export const max = picking('max', ['text'], maxSlot);

// On equal times, first is the earlier arrival and last the later.
export const first = picking('first', ['text', 'any'], (measure) =>
  pick(`_first_${measure.name}`, measure.value, '<=', timeSlot('_since', measure, '<=')),
);
export const last = picking('last', ['text', 'any'], (measure) =>
  pick(`_last_${measure.name}`, measure.value, '>', timeSlot('_until', measure, '>')),
);
