// What is said beside the answer. A note is one or more lines.
import { pathText } from '../../compiler/check/names.ts';
import { describeCauses } from '../cli/causes.ts';
import { counted, grouped } from '../cli/terminal.ts';
import { excerpt } from '../input/faults.ts';
import { isoTime } from '../read/iso-time.ts';
import type { Drift } from '../stream/groups/results.ts';
import type { ClosedWindow, Counts } from '../stream/pipeline.ts';
import type { Coverage } from '../stream/ring.ts';
import type { Sources } from './sources.ts';

/** Notes on running counts, by their topic. */
export type Totals = Map<string, string[]>;

const WINDOWS_LISTED = 5;

const were = (count: number, noun: string): string => `${counted(count, noun)} ${count === 1 ? 'was' : 'were'}`;

export function inputTotals({ tally, untold }: Sources): Totals {
  const totals: Totals = new Map(
    [...untold].map(([text, count]) => [text, [`in ${counted(count, 'more file')}: ${text}`]]),
  );
  const unreadable = [`${counted(tally.rejected, 'line')} could not be read:`, ...describeCauses(tally)];
  return tally.rejected > 0 ? totals.set('unreadable', unreadable) : totals;
}

export function queryTotals({ late, partlyLate, clamped, untimed, leaps }: Counts, drift: readonly Drift[]): Totals {
  const totals: Totals = new Map();
  const add = (topic: string, count: number, text: string): unknown => count > 0 && totals.set(topic, [text]);
  add('late', late, `${were(late, 'late event')} dropped; a longer --lateness keeps windows open`);
  add('partly late', partlyLate, `${were(partlyLate, 'late event')} counted only in the windows that were still open`);
  add(
    'clamped',
    clamped,
    `${were(clamped, 'event')} from the future, and clamped to the time of arrival; check the sender's clock and zone`,
  );
  add('leaps', leaps, `${were(leaps, 'event')} far ahead of the others, and counted without moving the clock`);
  add('untimed', untimed, `${counted(untimed, 'event')} had no time, and so no window`);
  for (const one of drift) add(`drift ${one.input.name}`, one.converted + one.rejected, describeDrift(one));
  return totals;
}

export function describeDrift({ input, converted, rejected, firstRejected }: Drift): string {
  const first = `${rejected === 1 ? '' : 'first '}${JSON.stringify(excerpt(firstRejected ?? ''))}`;
  const parts = [
    ...(converted > 0 ? [`${grouped(converted)} converted from text`] : []),
    ...(rejected > 0 ? [`${grouped(rejected)} rejected as not a number (${first})`] : []),
  ];
  return `type drift in ${pathText(input.path)}: ${parts.join(', ')}`;
}

export function describeCoverage({ events, missing, first, last }: Coverage): string {
  const span = first === null || last === null ? 'no times known' : `${isoTime(first)} to ${isoTime(last)}`;
  const lack = missing === 0 ? 'no older ones' : `${counted(missing, 'older one')}; WINDOW ALL covers the whole input`;
  return `covers ${counted(events, 'event')} (${span}) and lacks ${lack}`;
}

const placeOf = ({ start, zone }: ClosedWindow): string => (Number.isFinite(start) ? `${isoTime(start, zone)}: ` : '');

function describeFolded(window: ClosedWindow): string {
  const { keys, isEstimate, events } = window.folded!;
  const what = `${isEstimate ? 'about ' : ''}${counted(keys, 'key')} with ${counted(events, 'event')}`;
  return `${placeOf(window)}${what} folded into __other__, past --max-groups`;
}

function describeTrimmed(window: ClosedWindow): string {
  const { error, events } = window.trimmed!;
  const bound =
    error === 0
      ? 'the error bound is 0, so these rows are exact'
      : `the error bound is ${counted(error, 'event')}: a row may lack that many`;
  return `${placeOf(window)}--top left out ${counted(events, 'event')}; ${bound}`;
}

/** The first few windows of which something is true, and the worst of the rest. */
function listing(
  windows: readonly ClosedWindow[],
  weight: (window: ClosedWindow) => number | undefined,
  describe: (window: ClosedWindow) => string,
): string[] {
  const found = windows.filter((window) => weight(window) !== undefined);
  if (found.length <= WINDOWS_LISTED + 1) return found.map(describe);
  const rest = found.slice(WINDOWS_LISTED);
  const worst = rest.reduce((a, b) => (weight(b)! > weight(a)! ? b : a));
  const first = found.slice(0, WINDOWS_LISTED).map(describe);
  return [...first, `and so in ${grouped(rest.length)} more windows, at worst ${describe(worst)}`];
}

/** For windows that are shown together. */
export function describeWindows(windows: readonly ClosedWindow[]): string[] {
  const idle = windows.filter(({ cause }) => cause === 'idle');
  const partial = windows.filter((window) => window.partial);
  const until = (some: ClosedWindow[]): string =>
    some.length === 1 ? placeOf(some[0]) : `${isoTime(some[0].start, some[0].zone)} to ${placeOf(some.at(-1)!)}`;
  return [
    ...(idle.length > 0 ? [`${until(idle)}closed by the wall clock while the input was idle`] : []),
    ...(partial.length > 0 ? [`${until(partial)}partial, since events were lost when an earlier run ended`] : []),
    ...listing(windows, ({ folded }) => folded?.keys, describeFolded),
    ...listing(windows, ({ trimmed }) => trimmed?.error, describeTrimmed),
    ...windows.flatMap(({ coverage }) => (coverage ? describeCoverage(coverage) : [])),
  ];
}

const FIRST_PAUSE_MS = 10_000;
const LONGEST_PAUSE_MS = 600_000;

/** On an endless input, each topic is told at once, and again as it changes, after ever longer pauses. */
export class Reminders {
  private readonly told = new Map<string, { text: string; pause: number; at: number }>();

  due(totals: Totals, now: number): string[] {
    return [...totals].flatMap(([topic, [first, ...rest]]) => {
      const before = this.told.get(topic);
      if (before && (before.text === first || now < before.at + before.pause)) return [];
      const pause = before ? Math.min(2 * before.pause, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
      this.told.set(topic, { text: first, pause, at: now });
      return [`so far, ${first}`, ...rest];
    });
  }
}
