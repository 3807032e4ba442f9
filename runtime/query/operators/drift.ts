import { asAny } from '../../../compiler/ir/any.ts';
import { convert } from '../../../compiler/ir/convert.ts';
import { variable } from '../../../compiler/ir/expr.ts';
import { isPresent } from '../../../compiler/ir/logic.ts';
import { js, type Row } from '../bindings.ts';
import type { Loop } from '../loop.ts';

/**
 * Counts text where a number is wanted: in every row of its table for what WHERE and ON read so, and otherwise in the
 * rows that pass them. Neither depends on the plan.
 */
export function countDrift(loop: Loop, row: Row, inWhere: boolean): void {
  const { checked, tally } = loop.run;
  checked.query.drifting.forEach((drifting, index) => {
    const { name, type } = drifting.input;
    if (drifting.inWhere !== inWhere || !row.has(name)) return;
    const { code } = loop;
    const read = variable(name, type, true);
    const value = loop.over(row, read);
    const drift = loop.bind(tally.drift[index], 'drift');
    const [isText] = loop.values([
      type === 'text' ? loop.over(row, isPresent(read)) : js("typeof $0 === 'string'", 'boolean', value),
    ]);
    code.block(`if (${isText})`, () => {
      const [converts] = loop.values([loop.over(row, isPresent(convert(asAny(read), 'number')))]);
      code.line(`if (${converts}) ${drift}.converted++;`);
      code.block(`else if (${drift}.rejected++ === 0)`, () =>
        code.line(`${drift}.firstRejected = ${loop.values([value])[0]};`),
      );
    });
  });
}
