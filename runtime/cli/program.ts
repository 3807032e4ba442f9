import yargs, { type Argv } from 'yargs';
import manifest from '../../package.json' with { type: 'json' };
import { reportError, watchOutput } from './exit.ts';
import { Usage, wordsToParse } from './usage.ts';

const HELP_WIDTH = 100;

/** Reads the command line and runs the handler that it names. `declare` adds the program's commands, flags and help. */
export function runProgram(
  program: string,
  commands: readonly string[],
  declare: (parser: Argv, usage: Usage) => void,
): void {
  const words = wordsToParse(process.argv.slice(2));
  const parser = yargs(words);
  const usage = new Usage(parser, words, program, commands);
  parser.scriptName(program).locale('en').parserConfiguration({
    'boolean-negation': false,
    'dot-notation': false,
    'parse-numbers': false,
    'parse-positional-numbers': false,
  });
  declare(parser, usage);
  parser
    .version(manifest.version)
    .alias('help', 'h')
    .wrap(Math.min(HELP_WIDTH, process.stdout.columns || HELP_WIDTH))
    .middleware((given) => usage.check(given), true)
    .exitProcess(false)
    .fail((complaint, error) => {
      throw error === undefined || error.name === 'YError' ? usage.refusal(complaint) : error;
    });

  watchOutput(program);
  // A mistake in usage is thrown before yargs has made its promise.
  (async () => parser.parseAsync())().catch((error: unknown) => reportError(program, error));
}
