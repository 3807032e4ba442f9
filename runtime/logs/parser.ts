import type { Logs } from '../../compiler/logs.ts';
import { TIME_NAMES } from '../input/times.ts';
import { Combined } from './formats/combined.ts';
import { MESSAGE_NAMES, PatternFormat, PlainFormat, ZONE_NAMES } from './formats/custom.ts';
import { Logfmt } from './formats/logfmt.ts';
import { Syslog } from './formats/syslog.ts';
import { Line, type LineFormat } from './line.ts';
import { Pairs } from './pairs.ts';

const TIME_PARTS = ['year', 'month', 'day', 'date', 'time'];

function formatOf(format: Logs['format'], wanted: readonly string[]): LineFormat {
  if (format === 'combined') return new Combined(wanted);
  if (format === 'syslog') return new Syslog();
  if (format === 'logfmt') return new Logfmt();
  return PlainFormat.suits(format) ? new PlainFormat(format) : new PatternFormat(format);
}

/** Finds the time, the message and the `wanted` fields of lines. Making one may throw `NotLoaded`. */
export class LineParser {
  readonly format: LineFormat;
  readonly line: Line;
  readonly pairs: Pairs;
  private readonly times: readonly (readonly number[])[];
  /** The message is the first of these fields that a line has. */
  readonly messages: readonly number[];
  private readonly readsPairs: boolean;

  /** Names are in lower case. */
  constructor(format: Logs['format'], wanted: readonly string[]) {
    this.format = formatOf(format, wanted);
    const own = this.format.names;
    const whole = own.find((name) => name !== 'time' && TIME_NAMES.includes(name));
    const parts = whole ? [whole] : own.filter((name) => TIME_PARTS.includes(name));
    const zone = own.filter((name) => ZONE_NAMES.includes(name));
    const times = parts.length > 0 ? [[...parts, ...zone]] : [...TIME_NAMES, 't'].map((name) => [name]);
    const ownMessage = MESSAGE_NAMES.find((name) => own.includes(name));
    const messages = ownMessage ? [ownMessage] : ['msg', 'message'];
    const sought = [...wanted, ...times.flat(), ...messages];
    const names = [...new Set([...own, ...sought])];
    const fieldOf = (name: string): number => names.indexOf(name);
    // A syslog line without a priority may still say level=error.
    const paired = [...new Set(sought)].filter(
      (name) => !own.includes(name) || (format === 'syslog' && name === 'level'),
    );

    this.line = new Line(names);
    this.pairs = new Pairs(names, paired.map(fieldOf), format !== 'logfmt');
    this.times = times.map((group) => group.map(fieldOf));
    this.messages = messages.map(fieldOf);
    this.readsPairs = paired.length > 0;
  }

  /**
   * The time is the first of these that a line has. Each is some fields, to be joined by spaces. Where the format has
   * no <timestamp>, that name stands for the parts of its time.
   */
  timesNamed(name: string | null): readonly (readonly number[])[] {
    const isJoined = name === 'timestamp' && this.times.length === 1;
    return name === null || isJoined ? this.times : [[this.line.names.indexOf(name)]];
  }

  parseText(text: string): boolean {
    const bytes = new TextEncoder().encode(`${text}    `);
    return this.parse(bytes, new DataView(bytes.buffer), 0, bytes.length - 4);
  }

  /** Whether the bytes fit the format. If so, `line` has their fields. */
  parse(bytes: Uint8Array, view: DataView, from: number, to: number): boolean {
    const { line, format, pairs } = this;
    line.begin(bytes, view, from, to);
    if (!format.split(line)) return false;
    const { pairsIn } = format;
    if (!this.readsPairs && !pairs.keysSeen) return true;
    if (pairsIn === 'line') pairs.read(line, line.from, line.to);
    else if (line.has(pairsIn)) pairs.read(line, line.starts[pairsIn], line.ends[pairsIn]);
    return true;
  }
}
