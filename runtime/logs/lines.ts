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

const NO_SEQ = 'the line does not start with its number, which --seq needs';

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
  readonly looksAhead: boolean;
  private readonly parser: LineParser;
  private readonly masker: Masker;
  private readonly continuations: Continuations | undefined;
  private readonly wanted: Wanted[];
  /** Per target. Targets that read their times alike share one. */
  private readonly timings: (Timing | null)[];
  private readonly keysSeen = new Set<string>();
  private entries = 0;
  private hasEscapes = false;
  /** Whether there has been an entry for a line to continue. */
  private mayContinue: boolean | undefined;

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
    // Where lines are numbered, each is a record.
    this.looksAhead = this.continuations !== undefined && !reading.plan.numbered;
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

  read(impatient: boolean): void {
    const { plan, window, builder } = this.reading;
    // A reader that resumes may start inside an entry.
    this.mayContinue ??= window.nextLine() ? window.line > 1 : undefined;
    while (builder.count < builder.limit && window.nextLine()) {
      const lineEnd = this.lineEnd();
      if (skipSpace(window.bytes, window.at, lineEnd) === lineEnd) window.passLineEnd(lineEnd);
      else if (builder.refuseIfTooLong(lineEnd)) continue;
      else if (plan.numbered) this.readNumbered(lineEnd);
      else if (!this.readLine(window.at, lineEnd, NaN, impatient)) return;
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

  private readNumbered(end: number): void {
    const { window, builder } = this.reading;
    const { bytes } = window;
    const from = skipSpace(bytes, window.at, end);
    const to = digitsEnd(bytes, from, end);
    const isApart = to > from && (to === end || bytes[to] <= Byte.Space || bytes[to] === Byte.Comma);
    const seq = !isApart ? NaN : to - from > MAX_DIGITS ? toSeq(decode(bytes, from, to)) : plainNumber(bytes, from, to);
    if (Number.isNaN(seq)) return builder.closeUnreadable(end, NO_SEQ, seq);
    builder.rows.seqs[builder.count] = seq;
    this.readLine(Math.min(to + 1, end), end, seq, true);
  }

  /** False if the record cannot be closed until more has come. */
  private readLine(from: number, to: number, seq: number, impatient: boolean): boolean {
    const { window, builder } = this.reading;
    const { continuations } = this;
    let fault = this.parse(from, to, this.hasEscapes) ? this.fillRow() : this.parser.format.misfit;
    if (fault !== undefined && this.parseRespaced(from, to)) fault = this.fillRow();
    if (fault !== undefined) {
      const continues = this.mayContinue && continuations?.takesBytes(window.bytes, from, to);
      builder.closeUnreadable(to, continues ? CONTINUES : fault, seq);
      return true;
    }
    this.mayContinue = true;
    continuations?.reset();
    const end = this.looksAhead ? continuations!.entryEnd(window, to, impatient, this.isEntry) : to;
    if (end === to) builder.closeLine(end);
    else if (end > to) builder.closeRecord(end);
    return end >= 0;
  }

  private readonly isEntry = (from: number, to: number): boolean =>
    (this.parse(from, to, this.reading.window.bytes.subarray(from, to).includes(ESCAPE)) && this.hasTime()) ||
    (this.parseRespaced(from, to) && this.hasTime());

  private hasTime(): boolean {
    try {
      this.timings[0]?.read(this.parser.line);
      return true;
    } catch (error) {
      if (error instanceof Unreadable) return false;
      throw error;
    }
  }

  /** Only for a second try, since such a space may as well be part of a value. */
  private parseRespaced(from: number, to: number): boolean {
    const { bytes } = this.reading.window;
    const text = decode(bytes, from, to);
    const respaced = text.replace(UNICODE_SPACE, ' ');
    if (respaced === text || bytes[from] <= Byte.Space || isDamaged(text, bytes, from, to)) return false;
    return this.parser.parseText(respaced.replace(COLOUR, ''));
  }

  private parse(from: number, to: number, hasEscapes: boolean): boolean {
    const { bytes, view } = this.reading.window;
    // Without a time to tell them apart, a line of a stack trace would pass for an entry.
    if (this.timings[0] === null && this.continuations && bytes[from] <= Byte.Space) return false;
    if (!hasEscapes) return this.parser.parse(bytes, view, from, to);
    return this.parser.parseText(decode(bytes, from, to).replace(COLOUR, ''));
  }

  /** Returns why it cannot, if so. */
  private fillRow(): string | undefined {
    const { parser, timings, wanted } = this;
    const { builder } = this.reading;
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

const UNICODE_SPACE = /(?! )\p{Zs}/gu;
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
