import type { Argv } from 'yargs';
import { splitPair } from './pair.ts';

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

export const COLUMNS = text('The names of the columns of CSV without a header: a,b,c');
export const SET = {
  ...text('KEY=VALUE for a field that the input lacks; repeatable'),
  array: true,
  nargs: 1,
} as const;
export const TIME = text('The field with the time, or "arrival" for the wall clock');
export const ENCODING = text('For text that is neither UTF-8 nor marked UTF-16, such as windows-1252');

export const splitPresets = (pairs: readonly string[] | undefined): [string, string][] | undefined =>
  pairs?.map((pair) => splitPair('--set', pair));

export const splitColumns = (names: string | undefined): string[] | undefined =>
  names?.split(',').map((name) => name.trim());
