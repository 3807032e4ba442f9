// The lines of an exact stream, and what such a stream may not have.
import { Mistake } from '../../grammar/diagnostics.ts';
import type { Span, StreamDeclaration } from '../../grammar/syntax.ts';
import type { Exactness, Stream } from '../policy.ts';
import { positiveSeconds, seconds } from './amounts.ts';
import { checkPeriod } from './answer.ts';
import type { Fields } from './fields.ts';
import { linesOf } from './stream.ts';

export function checkExactness(declaration: StreamDeclaration, { inputs, zone }: Fields): Exactness | null {
  const [id, secondId] = linesOf(declaration, 'field').filter(({ role }) => role === 'id');
  const [late] = linesOf(declaration, 'late', 1);
  const [period] = linesOf(declaration, 'period', 1);
  const untilClosed = linesOf(declaration, 'raw').find((line) => line.untilClosed);
  if (!declaration.exact) {
    const lines = { id, late, period, 'raw until closed': untilClosed };
    for (const [word, line] of Object.entries(lines))
      if (line)
        throw new Mistake(`"${word}" is for exact streams`, line.span, `write: stream ${declaration.name.text} exact`);
    return null;
  }

  if (secondId) throw new Mistake('a stream takes one "id" line', secondId.span, 'remove this one');
  if (id?.optional)
    throw new Mistake('an id cannot be optional', id.span, 'an event without one could not be told from its retry');
  if (untilClosed && !period)
    throw new Mistake('this stream has no period to close', untilClosed.span, 'add: period month close 24h');
  return {
    id: id ? { field: inputs[0], repeats: positiveSeconds(id.repeats ?? null) } : null,
    late: late ? seconds(late.limit) : Infinity,
    period: period ? { unit: checkPeriod(period.unit, []), close: seconds(period.close), zone } : null,
    rawUntilClosed: untilClosed !== undefined,
  };
}

function estimated(what: string, span: Span): Mistake {
  const hint = 'remove it, or give the events to a second stream that is not exact';
  return new Mistake(`an exact stream holds no estimates, and ${what} is one`, span, hint);
}

export function checkExactAggregates({ exact, rollups, answers, queries }: Stream): void {
  if (!exact) return;
  for (const { quantiles, span } of rollups) if (quantiles.length > 0) throw estimated('"quantiles"', span);
  for (const { aggregate, span } of answers) if (aggregate.sketch) throw estimated(`${aggregate.name}()`, span);
  for (const { calls, span } of queries)
    for (const { aggregate } of calls) if (aggregate.sketch) throw estimated(`${aggregate.name}()`, span);
}
