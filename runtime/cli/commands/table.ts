import type { Argv, CommandModule } from 'yargs';
import { COLUMNS, ENCODING, text, withFormats, type FormatArguments } from '../options.ts';

export const ACTIONS = ['create', 'append', 'overwrite', 'history', 'restore', 'vacuum'] as const;

export interface TableArguments extends FormatArguments {
  readonly action: (typeof ACTIONS)[number];
  readonly dir: string;
  readonly input?: string[];
  readonly schema?: string;
  readonly format?: 'csv' | 'jsonl';
  readonly columns?: string;
  readonly set?: string[];
  readonly encoding?: string;
  readonly version?: string;
  readonly keep?: string;
  readonly 'dry-run'?: boolean;
}

export const table: CommandModule<object, TableArguments> = {
  command: 'table <action> <dir>',
  describe: 'Make, change and tidy a versioned table',
  builder: (parser) =>
    withFormats(parser.version(false))
      .positional('action', { type: 'string', demandOption: true, describe: ACTIONS.join(', ') })
      .positional('dir', { type: 'string', demandOption: true, describe: "The table's folder" })
      .option('input', { ...text('Read these files instead of stdin, all into one version'), array: true })
      .option('schema', text('For create and overwrite: id:int,price:float,name:str,paid:bool; a * infers the rest'))
      .option('format', { ...text('The default is to recognise it'), choices: ['csv', 'jsonl'] as const })
      .option('columns', COLUMNS)
      .option('set', { ...text('KEY=VALUE for a column that the input lacks; repeatable'), array: true, nargs: 1 })
      .option('encoding', ENCODING)
      .option('version', text('For restore: the version to go back to'))
      .option('keep', text('For vacuum: a number of versions, or a time such as 30d; the default keeps all'))
      .option('dry-run', { type: 'boolean', describe: 'For vacuum: only list what it would remove' })
      .example('$0 table create sales < june.csv', 'Make a table and infer its types')
      .example('$0 table append sales < july.csv', 'Add rows as a new version')
      .example('$0 table history sales', 'List the versions')
      .example('$0 table restore sales --version 0', 'Make an old version the newest')
      .example('$0 table vacuum sales --keep 30d', 'Free the space of older versions') as Argv<TableArguments>,
  handler: async (given) => (await import('../actions/table.ts')).run(given),
};
