// Times that are neither ISO 8601 nor epoch numbers. This module is loaded when the first such time appears.
import { DateTime, FixedOffsetZone, type TokenParser } from 'luxon';
import { fromLocal, toTime } from '../../compiler/values/time.ts';
import { UTC, type Zone } from '../../compiler/values/zone.ts';
import { UsageError } from '../errors.ts';
import { inLatestYear } from './log-times.ts';

export type Order = 'day' | 'month';

const ENGLISH = { locale: 'en-US' };
/** A time is left in this copy of UTC unless it states a zone of its own. */
const UNSTATED = Object.create(FixedOffsetZone.utcInstance) as FixedOffsetZone;
const OPTIONS = { ...ENGLISH, zone: UNSTATED, setZone: true };

/** The time of day, with what may follow it. It is read apart from the date, so that the forms do not multiply. */
const CLOCK =
  /(?:,? at |[,:T ] ?)(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)? ?([ap]m)? ?(?:(?:GMT|UTC)?([+-]\d\d(?::?\d\d)?)|(Z|UTC|GMT))?( \d{4})?$/i;

/** Dates, after their separators have become spaces. */
const NAMED_DATES = ['MMM', 'MMMM'].flatMap((month) => [`d ${month} yyyy`, `${month} d yyyy`, `d ${month} yy`]);
const DATES: Readonly<Record<Order, readonly string[]>> = {
  day: ['yyyy M d', 'd M yyyy', 'd M yy', ...NAMED_DATES],
  month: ['yyyy M d', 'M d yyyy', 'M d yy', ...NAMED_DATES],
};
/** Go, Java and JavaScript print the zone's name after its offset, which says it all. */
const ZONE_NAME = /(?<=[+-]\d\d:?\d\d|\dZ) ?(?:\[[^\]]+\]|\([^)]+\)|[A-Z]{3,5})$/;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
const WITHOUT_YEAR = /^[a-z]{3} \d\d?$/i;

// prettier-ignore
const STRFTIME: Readonly<Record<string, string>> = {
  Y: 'yyyy', y: 'yy', m: 'M', d: 'd', e: 'd', j: 'o', H: 'H', I: 'h', M: 'mm', S: 'ss', f: 'u', p: 'a', z: 'ZZZ', Z: 'z',
  b: 'MMM', B: 'MMMM', a: 'EEE', A: 'EEEE', F: 'yyyy-MM-dd', T: 'HH:mm:ss', '%': "'%'",
};

/** A format is in Luxon's tokens, or in strftime's if it has a `%`. */
function toTokens(format: string): string {
  if (!format.includes('%')) return format;
  return format.replace(/%(.?)|[^%]+/g, (literal, code?: string) => {
    if (code === undefined) return `'${literal}'`;
    if (Object.hasOwn(STRFTIME, code)) return STRFTIME[code];
    throw new UsageError(`the time format "${format}" has an unknown code, %${code}`);
  });
}

const parsers = new Map<string, TokenParser>();

function parse(text: string, tokens: string): DateTime | undefined {
  if (!parsers.has(tokens)) parsers.set(tokens, DateTime.buildFormatParser(tokens, ENGLISH));
  const parsed = DateTime.fromFormatParser(text, parsers.get(tokens)!, OPTIONS);
  return parsed.isValid ? parsed : undefined;
}

/** Reads the times of one field, in a stated format or else in any known form. */
export class Forms {
  private readonly tokens: string | null;
  private lastDate: { readonly key: string; readonly iso: string | undefined } | undefined;

  constructor(
    format: string | null,
    private readonly zone = UTC,
  ) {
    this.tokens = format === null ? null : toTokens(format);
  }

  /** Microseconds, or undefined. */
  read(text: string, order: Order): number | undefined {
    const tidy = text.replace(/\s+/g, ' ');
    if (this.tokens !== null) return readStated(tidy, this.tokens.replace(/\s+/g, ' '), this.zone);
    return (
      this.readKnown(tidy.replace(/^\[(.*)\]$/, '$1').replace(ZONE_NAME, ''), order) ?? readStandard(tidy, this.zone)
    );
  }

  private readKnown(text: string, order: Order): number | undefined {
    const clock = CLOCK.exec(text);
    const [, hour = '0', minute = '00', second = '00', fraction = '', half, offset = '', utc, year = ''] = clock ?? [];
    if (half && Number(hour) > 12) return undefined;
    const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
    const timeOn = (date: string): number | undefined => {
      const iso = this.isoDate(date, order);
      return iso
        ? toTime(
            `${iso}T${String(hours).padStart(2, '0')}:${minute}:${second}${fraction}${utc ? 'Z' : offset}`,
            this.zone,
          )
        : undefined;
    };
    const date = (text.slice(0, clock?.index) + year)
      .replace(WEEKDAY, '')
      .replace(/[/.,\- ]+/g, ' ')
      .trim();
    return clock && WITHOUT_YEAR.test(date) ? inLatestYear((guess) => timeOn(`${date} ${guess}`)) : timeOn(date);
  }

  private isoDate(date: string, order: Order): string | undefined {
    const key = `${order} ${date}`;
    if (this.lastDate?.key !== key) {
      let parsed: DateTime | undefined;
      for (const tokens of DATES[order]) parsed ??= parse(date, tokens);
      this.lastDate = { key, iso: parsed?.toISODate() ?? undefined };
    }
    return this.lastDate.iso;
  }
}

/** Luxon keeps milliseconds, so the next three digits are added here. */
function toMicros(parsed: DateTime | undefined, text: string, zone: Zone): number | undefined {
  const time = parsed?.isValid ? toTime(parsed.toJSDate()) : undefined;
  const finer = /\d\d:?\d\d[.,]\d{3}(\d{1,3})/.exec(text)?.[1] ?? '';
  if (time === undefined) return undefined;
  return (parsed?.zone === UNSTATED ? fromLocal(time, zone) : time) + Number(finer.padEnd(3, '0'));
}

function readStated(text: string, tokens: string, stated: Zone): number | undefined {
  // A format such as %Y-%m-%dT%H:%M:%SZ has its zone as plain text.
  const zone = /(?:Z|UTC|GMT)'$/.test(tokens) ? UTC : stated;
  if (/[yk]|D|f|F/.test(tokens.replace(/'[^']*'/g, ''))) return toMicros(parse(text, tokens), text, zone);
  return inLatestYear((year) => toMicros(parse(`${year} ${text}`, `yyyy ${tokens}`), text, zone));
}

/** RFC 2822 with its named zones and comments, and the ISO form without separators. */
function readStandard(text: string, zone: Zone): number | undefined {
  return toMicros(
    /^\d{8}T/.test(text) ? DateTime.fromISO(text, OPTIONS) : DateTime.fromRFC2822(text, OPTIONS),
    text,
    zone,
  );
}
