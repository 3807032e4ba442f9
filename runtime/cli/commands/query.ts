import type { CommandModule } from 'yargs';
import { COLUMNS, ENCODING, type FormatArguments, SET, text, withFormats, ZONE } from '../options.ts';

export interface QueryArguments extends FormatArguments {
  readonly sql: string;
  readonly data?: string;
  readonly table?: string[];
  readonly db?: string;
  readonly version?: string;
  readonly time?: string;
  readonly 'time-format'?: string;
  readonly zone?: string;
  readonly format?: 'csv' | 'jsonl';
  readonly columns?: string[];
  readonly set?: string[];
  readonly encoding?: string[];
  readonly explain?: boolean;
  readonly analyze?: boolean;
  readonly 'no-reorder'?: boolean;
  readonly 'no-pushdown'?: boolean;
  readonly 'max-memory'?: string;
}

const forEachTable = (option: typeof COLUMNS) =>
  ({ ...option, describe: `${option.describe}; with TABLE= before it, for one table`, array: true, nargs: 1 }) as const;

export const query: CommandModule<object, QueryArguments> = {
  command: 'query <sql>',
  describe: 'Join, group and sort files and versioned tables',
  builder: (parser) =>
    withFormats(parser.version(false))
      .positional('sql', { type: 'string', demandOption: true, describe: 'One SELECT, in the dialect' })
      .option('data', text('The folder in which each data file is a table; the default is "."'))
      .option('table', {
        ...text("NAME=PATH of a file or a table's folder, or - for stdin; repeatable"),
        array: true,
        nargs: 1,
      })
      .option('db', text('A file whose views are tables'))
      .option('version', text('Read versioned and Delta Lake tables as they were at this version'))
      .option('time', text('The column with the time, for WINDOW, first() and last()'))
      .option('time-format', text('How that column spells a time, such as "%d/%m/%Y %H:%M"'))
      .option('zone', ZONE)
      .option('format', {
        ...text('Of text files; the default is to recognise it'),
        choices: ['csv', 'jsonl'] as const,
      })
      .option('columns', forEachTable(COLUMNS))
      .option('set', SET)
      .option('encoding', forEachTable(ENCODING))
      .option('explain', { type: 'boolean', describe: 'Print the plan instead of running it' })
      .option('analyze', { type: 'boolean', describe: "Run it, and print each operator's rows and time" })
      .option('no-reorder', { type: 'boolean', describe: 'Join the tables in their written order' })
      .option('no-pushdown', { type: 'boolean', describe: 'Test each condition where it was written' })
      .option('max-memory', text("Stop past this size, such as 2GB; the default is half of the machine's"))
      .example('$0 query "SELECT * FROM orders LIMIT 5"', 'Read orders.csv in this folder')
      .example('$0 query --db app.db "SELECT ... JOIN ..."', "Join a file's rollups to a CSV")
      .example('$0 query --version 3 "SELECT * FROM sales"', 'Read a table as it was'),
  handler: async (given) => (await import('../actions/query.ts')).run(given),
};
