// What a request's query string says. A name that means nothing is refused, since ignoring "sorce" would count twice.
import { suggest } from '../../grammar/diagnostics.ts';
import { splitColumns } from '../cli/options.ts';
import { splitPair } from '../cli/pair.ts';
import { UsageError } from '../errors.ts';
import { excerpt } from '../input/faults.ts';
import type { RangeOptions } from '../read/range/range.ts';
import type { PostOptions } from './write/ingest.ts';

const MAX_SOURCE_LENGTH = 200;
export const FORMATS = ['csv', 'jsonl', 'lines'] as const;

export const queryOf = (url: string): string => (url.includes('?') ? url.slice(url.indexOf('?') + 1) : '');

export class Parameters {
  private readonly given: URLSearchParams;

  constructor(query: string, known?: readonly string[]) {
    this.given = new URLSearchParams(query);
    const unknown = known && this.names.find((name) => !known.includes(name));
    if (unknown !== undefined)
      throw new UsageError(
        `there is no parameter "${excerpt(unknown)}"; ${suggest(unknown, known!) ?? 'there are none'}`,
      );
  }

  get names(): string[] {
    return [...new Set(this.given.keys())];
  }

  all(name: string): string[] {
    return this.given.getAll(name);
  }

  exactly(name: string): string | undefined {
    const [value, another] = this.all(name);
    if (another !== undefined) throw new UsageError(`the parameter "${excerpt(name)}" is given twice`);
    return value;
  }

  /** An empty value counts as none. */
  one(name: string): string | undefined {
    return this.exactly(name) || undefined;
  }

  flag(name: string): boolean {
    const value = this.one(name) ?? '0';
    if (!/^([01]|true|false)$/.test(value))
      throw new UsageError(`the parameter "${name}" is a switch: write ${name}=1`);
    return value === '1' || value === 'true';
  }
}

export function postOptions(query: string): PostOptions {
  const given = new Parameters(query, [
    'source',
    'stream',
    'seq',
    'allow-gaps',
    'format',
    'columns',
    'set',
    'time',
    'encoding',
  ]);
  const [source, stream, format, columns, time, encoding] = [
    'source',
    'stream',
    'format',
    'columns',
    'time',
    'encoding',
  ].map((name) => given.one(name));
  const [seq, allowGaps] = [given.flag('seq'), given.flag('allow-gaps')];
  if (seq && source === undefined)
    throw new UsageError('seq=1 needs a source, the name of the sender whose numbers they are');
  if (allowGaps && !seq) throw new UsageError('allow-gaps=1 goes with seq=1');
  if (source !== undefined && (source.length > MAX_SOURCE_LENGTH || source.includes('\0')))
    throw new UsageError(`a source is limited to ${MAX_SOURCE_LENGTH} characters, none of them NUL`);
  const known = FORMATS.find((name) => name === format);
  if (format !== known) throw new UsageError(`the format must be one of ${FORMATS.join(', ')}`);
  const set = given.all('set').map((pair) => splitPair('set', pair));
  return {
    source,
    allowGaps,
    encoding,
    reading: { stream, seq, format: known, columns: splitColumns(columns), set, time },
  };
}

export function answerFilter(query: string): Record<string, string> {
  const given = new Parameters(query);
  return Object.fromEntries(given.names.map((name) => [name, given.exactly(name)!]));
}

const RANGE_PARAMETERS = ['from', 'to', 'step', 'steps', 'by', 'fill'];

/** Any other name is a key's, as is what follows `where.`, for a key that has one of these names. */
export function rangeOptions(query: string): RangeOptions {
  const given = new Parameters(query);
  const [from, to, step, steps, fill] = ['from', 'to', 'step', 'steps', 'fill'].map((name) => given.one(name));
  const keys = given.names.filter((name) => !RANGE_PARAMETERS.includes(name));
  return {
    from,
    to,
    step,
    steps: steps === undefined ? undefined : Number(steps),
    fill: fill as RangeOptions['fill'],
    by: given.all('by').flatMap((names) => (names ? splitColumns(names)! : [])),
    where: Object.fromEntries(keys.map((name) => [name.replace(/^where\./, ''), given.all(name)])),
  };
}
