const TICK_MS = 100;

/** A timer that comes so much too late was kept waiting by this process, and so may events have been. */
const STALL_MS = 400;

/** Calls `tick` often, until it throws or the returned function is called. It does not keep the process alive. */
export function startTicking(tick: () => void, onError: (error: unknown) => void): () => void {
  let last = performance.now();
  let skipped = false;
  const timer = setInterval(() => {
    skipped = !skipped && performance.now() - last > TICK_MS + STALL_MS;
    try {
      if (!skipped) tick();
    } catch (error) {
      clearInterval(timer);
      onError(error);
    }
    last = performance.now();
  }, TICK_MS);
  // A browser's timer is a number.
  timer.unref?.();
  return () => clearInterval(timer);
}
