import type { CommandModule } from 'yargs';

export interface CompileArguments {
  readonly policy: string;
  readonly distill?: boolean;
}

export const compile: CommandModule<object, CompileArguments> = {
  command: 'compile <policy>',
  describe: 'Print a policy as SQL for any SQLite client',
  builder: (parser) =>
    parser
      .positional('policy', { type: 'string', demandOption: true, describe: 'The policy file' })
      .option('distill', { type: 'boolean', describe: 'Print only the statements that remove expired rows' })
      .example('$0 compile app.precompute > schema.sql', 'Save the schema')
      .example('$0 compile app.precompute --distill', 'See what retention deletes'),
  handler: async (given) => (await import('../actions/compile.ts')).run(given),
};
