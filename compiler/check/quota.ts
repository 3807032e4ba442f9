import { Mistake, suggest } from '../../grammar/diagnostics.ts';
import type { QuotaDeclaration } from '../../grammar/syntax.ts';
import type { Quota, Stream } from '../policy.ts';
import { declared, findNamed } from './names.ts';

const TOTALS = ['sum', 'count'];
const TOTAL = 'precompute total = sum(STREAM.VALUE) by KEY per month';

/** Finds the quota's answer, and the stream that has it. */
export function checkQuota<Owner extends Stream>(
  { name, answer: { text, span } }: QuotaDeclaration,
  streams: readonly Owner[],
): { stream: Owner; quota: Quota } {
  for (const stream of streams) {
    const answer = findNamed(stream.answers, text);
    if (answer && TOTALS.includes(answer.aggregate.name)) return { stream, quota: { ...declared(name), answer } };
    if (answer || findNamed(stream.queries, text))
      throw new Mistake(`a quota limits a sum() or a count(), and "${text}" is neither`, span, `for example: ${TOTAL}`);
  }
  const known = streams.flatMap(({ answers }) => answers.map((answer) => answer.name));
  throw new Mistake(`unknown answer "${text}"`, span, suggest(text, known) ?? `declare it first: ${TOTAL}`);
}
