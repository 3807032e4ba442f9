// Reservoir sampling, with a hash in place of chance so that the same input gives the same choice.
import { add, floor, multiply } from '../ir/arithmetic.ts';
import { convert } from '../ir/convert.ts';
import { mix, WORD } from '../ir/hash.ts';
import { choose, compare } from '../ir/logic.ts';
import type { Step } from '../ir/program.ts';
import type { Builder } from '../lower/builder.ts';
import type { Clock } from './clock.ts';
import { keepEvents, keptEventColumns } from './kept-events.ts';

export function lowerSamples(builder: Builder, clock: Clock): Step[] {
  const { stream } = builder;
  const allowance = stream.samples;
  if (!allowance) return [];
  const { steps, select } = keepEvents(builder, clock, {
    suffix: 'sample',
    what: 'samples',
    allowance,
    place(offered, window) {
      const chance = multiply(convert(mix(add(mix(window), clock.arrival)), 'real'), 1 / WORD);
      return choose(
        compare('<=', offered, allowance.count),
        offered,
        add(convert(floor(multiply(chance, offered)), 'whole'), 1),
      );
    },
  });
  builder.view(builder.viewName('sample'), {
    kind: 'sample',
    description: `the samples of ${stream.name}`,
    columns: keptEventColumns(stream),
    selects: [select],
  });
  return steps;
}
