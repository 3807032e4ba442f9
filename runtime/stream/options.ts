// The settings that the command and the library both take as text.
import { UsageError } from '../errors.ts';
import type { RingLimit } from './ring.ts';

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5, w: 6048e5 };
const UNIT_BYTES: Readonly<Record<string, number>> = { b: 1, kb: 2 ** 10, mb: 2 ** 20, gb: 2 ** 30 };

/** Milliseconds, which is also what a number is taken for. `never` is Infinity. */
export function parseSpan(option: string, given: string | number): number {
  if (typeof given === 'number' && given >= 0) return given;
  if (given === 'never') return Infinity;
  if (given === '0') return 0;
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?(ms|[smhdw])$/.exec(String(given)) ?? [];
  if (unit) return Number(amount) * UNIT_MS[unit];
  throw new UsageError(`${option}: "${String(given)}" is not a length of time, such as 500ms, 10s, 5m or never`);
}

/** Undefined unless it is a size such as 64MB. */
export function bytesOf(given: string | number): number | undefined {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([kmg]?b)$/.exec(String(given).toLowerCase().replace('ib', 'b')) ?? [];
  return unit ? Number(amount) * UNIT_BYTES[unit] : undefined;
}

export function parseRing(option: string, given: string | number): RingLimit {
  if (/^\d+$/.test(String(given))) return { events: Number(given) };
  const bytes = bytesOf(given);
  if (bytes !== undefined) return { bytes };
  throw new UsageError(`${option}: "${String(given)}" is neither a number of events nor a size such as 64MB`);
}
