import type { CommandModule } from 'yargs';
import { ZONE } from '../options.ts';

export interface CompileArguments {
  readonly policy?: string;
  readonly sql?: string;
  readonly name?: string;
  readonly zone?: string;
  readonly distill?: boolean;
}

export const compile: CommandModule<object, CompileArguments> = {
  command: 'compile [policy]',
  describe: 'Print a policy or a windowed query as SQL for any SQLite client',
  builder: (parser) =>
    parser
      .positional('policy', { type: 'string', describe: 'The policy file' })
      .option('sql', { type: 'string', requiresArg: true, describe: 'A windowed query, in place of a policy' })
      .option('name', {
        type: 'string',
        requiresArg: true,
        describe: 'With --sql, the name of its view; the default is "answer"',
      })
      .option('zone', ZONE)
      .option('distill', { type: 'boolean', describe: 'Print only the statements that remove expired rows' })
      .example('$0 compile app.precompute > schema.sql', 'Save the schema')
      .example('$0 compile --sql "SELECT count(*) AS n FROM hits WINDOW 5m"', 'Keep one query current')
      .example('$0 compile app.precompute --distill', 'See what retention deletes'),
  handler: async (given) => (await import('../actions/compile.ts')).run(given),
};
