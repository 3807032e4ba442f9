import { parseNumber } from '../../compiler/values/number.ts';
import { LATEST_TIME, TIME_FORMS, toTime } from '../../compiler/values/time.ts';
import { UTC, type Zone } from '../../compiler/values/zone.ts';
import { MISSING } from '../engine/events.ts';
import { Failure } from '../errors.ts';
import type * as Calendar from './calendar.ts';
import { excerpt, NotLoaded, Unreadable } from './faults.ts';
import { readLogTime } from './log-times.ts';
import type { TimeSource } from './plan.ts';

/** Where the time is looked for, in this order, unless the policy or the user names its field. */
export const TIME_NAMES = ['ts', 'time', 'timestamp', '@timestamp'];

export const NO_TIME =
  `found no ${TIME_NAMES.join(', ')} or other single field with a time; ` +
  'name it with --time, or use the wall clock with --time arrival';

/** A table's row is kept without its time, so the cause is told once for each batch. */
export function noteUntimed(notes: string[], value: unknown, { reason }: Unreadable): void {
  if (notes.length === 0) notes.push(`"${excerpt(String(value))}" cannot be read as a time: ${reason}`);
}

export const arrivalTime = (): number => Date.now() * 1000;

let loaded: typeof Calendar | undefined;

export const loadCalendar = (): Promise<unknown> => import('./calendar.ts').then((module) => (loaded = module));

/** Most input never needs the calendar library, which takes a while to load. */
function calendar(): typeof Calendar {
  if (!loaded) throw new NotLoaded(loadCalendar());
  return loaded;
}

const NUMERIC_DATE = /^(\d\d?)([/.-])(\d\d?)\2(?:\d{4}|\d\d)(?!\d)/;
const DATE_LIKE = /\d[/.-]\d\d?[/.-]\d|\d{8}T\d|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ /.-]+\d/i;
const LONGEST_TIME = 80;

/** Dates that would pass for epoch numbers of the 1970s, and what to do about each. */
const DATES_AS_NUMBERS: readonly (readonly [RegExp, string])[] = [
  [/^[34]\d{4}(?:[.,]\d+)?$/, "a spreadsheet's count of days; save the column as yyyy-mm-dd hh:mm:ss"],
  [/^(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d$/, 'a date; if so, write: FORMAT "yyyyMMdd"'],
  [/^(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d[0-2]\d[0-5]\d$/, 'a date; if so, write: FORMAT "yyyyMMddHHmm"'],
];

/** The format that says that times are epoch numbers, whatever they look like. */
export const EPOCH_FORMAT = '%s';

const PLAUSIBLE_FROM = Date.UTC(2000, 0) * 1000;
const DAY = 86_400_000_000;

/** Whether a value, in a field that nobody named, could be an event's time. Numbers must be recent to qualify. */
export function looksLikeTime(value: unknown): boolean {
  if (typeof value === 'string' && parseNumber(value) === undefined) {
    if (toTime(value) !== undefined) return true;
    if (value.length > LONGEST_TIME || !DATE_LIKE.test(value)) return false;
    return (['day', 'month'] as const).some((order) => new (calendar().Forms)(null).read(value, order) !== undefined);
  }
  const time = toTime(value);
  return time !== undefined && time >= PLAUSIBLE_FROM && time < arrivalTime() + DAY;
}

/** For a value that `toTime` has refused. */
function isPastLastYear(value: unknown): boolean {
  if (typeof value !== 'string') return typeof value === 'number' && value > 0;
  const year = Number(/^\d{4}(?=-)/.exec(value)?.[0]);
  return year >= 2249 ? toTime(`2000${value.slice(4)}`) !== undefined : (parseNumber(value) ?? 0) > 0;
}

export const isTimeOfDay = (text: string): boolean => /^\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]m)?$/i.test(text);

export const isDateAlone = (text: string): boolean =>
  text.length <= LONGEST_TIME && DATE_LIKE.test(text) && !/:|\dT\d/.test(text) && looksLikeTime(text);

/** Reads the times of one field of one input. May throw `NotLoaded`. */
export class TimeReader {
  /** Which comes first in a date like 01/02/2024, once a date of this input has shown it. */
  order: Calendar.Order | undefined;
  /** Whether such dates have been seen, and none has shown their order. */
  inDoubt = false;
  private forms: Calendar.Forms | undefined;
  private lastText = '';
  private lastTime = MISSING;

  private readonly format: string | null;
  /** Whether the first time is still to come, and has to show that numbers are epoch numbers. */
  wary: boolean;
  /** Whether an order that a date shows holds for that date only. */
  private isClosed = false;

  /** What comes before a format where the user states one. */
  private readonly stating: string;
  private readonly saturates: boolean;
  private readonly zone: Zone;

  constructor(
    format: string | null,
    { formatIn, optional, matters, saturates = false, zone = UTC }: Partial<TimeSource> = {},
  ) {
    this.saturates = saturates && (format ?? EPOCH_FORMAT) === EPOCH_FORMAT;
    this.zone = zone;
    this.stating = formatIn === 'option' ? '--time-format' : 'time from NAME format';
    this.format = format === EPOCH_FORMAT ? null : format;
    this.wary = format === null && (!optional || matters === true);
  }

  /** Whether no time to come can change how another is read. */
  get isSettled(): boolean {
    return this.isClosed || this.order !== undefined;
  }

  /** Stops learning the order of day and month, unless dates are waiting for it. */
  settle(): void {
    this.isClosed ||= !this.inDoubt;
  }

  /** Goes on from a settled reader of the same input. */
  adopt(order: Calendar.Order | undefined): void {
    [this.order, this.isClosed, this.wary] = [order, true, false];
  }

  /** Throws a `Failure`, since the other times of the input would be misread like its first. */
  private checkFirst(text: string): void {
    const [, guess] = DATES_AS_NUMBERS.find(([form]) => form.test(text)) ?? [];
    this.wary = text === '';
    if (guess === undefined) return;
    throw new Failure(
      `the time ${text} is in the 1970s as an epoch number, and looks like ${guess.replace('FORMAT', this.stating)}\n` +
        `  if it is an epoch number, write: ${this.stating} "${EPOCH_FORMAT}"`,
    );
  }

  /** Learns what it can from a time that is still to come. */
  survey(text: string): void {
    if (this.wary) this.checkFirst(text);
    const [, first, separator, second] = NUMERIC_DATE.exec(text) ?? [];
    if (Number(second) > 12 && Number(first) <= 12) this.order ??= 'month';
    else if ((Number(first) > 12 && Number(second) <= 12) || separator === '.') this.order ??= 'day';
    this.inDoubt = first !== undefined && this.order === undefined;
  }

  /** Microseconds, or MISSING for an empty value. Throws `Unreadable`. */
  read(value: unknown): number {
    if (value === this.lastText) return this.lastTime;
    if (this.wary && typeof value !== 'object') this.checkFirst(String(value));
    const text = typeof value === 'string' || (typeof value === 'number' && this.format) ? String(value).trim() : null;
    let time = text === null ? toTime(value) : text === '' ? MISSING : this.readText(text);
    if (time === undefined && this.saturates && isPastLastYear(text ?? value)) time = LATEST_TIME - 1;
    if (time === undefined) {
      throw new Unreadable(
        this.format === null
          ? `the time is not ${TIME_FORMS}, nor another known form; state its form with: ${this.stating} "..."`
          : `the time does not fit the format "${this.format}", in the years 1700 to 2249`,
      );
    }
    if (typeof value === 'string') [this.lastText, this.lastTime] = [value, time];
    return time;
  }

  private readText(text: string): number | undefined {
    const standard = this.format === null ? (toTime(text, this.zone) ?? readLogTime(text, this.zone)) : undefined;
    if (standard !== undefined || text.length > LONGEST_TIME || !/\d/.test(text)) return standard;
    this.forms ??= new (calendar().Forms)(this.format, this.zone);
    if (this.format !== null) return this.forms.read(text, 'day');

    const { order } = this;
    this.survey(text);
    const time = this.forms.read(text, this.order ?? 'day');
    if (this.isClosed) this.order = order;
    const [, first, , second] = NUMERIC_DATE.exec(text) ?? [];
    if (time !== undefined && this.inDoubt && Number(first) !== Number(second)) {
      throw new Unreadable(
        'the date is ambiguous: the day or the month may come first; ' +
          `state the order, as in: ${this.stating} "dd/MM/yyyy HH:mm:ss"`,
      );
    }
    return time;
  }
}
