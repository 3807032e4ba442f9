// Dates and times as ISO 8601 text, which sorts as they do.
import { narrow, type Integer } from '../../../../compiler/values/number.ts';
import { Byte, decode, writeDigits } from '../../../input/bytes.ts';
import type { TextPack } from '../cells.ts';

const DAY_SECONDS = 86_400;
const REMEMBERED_DAYS = 50_000;
/** The range of a `Date`. DuckDB and PostgreSQL write their infinities beyond it. */
const LAST_DAY = 100_000_000;
const LONGEST_TIMESTAMP = 40;
const JULIAN_EPOCH = 2_440_588;

const dates = new Map<number, string>();

export function dateText(day: number): string {
  let text = dates.get(day);
  if (text !== undefined) return text;
  if (Math.abs(day) > LAST_DAY) return day < 0 ? '-infinity' : 'infinity';
  if (dates.size === REMEMBERED_DAYS) dates.clear();
  dates.set(day, (text = new Date(day * DAY_SECONDS * 1000).toISOString().split('T')[0]));
  return text;
}

/** An INT96 timestamp is a Julian day and the nanoseconds into it. */
export function julianMicros(day: number, nanos: number): Integer {
  const [days, rest] = [day - JULIAN_EPOCH, Math.floor(nanos / 1000)];
  return Math.abs(days) < 100_000 ? days * 86_400e6 + rest : narrow(BigInt(days) * 86_400_000_000n + BigInt(rest));
}

/**
 * A `local` time has no zone. The others end in Z, which sorts after a point and after digits, so the instants of a
 * column must be written alike: all in `whole` seconds, or all with a `full` fraction. Where order is of no account,
 * they are `short`.
 */
export type TimeStyle = 'local' | 'whole' | 'full' | 'short';

/** Thrown for an instant with a fraction where the style is `whole`. */
export class HasFraction {}

/** Spells counts of `10 ** -digits` seconds. It writes bytes, as a column may have millions and strings are slow. */
export class Timestamps {
  private readonly perSecond: number;
  private readonly scratch = new Uint8Array(LONGEST_TIMESTAMP);
  private day = NaN;
  private date = '';

  constructor(
    private readonly digits: number,
    private readonly style: TimeStyle,
  ) {
    this.perSecond = 10 ** digits;
  }

  text(ticks: Integer): string {
    return decode(this.scratch, 0, this.write(ticks, this.scratch, 0));
  }

  /** Returns the text's position. */
  pack(ticks: Integer, texts: TextPack): number {
    const from = texts.makeRoom(LONGEST_TIMESTAMP);
    return texts.addWritten(this.write(ticks, texts.bytes, from));
  }

  private write(ticks: Integer, bytes: Uint8Array, from: number): number {
    const { perSecond, style } = this;
    let seconds = typeof ticks === 'number' ? Math.floor(ticks / perSecond) : Number(ticks / BigInt(perSecond));
    let rest = typeof ticks === 'number' ? ticks - seconds * perSecond : Number(ticks % BigInt(perSecond));
    if (rest < 0) [seconds, rest] = [seconds - 1, rest + perSecond];
    const day = Math.floor(seconds / DAY_SECONDS);
    if (day !== this.day) [this.day, this.date] = [day, dateText(day)];
    const { date } = this;
    let at = from;
    for (let index = 0; index < date.length; index++) bytes[at++] = date.charCodeAt(index);
    if (Math.abs(day) > LAST_DAY) return at;

    const clock = (seconds - day * DAY_SECONDS) | 0;
    at = writeField(bytes, at, Byte.UpperT, (clock / 3600) | 0, 2);
    at = writeField(bytes, at, Byte.Colon, ((clock / 60) | 0) % 60, 2);
    at = writeField(bytes, at, Byte.Colon, clock % 60, 2);
    if (rest !== 0 || style === 'full') {
      if (style === 'whole') throw new HasFraction();
      at = writeField(bytes, at, Byte.Point, rest | 0, this.digits);
      while (style !== 'full' && bytes[at - 1] === Byte.Zero) at--;
    }
    if (style !== 'local') bytes[at++] = Byte.UpperZ;
    return at;
  }
}

function writeField(bytes: Uint8Array, from: number, mark: number, value: number, digits: number): number {
  bytes[from] = mark;
  return writeDigits(bytes, from + 1, value, digits);
}

/** What a column of dates or timestamps holds. */
export type TimeKind = 'date' | 'local' | 'instant';
