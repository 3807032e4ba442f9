import { MICROS, toTime } from '../../compiler/values/time.ts';
import { type Dial, dialOf, isUtc, type Zone } from '../../compiler/values/zone.ts';
import { Byte, decode } from './bytes.ts';
import { digitsIn, valueOfDigits } from './digits.ts';

const DAYS_REMEMBERED = 10_000;

/** The value of two digits, or a number too large for any part of a time. */
function twoDigits(bytes: Uint8Array, at: number): number {
  const tens = bytes[at] - Byte.Zero;
  const ones = bytes[at + 1] - Byte.Zero;
  return tens >>> 0 < 10 && ones >>> 0 < 10 ? tens * 10 + ones : 100;
}

/** Reads the usual ISO times from bytes. Dates are left to `toTime`, once each. */
export class IsoScanner {
  /** Holds the microseconds of the last time scanned, where a double needs no box. */
  readonly time = new Float64Array(1);
  /** The 16 bytes up to the minute of the last time, read as two doubles, and then that minute's microseconds. */
  private readonly minute = new Float64Array(3).fill(NaN);
  private readonly midnights = new Map<number, number>();
  private lastDate = -1;
  private lastMidnight = NaN;
  private readonly local: Dial | undefined;

  constructor(zone: Zone) {
    this.local = isUtc(zone) ? undefined : dialOf(zone);
  }

  /** Returns where the time ends, or -1 for anything but `YYYY-MM-DD[T ]hh:mm:ss[.f][Z|±hh:mm]`. */
  scan(bytes: Uint8Array, view: DataView, from: number): number {
    const { minute } = this;
    if (view.getFloat64(from, true) !== minute[0] || view.getFloat64(from + 8, true) !== minute[1]) {
      if (!this.meetMinute(bytes, view, from)) return -1;
    }
    const seconds = view.getInt32(from + 16, true);
    if ((seconds & 255) !== Byte.Colon || digitsIn(seconds >> 8) < 2) return -1;
    const second = valueOfDigits(seconds >> 8, 2);
    if (second > 59) return -1;

    let at = from + 19;
    let micros = second * 1_000_000;
    if (seconds >> 24 === Byte.Point) {
      let worth = 100_000;
      for (let digit; (digit = bytes[++at] - Byte.Zero) >>> 0 < 10; worth = (worth / 10) | 0) micros += digit * worth;
      if (at === from + 20) return -1;
    }
    this.time[0] = minute[2] + micros;
    const zone = bytes[at];
    if (zone === Byte.UpperZ) return at + 1;
    if (zone === Byte.Plus || zone === Byte.Minus) return this.applyOffset(bytes, at);
    if (this.local) this.time[0] -= this.local.offsetFor(minute[2] / MICROS + second) * MICROS;
    return at;
  }

  /** Called often, this keeps V8 from optimising the change of minute away, and compiling again when it comes. */
  forgetMinute(): void {
    this.minute[0] = NaN;
  }

  private applyOffset(bytes: Uint8Array, at: number): number {
    const minutesAt = bytes[at + 3] === Byte.Colon ? at + 4 : at + 3;
    const hours = twoDigits(bytes, at + 1);
    const minutes = twoDigits(bytes, minutesAt);
    if (hours > 23 || minutes > 59) return -1;
    this.time[0] += (bytes[at] === Byte.Plus ? -60 : 60) * (hours * 60 + minutes) * MICROS;
    return minutesAt + 2;
  }

  private meetMinute(bytes: Uint8Array, view: DataView, from: number): boolean {
    if (bytes[from + 4] !== Byte.Minus || bytes[from + 7] !== Byte.Minus || bytes[from + 13] !== Byte.Colon)
      return false;
    if (bytes[from + 10] !== Byte.UpperT && bytes[from + 10] !== Byte.Space) return false;
    const hour = twoDigits(bytes, from + 11);
    const minute = twoDigits(bytes, from + 14);
    if (hour > 23 || minute > 59) return false;
    const year = (twoDigits(bytes, from) << 7) | twoDigits(bytes, from + 2);
    const date = (year << 14) | (twoDigits(bytes, from + 5) << 7) | twoDigits(bytes, from + 8);
    if (date !== this.lastDate) this.meetDate(date, bytes, from);
    if (Number.isNaN(this.lastMidnight)) return false;
    this.minute[0] = view.getFloat64(from, true);
    this.minute[1] = view.getFloat64(from + 8, true);
    this.minute[2] = this.lastMidnight + (hour * 60 + minute) * 60 * MICROS;
    return true;
  }

  private meetDate(date: number, bytes: Uint8Array, from: number): void {
    let midnight = this.midnights.get(date);
    if (midnight === undefined) {
      if (this.midnights.size === DAYS_REMEMBERED) this.midnights.clear();
      const text = decode(bytes, from, from + 10);
      // Near the ends of the range, an offset can carry a time out of it.
      const inside = toTime(`${text}T00:00+23:59`) !== undefined && toTime(`${text}T23:59:59-23:59`) !== undefined;
      this.midnights.set(date, (midnight = inside ? toTime(text)! : NaN));
    }
    this.lastDate = date;
    this.lastMidnight = midnight;
  }
}
