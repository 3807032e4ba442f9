// Which column of a sample holds the time, and in what form.
import { pathText, sameName } from '../../compiler/check/names.ts';
import { parseNumber } from '../../compiler/values/number.ts';
import type { Zone } from '../../compiler/values/zone.ts';
import { Failure, UsageError } from '../errors.ts';
import { excerpt, listed, Unreadable } from '../input/faults.ts';
import { isDateAlone, isTimeOfDay, looksLikeTime, TIME_NAMES, TimeReader } from '../input/times.ts';
import { isIdName, wordsOf } from './roles.ts';
import type { Sample, SampleColumn } from './sample.ts';

export interface Timing {
  /** The second is there where the date and the time of day have a column each. */
  readonly columns: readonly SampleColumn[];
  readonly format: string | null;
  /** In microseconds, in order. */
  readonly times: readonly number[];
}

export interface TimeOptions {
  readonly time?: string;
  readonly timeFormat?: string;
  readonly zone: Zone;
}

const SHARE_TO_FIT = 0.9;
const CELLS_TO_TRY = 50;

const TIME_WORD = /^(ts|t|time|timestamp|date|datetime|dt|day|month|epoch|unix|at|when|created|stamp)$/;

/** Forms that the readers take only where they are stated. */
const STATED_FORMATS = [
  ...[
    'yyyyMMdd',
    'yyyyMMddHHmm',
    'yyyyMMddHHmmss',
    'yyyyMMdd HHmmss',
    "yyyyMMdd'T'HHmmss",
    'yyyyMMdd HH:mm:ss',
    'yyyyMMdd-HH:mm:ss',
  ],
  ...['yyyy-MM', 'yyyy/MM', 'MMM yyyy', 'MMMM yyyy', 'yyyy-MM-dd HH.mm.ss', 'yyyy-MM-dd_HH-mm-ss', 'yyyy-MM-dd HH'],
];

const NUMERIC_DATE = /^(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?:(,? |T)\d\d?:\d\d(:\d\d)?(\.\d+)?( ?)([ap]m)?)?$/i;

/** A reader would have to see a day past the 12th early enough, so the order that the whole sample shows is stated. */
function numericFormat(cells: readonly string[]): string | undefined {
  const dates = cells.flatMap((cell) => [NUMERIC_DATE.exec(cell.trim())].filter((parts) => parts !== null));
  const [dayFirst, monthFirst] = [1, 3].map((group) => dates.some((parts) => Number(parts[group]) > 12));
  if (dayFirst === monthFirst) return undefined;
  const [, , separator, , year, gap, seconds, fraction, space, half] = dates[0];
  const date = [...(dayFirst ? 'dM' : 'Md'), 'y'.repeat(year.length)].join(separator);
  return gap
    ? `${date}'${gap}'${half ? 'h' : 'H'}:mm${seconds ? ':ss' : ''}${fraction ? '.u' : ''}${half ? `${space}a` : ''}`.replace(
        "' '",
        ' ',
      )
    : date;
}

/** The times that can be read, and why the first of the others cannot. */
function readAll(cells: readonly string[], format: string | null, zone: Zone): { times: number[]; fault?: string } {
  const reader = new TimeReader(format, { zone, formatIn: 'option' });
  const times: number[] = [];
  let fault: string | undefined;
  for (const [index, cell] of cells.entries()) {
    try {
      times.push(reader.read(cell));
    } catch (error) {
      if (error instanceof UsageError) throw error;
      fault ??= error instanceof Unreadable ? error.reason : (error as Error).message;
      if (error instanceof Failure || (times.length === 0 && index >= CELLS_TO_TRY)) break;
    }
  }
  return { times, fault };
}

function timingOf(column: SampleColumn, { columns }: Sample, { timeFormat, zone }: TimeOptions): Timing | undefined {
  const date = isTimeOfDay(column.cells[0])
    ? columns.find(({ cells }) => cells.length > 0 && isDateAlone(cells[0]))
    : undefined;
  const clock = isDateAlone(column.cells[0])
    ? columns.find(({ path, cells }) => /^(time|hour)$/i.test(pathText(path)) && isTimeOfDay(cells[0] ?? ''))
    : undefined;
  const pair = date ? [date, column] : clock ? [column, clock] : [column];
  const cells = pair[0].cells.map((_, row) => pair.map((each) => each.cells[row]).join(' '));
  const compact = cells.every((cell) => /^(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?$/.test(cell))
    ? STATED_FORMATS.slice(0, 3)
    : [];
  const formats =
    timeFormat === undefined ? [numericFormat(cells) ?? [], compact, [null], STATED_FORMATS].flat() : [timeFormat];
  let best: Timing | undefined;
  for (const format of formats) {
    const { times } = readAll(cells, format, zone);
    if (times.length > (best?.times.length ?? 0)) best = { columns: pair, format, times: times.sort((a, b) => a - b) };
    if (times.length === cells.length) break;
  }
  return best && best.times.length >= SHARE_TO_FIT * cells.length ? best : undefined;
}

/** The lower, the likelier to be the event's own time. Undefined for a column that is no time at all. */
function rankOf({ path, cells: [first] }: SampleColumn): number | undefined {
  const name = pathText(path);
  const known = TIME_NAMES.indexOf(name.toLowerCase());
  const isNamed = wordsOf(name).some((word) => TIME_WORD.test(word));
  const isNumber = parseNumber(first) !== undefined;
  // Any number is a time of the 1970s, but a small one is far more likely a duration.
  if (isNumber && !looksLikeTime(first) && !(isNamed && /^\d{8,}(\.\d+)?$/.test(first))) return undefined;
  if (known >= 0) return known;
  if (isNumber && isIdName(name)) return undefined;
  if (isNamed && /\d/.test(first)) return TIME_NAMES.length;
  return looksLikeTime(first) ? TIME_NAMES.length + (isNumber ? 2 : 1) : undefined;
}

/** Undefined if the sample has no time. The calendar must have been loaded. */
export function findTime(sample: Sample, options: TimeOptions): Timing | undefined {
  const { time, timeFormat, zone } = options;
  if (time === 'arrival') return undefined;
  const filled = sample.columns.filter(({ cells, flaw }) => cells.length > 0 && !flaw);
  const stated = filled.filter(({ path }) => sameName(pathText(path), time ?? ''));
  if (time !== undefined && stated.length === 0)
    throw new UsageError(
      `--time: the sample has no "${time}"; it has ${listed(filled.map(({ path }) => pathText(path)))}`,
    );
  const ranked = filled
    .filter((column) => rankOf(column) !== undefined)
    .sort((a, b) => b.cells.length - a.cells.length || rankOf(a)! - rankOf(b)!);
  const candidates = time === undefined ? ranked.filter(({ cells }) => cells.length >= sample.rows / 2) : stated;
  for (const column of candidates) {
    const timing = timingOf(column, sample, options);
    if (timing) return timing;
  }
  const unread = candidates.find(
    ({ path, cells }) =>
      time !== undefined || looksLikeTime(cells[0]) || TIME_NAMES.includes(pathText(path).toLowerCase()),
  );
  if (!unread) return undefined;
  const { fault } = readAll(unread.cells, timeFormat ?? null, zone);
  throw new Failure(
    `cannot read the times in "${pathText(unread.path)}", such as ${excerpt(unread.cells[0])}: ${fault}\n  to go by the wall clock, add --time arrival`,
  );
}
