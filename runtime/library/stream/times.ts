import { toTime } from '../../../compiler/values/time.ts';
import { MISSING, UNUSABLE } from '../../engine/events.ts';
import { IsoScanner } from '../../input/iso-time.ts';
import { getter, parsePath } from '../../input/paths.ts';
import { TIME_NAMES } from '../../input/times.ts';

/** Longer than any time that the scanner takes, with room for it to look past the end. */
const SCANNED_BYTES = 64;
const LONGEST_SCANNED = 40;

const [FIRST_NAME, ...OTHER_NAMES] = TIME_NAMES;

function usualTime(event: object): unknown {
  const record = event as Record<string, unknown>;
  let value = record[FIRST_NAME];
  for (let index = 0; index < OTHER_NAMES.length; index++) value ??= record[OTHER_NAMES[index]];
  return value;
}

/** Finds the times of one stream's events. */
export class EventTimes {
  private readonly scanner = new IsoScanner();
  /** Holds the microseconds of the last event read, where a double needs no box. */
  readonly time = this.scanner.time;
  private readonly bytes = new Uint8Array(SCANNED_BYTES);
  private readonly get: (event: object) => unknown;
  private hasOwnTimes: boolean;

  constructor(
    path: string | undefined,
    private readonly now: () => number,
  ) {
    this.get = path === undefined ? usualTime : path === 'arrival' ? () => undefined : getter(parsePath(path));
    this.hasOwnTimes = path !== undefined && path !== 'arrival';
  }

  /** Among events that have times, one that lacks it is MISSING, since a stamp could make all the others late. */
  read(event: object): void {
    const value = this.get(event);
    if (value === undefined || value === null) {
      this.time[0] = this.hasOwnTimes ? MISSING : this.arrival();
      return;
    }
    this.hasOwnTimes = true;
    if (typeof value !== 'string' || !this.scan(value)) this.time[0] = toTime(value) ?? UNUSABLE;
  }

  arrival(): number {
    return Math.round(this.now() * 1000);
  }

  private scan(text: string): boolean {
    const { bytes } = this;
    const { length } = text;
    if (length > LONGEST_SCANNED) return false;
    let bits = 0;
    for (let at = 0; at < length; at++) bits |= bytes[at] = text.charCodeAt(at);
    bytes[length] = 0;
    return bits < 0x80 && this.scanner.scan(bytes, 0) === length;
  }
}
