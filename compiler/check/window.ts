import { Mistake } from '../../grammar/diagnostics.ts';
import type * as Syntax from '../../grammar/syntax.ts';
import type { Hops } from '../query.ts';
import { greatestCommonDivisor, originOf } from '../rules/grid.ts';
import { MONTH } from '../values/ruler.ts';
import type { Zone } from '../values/zone.ts';
import { positiveSeconds } from './amounts.ts';

const MAX_PANES = 10_000;
const MAX_YEARS = 100;

const isInMonths = ({ unit }: Syntax.Duration): boolean => unit === 'mo' || unit === 'y';

function lengthOf(duration: Syntax.Duration): number {
  if (!isInMonths(duration) || duration.count === 0) return positiveSeconds(duration);
  const months = duration.count * (duration.unit === 'y' ? 12 : 1);
  if (months <= 12 * MAX_YEARS) return months * MONTH;
  throw new Mistake(
    `a calendar window is limited to ${MAX_YEARS}y`,
    duration.span,
    'for all of time, write WINDOW ALL',
  );
}

export function checkWindow({ length, step }: Syntax.WindowClause, zone: Zone): Hops | 'all' {
  if (!length) return 'all';
  const { span } = step ?? length;
  const inMonths = isInMonths(length);
  if (step && isInMonths(step) !== inMonths)
    throw new Mistake(
      'months differ in length',
      span,
      'give both in months or both in days: 3mo EVERY 1mo, 30d EVERY 1d',
    );
  const [long, apart] = [length, step ?? length].map(lengthOf);
  const pane = greatestCommonDivisor(long, apart);
  if (apart > long)
    throw new Mistake('these windows would leave gaps', span, 'the length comes first: HOPPING 5m EVERY 1m');
  if (long / pane > MAX_PANES)
    throw new Mistake(`a window is limited to ${MAX_PANES} steps`, span, 'hop in longer steps that divide its length');
  return { length: long, step: apart, pane, origin: inMonths ? 0 : originOf(apart), inMonths, zone };
}
