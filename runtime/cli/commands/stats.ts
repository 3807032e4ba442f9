import type { CommandModule } from 'yargs';
import { FILE } from '../options.ts';

export interface StatsArguments {
  readonly file: string;
  readonly json?: boolean;
}

export const stats: CommandModule<object, StatsArguments> = {
  command: 'stats <file>',
  describe: "Show a file's clocks, rows, bytes and senders",
  builder: (parser) =>
    parser
      .positional('file', FILE)
      .option('json', { type: 'boolean', describe: 'Print one JSON object per line, each with its "kind"' })
      .example('$0 stats trades.db', 'See what takes the space'),
  handler: async (given) => (await import('../actions/stats.ts')).run(given),
};
