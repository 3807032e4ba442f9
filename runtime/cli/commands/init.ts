import type { CommandModule } from 'yargs';
import { COLUMNS, ENCODING, text, TIME, ZONE } from '../options.ts';

export interface InitArguments {
  readonly sample?: string;
  readonly name?: string;
  readonly format?: 'csv' | 'jsonl' | 'lines';
  readonly columns?: string;
  readonly time?: string;
  readonly 'time-format'?: string;
  readonly zone?: string;
  readonly encoding?: string;
}

export const init: CommandModule<object, InitArguments> = {
  command: 'init [sample]',
  describe: 'Print a first policy for a sample of CSV, JSON lines or log lines',
  builder: (parser) =>
    parser
      .positional('sample', { type: 'string', describe: 'A file, gzipped or not; the default is stdin' })
      .option('name', text("The stream's name; the default is the sample's"))
      .option('format', { ...text('The default is to recognise it'), choices: ['csv', 'jsonl', 'lines'] as const })
      .option('columns', COLUMNS)
      .option('time', TIME)
      .option('time-format', text('How the times are written, such as "dd/MM/yyyy HH:mm"'))
      .option('zone', ZONE)
      .option('encoding', ENCODING)
      .example('$0 init app.csv > app.precompute', 'Start a policy')
      .example('tail -n 1000 app.log | $0 init', 'See what it makes of a log')
      .epilogue('The policy is tried on the sample before it is printed.'),
  handler: async (given) => (await import('../actions/init.ts')).run(given),
};
