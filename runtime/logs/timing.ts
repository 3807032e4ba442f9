import { MICROS } from '../../compiler/values/time.ts';
import { Byte, decode } from '../input/bytes.ts';
import { Unreadable } from '../input/faults.ts';
import type { TimeSource } from '../input/plan.ts';
import { Texts } from '../input/texts.ts';
import { TimeReader } from '../input/times.ts';
import { isDigit, type Line } from './line.ts';

const LONGEST_TIME = 80;
const MINUTES_REMEMBERED = 1000;

const NO_TIME = 'the line has no time; name its field with --time, or use the wall clock with --time arrival';

/** Reads lines' times. The `TimeReader` sees each minute once, with zeros for its seconds, which are added here. */
export class Timing {
  private readonly reader: TimeReader;
  private readonly text = new Uint8Array(LONGEST_TIME + 8);
  private readonly view = new DataView(this.text.buffer);
  private minutes = new Texts();
  private starts: number[] = [];

  /** `choices` come from `LineParser.timesNamed`. */
  constructor(
    private readonly choices: readonly (readonly number[])[],
    source: TimeSource,
  ) {
    this.reader = new TimeReader(source.format, source);
  }

  /** Throws `Unreadable`, or `NotLoaded`. */
  read(line: Line): number {
    for (let choice = 0; choice < this.choices.length; choice++) {
      const fields = this.choices[choice];
      if (!line.has(fields[0])) continue;
      const length = this.join(line, fields);
      const time = length < 0 ? NaN : this.readByMinute(length);
      return Number.isNaN(time) ? this.readWhole(line, fields) : time;
    }
    throw new Unreadable(NO_TIME);
  }

  private readWhole(line: Line, fields: readonly number[]): number {
    const texts = fields.map((field) => (line.has(field) ? line.text(field) : ''));
    const time = this.reader.read(texts.join(' '));
    if (Number.isNaN(time)) throw new Unreadable(NO_TIME);
    return time;
  }

  /** Copies the fields to `text`, and returns their length or -1. */
  private join(line: Line, fields: readonly number[]): number {
    const { view } = this;
    let length = 0;
    for (let index = 0; index < fields.length; index++) {
      const [from, to] = [line.starts[fields[index]], line.ends[fields[index]]];
      if (from < 0 || to < 0 || length + to - from >= LONGEST_TIME) return -1;
      if (index > 0) this.text[length++] = Byte.Space;
      for (let at = from; at < to; at += 4) view.setInt32(length + at - from, line.view.getInt32(at, true), true);
      length += to - from;
    }
    this.text[length] = 0;
    return length;
  }

  /** NaN unless the text has `:mm:ss` and is a time. */
  private readByMinute(length: number): number {
    const { text, view } = this;
    let at = length - 2;
    while (at >= 4 && (text[at - 1] !== Byte.Colon || text[at - 4] !== Byte.Colon)) at--;
    if (at < 4 || !isDigit(text[at]) || !isDigit(text[at + 1]) || isDigit(text[at + 2])) return NaN;
    let micros = (10 * (text[at] - Byte.Zero) + text[at + 1] - Byte.Zero) * MICROS;
    if (micros >= 60 * MICROS) return NaN;
    text[at++] = text[at++] = Byte.Zero;
    if (text[at] === Byte.Point || text[at] === Byte.Comma) {
      for (let worth = MICROS / 10; isDigit(text[++at]); worth = (worth / 10) | 0) {
        micros += worth * (text[at] - Byte.Zero);
        text[at] = Byte.Zero;
      }
    }
    const minute = this.minutes.find(view, 0, length);
    return micros + (minute < 0 ? this.meetMinute(length) : this.starts[minute]);
  }

  private meetMinute(length: number): number {
    if (this.starts.length === MINUTES_REMEMBERED) [this.minutes, this.starts] = [new Texts(), []];
    try {
      const start = this.reader.read(decode(this.text, 0, length));
      this.minutes.remember(this.view, 0, length, this.starts.push(start) - 1);
      return start;
    } catch (error) {
      if (error instanceof Unreadable) return NaN;
      throw error;
    }
  }
}
