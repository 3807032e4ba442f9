// The outside programs that the system tests need.
import { spawnSync } from 'node:child_process';

export interface Output {
  stdout: string;
  stderr: string;
}

export type Program = (words: string[], input: string) => Output;

/** Throws, saying what to install, unless the program runs and its version matches. */
function find(variable: string, fallback: string, version: RegExp, install: string): Program {
  const path = process.env[variable] ?? fallback;
  const found = spawnSync(path, ['-version'], { encoding: 'utf8' });
  if (!version.test(found.stdout ?? '')) {
    const cause = found.error ? 'cannot be run' : `is version ${found.stdout.split(' ')[0]}`;
    throw new Error(
      `"${path}" ${cause}. Install ${install} from conda-forge, and put it on PATH or set ${variable} to it.`,
    );
  }
  return (words, input) => {
    const { error, signal, stdout, stderr } = spawnSync(path, words, { input, encoding: 'utf8', maxBuffer: 2 ** 28 });
    if (error || signal) throw error ?? new Error(`${path} died of ${signal}`);
    return { stdout, stderr };
  };
}

export const oldSqlite = (): Program => find('SQLITE_OLD', 'sqlite3', /^3\.35\./, 'sqlite=3.35.5');
export const duckdb = (): Program => find('DUCKDB', 'duckdb', /^v\d/, 'duckdb-cli');
