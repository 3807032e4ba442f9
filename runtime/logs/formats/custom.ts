// A policy's own format. A field takes as little as it can, except that a time takes its clock and what belongs to that.
import type { FormatPiece } from '../../../compiler/logs.ts';
import { Byte } from '../../input/bytes.ts';
import { byteTable, digitsEnd, isDigit, skipSpace, type Line, type LineFormat } from '../line.ts';
import { compilePattern } from '../patterns.ts';

export const MESSAGE_NAMES = ['message', 'msg', 'content'];
export const ZONE_NAMES = ['timezone', 'tz'];

const CLOCK_WITHIN = 32;
const AFTER_CLOCK = String.raw`(?: [AP]M\b)?(?: (?:[+-]\d\d:?\d\d|\+\d\d|-0\d|Z|UTC|GMT)\b)?`;

/** Numbers such as 1767225600 and 235958 are whole times, so no clock is sought after them. */
const timePattern = (zone: string): string =>
  String.raw`(?:\d{9}|\d{6}\b|[^:]{0,${CLOCK_WITHIN}}\d:\d\d(?:[:.,]\d+)*${zone}|)`;

const SPACE_PATTERN = String.raw`[\x00- ]+`;

/** Whether the field is a time which has, in itself, the character that is to end it. */
function spansClock(pieces: readonly FormatPiece[], index: number): boolean {
  const [piece, next] = [pieces[index], pieces.at(index + 1)];
  const isTime = piece.kind === 'field' && ['timestamp', 'time', 'ts'].includes(piece.name);
  return (
    isTime && (next?.kind === 'space' || next?.kind === 'pattern' || (next?.kind === 'literal' && next.text === ':'))
  );
}

/** Whether it is the space before a last field, which a line with an empty message ends without. */
const mayBeCut = (pieces: readonly FormatPiece[], index: number): boolean =>
  index === pieces.length - 2 && pieces[index].kind === 'space' && pieces[index + 1].kind === 'field';

abstract class Custom implements LineFormat {
  readonly names: string[];
  readonly pairsIn: number | 'line';
  readonly misfit = "the line does not fit the policy's format";
  /** Whether the time takes an offset after it, since no other field does. */
  protected readonly takesZone: boolean;

  constructor(pieces: readonly FormatPiece[]) {
    this.names = pieces.flatMap((piece) => ('name' in piece ? piece.name : []));
    this.pairsIn = MESSAGE_NAMES.map((name) => this.names.indexOf(name)).find((index) => index >= 0) ?? 'line';
    this.takesZone = !this.names.some((name) => ZONE_NAMES.includes(name));
  }

  abstract split(line: Line): boolean;
}

/** Any format, by RE2, whose time grows with a line's length and no faster. */
export class PatternFormat extends Custom {
  private readonly pattern;
  private readonly groups: number[];
  /** Whether the last field takes the rest of the line, which the pattern then need not read. */
  private readonly endsInField: boolean;

  constructor(pieces: readonly FormatPiece[]) {
    super(pieces);
    this.endsInField = pieces.at(-1)!.kind === 'field';
    const sources = pieces.map((piece, index) => {
      if (piece.kind === 'pattern') return piece.source;
      if (piece.kind === 'literal') return `\\x{${piece.text.codePointAt(0)!.toString(16)}}`;
      if (piece.kind === 'space') return `(?:${SPACE_PATTERN}${mayBeCut(pieces, index) ? '|$' : ''})`;
      const opening = `(?P<f${this.names.indexOf(piece.name)}>`;
      if (piece.kind === 'group') return opening;
      return `${opening}${index === pieces.length - 1 ? '' : `${spansClock(pieces, index) ? timePattern(this.takesZone ? AFTER_CLOCK : '') : ''}.*?`})`;
    });
    this.pattern = compilePattern(`^${sources.join('')}${this.endsInField ? '' : '$'}`);
    const numbers = this.pattern.namedGroups() as Record<string, number>;
    this.groups = this.names.map((_, field) => numbers[`f${field}`]);
  }

  split(line: Line): boolean {
    const { bytes, from, to } = line;
    // A `Matcher` would match twice, the second time for the groups.
    const places = this.pattern.re2().findUTF8SubmatchIndex(bytes.subarray(from, to)) as number[] | null;
    if (!places) return false;
    this.groups.forEach((group, field) => {
      const isRest = this.endsInField && field === this.groups.length - 1;
      line.set(field, from + places[2 * group], isRest ? to : from + places[2 * group + 1]);
    });
    return true;
  }
}

/** In a separator, these stand for a run of white space, and for one that the line's end may replace. */
const enum Gap {
  Space = -1,
  SpaceOrEnd = -2,
}

/** A format with only plain text and spaces between its fields. Each ends where its separator first comes. */
export class PlainFormat extends Custom {
  /** What comes before the first field, and after each. */
  private readonly separators: Int16Array[];
  private readonly spansClock: boolean[] = [];
  private tookZone = false;

  static suits(pieces: readonly FormatPiece[]): boolean {
    return pieces.every((piece, index) => {
      const before = pieces[index - 1]?.kind;
      if (piece.kind === 'literal')
        return piece.text > ' ' || (before !== 'space' && pieces[index + 1]?.kind !== 'space');
      return (piece.kind === 'space' || piece.kind === 'field') && before !== piece.kind;
    });
  }

  constructor(pieces: readonly FormatPiece[]) {
    super(pieces);
    const separators: number[][] = [[]];
    pieces.forEach((piece, index) => {
      if (piece.kind === 'literal') separators.at(-1)!.push(...new TextEncoder().encode(piece.text));
      else if (piece.kind === 'space') separators.at(-1)!.push(mayBeCut(pieces, index) ? Gap.SpaceOrEnd : Gap.Space);
      else {
        separators.push([]);
        this.spansClock.push(spansClock(pieces, index));
      }
    });
    this.separators = separators.map((separator) => Int16Array.from(separator));
  }

  split(line: Line): boolean {
    this.tookZone = false;
    return this.splitFields(line, this.takesZone) || (this.tookZone && this.splitFields(line, false));
  }

  private splitFields(line: Line, withZone: boolean): boolean {
    const { bytes, to } = line;
    const { separators } = this;
    const last = separators.length - 2;
    let start = passSeparator(separators[0], bytes, line.from, to);
    if (start < 0) return false;
    for (let field = 0; field <= last; field++) {
      const separator = separators[field + 1];
      let end = separator.length === 0 ? to : start;
      if (this.spansClock[field]) {
        const clock = clockEnd(bytes, start, to);
        end = withZone && clock > start ? zoneEnd(bytes, clock, to) : clock;
        this.tookZone ||= end > clock;
      }
      let next;
      while ((next = passSeparator(separator, bytes, end, to)) < 0 || (field === last && next < to)) {
        if (end >= to) return false;
        end = separator[0] < 0 && bytes[end] <= Byte.Space ? skipSpace(bytes, end, to) : end + 1;
      }
      line.set(field, start, end);
      start = next;
    }
    return true;
  }
}

/** Where the separator ends if it starts at `from`, or -1. */
function passSeparator(separator: Int16Array, bytes: Uint8Array, from: number, to: number): number {
  let at = from;
  for (let index = 0; index < separator.length; index++) {
    const wanted = separator[index];
    if (at === to) return wanted === Gap.SpaceOrEnd ? to : -1;
    if (wanted >= 0 ? bytes[at] !== wanted : bytes[at] > Byte.Space) return -1;
    at = wanted >= 0 ? at + 1 : skipSpace(bytes, at, to);
  }
  return at;
}

const IN_WORD = byteTable([1, /\w/]);
const endsWord = (bytes: Uint8Array, at: number, to: number): boolean => at === to || (at < to && !IN_WORD[bytes[at]]);

/** As `timePattern` without a zone. `from` where there is no clock. */
function clockEnd(bytes: Uint8Array, from: number, to: number): number {
  const digits = digitsEnd(bytes, from, to) - from;
  if (digits >= 9 || (digits === 6 && endsWord(bytes, from + 6, to))) return from;
  const limit = Math.min(to - 3, from + CLOCK_WITHIN + 1);
  let at = from;
  while (at <= limit && bytes[at] !== Byte.Colon) at++;
  if (at === from || at > limit || !isDigit(bytes[at - 1]) || !isDigit(bytes[at + 1]) || !isDigit(bytes[at + 2]))
    return from;
  for (at += 3; at + 1 < to && isDigit(bytes[at + 1]); at = digitsEnd(bytes, at + 1, to))
    if (bytes[at] !== Byte.Colon && bytes[at] !== Byte.Point && bytes[at] !== Byte.Comma) break;
  return at;
}

const MAY_FOLLOW_CLOCK = byteTable([1, /[APUGZ+-]/]);
const ZONE = new RegExp(`^${AFTER_CLOCK}`);
const LONGEST_ZONE = ' PM +00:00 '.length;

function zoneEnd(bytes: Uint8Array, from: number, to: number): number {
  if (bytes[from] !== Byte.Space || !MAY_FOLLOW_CLOCK[bytes[from + 1]]) return from;
  let text = '';
  for (let at = from; at < Math.min(to, from + LONGEST_ZONE); at++) text += String.fromCharCode(bytes[at]);
  return from + ZONE.exec(text)![0].length;
}
