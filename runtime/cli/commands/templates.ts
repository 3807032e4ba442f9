import type { CommandModule } from 'yargs';
import { FILE, withFormats, type FormatArguments } from '../options.ts';

export interface TemplatesArguments extends FormatArguments {
  readonly file: string;
}

export const templates: CommandModule<object, TemplatesArguments> = {
  command: 'templates <file>',
  describe: "List the templates of a file's log lines, the most common first",
  builder: (parser) =>
    withFormats(parser).positional('file', FILE).example('$0 templates logs.db', 'See what the log is about'),
  handler: async (given) => (await import('../actions/templates.ts')).run(given),
};
