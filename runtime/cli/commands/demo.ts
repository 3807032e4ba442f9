import type { CommandModule } from 'yargs';

export interface DemoArguments {
  readonly trades?: string;
  readonly keep?: string;
  readonly crash?: boolean;
  readonly kills?: string;
  readonly seed?: string;
  readonly serve?: boolean;
  readonly addr?: string;
}

export const demo: CommandModule<object, DemoArguments> = {
  command: 'demo',
  describe: 'Load a generated trading day and check the result',
  builder: (parser) =>
    parser
      .option('trades', { type: 'string', requiresArg: true, describe: 'How many trades; the default is a whole day' })
      .option('keep', { type: 'string', requiresArg: true, describe: 'Keep the result in this new file' })
      .option('crash', { type: 'boolean', describe: 'Kill the load again and again, and check that nothing is lost' })
      .option('kills', { type: 'string', requiresArg: true, describe: 'With --crash, how often; the default is 100' })
      .option('seed', { type: 'string', requiresArg: true, describe: 'With --crash, a number that picks the moments' })
      .option('serve', { type: 'boolean', describe: 'Show the dashboard on a live feed of trades, until Ctrl-C' })
      .option('addr', {
        type: 'string',
        requiresArg: true,
        describe: 'With --serve, where; the default is 127.0.0.1:8080',
      })
      .example('$0 demo', 'Run it and leave nothing behind')
      .example('$0 demo --crash --trades 200000 --kills 20', 'A short crash lab')
      .example('$0 demo --serve', 'Watch the dashboard')
      .example('$0 demo --keep trades.db', 'Keep the file, to explore with "get"'),
  handler: async (given) => (await import('../actions/demo.ts')).run(given),
};
