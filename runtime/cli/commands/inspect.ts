import type { CommandModule } from 'yargs';
import { FILE } from '../options.ts';

export interface InspectArguments {
  readonly file: string;
  readonly json?: boolean;
}

export const inspect: CommandModule<object, InspectArguments> = {
  command: 'inspect <file>',
  describe: "Show a file's policy and the views that it made",
  builder: (parser) =>
    parser
      .positional('file', FILE)
      .option('json', { type: 'boolean', describe: 'Print one JSON object' })
      .example('$0 inspect trades.db', 'List the names that "get" takes'),
  handler: async (given) => (await import('../actions/inspect.ts')).run(given),
};
