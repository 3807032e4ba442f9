import { LINE, TEMPLATE, type Logs } from '../../compiler/logs.ts';
import { MISSING } from '../engine/events.ts';
import { describeAbsent } from '../input/absent.ts';
import { toSeq } from '../input/builder.ts';
import { Byte, decode, isDamaged, isLineEnd } from '../input/bytes.ts';
import { POWERS_OF_TEN } from '../input/digits.ts';
import { listed, NOT_UTF8, Unreadable } from '../input/faults.ts';
import type { Format, Reading } from '../input/format.ts';
import type { PlannedField } from '../input/plan.ts';
import { arrivalTime } from '../input/times.ts';
import { nearest } from '../../grammar/diagnostics.ts';
import { Continuations } from './continuations.ts';
import { digitsEnd, isDigit, skipSpace } from './line.ts';
import { Masker } from './masks.ts';
import { LineParser } from './parser.ts';
import { CONTINUES, nameAt, streamTargets } from './plan.ts';
import { Timing } from './timing.ts';

/** The keys of so many lines are noted, to suggest one for a field that never comes. */
const SURVEYED_LINES = 200;
const MAX_DIGITS = 15;
const ESCAPE = 27;

/** A cell to fill from a field of the line. */
interface Wanted {
  readonly target: number;
  readonly cell: number;
  readonly field: number;
  readonly planned: PlannedField;
  readonly isText: boolean;
  wasFound: boolean;
}

/** Reads log lines. A line's `template` and `line` are left to the `Miner`, which knows the file. */
export class LogLines implements Format {
  private readonly parser: LineParser;
  private readonly masker: Masker;
  private readonly continuations: Continuations | undefined;
  private readonly wanted: Wanted[];
  /** Per target. Targets that read their times alike share one. */
  private readonly timings: (Timing | null)[];
  private readonly keysSeen = new Set<string>();
  private entries = 0;
  private hasEscapes = false;

  /** May throw `NotLoaded`. */
  constructor(
    private readonly reading: Reading,
    logs: Logs,
  ) {
    const { targets } = reading.plan;
    const cells = streamTargets(reading.plan)
      .flatMap(({ fields }, target) =>
        fields.map((planned, cell) => ({ target, cell, planned, name: nameAt(planned.path) })),
      )
      .filter(({ name }) => name !== LINE && name !== TEMPLATE);
    const timeNames = targets.flatMap(({ time }) => (time !== 'arrival' && time.path ? nameAt(time.path) : []));
    const parser = (this.parser = new LineParser(logs.format, [...cells.map(({ name }) => name), ...timeNames]));
    parser.pairs.keysSeen = this.keysSeen;
    this.masker = new Masker(logs.masks);
    this.continuations = logs.format === 'combined' ? undefined : new Continuations();
    this.wanted = cells.map(({ target, cell, planned, name }) => {
      const field = parser.line.names.indexOf(name);
      return { target, cell, field, planned, isText: planned.type === 'text', wasFound: false };
    });
    const shared = new Map<string, Timing>();
    this.timings = targets.map(({ time }) => {
      if (time === 'arrival') return null;
      const key = JSON.stringify([time.path, time.format]);
      if (!shared.has(key)) shared.set(key, new Timing(parser.timesNamed(time.path && nameAt(time.path)), time));
      return shared.get(key)!;
    });
  }

  read(): void {
    const { window, builder } = this.reading;
    while (builder.count < builder.limit && window.nextLine()) {
      const end = this.lineEnd();
      if (skipSpace(window.bytes, window.at, end) === end) window.passLineEnd(end);
      else if (!builder.refuseIfTooLong(end)) this.readLine(end);
    }
  }

  /** Looks at four bytes a step for a control character. Also sets `hasEscapes`. */
  private lineEnd(): number {
    const { bytes, view, end, at: from } = this.reading.window;
    this.hasEscapes = false;
    for (let at = from; ; at++) {
      for (let word; at < end && ((((word = view.getInt32(at, true)) - 0x1c1c1c1c) | 0) & ~word & 0x80808080) === 0;)
        at += 4;
      while (at < end && bytes[at] > ESCAPE) at++;
      if (at >= end) return end;
      if (isLineEnd(bytes[at])) return at;
      if (bytes[at] === ESCAPE) this.hasEscapes = true;
    }
  }

  private readLine(end: number): void {
    const { plan, window, builder } = this.reading;
    const { bytes } = window;
    let from = window.at;
    let seq = NaN;
    if (plan.numbered) {
      const digits = skipSpace(bytes, from, end);
      from = digitsEnd(bytes, digits, end);
      const isApart = from === end || bytes[from] <= Byte.Space || bytes[from] === Byte.Comma;
      if (from > digits && isApart)
        seq = from - digits > MAX_DIGITS ? toSeq(decode(bytes, digits, from)) : plainNumber(bytes, digits, from);
      if (Number.isNaN(seq))
        return builder.closeUnreadable(end, 'the line does not start with its number, which --seq needs', seq);
      builder.rows.seqs[builder.count] = seq;
      from = Math.min(from + 1, end);
    }
    const fault = this.hasEscapes ? this.readColoured(from, end) : this.readEntry(bytes, window.view, from, end);
    if (fault === undefined) {
      this.continuations?.reset();
      builder.closeLine(end);
    } else {
      const continues = this.continuations?.takes(decode(bytes, from, Math.min(end, from + Continuations.LOOKS_AT)));
      builder.closeUnreadable(end, continues ? CONTINUES : fault, seq);
    }
  }

  private readColoured(from: number, to: number): string | undefined {
    const text = decode(this.reading.window.bytes, from, to);
    const bytes = new TextEncoder().encode(`${text.replace(COLOUR, '')}    `);
    return this.readEntry(bytes, new DataView(bytes.buffer), 0, bytes.length - 4);
  }

  /** Fills the row, or returns why it cannot. */
  private readEntry(bytes: Uint8Array, view: DataView, from: number, to: number): string | undefined {
    const { parser, timings, wanted } = this;
    const { builder } = this.reading;
    // Without a time to tell them apart, a line of a stack trace would pass for an entry.
    if (timings[0] === null && this.continuations && bytes[from] <= Byte.Space) return parser.format.misfit;
    if (!parser.parse(bytes, view, from, to)) return parser.format.misfit;
    try {
      for (let target = 0, time = 0; target < timings.length; target++) {
        const timing = timings[target];
        if (target === 0 || timing !== timings[target - 1]) time = timing ? timing.read(parser.line) : arrivalTime();
        builder.setTime(target, time);
      }
      for (let index = 0; index < wanted.length; index++) this.readField(wanted[index]);
    } catch (error) {
      if (error instanceof Unreadable) return error.reason;
      throw error;
    }
    this.readMessage();
    if (++this.entries === SURVEYED_LINES) parser.pairs.keysSeen = undefined;
    return undefined;
  }

  private readField(wanted: Wanted): void {
    const { builder } = this.reading;
    const { line } = this.parser;
    const { target, cell, field, planned } = wanted;
    if (!line.has(field)) {
      if (planned.preset === null) builder.setCell(target, cell, MISSING);
      else builder.setField(target, cell, planned.type, planned.preset);
      return;
    }
    wanted.wasFound = true;
    const { bytes, view } = line;
    const from = line.starts[field];
    const to = line.ends[field];
    if (line.isSpelled(field)) {
      const known = wanted.isText ? builder.texts.find(view, from, to) : plainNumber(bytes, from, to);
      if (known >= 0 && (planned.type !== 'integer' || Number.isInteger(known)))
        return builder.setCell(target, cell, known);
      if (!wanted.isText && line.isDash(field)) return builder.setCell(target, cell, MISSING);
    }
    const text = line.text(field);
    if (wanted.isText && line.isSpelled(field) && !/[\0\uFFFD]/.test(text))
      return builder.setCell(target, cell, this.addText(text, view, from, to));
    // Two keys could become one. Elsewhere, a stray byte is not worth a line.
    if (planned.role !== 'field' && isDamaged(text, bytes, line.from, line.to)) throw new Unreadable(NOT_UTF8);
    builder.setField(target, cell, planned.type, text);
  }

  private readMessage(): void {
    const { builder } = this.reading;
    const { masker } = this;
    const { line, messages, format } = this.parser;
    let field = messages[0];
    if (!line.has(field) && messages.length > 1) field = messages[1];
    let length = 0;
    if (!line.has(field)) {
      if (format.pairsIn === 'line') length = masker.mask(line.bytes, line.from, line.to);
    } else if (line.isSpelled(field)) length = masker.mask(line.bytes, line.starts[field], line.ends[field]);
    else {
      const bytes = new TextEncoder().encode(line.text(field));
      length = masker.mask(bytes, 0, bytes.length);
    }
    let number = length === 0 ? builder.texts.numberOf('') : builder.texts.find(masker.view, 0, length);
    if (number < 0) {
      const text = decode(masker.bytes, 0, length);
      number = text.includes('\uFFFD') ? builder.texts.numberOf(text) : this.addText(text, masker.view, 0, length);
    }
    builder.setCell(this.timings.length - 1, 0, number);
  }

  private addText(text: string, view: DataView, from: number, to: number): number {
    const { texts } = this.reading.builder;
    const number = texts.add(text);
    texts.remember(view, from, to, number);
    return number;
  }

  notes(last: boolean): string[] {
    if (!last || this.entries === 0) return [];
    const names = [...new Set([...this.parser.format.names, ...this.keysSeen])];
    const notes = this.wanted.flatMap(({ planned, wasFound }) => {
      const name = nameAt(planned.path);
      if (wasFound || names.includes(name)) return [];
      const close = nearest(name, names);
      const note = describeAbsent(planned, close === undefined ? undefined : [close]);
      return note === undefined ? [] : close === undefined ? `${note}; there are ${listed(names)}` : note;
    });
    return [...new Set(notes)];
  }
}

// eslint-disable-next-line no-control-regex
const COLOUR = /\x1b\[[\d;]*[mK]/g;

/** The value of a few digits, with or without a point among them, or else -1. */
function plainNumber(bytes: Uint8Array, from: number, to: number): number {
  if (to - from > MAX_DIGITS || !isDigit(bytes[from])) return -1;
  let value = 0;
  let decimals = -1;
  for (let at = from; at < to; at++) {
    if (isDigit(bytes[at])) value = 10 * value + bytes[at] - Byte.Zero;
    else if (bytes[at] === Byte.Point && decimals < 0) decimals = to - at - 1;
    else return -1;
  }
  return decimals > 0 ? value / POWERS_OF_TEN[decimals] : value;
}
