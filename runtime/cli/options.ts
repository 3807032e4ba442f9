import type { Argv } from 'yargs';

export const FILE = { type: 'string', demandOption: true, describe: 'A SQLite file with a policy' } as const;

export const text = (describe: string) => ({ type: 'string', requiresArg: true, describe }) as const;

export interface FormatArguments {
  readonly csv?: boolean;
  readonly json?: boolean;
}

export function withFormats(parser: Argv): Argv<FormatArguments> {
  return parser
    .option('csv', { type: 'boolean', describe: 'Print CSV with a header' })
    .option('json', { type: 'boolean', describe: 'Print one JSON object per line' })
    .conflicts('csv', 'json');
}

export const ZONE = text(
  'Where hours and days begin, and how times without an offset are read: Europe/Paris, +05:30 or local',
);
