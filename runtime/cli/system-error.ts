import { getSystemErrorMap } from 'node:util';

export type SystemError = Error & { errno: number; syscall: string; code: string; path?: string };

export function isSystemError(error: unknown): error is SystemError {
  return error instanceof Error && 'syscall' in error && 'errno' in error;
}

/** The cause in words, such as "no such file or directory". */
export function describeSystemError(error: SystemError): string {
  return getSystemErrorMap().get(error.errno)?.[1] ?? error.message;
}
