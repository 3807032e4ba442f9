import type { CommandModule } from 'yargs';
import { FILE, text, withFormats, type FormatArguments } from '../options.ts';

export interface GetArguments extends FormatArguments {
  readonly file: string;
  readonly what: string;
  readonly where?: string[];
  readonly from?: string;
  readonly to?: string;
  readonly step?: string;
  readonly by?: string[];
  readonly fill?: 'null' | 'previous' | 'linear';
  readonly plot?: string;
}

/** Any of these asks for a range of a stream. */
export const RANGE_FLAGS = ['from', 'to', 'step', 'by', 'fill', 'plot'] as const;

export const get: CommandModule<object, GetArguments> = {
  command: 'get <file> <what>',
  describe: 'Print an answer, a view, a range of a stream or the result of a SELECT',
  builder: (parser) =>
    withFormats(parser)
      .positional('file', FILE)
      .positional('what', {
        type: 'string',
        demandOption: true,
        describe: 'A name from "inspect", or read-only SQL as SQLite itself reads it',
      })
      .option('where', { ...text('KEY=VALUE: only the rows with that value; repeatable'), array: true, nargs: 1 })
      .option('from', text('A time, or one such as now-6h, today or latest-1d; the default is the oldest event'))
      .option('to', text('The range ends just before it; the default takes in the newest event'))
      .option('step', text('Such as 5m or 1mo, or "all"; the default gives up to 100 steps'))
      .option('by', { ...text('The keys that get rows of their own: a,b'), array: true, nargs: 1 })
      .option('fill', {
        ...text('Give steps without events a row too'),
        choices: ['null', 'previous', 'linear'] as const,
      })
      .option('plot', { type: 'string', describe: "Draw a column; the default is the first value's average" })
      .conflicts('plot', ['csv', 'json'])
      .group([...RANGE_FLAGS], 'A range of a stream, from its rollups:')
      .example('$0 get trades.db last_price', 'An answer')
      .example('$0 get trades.db trades_1m --csv', 'A rollup, for a spreadsheet')
      .example('$0 get app.db app --from now-1d --step 1h', 'A range')
      .example('$0 get app.db app --by route --plot ms_p99', 'A chart for each route')
      .example('$0 get app.db "SELECT count(*) FROM app"', 'Any SELECT'),
  handler: async (given) => (await import('../actions/get.ts')).run(given),
};
