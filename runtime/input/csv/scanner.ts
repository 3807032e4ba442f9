// The fast way to read CSV: straight-line code for one layout, from bytes to cells. It stops at any record that is not
// plain, and hands any cell that is not plain to the general conversion. Only numbers are written into the code.
import { TEXT_UNIT } from '../../../compiler/emit-js/contract.ts';
import { epochToTime } from '../../../compiler/values/time.ts';
import { evaluate } from '../../engine/evaluate.ts';
import { Byte, CR, LF, QUOTE, SPACE } from '../bytes.ts';
import { MAX_DECIMALS, POWERS_OF_TEN } from '../digits.ts';
import { MAX_RECORD_BYTES } from '../faults.ts';
import type { Reading } from '../format.ts';
import { IsoScanner } from '../iso-time.ts';
import { zoneOf } from '../plan.ts';
import { scanInRuns, type ScanRecords } from '../runs.ts';
import { needsDate, type Use } from './columns.ts';
import type { Guess } from './inferred.ts';
import { headerOf, type Layout } from './layout.ts';
import { decimalMark, type Notation } from './numbers.ts';

/** What the scanner asks of the general reader. The bytes are one whole cell, with its quotes. */
export interface Fallback {
  /** Fills a row's cells from a column. False if the record must be read the general way. */
  readonly convert: (row: number, column: number, from: number, to: number) => boolean;
  /** Numbers a text that is new. -1 where it must be converted instead. */
  readonly learn: (from: number, to: number) => number;
}

/** V8 does not optimise very long functions, so more columns are read by a loop, with one piece of code for each kind. */
const MOST_COLUMNS_UNROLLED = 12;

const [MINUS, POINT, ZERO] = [...'-.0'].map((character) => character.charCodeAt(0));

/** Returns a function that reads plain records from the window's place on, for as long as they come. */
export function generateScanner(reading: Reading, layout: Layout, notation: Notation, fallback: Fallback): () => void {
  const { builder } = reading;
  const { delimiter, uses, needed } = layout;
  const isWide = uses.length > MOST_COLUMNS_UNROLLED;
  const usesPerColumn = uses.reduce((most, { length }) => Math.max(most, length), 0);
  const places = new Int32Array(isWide ? uses.length * usesPerColumn : 0);
  const steps = uses.map((own, column) => {
    const placeOf = (use: Use, cell: number): string => {
      if (!isWide) return String(cell);
      places[column * usesPerColumn + own.indexOf(use)] = cell;
      return `places[column * ${usesPerColumn} + ${own.indexOf(use)}]`;
    };
    const separator = `if (byte === ${delimiter}) at++; else ${column < needed ? '' : `if (!(${ENDS_LINE}))`} break records;`;
    const code = new ScannerCode(reading, delimiter, notation, placeOf);
    return `${column > 0 ? separator : ''} ${code.column(own, isWide ? 'column' : String(column))}`;
  });
  const distinct = [...new Set(steps)];
  const stepOf = Int32Array.from(steps, (step) => distinct.indexOf(step));
  const cases = distinct.map((step, index) => `case ${index}: { ${step} } break;`);
  const columns = isWide
    ? [`for (let column = 0; column < ${uses.length}; column++) switch (stepOf[column]) {`, ...cases, '}']
    : steps;
  const header = lettersOf(headerOf(reading.plan, layout).join(''));
  const opening = openingOf(headerOf(reading.plan, layout)[0] ?? '');
  const source = `
    // The last epoch number and its time: neighbours often share one.
    const epoch = new Float64Array(2);
    // Every loop stops at a line end, so none can run past the last one, which is just before "complete".
    return function scanRecords(bytes, view, rows, start, complete, row, limit, firstLine) {
      const { seqs, lines, spans } = rows;
      ${builder.widths.map((_, target) => `const cells${target} = rows.cells[${target}];`).join('\n')}
      records: while (start < complete && row < limit) {
        let at = start, from = 0, byte = bytes[at];
        // An empty first cell may start an empty row, which is no record.
        if (byte <= ${SPACE} || byte === ${delimiter} || byte === ${QUOTE} || byte >= 128) {
          if (isEmptyRow(bytes, at, ${delimiter}) || mayBeHeader(bytes, at, header)) break;
        } else if ((view.getInt32(at, true) & ${opening.mask}) === ${opening.word} && mayBeHeader(bytes, at, header)) break;
        ${columns.join('\n')}
        while (byte === ${delimiter}) byte = bytes[++at];
        if (!(${ENDS_LINE}) || at - start > ${MAX_RECORD_BYTES}) break;
        lines[row] = firstLine + row;
        spans[2 * row] = start;
        spans[2 * row + 1] = at;
        row++;
        start = byte === ${CR} && at + 1 < complete && bytes[at + 1] === ${LF} ? at + 2 : at + 1;
      }
      stop[0] = start;
      return row;
    };`;
  const iso = new IsoScanner(zoneOf(reading.plan));
  const stop = new Int32Array(1);
  const bindings = { stop, texts: builder.texts, iso, isoTime: iso.time, powersOfTen: POWERS_OF_TEN, ...fallback };
  const scanRecords = evaluate<ScanRecords>(source, {
    ...bindings,
    places,
    stepOf,
    epochToTime,
    findCellEnd,
    isEmptyRow,
    header,
    mayBeHeader,
  });
  return () => scanInRuns(reading, scanRecords, stop);
}

const ENDS_LINE = `byte === ${LF} || byte === ${CR}`;

/**
 * Appends the digits at `at` to `number`, four at a time. `others` has the top bit of the first byte that is no digit.
 * The two multiplications join neighbouring digits into pairs, and then the pairs.
 */
const GATHER_DIGITS = `
  for (;;) {
    const word = view.getInt32(at, true);
    const others = ((word + 0x46464646) | (word - 0x30303030)) & 0x80808080;
    if (others === 0) {
      number = number * 10000 + (Math.imul((Math.imul(word & 0x0f0f0f0f, 2561) >> 8) & 0x00ff00ff, 6553601) >> 16);
      at += 4;
      continue;
    }
    const bits = 24 - Math.clz32(others & ~(others - 1));
    const digits = ((word & 0x0f0f0f0f) << 8) << (24 - bits);
    number = number * powersOfTen[bits >> 3] + (Math.imul((Math.imul(digits, 2561) >> 8) & 0x00ff00ff, 6553601) >> 16);
    byte = bytes[(at += bits >> 3)];
    break;
  }`;

/** After a number from `sign` on. Up to 15 digits come back from a double as they were, but for spare zeros. */
const SPELLED_AS_PRINTED = `
  const isWhole = number === Math.floor(number);
  if (at - first > 15 || (bytes[first] === ${ZERO} && (isWhole ? at - sign > 1 : Math.abs(number) >= 1 || bytes[first + 1] === ${ZERO}))) break plain;
  if (isWhole ? at !== wholeEnd : bytes[at - 1] === ${ZERO} || Math.abs(number) < 1e-6) break plain;`;

/** Each piece of code starts with `at` on a cell, and ends with `at` just past it and `byte` holding what is there. */
class ScannerCode {
  private readonly endsCell: string;

  constructor(
    private readonly reading: Reading,
    private readonly delimiter: number,
    private readonly notation: Notation,
    /** The code for which of a row's cells a use fills. */
    private readonly placeOf: (use: Use, cell: number) => string,
  ) {
    this.endsCell = `(byte === ${delimiter} || ${ENDS_LINE})`;
  }

  column(uses: readonly Use[], column: string): string {
    if (uses.length === 0) return `from = at; ${this.passCell()}`;
    const kinds = [...new Set(uses.map(({ kind }) => kind))];
    const attempts = kinds.map((kind) => {
      const same = uses.filter((use) => use.kind === kind);
      return `{ at = from; ${this.attempt(same)} }`;
    });
    return `
      from = at;
      cell: {
        plain: {
          ${attempts.join('\n')}
          break cell;
        }
        at = findCellEnd(bytes, from, ${this.delimiter});
        if (at < 0 || !convert(row, ${column}, from, at)) break records;
        byte = bytes[at];
      }`;
  }

  /** Reads a cell for uses of one kind, or breaks out of `plain`. */
  private attempt(uses: readonly Use[]): string {
    const store = (value: string): string => uses.map((use) => `${this.place(use)} = ${value};`).join(' ');
    const mark = decimalMark(this.notation).charCodeAt(0);
    switch (uses[0].kind) {
      case 'text':
        return `${this.text()} ${store('text')}`;
      case 'any':
        return `
          untyped: {
            notNumber: {
              ${this.inQuotes(`const sign = at; ${this.signed(mark)} ${SPELLED_AS_PRINTED}`).replaceAll('break plain', 'break notNumber')}
              ${store('number')}
              break untyped;
            }
            at = from;
            ${this.text()} ${store(`(text + 1) * ${TEXT_UNIT}`)}
          }`;
      case 'guessed':
        return this.guessed(uses[0].guess, mark) + store('number');
      case 'seq':
        return `${this.inQuotes(this.digits(null))} ${store('number')}`;
      case 'integer':
        return `${this.inQuotes(this.signed(null))} ${store('number')}`;
      case 'real':
      case 'numeric':
        return `${this.inQuotes(this.signed(mark))} ${store('number')}`;
      case 'time':
        return uses.some((use) => needsDate(use) || this.hasFormat(use))
          ? 'break plain;'
          : `${this.inQuotes(this.time())} ${store('time')}`;
    }
  }

  /** Declares `number`. */
  private guessed({ type }: Guess, mark: number): string {
    const isEmpty = `(byte = bytes[at]) === ${this.delimiter} || ${ENDS_LINE}`;
    const word = (text: string): number => new DataView(new TextEncoder().encode(text).buffer).getInt32(0, true);
    const boolean = `
      const word = view.getInt32(at, true) | 0x20202020;
      if (word === ${word('true')}) number = 1;
      else if (word === ${word('fals')} && (bytes[++at + 3] | 32) === ${Byte.LowerE}) number = 0;
      else break plain;
      byte = bytes[(at += 4)];`;
    const digits = `
      ${this.signed(type === 'real' ? mark : null)}
      if (bytes[first] === ${ZERO} && (negative && number === 0 || ${type === 'real' ? 'wholeEnd' : 'at'} - first > 1)) break plain;`;
    const value = type === 'empty' ? 'break plain;' : this.inQuotes(type === 'boolean' ? boolean : digits);
    return `let number = NaN; if (!(${isEmpty})) { ${value.replace('let number', 'number')} }`;
  }

  /** Declares `text`. */
  private text(): string {
    return `
      ${this.passCell()}
      let text = at === from ? NaN : texts.find(view, from, at);
      if (text < 0 && (text = learn(from, at)) < 0) break plain;`;
  }

  private hasFormat(use: Use): boolean {
    const time = use.kind === 'time' ? this.reading.plan.targets[use.target].time : 'arrival';
    return time !== 'arrival' && time.format !== null;
  }

  private place(use: Use): string {
    if (use.kind === 'seq') return 'seqs[row]';
    const cell = use.kind === 'time' ? 0 : 1 + use.field;
    return `cells${use.target}[row * ${this.reading.builder.widths[use.target]} + ${this.placeOf(use, cell)}]`;
  }

  private passCell(): string {
    // Letters and digits are above the quote, and above every delimiter but two.
    const ordinary =
      this.delimiter < ZERO ? `> ${Math.max(QUOTE, this.delimiter)}` : `> ${QUOTE} && byte !== ${this.delimiter}`;
    return `
      while ((byte = bytes[at]) ${ordinary}) at++;
      if (!${this.endsCell}) {
        if ((at = findCellEnd(bytes, from, ${this.delimiter})) < 0) break records;
        byte = bytes[at];
      }`;
  }

  private inQuotes(value: string): string {
    return `
      const quoted = (byte = bytes[at]) === ${QUOTE};
      if (quoted) byte = bytes[++at];
      ${value}
      if (quoted) {
        if (byte !== ${QUOTE}) break plain;
        byte = bytes[++at];
      }
      if (!${this.endsCell}) break plain;`;
  }

  private signed(mark: number | null): string {
    return `
      const negative = byte === ${MINUS};
      if (negative) byte = bytes[++at];
      ${this.digits(mark)}
      if (negative) number = 0 - number;`;
  }

  /** Declares `number`. Its digits are gathered as a whole number, which is exact while that is a safe integer. */
  private digits(mark: number | null): string {
    const checkExact = `if (number > ${Number.MAX_SAFE_INTEGER}) break plain;`;
    const whole = `
      const first = at;
      let number = 0;
      ${GATHER_DIGITS}
      if (at === first) break plain;
      ${checkExact}`;
    if (mark === null) return whole;
    return `${whole}
      const wholeEnd = at;
      if (byte === ${mark}${mark === this.delimiter ? ' && quoted' : ''}) {
        const point = ++at;
        byte = bytes[at];
        ${GATHER_DIGITS}
        ${checkExact}
        if (at === point || at - point > ${MAX_DECIMALS}) break plain;
        number /= powersOfTen[at - point];
      }`;
  }

  /** Declares `time`. */
  private time(): string {
    return `
      let time = 0;
      if (bytes[at + 4] === ${MINUS}) {
        if ((at = iso.scan(bytes, view, at)) < 0) break plain;
        byte = bytes[at];
        time = isoTime[0];
      } else {
        ${this.digits(POINT)}
        if (number !== epoch[0]) {
          const converted = epochToTime(number);
          if (converted === undefined) break plain;
          epoch[0] = number;
          epoch[1] = converted;
        }
        time = epoch[1];
      }`;
  }
}

/** Where a cell ends, if it is on one line and either free of quotes or wholly inside them. Else -1. */
function findCellEnd(bytes: Uint8Array, from: number, delimiter: number): number {
  let at = from;
  let byte = bytes[at];
  while (byte === SPACE) byte = bytes[++at];
  if (byte === QUOTE) {
    do {
      do byte = bytes[++at];
      while (byte !== QUOTE && byte !== LF && byte !== CR && byte !== 0);
      if (byte !== QUOTE) return -1;
    } while ((byte = bytes[++at]) === QUOTE);
  } else {
    while (byte !== delimiter && byte !== LF && byte !== CR && byte !== QUOTE) byte = bytes[++at];
  }
  return byte === delimiter || byte === LF || byte === CR ? at : -1;
}

const CASE_BIT = 0x20;
const isLetter = (byte: number): boolean => (byte | CASE_BIT) >= 0x61 && (byte | CASE_BIT) <= 0x7a;
const isDigit = (byte: number): boolean => byte >= Byte.Zero && byte <= Byte.Nine;

/** The ASCII letters and digits of a text, in lower case. */
const lettersOf = (text: string): Uint8Array => new TextEncoder().encode(text.replace(/[^a-z\d]/gi, '').toLowerCase());

/** What the first four bytes of a line are if it starts with this name, in either case. */
function openingOf(name: string): { mask: number; word: number } {
  const [mask, word] = [new Uint8Array(4), new Uint8Array(4)];
  mask.fill(~CASE_BIT, 0, new TextEncoder().encodeInto(/^[!-~]*/.exec(name)![0], word).written);
  const [bits, letters] = [mask, word].map(({ buffer }) => new DataView(buffer).getInt32(0, true));
  return { mask: bits, word: letters & bits };
}

/** Whether a line has the letters and digits of the header, and no others. */
function mayBeHeader(bytes: Uint8Array, from: number, header: Uint8Array): boolean {
  for (let at = from, matched = 0; ; at++) {
    const byte = bytes[at];
    if (byte === LF || byte === CR) return matched === header.length;
    if ((isLetter(byte) || isDigit(byte)) && (byte | CASE_BIT) !== header[matched++]) return false;
  }
}

/** Whether a line may hold nothing but delimiters, quotes and white space. */
function isEmptyRow(bytes: Uint8Array, from: number, delimiter: number): boolean {
  for (let at = from; ; at++) {
    const byte = bytes[at];
    if (byte === LF || byte === CR) return true;
    if (byte > SPACE && byte < 128 && byte !== delimiter && byte !== QUOTE) return false;
  }
}
