import type { CommandModule } from 'yargs';
import { FILE } from '../options.ts';

export interface AdvanceArguments {
  readonly file: string;
  readonly to: string;
  readonly stream?: string;
}

export const advance: CommandModule<object, AdvanceArguments> = {
  command: 'advance <file>',
  describe: 'Move the clock forward without an event',
  builder: (parser) =>
    parser
      .positional('file', FILE)
      .option('to', {
        type: 'string',
        demandOption: true,
        requiresArg: true,
        describe: 'ISO 8601, an epoch number, or "now". What has expired by then is deleted',
      })
      .option('stream', { type: 'string', requiresArg: true, describe: 'Move only this stream; the default is all' })
      .example('$0 advance trades.db --to now', 'Expire the old rows of a quiet stream')
      .example('$0 advance trades.db --to 2025-06-03', 'Move to a given time'),
  handler: async (given) => (await import('../actions/advance.ts')).run(given),
};
