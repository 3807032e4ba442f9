import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/**
 * Runs work that can finish cleanly after Ctrl-C or SIGTERM, and then sets the exit status for that signal. Only the
 * first signal is caught, so a second one ends the process at once.
 */
export async function interruptibly(work: (signal: AbortSignal) => Promise<unknown>): Promise<void> {
  const aborter = new AbortController();
  const stopListening = (): void => SIGNALS.forEach((name) => process.off(name, interrupt));
  const interrupt = (signal: NodeJS.Signals): void => {
    stopListening();
    aborter.abort(signal);
  };
  for (const name of SIGNALS) process.on(name, interrupt);
  try {
    await work(aborter.signal);
  } finally {
    stopListening();
  }
  if (aborter.signal.aborted) process.exitCode = 128 + constants.signals[aborter.signal.reason as NodeJS.Signals];
}
