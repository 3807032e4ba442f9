// What each column of a sample is to be: a key, a value or a plain field.
import { pathText } from '../../compiler/check/names.ts';
import { looksLikeNumber } from '../input/csv/numbers.ts';
import { looksLikeTime } from '../input/times.ts';
import type { Sample, SampleColumn } from './sample.ts';

export interface Choice {
  readonly column: SampleColumn;
  /** Null leaves it out. */
  readonly role: 'key' | 'value' | 'field' | null;
  readonly why?: string;
}

/** Each combination of keys has a row in every window. */
const MOST_KEYS = 4;
const MOST_GROUPS = 1000;
const MOST_VALUES = 20;
const MOST_FIELDS = 100;
/** In fewer rows, it says nothing that no two are alike. */
const FEW_ROWS = 12;
const LONGEST_KEY = 60;
const NUMERIC_SHARE = 0.8;

const ID_WORD =
  /^(.*uuid|guid|ids?|uid|pid|tid|ulid|seq|sequence|serial|hash|sha\d*|md5|token|nonce|ref|no|nr|number|idx|row|ip|email|phone|session|trace|span|sku)$/;
/** These name a position if no two are alike, and a measurement otherwise. */
const POSITION_WORD = /^(index|offset)$/;
/** A whole number with such a name stands for one of them. */
const THING_NAME = /^(customer|user|account|client|tenant|order|invoice|product|item|device|sensor)$/i;
const GLUED_ID =
  /^(user|order|request|req|trace|span|session|event|trade|txn?|transaction|customer|client|account|device|item|product|message|msg|row|job|task)id$/;
const ID_FORM =
  /^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=.*\d)[0-9a-f]{16,}|[a-z]{2,8}[_-](?=.*\d)[0-9a-z]{8,}|\d+(\.\d+){3}|\S+@\S+\.\w+)$/i;
const CODE_WORD =
  /^(status|code|zip|zipcode|postcode|postal|fips|year|quarter|port|version|class|type|kind|category|group|zone|region|floor|shard|partition|severity|priority)$/;
/** As pino and Bunyan write a level. */
const LOG_LEVEL = /^[1-6]0$/;
const PROSE_WORD =
  /^(message|msg|text|description|comment|note|notes|body|title|summary|agent|referrer|referer|url|stack|query)$/;

export const wordsOf = (name: string): string[] =>
  name
    .replace(/(?<=[\p{Ll}\d])(?=\p{Lu})/gu, ' ')
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

const lastWord = (name: string): string => wordsOf(name).at(-1) ?? '';

export const isIdName = (name: string): boolean =>
  [ID_WORD, GLUED_ID, POSITION_WORD].some((word) => word.test(lastWord(name))) || wordsOf(name)[0] === 'id';

const shareOf = (cells: readonly string[], test: (cell: string) => boolean): number =>
  cells.filter(test).length / cells.length;

function isId({ path, cells }: SampleColumn, distinct: readonly string[]): boolean {
  if (shareOf(distinct, (cell) => ID_FORM.test(cell)) > 0.5) return true;
  if (shareOf(cells, (cell) => /^-?\d*[.,]\d+$/.test(cell)) > 0.5) return false;
  const name = String(path.at(-1));
  if (POSITION_WORD.test(lastWord(name))) return distinct.length === cells.length;
  // An id may be wrapped, as in `_id.$oid`, but `session.duration` is none.
  if (isIdName(name) || path.some((step) => /^(ids?|uuid|guid)$/.test(lastWord(String(step))))) return true;
  return THING_NAME.test(name) && cells.every((cell) => /^\d+$/.test(cell));
}

/** A key is only a candidate here. */
function roleOf(column: SampleColumn, distinct: readonly string[]): Omit<Choice, 'column'> {
  const { path, cells, flaw } = column;
  const name = pathText(path);
  if (flaw) return { role: null, why: flaw };
  if (cells.length === 0) return { role: 'field', why: 'always empty in the sample' };
  if (isId(column, distinct)) return { role: 'field', why: 'an id: as a key, each would have rows of its own' };
  const isNumeric = shareOf(cells, looksLikeNumber) >= NUMERIC_SHARE && !cells.some((cell) => /^0\d+$/.test(cell));
  const isCode =
    (CODE_WORD.test(lastWord(name)) && cells.every((cell) => /^\d+$/.test(cell))) ||
    (name === 'level' && distinct.every((cell) => LOG_LEVEL.test(cell)));
  if (looksLikeTime(cells[0]) && (!isNumeric || /^(at|time|ts|timestamp|date)$/.test(lastWord(name))))
    return { role: 'field', why: 'another time' };
  if (isNumeric && !isCode) return { role: 'value' };
  if (PROSE_WORD.test(lastWord(name)) || distinct.some(({ length }) => length > LONGEST_KEY))
    return { role: 'field', why: 'free text' };
  const repeats = cells.length < FEW_ROWS || distinct.length <= cells.length / 2;
  return repeats ? { role: 'key' } : { role: 'field', why: 'too many different ones for a key' };
}

export function chooseRoles({ rows }: Sample, columns: readonly SampleColumn[]): Choice[] {
  const counts = new Map<SampleColumn, number>();
  const choices = columns.map((column): Choice => {
    const distinct = [...new Set(column.cells)];
    counts.set(column, distinct.length);
    return { column, ...roleOf(column, distinct) };
  });

  // The keys that make the fewest groups come first, but for those that never vary or are mostly missing.
  const weight = ({ column }: Choice): number =>
    (counts.get(column) === 1 || column.cells.length < rows / 2 ? MOST_GROUPS : 0) + counts.get(column)!;
  const keys: Choice[] = [];
  let groups = 1;
  for (const choice of choices.filter(({ role }) => role === 'key').sort((a, b) => weight(a) - weight(b))) {
    const more = groups * counts.get(choice.column)!;
    if (keys.length === MOST_KEYS || more > MOST_GROUPS) continue;
    keys.push(choice);
    groups = more;
  }

  const taken = { value: 0, field: 0 };
  return choices.map((choice): Choice => {
    const { column, role } = choice;
    const different = `${counts.get(column)} different`;
    if (role === null) return choice;
    if (keys.includes(choice)) return { ...choice, why: different };
    if (role === 'value' && taken.value++ < MOST_VALUES) return choice;
    if (taken.field++ >= MOST_FIELDS) return { column, role: null, why: 'the sample has very many fields' };
    return {
      column,
      role: 'field',
      why: role === 'key' ? `${different}; could be a key` : role === 'value' ? 'could be a value' : choice.why,
    };
  });
}
