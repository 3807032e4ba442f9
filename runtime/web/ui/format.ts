import type { Cell } from '../model.ts';

const numbers = (options: Intl.NumberFormatOptions): ((value: number | bigint) => string) =>
  new Intl.NumberFormat('en-US', options).format;

const cents = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const written = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 6 });
const whole = numbers({});
const small = numbers({ maximumSignificantDigits: 4 });
const scientific = numbers({ notation: 'scientific', maximumSignificantDigits: 6 });
const compact = numbers({ notation: 'compact', maximumSignificantDigits: 6 });

export const percent = numbers({ style: 'percent', maximumFractionDigits: 1 });
export const signedPercent = numbers({ style: 'percent', maximumFractionDigits: 3, signDisplay: 'exceptZero' });

const isExtreme = (size: number): boolean => size !== 0 && (size < 1e-6 || size > Number.MAX_SAFE_INTEGER);

/** Integers keep every digit, and reals are rounded. `asReal` lines a whole number up with reals. */
export function numberText(value: number | bigint, asReal = false): string {
  if (typeof value === 'bigint') return whole(value);
  const size = Math.abs(value);
  if (isExtreme(size)) return scientific(value);
  if (Number.isInteger(value) && !asReal) return whole(value);
  // A short real is probably as someone wrote it, such as a price.
  if (/^\d{1,4}\.\d{1,6}$/.test(String(size))) return written(value);
  return size < 1 && size > 0 ? small(value) : cents(value);
}

export const tickText = (value: number): string => (isExtreme(Math.abs(value)) ? scientific(value) : compact(value));

export const amountText = (value: Cell | undefined): string =>
  value == null ? '–' : typeof value === 'string' ? value : numberText(value);

/** Characters that would be invisible, or would reorder their neighbours, are shown as escapes. */
export const visible = (text: string): string =>
  text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** A key is a name even where it is a number. */
export const keyText = (key: Cell): string => (key === null ? '(none)' : key === '' ? '(empty)' : visible(String(key)));

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${whole(count)} ${count === 1 ? noun : plural}`;

const AGES = { year: 31_557_600, month: 2_629_800, day: 86_400, hour: 3600, minute: 60, second: 1 };
const JUST_NOW = 5;

/** By the wall clock. */
export function age(time: number): string {
  const ahead = time - Date.now() / 1000;
  if (Math.abs(ahead) < JUST_NOW) return 'just now';
  const [unit, length] = Object.entries(AGES).find(([, seconds]) => seconds <= Math.abs(ahead))!;
  return new Intl.RelativeTimeFormat('en-US').format(Math.trunc(ahead / length), unit as keyof typeof AGES);
}

/** Writes epoch seconds as the local time of a zone. */
export class Times {
  private readonly format: Intl.DateTimeFormat;

  constructor(readonly zone: string) {
    // Swedish writes dates as ISO 8601 does.
    this.format = new Intl.DateTimeFormat('sv-SE', { timeZone: zone, dateStyle: 'short', timeStyle: 'medium' });
  }

  second(time: number): string {
    return this.format.format(Math.floor(time) * 1000);
  }

  /** With a fraction where there is one. */
  exact(time: number): string {
    const fraction = (time - Math.floor(time)).toFixed(6).slice(1);
    return this.second(time) + fraction.replace(/000$/, '').replace(/^\.000$/, '');
  }

  /** Leaves out what says nothing. */
  span(from: number, to: number): string {
    let ends = [this.second(from), this.second(to)];
    for (const zero of [':00', ' 00:00'])
      if (ends.every((end) => end.endsWith(zero))) ends = ends.map((end) => end.slice(0, -zero.length));
    const isOneDay = ends[0].slice(0, 11) === ends[1].slice(0, 11);
    return `${ends[0]} – ${ends[1].slice(isOneDay ? 11 : 0)}`;
  }
}
