import { PolicyError } from '../../grammar/diagnostics.ts';
import { Failure, UsageError } from '../errors.ts';
import { describeSystemError, isSystemError, type SystemError } from './system-error.ts';
import { note, OutputEnded } from './terminal.ts';

export const FAILED = 1;
export const WRONG_USAGE = 2;

/** Tells the user what went wrong and sets the exit status. Only a bug gets a stack trace. */
export async function reportError(program: string, error: unknown): Promise<void> {
  if (error instanceof OutputEnded) return;
  process.exitCode = error instanceof PolicyError || error instanceof UsageError ? WRONG_USAGE : FAILED;
  if (error instanceof PolicyError) return note(error.message);
  note(`${program}: ${await explain(error)}`);
}

async function explain(error: unknown): Promise<string> {
  if (error instanceof Failure) return error.message;
  if (isSystemError(error)) return `${error.path ?? error.syscall}: ${describeSystemError(error)}`;
  const { isSqliteError } = await import('../store/faults.ts');
  if (isSqliteError(error)) return `${error.message} (${error.code})`;
  return `internal error\n${error instanceof Error ? error.stack : String(error)}`;
}

/** A reader that has seen enough, such as `head`, is no failure; a full disk is. */
export function watchOutput(program: string): void {
  process.stdout.on('error', (error: SystemError) => {
    if (error.code !== 'EPIPE')
      void reportError(program, new Failure(`cannot write the output: ${describeSystemError(error)}`));
  });
  process.stderr.on('error', () => {});
}
