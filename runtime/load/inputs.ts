import { accessSync, closeSync, constants, fstatSync, openSync, statSync, type BigIntStats } from 'node:fs';
import { isatty } from 'node:tty';
import { Failure, StoreFailure } from '../errors.ts';
import type { Origin } from './chunks.ts';

export const STDIN = '-';

// After a plain stat of a pipe, Node's `require` stops resolving symbolic links. The bigint form has its own buffer.
const BIGINT = { bigint: true } as const;

export const statInput = (path: string): BigIntStats =>
  path === STDIN ? fstatSync(0, BIGINT) : statSync(path, BIGINT);

export const isPipe = (stats: BigIntStats): boolean => stats.isFIFO() || stats.isSocket();

export function checkInput(path: string): void {
  if (path !== STDIN) accessSync(path, constants.R_OK);
  if (statInput(path).isDirectory()) throw new Failure(`${nameOf(path)}: this is a folder, not a file`);
}

export const nameOf = (path: string): string => (path === STDIN ? 'stdin' : path);

/** Makes a failure name the input, unless the fault is the SQLite file's. */
export async function naming<T>(path: string, work: Promise<T> | T): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof Failure && !(error instanceof StoreFailure))
      error.message = `${nameOf(path)}: ${error.message}`;
    throw error;
  }
}

export function openInput(path: string, encoding: string | undefined): Origin {
  // Opening a named pipe would wait for its writer, deaf to Ctrl-C.
  const flags = constants.O_RDONLY | (statInput(path).isFIFO() ? constants.O_NONBLOCK : 0);
  const fd = path === STDIN ? 0 : openSync(path, flags);
  const stats = fstatSync(fd, BIGINT);
  if (isPipe(stats)) return { fd, encoding, kind: 'pipe' };
  return { fd, encoding, kind: isatty(fd) ? 'terminal' : path !== STDIN && stats.isFile() ? 'named file' : 'file' };
}

export function closeInput({ fd, kind }: Origin): void {
  if (fd !== 0 && (kind === 'file' || kind === 'named file')) closeSync(fd);
}
