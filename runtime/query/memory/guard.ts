import { totalmem } from 'node:os';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { UsageError } from '../../errors.ts';
import { bytesOf } from '../../stream/options.ts';
import { type Guard, OutOfMemory } from './limit.ts';

const MB = 2 ** 20;

/** The heap's limit includes this much for young objects, which nothing that lasts can use. */
const YOUNG_BYTES = 48 * MB;

/** The heap may be small and fill in no time, but asking for the size of the process is slow. */
const MS_BETWEEN = { heap: 2, process: 25 };

function collectGarbage(): void {
  setFlagsFromString('--expose-gc');
  (runInNewContext('gc') as () => void)();
}

const megabytes = (bytes: number): string => `${Math.round(bytes / MB)} MB`;

/**
 * Watches what the process grows by from now on. An array may double between two checks, so by default that is limited
 * to half of the machine's memory, or of its container's, and to a third of what is left of V8's heap.
 */
export function memoryGuard(option: string, given?: string | number): Guard {
  const machine = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const most = given === undefined ? machine / 2 : typeof given === 'number' ? given : bytesOf(given);
  if (most === undefined || !(most > 0))
    throw new UsageError(`${option}: "${given}" is not a size such as 500MB or 4GB`);
  const start = process.memoryUsage.rss();
  const { heap_size_limit: heapLimit, used_heap_size: heapStart } = getHeapStatistics();
  const heapRoom = (heapLimit - YOUNG_BYTES - heapStart) / 3;
  let collectAt = heapRoom;
  const due = { heap: 0, process: 0 };
  return () => {
    const now = performance.now();
    if (now < due.heap) return;
    if (now >= due.process) {
      if (process.memoryUsage.rss() - start > most) throw new OutOfMemory(`the ${megabytes(most)} of ${option}`);
      due.process = now + MS_BETWEEN.process;
    }
    if (getHeapStatistics().used_heap_size - heapStart > collectAt) {
      collectGarbage();
      const live = getHeapStatistics().used_heap_size - heapStart;
      if (live > heapRoom)
        throw new OutOfMemory(`Node's heap of ${megabytes(heapLimit - YOUNG_BYTES)} allows (--max-old-space-size)`);
      collectAt = Math.max(heapRoom, live + heapRoom / 2);
    }
    due.heap = performance.now() + MS_BETWEEN.heap;
  };
}
