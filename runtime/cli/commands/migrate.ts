import type { CommandModule } from 'yargs';
import { FILE, text } from '../options.ts';

export interface MigrateArguments {
  readonly file: string;
  readonly policy: string;
  readonly 'dry-run'?: boolean;
  readonly drop?: boolean;
}

export const migrate: CommandModule<object, MigrateArguments> = {
  command: 'migrate <file>',
  describe: "Change a file's policy, and fill what is new from what it keeps",
  builder: (parser) =>
    parser
      .positional('file', FILE)
      .option('policy', { ...text('The new policy'), demandOption: true })
      .option('dry-run', { type: 'boolean', describe: 'Print the plan and change nothing' })
      .option('drop', { type: 'boolean', describe: 'Allow the changes that lose something' })
      .example('$0 migrate a.db --policy a.precompute --dry-run', 'See what would change')
      .example('$0 migrate a.db --policy a.precompute', 'Change it, unless something would be lost')
      .epilogue('It is one transaction. Stop any "put" on the file first; a dry run works beside one.'),
  handler: async (given) => (await import('../actions/migrate.ts')).run(given),
};
