import type { CommandModule } from 'yargs';
import { FILE, withFormats, type FormatArguments } from '../options.ts';

export interface GetArguments extends FormatArguments {
  readonly file: string;
  readonly what: string;
}

export const get: CommandModule<object, GetArguments> = {
  command: 'get <file> <what>',
  describe: 'Print an answer, a view or the result of a SELECT',
  builder: (parser) =>
    withFormats(parser)
      .positional('file', FILE)
      .positional('what', {
        type: 'string',
        demandOption: true,
        describe: 'A name from "inspect", or read-only SQL as SQLite itself reads it',
      })
      .example('$0 get trades.db last_price', 'An answer')
      .example('$0 get trades.db trades_1m --csv', 'A rollup, for a spreadsheet')
      .example('$0 get app.db "SELECT count(*) FROM app"', 'Any SELECT'),
  handler: async (given) => (await import('../actions/get.ts')).run(given),
};
