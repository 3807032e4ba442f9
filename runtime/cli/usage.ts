// Turns what yargs refuses, and what it would wrongly let pass, into errors that name the fix.
import type { Argv } from 'yargs';
import { nearest, suggest } from '../../grammar/diagnostics.ts';
import { UsageError } from '../errors.ts';

/** What yargs knows of the command being parsed. Its published types leave this out. */
interface Introspection {
  getOptions(): { key: Record<string, boolean>; array: string[] };
  getGroups(): Record<string, string[] | undefined>;
}

/**
 * yargs takes SQL that starts with a comment for a flag, which a space in front prevents.
 * It also ignores everything after a lone `--`, so that is dropped.
 */
export function wordsToParse(typed: readonly string[]): string[] {
  return typed.filter((word) => word !== '--').map((word) => (/^--(\s|[^=]*\n)/.test(word) ? ` ${word}` : word));
}

export class Usage {
  private readonly parser: Introspection;
  private readonly typedCommand: string | undefined;
  private readonly command: string | undefined;

  constructor(
    parser: Argv,
    private readonly words: readonly string[],
    private readonly program: string,
    private readonly commands: readonly string[],
  ) {
    this.parser = parser as unknown as Introspection;
    this.typedCommand = commands.length > 0 ? words.find((word) => !word.startsWith('-')) : undefined;
    this.command = commands.find((name) => name === this.typedCommand);
  }

  /** yargs makes an array of a repeated flag, whatever its type, and takes a positional's name as a flag. */
  check(given: Record<string, unknown>): void {
    const { key, array } = this.parser.getOptions();
    const misplaced = this.positionalAsFlag();
    if (misplaced !== undefined) throw this.error(misplaced);
    const repeated = Object.keys(key).find((name) => Array.isArray(given[name]) && !array.includes(name));
    if (repeated !== undefined) throw this.error(`--${repeated} is given more than once`);
    const empty = this.positionals.find((name) => given[name] === '');
    if (empty !== undefined) throw this.error(`the <${empty}> argument is empty`);
  }

  /** One of yargs' complaints, in terms of what was typed. */
  refusal(complaint: string): UsageError {
    return this.error(this.unknownCommand() ?? this.positionalAsFlag() ?? this.unknownFlag() ?? this.reword(complaint));
  }

  error(message: string): UsageError {
    return new UsageError(`${message}\nSee "${this.program} ${this.command ? `${this.command} ` : ''}--help".`);
  }

  private get positionals(): string[] {
    return this.parser.getGroups()['Positionals:'] ?? [];
  }

  private get typedFlags(): string[] {
    return this.words.filter((word) => /^--?[a-z]/i.test(word)).map((word) => word.split('=')[0]);
  }

  private unknownCommand(): string | undefined {
    const { typedCommand, command, commands } = this;
    if (typedCommand === undefined || command !== undefined) return undefined;
    return `unknown command "${typedCommand}"; ${suggest(typedCommand, commands)}`;
  }

  private positionalAsFlag(): string | undefined {
    const name = this.positionals.find((positional) => this.typedFlags.includes(`--${positional}`));
    return name && `${this.command} takes its <${name}> without --${name}`;
  }

  private unknownFlag(): string | undefined {
    const flags = Object.keys(this.parser.getOptions().key).filter((name) => !this.positionals.includes(name));
    const unknown = this.typedFlags.find((word) => !flags.includes(word.replace(word.length > 2 ? '--' : '-', '')));
    if (unknown === undefined) return undefined;
    if (this.command !== undefined && this.words[0] !== this.command) return 'put the command before its options';
    const name = unknown.replace(/^-+/, '');
    const long = flags.filter((flag) => flag.length > 1);
    const close = long.find((flag) => flag.startsWith(name)) ?? nearest(name, long);
    return `unknown option ${unknown}${close === undefined ? '' : `; did you mean --${close}?`}`;
  }

  private reword(complaint: string): string {
    return complaint
      .replace(/^Unknown arguments?: (.*)/s, 'too many arguments: $1; put quotes around one that has spaces')
      .replace(/^Missing required arguments?: (\S+)/, `${this.command} needs --$1`)
      .replace(/^Not enough arguments following: (\S+)/, '--$1 needs a value')
      .replace(/^Invalid values:\s+Argument: (\S+), Given: (.*), Choices: (.*)/, '--$1 cannot be $2; choose from $3')
      .replace(/^Arguments (\S+) and (\S+) are mutually exclusive/, 'give --$1 or --$2, not both')
      .replace(
        /^Not enough non-option arguments: got (\d+).*/,
        (_, got: string) => `${this.command} needs its <${this.positionals[Number(got)]}> argument`,
      );
  }
}
