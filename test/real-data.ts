// Public data sets that are no part of the project. REAL_DATA names their folder.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const named = process.env.REAL_DATA;
const folder = named ?? fileURLToPath(new URL('../../shared/data', import.meta.url));

export const realFile = (name: string): string => resolve(folder, name);

/** Skips the tests, saying so, where there is no such data. A folder that was named must be there. */
export function describeRealData(title: string, tests: () => void): void {
  if (named !== undefined || existsSync(folder)) describe(title, tests);
  else describe.skip(`${title} (skipped: set REAL_DATA to the folder of public data sets)`, tests);
}
