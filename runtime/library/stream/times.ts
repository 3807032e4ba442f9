import { MICROS, toTime } from '../../../compiler/values/time.ts';
import { UTC } from '../../../compiler/values/zone.ts';
import { MISSING } from '../../engine/events.ts';
import { IsoScanner } from '../../input/iso-time.ts';
import { getter, parsePath } from '../../input/paths.ts';
import { TIME_NAMES } from '../../input/times.ts';

/** Longer than any time that the scanner takes, with room for it to look past the end. */
const SCANNED_BYTES = 64;
const LONGEST_SCANNED = 40;

/** Where the seconds are in `YYYY-MM-DDThh:mm:ss`. */
const SECONDS_AT = 17;
const MINUTE = 60 * MICROS;
const ZERO = 48;
const POINT = 46;
const Z = 90;

const [FIRST_NAME, ...OTHER_NAMES] = TIME_NAMES;

function usualTime(event: object): unknown {
  const record = event as Record<string, unknown>;
  let value = record[FIRST_NAME];
  for (let index = 0; index < OTHER_NAMES.length; index++) value ??= record[OTHER_NAMES[index]];
  return value;
}

/** Finds the times of one stream's events. */
export class EventTimes {
  private readonly scanner: IsoScanner;
  /** Holds the microseconds of the last event read, where a double needs no box. */
  readonly time: Float64Array;
  private readonly bytes = new Uint8Array(SCANNED_BYTES);
  private readonly view = new DataView(this.bytes.buffer);
  private readonly get: (event: object) => unknown;
  private hasOwnTimes: boolean;
  /** The text from `from` up to `to` starts as the times of this minute do. */
  private minute = { start: NaN, from: '', to: '' };
  private lastScannedMinute = NaN;

  constructor(
    path: string | undefined,
    private readonly now: () => number,
    private readonly zone = UTC,
  ) {
    this.scanner = new IsoScanner(zone);
    this.time = this.scanner.time;
    this.get = path === undefined ? usualTime : path === 'arrival' ? () => undefined : getter(parsePath(path));
    this.hasOwnTimes = path !== undefined && path !== 'arrival';
  }

  /** Returns whether it was stamped among events that have times. Such a stamp could make all the others late. */
  read(event: object): boolean {
    const value = this.get(event);
    if (value === undefined || value === null) {
      this.time[0] = Math.round(this.now() * 1000);
      return this.hasOwnTimes;
    }
    this.hasOwnTimes = true;
    if (typeof value !== 'string' || !(this.readInMinute(value) || this.scan(value)))
      this.time[0] = toTime(value, this.zone) ?? MISSING;
    return false;
  }

  /** Comparing strings costs much less than looking at each character, so that only the seconds are read. */
  private readInMinute(text: string): boolean {
    const { minute } = this;
    const last = text.length - 1;
    if (!(text >= minute.from && text < minute.to) || text.charCodeAt(last) !== Z) return false;
    const ones = text.charCodeAt(SECONDS_AT + 1) - ZERO;
    if (!(ones >= 0 && ones < 10)) return false;
    let micros = ((text.charCodeAt(SECONDS_AT) - ZERO) * 10 + ones) * MICROS;
    if (last > SECONDS_AT + 2 && (last === SECONDS_AT + 3 || text.charCodeAt(SECONDS_AT + 2) !== POINT)) return false;
    for (let at = SECONDS_AT + 3, unit = MICROS; at < last; at++) {
      const digit = text.charCodeAt(at) - ZERO;
      if (digit >>> 0 >= 10) return false;
      micros += digit * (unit = (unit / 10) | 0);
    }
    this.time[0] = minute.start + micros;
    return true;
  }

  /** Only the second time in a row from one minute is worth making strings for. */
  private noteMinute(): void {
    const start = Math.floor(this.time[0] / MINUTE) * MINUTE;
    if (start === this.lastScannedMinute) {
      const head = this.bytes.subarray(0, SECONDS_AT);
      this.minute = { start, from: String.fromCharCode(...head, ZERO), to: String.fromCharCode(...head, ZERO + 6) };
    }
    this.lastScannedMinute = start;
  }

  private scan(text: string): boolean {
    const { bytes } = this;
    const { length } = text;
    if (length > LONGEST_SCANNED) return false;
    let bits = 0;
    for (let at = 0; at < length; at++) bits |= bytes[at] = text.charCodeAt(at);
    bytes[length] = 0;
    if (bits >= 0x80 || this.scanner.scan(bytes, this.view, 0) !== length) return false;
    if (bytes[length - 1] === Z) this.noteMinute();
    return true;
  }
}
