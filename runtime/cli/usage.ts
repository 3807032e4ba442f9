import type { Argv } from 'yargs';
import { nearest, suggest } from '../../grammar/diagnostics.ts';
import { UsageError } from '../errors.ts';

/** What yargs knows of the command being parsed. Its published types leave this out. */
interface Introspection {
  getOptions(): { key: Record<string, boolean>; array: string[] };
  getGroups(): Record<string, string[] | undefined>;
}

const introspect = (parser: Argv): Introspection => parser as unknown as Introspection;
const positionalsOf = (parser: Argv): string[] => introspect(parser).getGroups()['Positionals:'] ?? [];

function flagsOf(parser: Argv): string[] {
  const positionals = positionalsOf(parser);
  return Object.keys(introspect(parser).getOptions().key).filter((name) => !positionals.includes(name));
}

/** yargs turns a repeated flag into an array, whatever its type. */
export function refuseRepeats(parser: Argv, given: Record<string, unknown>): void {
  const { key, array } = introspect(parser).getOptions();
  const repeated = Object.keys(key).find((name) => Array.isArray(given[name]) && !array.includes(name));
  if (repeated !== undefined) throw new UsageError(`--${repeated} is given more than once`);
}

function unknownFlag(parser: Argv, words: readonly string[]): string | undefined {
  const flags = flagsOf(parser);
  const given = words.filter((word) => /^--?[a-z]/i.test(word)).map((word) => word.split('=')[0]);
  const unknown = given.find((word) => !flags.includes(word.replace(word.length > 2 ? '--' : '-', '')));
  if (unknown === undefined) return undefined;
  const name = unknown.replace(/^-+/, '');
  const long = flags.filter((flag) => flag.length > 1);
  const close = long.find((flag) => flag.startsWith(name)) ?? nearest(name, long);
  return `unknown option ${unknown}${close === undefined ? '' : `; did you mean --${close}?`}`;
}

/** Puts one of yargs' complaints in terms of what was typed, with the likely fix. */
export function usageError(complaint: string, parser: Argv, words: readonly string[], commands: string[]): UsageError {
  const typed = words.find((word) => !word.startsWith('-'));
  const command = commands.find((name) => name === typed);
  const explain = (): string => {
    if (typed !== undefined && command === undefined) return `unknown command "${typed}"; ${suggest(typed, commands)}`;
    const flag = unknownFlag(parser, words);
    if (flag !== undefined) return flag;
    const extra = /^Unknown arguments?: (.*)/s.exec(complaint)?.[1];
    if (extra !== undefined) return `too many arguments: ${extra}; put quotes around one that has spaces`;
    const absent = /^Missing required arguments?: (\S+)/.exec(complaint)?.[1];
    if (absent !== undefined) return `${command} needs --${absent}`;
    const empty = /^Not enough arguments following: (\S+)/.exec(complaint)?.[1];
    if (empty !== undefined) return `--${empty} needs a value`;
    const got = /^Not enough non-option arguments: got (\d+)/.exec(complaint)?.[1];
    if (got === undefined) return complaint;
    return `${command} needs its <${positionalsOf(parser)[Number(got)]}> argument`;
  };
  return new UsageError(`${explain()}\nSee "precomputing ${command === undefined ? '' : `${command} `}--help".`);
}
