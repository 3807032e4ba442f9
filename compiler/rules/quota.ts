// A quota only reads: it sets the user's limits beside an answer, and changes nothing about what is counted.
import type { Expr } from '../ir/expr.ts';
import type { Table, View } from '../ir/program.ts';
import type { Builder } from '../lower/builder.ts';
import type { Quota } from '../policy.ts';
import { NOW } from './admission.ts';
import { periodLabel, PERIODS, secondOf, windowStart } from './grid.ts';

const COLUMNS = ['period', 'current', 'used', 'lim', 'remaining', 'reached'];

/** The answer's own view must have been declared. */
export function declareQuota(builder: Builder, { name, span, answer }: Quota): void {
  const { by, period } = answer;
  const [{ from, values }] = (builder.views.find((view) => view.name === answer.name) as View).selects;
  const quota: View['quota'] = {
    limits: `${name}_limit`,
    table: from as Table,
    used: values.at(-1) as Expr,
    period: period
      ? {
          now: windowStart(PERIODS[period].grid, secondOf(NOW), builder.stream.zone),
          label: (start) => periodLabel(period, start, builder.stream.zone),
        }
      : undefined,
  };
  const keys = by.map((key) => key.name);
  builder.view(
    { name: quota.limits, span },
    {
      kind: 'limit',
      description: `the limits of ${name}, a table for you to fill`,
      columns: [...by, { name: 'lim' }],
      order: keys,
      selects: [],
      quota,
    },
  );
  builder.view(
    { name, span },
    {
      kind: 'quota',
      description: `${answer.name} against its limits`,
      columns: [...by, ...COLUMNS.map((shown) => ({ name: shown }))],
      order: [...keys, 'period'],
      selects: [],
      quota,
    },
  );
}
