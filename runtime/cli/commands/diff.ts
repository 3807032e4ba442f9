import type { CommandModule } from 'yargs';

export interface DiffArguments {
  readonly first: string;
  readonly second: string;
}

export const diff: CommandModule<object, DiffArguments> = {
  command: 'diff <first> <second>',
  describe: 'Compare two files value by value',
  builder: (parser) =>
    parser
      .positional('first', { type: 'string', demandOption: true, describe: 'A SQLite file with a policy' })
      .positional('second', { type: 'string', demandOption: true, describe: 'The file to compare it with' })
      .example('$0 diff triggers.db engine.db', 'Check that two loads agree')
      .epilogue(
        "Every stored table is compared bit for bit, except the Engine's records of senders and input. " +
          'The exit status is 0 if the files are the same and 1 if not.',
      ),
  handler: async (given) => (await import('../actions/diff.ts')).run(given),
};
