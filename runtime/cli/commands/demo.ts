import type { CommandModule } from 'yargs';

export interface DemoArguments {
  readonly trades?: string;
  readonly keep?: string;
}

export const demo: CommandModule<object, DemoArguments> = {
  command: 'demo',
  describe: 'Load a generated trading day and check the result',
  builder: (parser) =>
    parser
      .option('trades', { type: 'string', requiresArg: true, describe: 'How many trades; the default is a whole day' })
      .option('keep', { type: 'string', requiresArg: true, describe: 'Keep the result in this new file' })
      .example('$0 demo', 'Run it and leave nothing behind')
      .example('$0 demo --keep trades.db', 'Keep the file, to explore with "get"'),
  handler: async (given) => (await import('../actions/demo.ts')).run(given),
};
