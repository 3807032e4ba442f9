import { closeSync, openSync, readSync } from 'node:fs';
import { compile, type Compiled } from '../../compiler/index.ts';
import { UsageError } from '../errors.ts';
import { describeSystemError, isSystemError } from './system-error.ts';

/** Enough for the compiler to see that a policy is past its limit, so a data file is never read whole. */
const READ_LIMIT = 4 * 1024 * 1024;

function readStart(path: string): Uint8Array {
  const bytes = Buffer.allocUnsafe(READ_LIMIT);
  const file = openSync(path, 'r');
  try {
    let size = 0;
    for (let got; (got = readSync(file, bytes, size, READ_LIMIT - size, null)) > 0;) size += got;
    return bytes.subarray(0, size);
  } finally {
    closeSync(file);
  }
}

function readText(path: string): string {
  try {
    const bytes = readStart(path);
    // Streaming lets a character that the limit cut in two pass.
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes, { stream: bytes.length === READ_LIMIT });
  } catch (error) {
    if (isSystemError(error)) throw new UsageError(`${path}: cannot read this policy: ${describeSystemError(error)}`);
    throw new UsageError(`${path}: this is not UTF-8 text; a policy is a text file, saved as UTF-8`, { cause: error });
  }
}

export function readPolicy(path: string): Compiled {
  return compile(readText(path), { file: path });
}
