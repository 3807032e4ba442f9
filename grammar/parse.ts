import { Mistake, suggest } from './diagnostics.ts';
import { fixForHabit } from './habits.ts';
import type { TableSelect } from './joins.ts';
import { parse } from './parser.generated.js';
import type { Declaration, Select, Span } from './syntax.ts';

const MAX_POLICY_BYTES = 1024 * 1024;
export const MAX_NESTING = 256;

/** These throw a `Mistake`. Every rule that has begun names what it lacks, so the parser's own errors never surface. */
export const parsePolicy = (text: string): Declaration[] => parseAs('Policy', text) as Declaration[];
export const parseQuery = (text: string): Select => parseAs('Query', text) as Select;
export const parseTableQuery = (text: string): TableSelect => parseAs('Query', text, true) as TableSelect;

function parseAs(startRule: 'Policy' | 'Query', text: string, overTables = false): unknown {
  const what = startRule.toLowerCase();
  if (text.length > MAX_POLICY_BYTES || new TextEncoder().encode(text).length > MAX_POLICY_BYTES) {
    throw new Mistake(`a ${what} is limited to 1 MiB`, { start: 0, end: 1 }, 'is this a data file?');
  }
  const undecodable = text.search(/[\0\p{Surrogate}]/u);
  if (undecodable >= 0) {
    throw new Mistake('this is not text', { start: undecodable, end: undecodable + 1 }, `save the ${what} as UTF-8`);
  }
  const fail = (message: string, span: Span, hint: string | undefined, inSelect: boolean): never => {
    throw new Mistake(message, span, fixForHabit(text, span.start, inSelect, overTables) ?? hint);
  };
  return parse(text, { startRule, fail, suggest, maxNesting: MAX_NESTING, overTables });
}
