// Text where a query wants a number is converted or rejected, and counted either way.
import { holdsText } from '../ir/any.ts';
import { add } from '../ir/arithmetic.ts';
import { convert, encodeKey } from '../ir/convert.ts';
import { column, type Expr, labelled, literal } from '../ir/expr.ts';
import { and, coalesce, isNull, isPresent, onlyIf, or, TRUE } from '../ir/logic.ts';
import type { Column, Step, Table } from '../ir/program.ts';
import { textFunction } from '../ir/text.ts';
import { type Builder, rowOf } from '../lower/builder.ts';
import type { Query } from '../query.ts';

const PATH: Column = { name: '_path', type: 'key', of: 'text' };
const CONVERTED: Column = { name: '_converted', type: 'whole' };
const REJECTED: Column = { name: '_rejected', type: 'whole' };
const FIRST_REJECTED: Column = { name: '_first_rejected', type: 'text' };

const CHARACTERS_KEPT = 200;

/** `passes` is true for the events that a query's WHERE takes. */
export function lowerDrift(builder: Builder, passes: (query: Query) => Expr): { table?: Table; steps: Step[] } {
  const { stream, event } = builder;
  const counted = stream.inputs.flatMap((input) => {
    const reasons = stream.queries.flatMap((query) =>
      query.drifting
        .filter((drifting) => drifting.input.name === input.name)
        .map(({ inWhere }) => (inWhere ? TRUE : passes(query))),
    );
    return reasons.length > 0 ? [{ input, when: or(...reasons) }] : [];
  });
  if (counted.length === 0) return { steps: [] };
  const table = builder.table('drift', {
    comment: 'For each field that is read as a number, the text that it held.',
    kind: 'keyed',
    key: [PATH],
    columns: [CONVERTED, REJECTED, FIRST_REJECTED],
  });
  const steps = counted.map(({ input, when }): Step => {
    const value = event.valueOf(input);
    const number = labelled('number', convert(value, 'number'));
    const [converted, rejected] = [isPresent(number), isNull(number)].map((test) => convert(test, 'whole'));
    const start = [literal(1, 'whole'), literal(CHARACTERS_KEPT, 'whole')];
    const example = onlyIf(isNull(number), textFunction('substr', 'text', [convert(value, 'text'), ...start]));
    return {
      kind: 'upsert',
      comment: `Count text in ${input.name}.`,
      row: rowOf(table, [encodeKey(literal(input.name, 'text'))]),
      when: and(holdsText(value), when),
      insert: [converted, rejected, example],
      set: [
        [CONVERTED, add(column(CONVERTED), converted)],
        [REJECTED, add(column(REJECTED), rejected)],
        [FIRST_REJECTED, coalesce(column(FIRST_REJECTED), example)],
      ],
    };
  });
  return { table, steps };
}
