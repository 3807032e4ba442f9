import { existsSync } from 'node:fs';
import { isatty } from 'node:tty';
import { splitColumns, splitPresets, type FormatArguments } from '../cli/options.ts';
import type { Usage } from '../cli/usage.ts';
import { checkInput, isPipe, nameOf, statInput, STDIN } from '../load/inputs.ts';
import { parseRing, parseSpan } from '../stream/options.ts';
import type { RingLimit } from '../stream/ring.ts';

interface Flags extends FormatArguments {
  readonly live?: boolean;
  readonly schema?: boolean;
  readonly spill?: string;
  readonly name?: string;
  readonly follow?: boolean;
  readonly format?: 'csv' | 'jsonl';
  readonly encoding?: string;
  readonly time?: string;
  readonly 'time-format'?: string;
  readonly zone?: string;
}

type Typed = Readonly<Partial<Record<'columns' | 'lateness' | 'idle' | 'max-groups' | 'top' | 'ring', string>>>;

export interface Arguments extends Flags, Typed {
  readonly _: readonly string[];
  readonly set?: readonly string[];
}

/** Spans are in milliseconds. */
export interface Settings extends Flags {
  /** Only --schema does without one. */
  readonly sql: string | undefined;
  readonly paths: readonly string[];
  /** Every input is a file, and none is followed. */
  readonly isFinite: boolean;
  readonly columns?: readonly string[];
  readonly set?: readonly (readonly [name: string, value: string])[];
  readonly lateness?: number;
  readonly idle?: number;
  readonly maxGroups?: number;
  readonly top?: number;
  readonly ring?: RingLimit;
}

const STARTS_AS_SQL = /^\s*(select\b|with\s|--|\/\*)/i;
const NEED_A_QUERY = ['set', 'spill', 'top', 'max-groups', 'ring', 'lateness', 'idle', 'zone'] as const;

const isSql = (word: string): boolean => STARTS_AS_SQL.test(word) && !existsSync(word);

function splitWords({ _: words, schema }: Arguments, usage: Usage): Pick<Settings, 'sql' | 'paths'> {
  const [first, ...rest] = words;
  const hasQuery = first !== undefined && first !== STDIN && !existsSync(first) && (!schema || isSql(first));
  const paths = hasQuery ? rest : words;
  if (hasQuery && /^select$/i.test(first)) throw usage.error('put quotes around the query: tailq "SELECT ..." FILE');
  if (paths.some(isSql)) throw usage.error('give one query, before the files: tailq "SELECT ..." FILE');
  if (!hasQuery && !schema) {
    throw usage.error('give a query, such as "SELECT count(*) FROM stream WINDOW 1m", or --schema to see the paths');
  }
  if (paths.filter((path) => path === STDIN).length > 1) throw usage.error('stdin (-) is given more than once');
  return { sql: hasQuery ? first : undefined, paths: paths.length > 0 ? paths : [STDIN] };
}

export function readSettings(given: Arguments, usage: Usage): Settings {
  const { sql, paths } = splitWords(given, usage);
  const parsed = <T>(name: keyof Typed, parse: (flag: string, typed: string) => T): T | undefined =>
    given[name] === undefined ? undefined : parse(`--${name}`, given[name]);
  const parseCount = (flag: string, typed: string): number => {
    if (!/^[1-9]\d{0,14}$/.test(typed)) throw usage.error(`${flag} takes a whole number above 0, not "${typed}"`);
    return Number(typed);
  };

  const pointless = sql === undefined && NEED_A_QUERY.find((name) => given[name] !== undefined);
  if (pointless) throw usage.error(`--${pointless} goes with a query`);
  if (given.name !== undefined && given.spill === undefined) throw usage.error('--name goes with --spill');
  const empty = (['spill', 'name', 'time'] as const).find((name) => given[name] === '');
  if (empty) throw usage.error(`--${empty} needs a value`);
  if (given.follow && paths.includes(STDIN)) {
    throw usage.error('--follow takes the names of files; a pipe on stdin is read as it comes without it');
  }
  const settings = {
    ...given,
    sql,
    paths,
    columns: splitColumns(given.columns),
    set: splitPresets(given.set),
    lateness: parsed('lateness', parseSpan),
    idle: parsed('idle', parseSpan),
    maxGroups: parsed('max-groups', parseCount),
    top: parsed('top', parseCount),
    ring: parsed('ring', parseRing),
  };

  paths.forEach(checkInput);
  const endless = paths.find((path) => isPipe(statInput(path)) || (path === STDIN && isatty(0)));
  if (given.follow && endless) throw usage.error(`--follow takes files, and ${nameOf(endless)} is a pipe`);
  return { ...settings, isFinite: !given.follow && endless === undefined };
}
