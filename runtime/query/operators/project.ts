// The select list, and the operators above it that keep no order of their own.
import { outputsOf } from '../../../compiler/emit-js/query-groups.ts';
import type { Plan, Step } from '../../../compiler/plan/plan.ts';
import type { Value } from '../../stream/groups/results.ts';
import { type Binding, js, type Row } from '../bindings.ts';
import type { Source, Stage } from '../loop.ts';
import type { Run } from '../run.ts';
import { countDrift } from './drift.ts';
import { Keys } from './keys.ts';

/** Above Project, a row is the select list and then what ORDER BY sorts by. */
export const outputRow = (outputs: readonly Binding[]): Row =>
  new Map(outputs.map((binding, index) => [`${index}`, binding]));

/** Nothing is worked out until an operator above needs it. */
export const project = (plan: Step, { checked: { query } }: Run): Stage => ({
  plan,
  print(loop, row, next) {
    if (!query.isGrouped) countDrift(loop, row, false);
    const outputs = outputsOf(query).map((expr, index) => {
      // DISTINCT takes 200 and "200" for one value, but shows the first as it came.
      const shown = query.isGrouped || expr.type !== 'any' ? undefined : query.items.at(index)?.shows;
      const own = loop.binding(row, expr);
      return shown ? { ...(row.get(shown.name) as Binding), identity: own } : own;
    });
    next(outputRow(outputs));
  },
});

export function distinct(plan: Step, { checked: { query } }: Run): Stage {
  const keys = new Keys(query.items.length);
  return {
    plan,
    print(loop, row, next) {
      const items = [...row.values()].slice(0, query.items.length);
      const identities = items.map((item) => item.identity ?? item);
      loop.withCodes(identities, keys.lookup(loop), (codes) => {
        const isNew = loop.name('isNew');
        loop.code.line(`let ${isNew} = false;`);
        keys.print(loop, codes, `${isNew} = true;`);
        loop.code.line(`if (!${isNew}) continue;`);
        loop.guardMemory();
        next(row);
      });
    },
  };
}

export function limit(plan: Step, { checked: { query } }: Run): Stage {
  const taken = { count: 0 };
  return {
    plan,
    print(loop, row, next) {
      const count = `${loop.bind(taken, 'taken')}.count`;
      loop.code.line(`if (++${count} <= ${query.offset}) continue;`);
      next(row);
      loop.code.line(`if (${count} >= ${query.offset + query.limit}) ${loop.stop()}`);
    },
  };
}

/** For rows that are ready to be shown. */
export function listedRows(plan: Plan, width: number, pages: Iterable<readonly (readonly Value[])[]>): Source {
  const current: { rows: readonly (readonly Value[])[] } = { rows: [] };
  return {
    plan,
    *ranges() {
      for (current.rows of pages) yield [0, current.rows.length];
    },
    print(loop, next) {
      const row = `${loop.bind(current, 'page')}.rows[${loop.cursor('index')}]`;
      next(
        outputRow(
          Array.from({ length: width }, (_, index) => ({ value: js(`${row}[${index}]`, 'any'), isPlain: true })),
        ),
      );
    },
  };
}
