// What is asked of a range: checked, and with its defaults filled in. Messages put `prefix` before an option's name.
import { sameName } from '../../../compiler/check/names.ts';
import type { Field, Stream } from '../../../compiler/policy.ts';
import { toInteger, toText } from '../../../compiler/values/number.ts';
import { suggest } from '../../../grammar/diagnostics.ts';
import { UsageError } from '../../errors.ts';
import type { SqlValue } from '../../store/store.ts';
import { isoTime } from '../iso-time.ts';
import { type Fill, FILLS } from './fill.ts';
import type { Kept } from './levels.ts';
import { chooseStep, parseStep, type Step, stepsIn, withMostSketches } from './steps.ts';
import type { Filter } from './summaries.ts';
import type { Extent } from './tiling.ts';
import { type End, parseEnd } from './times.ts';

type Time = string | number | bigint | Date;

export interface RangeOptions {
  /** A time, or one such as `'now-6h'`, `'today'` or `'latest-1d'`. The default is the oldest event in the rollups. */
  readonly from?: Time;
  /** The range ends just before it. The default takes in the newest event. */
  readonly to?: Time;
  /** Such as `'5m'` or `'1mo'`, or `'all'` for the whole range as one. */
  readonly step?: string;
  /** Without a `step`, one is chosen that gives no more than about so many. The default is 100. */
  readonly steps?: number;
  /** The keys that get rows of their own. The others are merged. */
  readonly by?: string | readonly string[];
  /** For some keys, the value or values to keep. */
  readonly where?: Readonly<Record<string, SqlValue | readonly SqlValue[]>>;
  /** Gives a row to steps without events too. */
  readonly fill?: Fill;
}

const OPTIONS = ['from', 'to', 'step', 'steps', 'by', 'where', 'fill'];
const DEFAULT_STEPS = 100;
const MAX_STEPS = 1_000_000;
const MAX_FILTER_VALUES = 10_000;

const NULL_KEY = new Uint8Array();

export function findKey({ name, keys }: Stream, option: string, given: string): Field {
  const key = keys.find((candidate) => sameName(candidate.name, String(given)));
  if (key) return key;
  const hint =
    suggest(
      String(given),
      keys.map((other) => other.name),
    ) ?? 'it has none';
  throw new UsageError(`${option}: ${name} has no key "${given}"; ${hint}`);
}

export function filterOf(stream: Stream, option: string, where: RangeOptions['where']): Filter {
  const filter = new Map<Field, SqlValue[]>();
  for (const [name, given] of Object.entries(where ?? {})) {
    const key = findKey(stream, option, name);
    const stored = (value: SqlValue): SqlValue => {
      const converted = value === null ? NULL_KEY : key.type === 'text' ? toText(value) : toInteger(value);
      if (converted !== undefined) return converted;
      throw new UsageError(`${option}: the key ${key.name} is ${key.type}, and cannot be "${String(value)}"`);
    };
    filter.set(key, [...(filter.get(key) ?? []), ...[given].flat().map(stored)]);
  }
  if ([...filter.values()].flat().length <= MAX_FILTER_VALUES) return filter;
  throw new UsageError(`${option} is limited to ${MAX_FILTER_VALUES} values`);
}

export function checkOptions(options: RangeOptions, prefix: string): void {
  const { steps = DEFAULT_STEPS, fill } = options;
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown !== undefined) throw new UsageError(`a range has no option "${unknown}"; ${suggest(unknown, OPTIONS)}`);
  if (fill !== undefined && !FILLS.includes(fill))
    throw new UsageError(`${prefix}fill must be one of "${FILLS.join('", "')}"`);
  if (!(steps >= 1 && steps <= MAX_STEPS)) throw new UsageError(`${prefix}steps must be from 1 to ${MAX_STEPS}`);
}

export interface Settled {
  /** Absent where an end was left out, and no event is on that side of the other. */
  readonly range?: Extent;
  readonly step: Step;
  /** As they were given. */
  readonly ends: readonly (End | undefined)[];
}

export function settle({ zone }: Stream, { levels, events }: Kept, options: RangeOptions, prefix: string): Settled {
  const now = Date.now() * 1000;
  const [from, to] = (['from', 'to'] as const).map((name) =>
    options[name] === undefined
      ? undefined
      : parseEnd(prefix + name, options[name], { zone, now, latest: events?.to ?? now }),
  );
  if (from && to && from.time >= to.time)
    throw new UsageError(
      `${prefix}from (${isoTime(from.time, zone)}) must be before ${prefix}to (${isoTime(to.time, zone)})`,
    );
  const asked = { from: from?.time ?? events?.from ?? Infinity, to: to?.time ?? events?.to ?? -Infinity };
  const step =
    options.step === undefined
      ? chooseStep(asked, options.steps ?? DEFAULT_STEPS, levels, zone)
      : parseStep(`${prefix}step`, String(options.step), levels, zone);
  const ends = [from, to];
  if (asked.from >= asked.to) return { step, ends };

  const ruler = step.ruler ?? withMostSketches(levels).at(-1)!.ruler;
  const range = {
    from: from?.isRough !== false ? ruler.startOf(asked.from) : asked.from,
    to: to?.isRough !== false ? ruler.endOf(asked.to - 1) : asked.to,
  };
  if (stepsIn(step, { from: Math.max(range.from, step.coveredFrom), to: range.to }) <= MAX_STEPS)
    return { range, step, ends };
  throw new UsageError(`a range is limited to ${MAX_STEPS} steps; choose a longer ${prefix}step or a shorter range`);
}
