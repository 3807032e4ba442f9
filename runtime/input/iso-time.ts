import { MICROS, toTime } from '../../compiler/values/time.ts';
import { decode } from './bytes.ts';

const ZERO = 48;
const [PLUS, MINUS, POINT, COLON, SPACE, T, Z] = [...'+-.: TZ'].map((character) => character.charCodeAt(0));

const DAYS_REMEMBERED = 10_000;

/** The value of two digits, or a number too large for any part of a time. */
function twoDigits(bytes: Uint8Array, at: number): number {
  const tens = bytes[at] - ZERO;
  const ones = bytes[at + 1] - ZERO;
  return tens >>> 0 < 10 && ones >>> 0 < 10 ? tens * 10 + ones : 100;
}

/** Reads the usual ISO times from bytes. Dates are left to `toTime`, once each. */
export class IsoScanner {
  /** Holds the microseconds of the last time scanned, where a double needs no box. */
  readonly time = new Float64Array(1);
  private readonly midnights = new Map<number, number>();
  private lastDate = -1;
  private lastMidnight = NaN;

  /** Returns where the time ends, or -1 for anything but `YYYY-MM-DD[T ]hh:mm:ss[.f][Z|±hh:mm]`. */
  scan(bytes: Uint8Array, from: number): number {
    if (bytes[from + 4] !== MINUS || bytes[from + 7] !== MINUS) return -1;
    if (bytes[from + 10] !== T && bytes[from + 10] !== SPACE) return -1;
    if (bytes[from + 13] !== COLON || bytes[from + 16] !== COLON) return -1;
    const hour = twoDigits(bytes, from + 11);
    const minute = twoDigits(bytes, from + 14);
    const second = twoDigits(bytes, from + 17);
    if (hour > 23 || minute > 59 || second > 59) return -1;
    const year = (twoDigits(bytes, from) << 7) | twoDigits(bytes, from + 2);
    const date = (year << 14) | (twoDigits(bytes, from + 5) << 7) | twoDigits(bytes, from + 8);
    if (date !== this.lastDate) this.meet(date, bytes, from);
    if (Number.isNaN(this.lastMidnight)) return -1;

    let at = from + 19;
    let micros = 0;
    if (bytes[at] === POINT) {
      let digits = 0;
      for (let digit; (digit = bytes[++at] - ZERO) >>> 0 < 10; digits++) if (digits < 6) micros = micros * 10 + digit;
      if (digits === 0) return -1;
      for (; digits < 6; digits++) micros *= 10;
    }
    let offset = 0;
    if (bytes[at] === Z) at++;
    else if (bytes[at] === PLUS || bytes[at] === MINUS) {
      const minutesAt = bytes[at + 3] === COLON ? at + 4 : at + 3;
      const hours = twoDigits(bytes, at + 1);
      const minutes = twoDigits(bytes, minutesAt);
      if (hours > 23 || minutes > 59) return -1;
      offset = bytes[at] === PLUS ? hours * 60 + minutes : 0 - hours * 60 - minutes;
      at = minutesAt + 2;
    }
    this.time[0] = this.lastMidnight + ((hour * 60 + minute - offset) * 60 + second) * MICROS + micros;
    return at;
  }

  private meet(date: number, bytes: Uint8Array, from: number): void {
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
