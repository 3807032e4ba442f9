import { accessSync, closeSync, constants, fstatSync, openSync, statSync } from 'node:fs';
import { isatty } from 'node:tty';
import { Failure } from '../errors.ts';
import type { Origin } from './chunks.ts';
import { STDIN } from './feed.ts';

export function checkInput(path: string): void {
  if (path !== STDIN) accessSync(path, constants.R_OK);
  const stats = path === STDIN ? fstatSync(0) : statSync(path);
  if (stats.isDirectory()) throw new Failure(`${nameOf(path)}: this is a folder, not a file`);
}

export const nameOf = (path: string): string => (path === STDIN ? 'stdin' : path);

export function openInput(path: string, encoding: string | undefined): Origin {
  const fd = path === STDIN ? 0 : openSync(path, 'r');
  const stats = fstatSync(fd);
  if (stats.isFIFO() || stats.isSocket()) return { fd, encoding, kind: 'pipe' };
  return { fd, encoding, kind: isatty(fd) ? 'terminal' : path !== STDIN && stats.isFile() ? 'named file' : 'file' };
}

export function closeInput({ fd, kind }: Origin): void {
  if (fd !== 0 && (kind === 'file' || kind === 'named file')) closeSync(fd);
}
