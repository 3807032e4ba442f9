import { MISSING, UNUSABLE } from '../../engine/events.ts';
import { Failure } from '../../errors.ts';
import { toSeq } from '../builder.ts';
import { countLineEnds, decode, isDamaged } from '../bytes.ts';
import type { Order } from '../calendar.ts';
import { HAS_NUL, MAX_COLUMNS, MAX_RECORD_BYTES, NOT_UTF8, NotLoaded, TOO_WIDE, Unreadable } from '../faults.ts';
import type { Format, Reading } from '../format.ts';
import { hasOptionalTime, isWholeRecord } from '../plan.ts';
import { arrivalTime, noteUntimed, TimeReader } from '../times.ts';
import { folded, matchColumns, needsDate, type Use } from './columns.ts';
import { guessedValue } from './inferred.ts';
import { findLayout, fits, headerOf, type Layout, type Search } from './layout.ts';
import { MarkSurvey, plainNumber, untypedValue, type Notation } from './numbers.ts';
import { findRecord, isEmptyRecord, sampleRecords, splitRecord } from './records.ts';
import { Scanner } from './scanner.ts';

/** The decimal mark and the order of day and month are looked for in so many records, or in so many bytes while in doubt. */
const SURVEYED_RECORDS = 50;
const SURVEYED_BYTES = 48 * 1024;

/** Up to this size, an open quote's end is looked for whenever bytes arrive; beyond it, when they have doubled. */
const SHORT_RECORD_BYTES = 64 * 1024;

const UNCLOSED = 'a quote is never closed';
const BROKEN = 'text follows a closing quote; a quote inside a quoted cell is written twice';

export interface CsvState {
  readonly format: 'csv';
  readonly layout: Layout;
  readonly notation: Notation;
  /** For each target. Without them, the order of day and month is looked for in the first records. */
  readonly orders?: readonly (Order | undefined)[];
}

/** Starts on CSV once its layout is known, with the window just past the header. */
export function openCsv(reading: Reading, search: Search): Format | undefined {
  const layout = findLayout(reading, search);
  if (!layout) return undefined;
  const { window, builder } = reading;
  if (layout.header) {
    const above = countLineEnds(window.bytes, window.at, layout.header.start);
    if (/[^\s",;|]/.test(decode(window.bytes, window.at, layout.header.start))) {
      builder.notes.push(`the header is on line ${window.line + above}; what is above it is not read`);
    }
    window.skipTo(layout.header.end);
    window.passLineEnd(layout.header.end);
  }
  builder.notes.push(...layout.notes);
  return new Csv(reading, layout);
}

const withDate = (cell: string, use: Use, record: readonly string[]): string =>
  needsDate(use) ? `${record[use.date] ?? ''} ${cell}`.trim() : cell;

export class Csv implements Format {
  private readonly times: readonly TimeReader[];
  private readonly notation: Notation;
  private readonly wholeRecords: readonly { readonly target: number; readonly field: number }[];
  private readonly absent: readonly Absent[];
  private readonly scanner: Scanner;
  /** Offsets in the input: of a record with an open quote, and to wait for before looking for its end again. */
  private openAt = -1;
  private retryAt = 0;

  constructor(
    private readonly reading: Reading,
    private readonly layout: Layout,
    { notation, orders }: Partial<CsvState> = {},
  ) {
    const { plan, builder } = reading;
    this.times = plan.targets.map(({ time }) =>
      time === 'arrival' ? new TimeReader(null) : new TimeReader(time.format, time),
    );
    orders?.forEach((order, target) => this.times[target].adopt(order));
    const surveyed = orders ? undefined : this.survey();
    this.notation = notation ?? surveyed!;
    this.wholeRecords = plan.targets.flatMap(({ fields }, target) =>
      fields.flatMap((wanted, field) => (isWholeRecord(wanted) ? { target, field } : [])),
    );
    this.absent = absentFrom(layout, plan);
    this.scanner = new Scanner(reading, layout, this.notation, {
      convert: (row, column, from, to) => {
        builder.count = row;
        return this.convertBytes(column, from, to);
      },
      learn: (from, to, recurs) => this.learn(from, to, recurs),
    });
  }

  get state(): CsvState | undefined {
    const { layout, notation, times } = this;
    const timed = layout.uses.flat().flatMap((use) => (use.kind === 'time' ? times[use.target] : []));
    if (!timed.every(({ wary, isSettled }) => isSettled && !wary)) return undefined;
    return { format: 'csv', layout, notation, orders: times.map(({ order }) => order) };
  }

  /** Looks ahead for what tells 1,234 from 1.234, and 01/02 from 02/01. */
  private survey(): Notation {
    const { window } = this.reading;
    const { delimiter, uses } = this.layout;
    const marks = new MarkSurvey();
    const semicolons = delimiter === ';'.charCodeAt(0);
    let records = 0;
    const to = Math.min(window.complete, window.at + SURVEYED_BYTES);
    for (const { cells } of sampleRecords(window, window.at, to, delimiter)) {
      cells.slice(0, uses.length).forEach((cell, column) => {
        for (const use of uses[column]) {
          if (use.kind === 'time') this.times[use.target].survey(withDate(cell, use, cells));
          else if (use.kind !== 'text' && (use.kind !== 'any' || semicolons)) marks.add(cell);
        }
      });
      if (++records >= SURVEYED_RECORDS && !marks.inDoubt && !this.times.some(({ inDoubt }) => inDoubt)) break;
    }
    if (records >= SURVEYED_RECORDS) for (const time of this.times) time.settle();
    return { mark: marks.mark, currency: marks.currency, semicolons };
  }

  read(impatient: boolean): void {
    const { window, builder } = this.reading;
    const first = builder.count;
    try {
      do if (this.wholeRecords.length === 0) this.scanner.scan();
      while (builder.count < builder.limit && window.nextLine() && this.readRecord(impatient));
    } finally {
      this.fillAbsentColumns(first);
    }
  }

  notes(): string[] {
    return [];
  }

  /** Reads one record the general way. False if it has to wait for more bytes. */
  private readRecord(impatient: boolean): boolean {
    const { window, builder } = this.reading;
    const lineEnd = window.lineEnd();
    if (builder.refuseIfTooLong(lineEnd)) return true;
    const held = window.end - window.at;
    const mayClose = !window.ended && held <= MAX_RECORD_BYTES;
    const isWaiting = this.openAt === window.offset + window.at && window.offset + window.end < this.retryAt;
    if (mayClose && !impatient && isWaiting) return false;

    const { quotes, end, isTooWide } = findRecord(window, window.at, this.layout.delimiter);
    if (quotes === 'open' && mayClose && !(impatient && this.holdsEventsOnly(lineEnd, end))) {
      if (held > SHORT_RECORD_BYTES)
        [this.openAt, this.retryAt] = [window.offset + window.at, window.offset + window.end + held];
      return false;
    }
    const whole = quotes === 'closed' && !isTooWide && end - window.at <= MAX_RECORD_BYTES;
    const cells = whole ? splitRecord(window, window.at, end, this.layout.delimiter) : undefined;
    // Two stray quotes can pair up, and must not swallow the lines between them.
    const swallows = (): boolean => !this.hasWidth(cells!) || this.holdsEventsOnly(window.at, end);
    if (!cells || (end > lineEnd && swallows()))
      this.refuse(lineEnd, quotes === 'open' || end > lineEnd ? UNCLOSED : isTooWide ? TOO_WIDE : BROKEN);
    else if (isEmptyRecord(cells)) this.pass(end);
    else this.readCells(cells, end);
    return true;
  }

  /** Whether there are lines here, and each would be an event if quotes meant nothing. */
  private holdsEventsOnly(from: number, to: number): boolean {
    const { delimiter, uses } = this.layout;
    // Without a time or a number to go by, any text would pass for an event.
    if (!uses.flat().some(({ kind }) => kind === 'time' || kind === 'seq')) return false;
    const separator = String.fromCharCode(delimiter);
    const lines = decode(this.reading.window.bytes, from, to).match(/[^\r\n]+/g);
    const cellsOf = (line: string): string[] =>
      line.split(separator, MAX_COLUMNS).map((cell) => cell.replaceAll('"', '').trim());
    const isEvent = (cells: string[]): boolean => cells.length >= uses.length && fits(this.reading, this.layout, cells);
    return lines?.every((line) => isEvent(cellsOf(line))) ?? false;
  }

  private hasWidth(cells: readonly string[]): boolean {
    return cells.length >= this.layout.needed && isEmptyRecord(cells.slice(this.layout.uses.length));
  }

  private readCells(cells: readonly string[], end: number): void {
    const { window, builder } = this.reading;
    const { uses } = this.layout;
    if (this.isHeader(cells)) return this.pass(end);
    try {
      if (!this.hasWidth(cells)) {
        throw new Unreadable(
          `the line has too ${cells.length < uses.length ? 'few' : 'many'} cells for the ${uses.length} columns`,
        );
      }
      uses.forEach((as, column) => {
        const cell = cells[column] ?? '';
        if (as.length > 0 && isDamaged(cell, window.bytes, window.at, end)) throw new Unreadable(NOT_UTF8);
        this.convert(column, cell, cells);
      });
      for (const { target, field } of this.wholeRecords) builder.setJson(target, field, this.asJson(cells, end));
      builder.closeRecord(end);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      this.refuseOtherHeader(cells);
      this.refuse(end, error.reason);
    }
  }

  private asJson(cells: readonly string[], end: number): string {
    const { window } = this.reading;
    const members = this.layout.names.flatMap((name, column) => {
      const value = untypedValue(cells[column] ?? '', this.notation, false);
      const json = typeof value === 'string' ? JSON.stringify(value) : String(value);
      return name === '' ? [] : `${JSON.stringify(name)}:${json}`;
    });
    const json = `{${members.join(',')}}`;
    if (isDamaged(json, window.bytes, window.at, end)) throw new Unreadable(NOT_UTF8);
    return json;
  }

  /** Files that were joined repeat their header. */
  private isHeader(cells: readonly string[]): boolean {
    const names = headerOf(this.reading.plan, this.layout);
    return cells.length === names.length && cells.every((cell, column) => folded(cell) === folded(names[column]));
  }

  private refuseOtherHeader(cells: readonly string[]): void {
    if (!this.layout.header || this.reading.plan.isTable || cells.some((cell) => /^[+-]?\d/.test(cell))) return;
    const other = matchColumns(this.reading.plan, cells);
    if (other.problem || other.named < 2) return;
    throw new Failure(
      `line ${this.reading.window.line}: this is a second header, with other columns than the first; ` +
        'load the rest as an input of its own',
    );
  }

  private pass(end: number): void {
    this.reading.window.skipTo(end);
    this.reading.window.passLineEnd(end);
  }

  private refuse(end: number, reason: string): void {
    const { window, builder } = this.reading;
    const column = this.layout.uses.findIndex((uses) => uses.some(({ kind }) => kind === 'seq'));
    const cells =
      column < 0
        ? []
        : decode(window.bytes, window.at, end).split(String.fromCharCode(this.layout.delimiter), column + 1);
    builder.closeUnreadable(end, reason, toSeq(cells[column]?.replaceAll('"', '')));
  }

  private convert(column: number, cell: string, record: readonly string[] = []): void {
    const { builder } = this.reading;
    for (const use of this.layout.uses[column]) {
      if (use.kind === 'seq') builder.setSeq(plainNumber(cell, this.notation, true));
      else if (use.kind === 'time')
        builder.setTime(use.target, this.timeOf(column, use.target, withDate(cell, use, record)));
      else if (use.kind === 'guessed') {
        const value = guessedValue(cell, use.guess, this.notation);
        if (value === undefined) builder.setCell(use.target, use.field, UNUSABLE);
        else builder.setField(use.target, use.field, use.guess.type === 'real' ? 'real' : 'integer', value);
      } else if (use.kind === 'any' || use.kind === 'numeric')
        builder.setField(use.target, use.field, 'any', untypedValue(cell, this.notation, use.kind === 'numeric'));
      else {
        // Text never contradicts a table's guess, so the fault is the line's.
        if (this.reading.plan.isTable && cell.includes('\0')) throw new Unreadable(HAS_NUL);
        const value = use.kind === 'text' ? cell : plainNumber(cell, this.notation, use.kind === 'integer');
        builder.setField(use.target, use.field, use.kind, cell === '' ? null : value);
      }
    }
  }

  /** A time that not every stream reads is left to the Engine to refuse, since a `where` may pass the event by. */
  private timeOf(column: number, target: number, text: string): number {
    try {
      return this.times[target].read(text);
    } catch (error) {
      const { plan, builder } = this.reading;
      if (error instanceof Unreadable && hasOptionalTime(plan.targets[target])) {
        if (plan.isTable) noteUntimed(builder.notes, text, error);
        return MISSING;
      }
      const readers = this.layout.uses[column].filter(({ kind }) => kind === 'time').length;
      if (error instanceof Unreadable && readers < this.times.length) return UNUSABLE;
      throw error;
    }
  }

  /** The text of a cell that the scanner has marked out. Undefined if decoding may have damaged it. */
  private cellText(from: number, to: number): string | undefined {
    if (from === to) return '';
    const text = decode(this.reading.window.bytes, from, to).trim();
    if (text.includes('\uFFFD')) return undefined;
    return text.startsWith('"') ? text.slice(1, -1).replaceAll('""', '"') : text;
  }

  private convertBytes(column: number, from: number, to: number): boolean {
    const cell = this.cellText(from, to);
    if (cell === undefined || this.layout.uses[column].some(needsDate)) return false;
    try {
      this.convert(column, cell);
      return true;
    } catch (error) {
      if (error instanceof Unreadable || error instanceof NotLoaded) return false;
      throw error;
    }
  }

  private mayBeNumber(text: string): boolean {
    return /^-?[\d.]+,\d+$/.test(text) || typeof untypedValue(text, this.notation, false) !== 'string';
  }

  private learn(from: number, to: number, recurs: boolean): number {
    const { window, builder } = this.reading;
    const text = this.cellText(from, to);
    if (
      !text ||
      text.includes('\0') ||
      (!this.reading.plan.declared && !this.reading.plan.isTable && this.mayBeNumber(text))
    )
      return -1;
    const number = builder.texts.add(text);
    if (recurs) builder.texts.remember(window.view, from, to, number);
    return number;
  }

  /** Gives the rows from `first` on what no column holds: arrival times, presets and NULLs. */
  private fillAbsentColumns(first: number): void {
    const { plan, builder } = this.reading;
    plan.targets.forEach(({ time, fields }, target) => {
      const absent = this.absent[target];
      if (absent.time) {
        const [cells, width] = [builder.rows.cells[target], builder.widths[target]];
        const stamp = time === 'arrival' ? arrivalTime() : MISSING;
        for (let row = first; row < builder.count; row++) cells[row * width] = stamp;
      }
      for (const field of absent.fields)
        builder.fillField(target, field, fields[field].type, fields[field].preset, first);
    });
  }
}

/** What no column holds of a target. */
interface Absent {
  readonly time: boolean;
  readonly fields: readonly number[];
}

function absentFrom({ uses }: Layout, { targets, isTable }: Reading['plan']): Absent[] {
  return targets.map(({ fields }, target) => {
    const own = uses.flat().filter((use) => use.kind !== 'seq' && use.target === target);
    const present = new Set(own.map((use) => ('field' in use ? use.field : 'time')));
    return {
      time: !isTable && !present.has('time'),
      fields: fields.flatMap((wanted, field) => (present.has(field) || isWholeRecord(wanted) ? [] : field)),
    };
  });
}
