import { Mistake, suggest } from './diagnostics.ts';
import { fixForHabit } from './habits.ts';
import { parse } from './parser.generated.js';
import type { Declaration, Span } from './syntax.ts';

const MAX_POLICY_BYTES = 1024 * 1024;
export const MAX_NESTING = 256;

/** Throws a `Mistake`. Every rule that has begun names what it lacks, so the parser's own errors never surface. */
export function parsePolicy(text: string): Declaration[] {
  if (text.length > MAX_POLICY_BYTES || new TextEncoder().encode(text).length > MAX_POLICY_BYTES) {
    throw new Mistake('a policy is limited to 1 MiB', { start: 0, end: 1 }, 'is this a data file?');
  }
  const undecodable = text.search(/[\0\p{Surrogate}]/u);
  if (undecodable >= 0) {
    throw new Mistake('this is not text', { start: undecodable, end: undecodable + 1 }, 'save the policy as UTF-8');
  }
  const fail = (message: string, span: Span, hint?: string): never => {
    throw new Mistake(message, span, fixForHabit(text, span.start) ?? hint);
  };
  return parse(text, { fail, suggest, maxNesting: MAX_NESTING }) as Declaration[];
}
