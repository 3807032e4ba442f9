// Preloaded with `node --import`, this prints the peak resident memory of the whole process as it ends.
import { readFileSync, writeSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

// On Linux, maxRSS starts at the size of the parent process.
function peakKibibytes(): number {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))![1]);
}

if (isMainThread) process.on('exit', () => writeSync(2, `peak bytes ${peakKibibytes() * 1024}\n`));
