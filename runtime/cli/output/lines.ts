// Rows as lines of CSV or JSON. The usual cells go straight into bytes, which is several times faster than joining strings.
import { Byte, writeDigits } from '../../input/bytes.ts';
import type { Cell, Row } from './cell.ts';

export interface LineFormat {
  /** What comes before each column's cell, and after the last. */
  readonly before: readonly string[];
  readonly after: string;
  /** Whether even plain text is in quotes. */
  readonly quotes: boolean;
  /** The rule for any cell. It must give numbers as JavaScript prints them, and leave plain text as it is. */
  spell(value: Cell): string;
}

/** Plain text starts with a word's character, may have some others inside, and does not end in a space. */
const enum Plain {
  Never,
  Inside,
  Anywhere,
}

const PLAIN = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  return /[\w/]/.test(character) ? Plain.Anywhere : /[ .:@+()-]/.test(character) ? Plain.Inside : Plain.Never;
});

/** No two numbers of up to 15 digits are the same double, so such digits are also the shortest. */
const DECIMALS = 6;
const SCALE = 10 ** DECIMALS;
const BEYOND_SHORT = 1e9;
const MOST_NUMBER_BYTES = 20;

export class Lines {
  length = 0;
  private bytes = Buffer.allocUnsafe(4096);
  private readonly before: readonly Uint8Array[];
  private readonly after: Uint8Array;

  constructor(private readonly format: LineFormat) {
    this.before = format.before.map((text) => Buffer.from(text));
    this.after = Buffer.from(`${format.after}\n`);
  }

  /** The lines since the last call. */
  take(): string {
    const taken = this.bytes.toString('utf8', 0, this.length);
    this.length = 0;
    return taken;
  }

  add(row: Row): this {
    for (let column = 0; column < row.length; column++) {
      const value = row[column];
      this.copy(this.before[column]);
      if (typeof value === 'number' ? this.addShort(value) : typeof value === 'string' && this.addPlain(value))
        continue;
      const text = this.format.spell(value);
      if (text !== '') this.length += this.room(3 * text.length).write(text, this.length);
    }
    this.copy(this.after);
    return this;
  }

  private room(size: number): Buffer {
    if (this.length + size > this.bytes.length) {
      const grown = Buffer.allocUnsafe(2 * (this.length + size));
      this.bytes.copy(grown, 0, 0, this.length);
      this.bytes = grown;
    }
    return this.bytes;
  }

  private copy(part: Uint8Array): void {
    const bytes = this.room(part.length);
    const from = this.length;
    for (let at = 0; at < part.length; at++) bytes[from + at] = part[at];
    this.length += part.length;
  }

  private addShort(value: number): boolean {
    const size = Math.abs(value);
    const scaled = Math.round(size * SCALE);
    if (!(size < BEYOND_SHORT && scaled / SCALE === size)) return false;
    const bytes = this.room(MOST_NUMBER_BYTES);
    const whole = size | 0;
    let fraction = (scaled - whole * SCALE) | 0;
    let at = this.length;
    let digits = 1;
    if (value < 0) bytes[at++] = Byte.Minus;
    for (let power = 10; power <= whole; power *= 10) digits++;
    at = writeDigits(bytes, at, whole, digits);
    if (fraction !== 0) {
      bytes[at++] = Byte.Point;
      for (digits = DECIMALS; fraction % 10 === 0; digits--) fraction = (fraction / 10) | 0;
      at = writeDigits(bytes, at, fraction, digits);
    }
    this.length = at;
    return true;
  }

  private addPlain(text: string): boolean {
    const bytes = this.room(text.length + 2);
    const { quotes } = this.format;
    let at = this.length;
    if (quotes) bytes[at++] = Byte.Quote;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code >= PLAIN.length || PLAIN[code] < (index === 0 ? Plain.Anywhere : Plain.Inside)) return false;
      bytes[at++] = code;
    }
    if (text === '' || text[text.length - 1] === ' ') return false;
    if (quotes) bytes[at++] = Byte.Quote;
    this.length = at;
    return true;
  }
}
