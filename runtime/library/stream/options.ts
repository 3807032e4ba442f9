import { suggest } from '../../../grammar/diagnostics.ts';
import { UsageError } from '../../errors.ts';
import { parseRing, parseSpan } from '../../stream/options.ts';
import type { PipelineOptions } from '../../stream/pipeline.ts';

/** A length of time is text such as `'10s'` or `'never'`, or a number of milliseconds. */
export interface StreamOptions {
  /** The path of an event's time, or `'arrival'`. The default is the first of ts, time, timestamp and @timestamp. */
  readonly time?: string;
  /** Where hours, days and months begin, and how times without an offset are read. The default is UTC. */
  readonly zone?: string;
  /** How long a window waits for events after its end. The default is 10s. */
  readonly lateness?: string | number;
  /** After so long without events, the time that passes closes windows. The default is 30s. */
  readonly idle?: string | number;
  /** How many events `query` sees. The default is 50,000. */
  readonly ringEvents?: number;
  /** The same, or a size such as `'64MB'`. */
  readonly ring?: string | number;
  /** A window's further keys fold into `__other__`. The default is 1,000,000. */
  readonly maxGroups?: number;
  /** Keeps only so many of each window's heaviest keys. */
  readonly top?: number;
  /** The SQLite file that stores closed windows. */
  readonly spill?: string;
  /** The wall clock, in place of `Date.now`. */
  readonly now?: () => number;
}

const NAMES = ['time', 'zone', 'lateness', 'idle', 'ringEvents', 'ring', 'maxGroups', 'top', 'spill', 'now'];

function checkCount(name: string, count: number | undefined): void {
  if (count !== undefined && !(Number.isSafeInteger(count) && count > 0))
    throw new UsageError(`${name} must be a whole number above 0`);
}

export function pipelineOptions(options: StreamOptions): PipelineOptions {
  const unknown = Object.keys(options).find((name) => !NAMES.includes(name));
  if (unknown !== undefined) throw new UsageError(`a Stream has no option "${unknown}"; ${suggest(unknown, NAMES)}`);
  const { lateness, idle, ringEvents, ring = ringEvents, maxGroups, top, now } = options;
  for (const name of ['time', 'spill'] as const) {
    const text = options[name];
    if (text !== undefined && (typeof text !== 'string' || text === '')) throw new UsageError(`${name} must be a path`);
  }
  if (now !== undefined && typeof now !== 'function') throw new UsageError('now must be a function like Date.now');
  if (ringEvents !== undefined && options.ring !== undefined) throw new UsageError('give ring or ringEvents, not both');
  checkCount('maxGroups', maxGroups);
  checkCount('top', top);
  return {
    lateness: lateness === undefined ? undefined : parseSpan('lateness', lateness),
    idle: idle === undefined ? undefined : parseSpan('idle', idle),
    ring: ring === undefined ? undefined : parseRing(ringEvents === undefined ? 'ring' : 'ringEvents', ring),
    maxGroups,
    top,
    now,
  };
}
