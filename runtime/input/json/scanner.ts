// The fast way to read JSON lines: generated code from bytes to cells, which makes no objects. It stops at any line
// that is not plain, and hands any value that is not plain to the general conversion.
import { pathText } from '../../../compiler/check/names.ts';
import { TEXT_UNIT } from '../../../compiler/emit-js/contract.ts';
import { epochToTime } from '../../../compiler/values/time.ts';
import type { Path } from '../../../grammar/syntax.ts';
import { evaluate } from '../../engine/evaluate.ts';
import { Byte } from '../bytes.ts';
import type { Reading } from '../format.ts';
import { IsoScanner } from '../iso-time.ts';
import { isWholeRecord, type PlannedField, zoneOf } from '../plan.ts';
import { scanInRuns, type ScanRecords } from '../runs.ts';
import { MASKS, RECENT_BITS } from '../texts.ts';
import { arrivalTime, EPOCH_FORMAT } from '../times.ts';
import { Key } from './keys.ts';
import { ObjectCode } from './object-code.ts';
import type { Shape, Spacing } from './shape.ts';
import type { Timing } from './timing.ts';
import { microsOfNanos, numberEnd, readNumber, stringEnd } from './tokens.ts';
import { Walker } from './walker.ts';

/** What the scanner asks of the general reader. The bytes are one whole value. False leaves the line to that reader. */
export interface Fallback {
  readonly convertTime: (row: number, target: number, from: number, to: number) => boolean;
  /** `from` is -1 for a field that the line lacks. */
  readonly convert: (row: number, target: number, field: number, from: number, to: number) => boolean;
}

export interface Expectation {
  readonly shape: Shape;
  readonly spacing: Spacing;
  readonly timings: readonly (Timing | null)[];
  /** Set to 1 for each field that a line has, counting through the targets. */
  readonly found: Uint8Array;
}

export interface Scanner {
  /** Reads plain lines from the window's place on, for as long as they come. */
  readonly scan: () => void;
  /** Counts the members that the shape did not foresee. */
  readonly surprises: Float64Array;
}

export function generateScanner(reading: Reading, expectation: Expectation, fallback: Fallback): Scanner {
  const { window, builder } = reading;
  const { bytes, view } = window.ring;
  const root = new Key();
  const cells = new CellCode(reading, root).forLine(expectation.timings);
  const walker = new Walker(view, bytes, root);
  const source = `
    ${new ObjectCode(expectation.shape, root, expectation.spacing).functions.join('\n')}
    function unexpected(at, isFirst, key, depth) {
      surprises[0]++;
      return walker.step(at, isFirst, key, depth);
    }
    // Returns where the next line starts, or -1. With the loop inside, V8 would optimise all of this twice.
    function scanLine(start, complete, row, rows) {
      const brace = view.getUint8(start) === ${Byte.OpenObject} ? start : walker.pastPrefix(start);
      if (brace < 0) return -1;
      const close = object0(brace);
      if (close < 0) return -1;
      let at = close, last = view.getUint8(at);
      if (last !== ${Byte.LineFeed}) {
        last = view.getUint8((at = walker.pastBlanks(at)));
        if (last !== ${Byte.LineFeed} && last !== ${Byte.Return}) return -1;
      }
      ${builder.widths.map((_, target) => `const cells${target} = rows.cells[${target}];`).join('\n')}
      ${cells}
      rows.spans[2 * row] = start;
      rows.spans[2 * row + 1] = at;
      return last === ${Byte.Return} && at + 1 < complete && view.getUint8(at + 1) === ${Byte.LineFeed} ? at + 2 : at + 1;
    }
    const now = new Float64Array(1);
    return function scanRecords(_bytes, _view, rows, start, complete, row, limit, lineOfRowZero) {
      ${expectation.timings.includes(null) ? 'now[0] = arrivalTime();' : ''}
      ${root.all.map(({ slot }) => `starts[${slot}] = -1;`).join(' ')}
      iso.forgetMinute();
      for (let next; start < complete && row < limit && (next = scanLine(start, complete, row, rows)) >= 0; start = next)
        rows.lines[row] = lineOfRowZero + row++;
      stop[0] = start;
      return row;
    };`;
  const { starts, ends, numbers } = walker;
  const iso = new IsoScanner(zoneOf(reading.plan));
  const stop = new Int32Array(1);
  const surprises = new Float64Array(1);
  const scanRecords = evaluate<ScanRecords>(source, {
    ...{ bytes, view, walker, starts, ends, numbers, keys: root.all, stop, surprises, found: expectation.found },
    ...{ texts: builder.texts, recent: builder.texts.recent, masks: MASKS, iso, isoTime: iso.time, ...fallback },
    ...{ stringEnd, numberEnd, readNumber, microsOfNanos, epochToTime, arrivalTime },
  });
  return { surprises, scan: () => window.isInRing && scanInRuns(reading, scanRecords, stop) };
}

/** Declares `text`. No string has a zero byte, so a short one is told by two words, which spares the table's loops. */
const FIND_TEXT = `
  const size = (ends[slot] - from - 2) | 0;
  let text = -1, entry = -1, low = 0, high = 0;
  if (size <= 8 && byte === ${Byte.Quote}) {
    low = view.getInt32((from + 1) | 0, true) & masks[2 * size];
    high = view.getInt32((from + 5) | 0, true) & masks[2 * size + 1];
    entry = (Math.imul(low + Math.imul(high, 0x85ebca6b), 0x9e3779b1) >>> ${32 - RECENT_BITS}) << 2;
    if (recent[entry] === low && recent[entry + 1] === high) text = recent[entry + 2] - 1;
  }
  if (text < 0) {
    text = texts.find(view, from, ends[slot]);
    if (entry >= 0) { recent[entry] = low; recent[entry + 1] = high; recent[entry + 2] = text + 1; }
  }`;

/** Leaves the value in `numbers[slot]`. */
const IS_QUOTED_NUMBER = `byte === ${Byte.Quote} && readNumber(view, from + 1, numbers, slot) === ends[slot] - 1`;

/** Code that fills a row's cells once its line has been walked. It adds the keys that it reads to `root`. */
class CellCode {
  private fields = 0;

  constructor(
    private readonly reading: Reading,
    private readonly root: Key,
  ) {}

  forLine(timings: Expectation['timings']): string {
    const { plan, builder } = this.reading;
    const blocks = plan.targets.flatMap(({ fields }, target) => {
      const place = (cell: number): string => `cells${target}[row * ${builder.widths[target]} + ${cell}]`;
      const timing = timings[target];
      return [
        timing ? this.time(timing, target, place(0)) : `${place(0)} = now[0];`,
        ...fields.map((field, index) => this.field(field, `row, ${target}, ${index}`, place(1 + index))),
      ];
    });
    return [...(plan.numbered ? [this.seq()] : []), ...blocks].map((block) => `cell: { ${block} }`).join('\n');
  }

  /**
   * Declares `slot`, `from` and the first `byte` of the value at the first of these paths that has one that is not
   * null, or else at the last. Runs `otherwise` if there is none.
   */
  private choose(paths: readonly Path[], otherwise: string): string {
    const tests = paths.map((path, index) => {
      const key = this.root.at(path);
      const later = [];
      for (let inner = key; inner.parent; inner = inner.parent)
        later.push(`starts[${inner.slot}] > ${inner.parent.parent ? `starts[${inner.parent.slot}]` : 'brace'}`);
      if (index < paths.length - 1) later.push(`view.getUint8(starts[${key.slot}]) !== ${Byte.LowerN}`);
      return `if (${later.join(' && ')}) slot = ${key.slot}; else`;
    });
    return `
      let slot = 0;
      ${tests.join('\n')} { ${otherwise} break cell; }
      const from = starts[slot], byte = view.getUint8(from);`;
  }

  private seq(): string {
    return `
      ${this.choose([['seq']], 'return -1;')}
      const number = numbers[slot];
      if (byte <= ${Byte.Minus} || byte > ${Byte.Nine} || number !== Math.floor(number)) return -1;
      rows.seqs[row] = number;`;
  }

  private time({ paths, source, substitute, isKnown }: Timing, target: number, place: string): string {
    const absent = substitute === undefined ? 'return -1;' : `${place} = ${substitute};`;
    const plain = `
      if (byte === ${Byte.Quote}) {
        if (iso.scan(bytes, view, from + 1) === ends[slot] - 1) { ${place} = isoTime[0]; break cell; }
      }
      if (byte === ${Byte.Quote} ? ${IS_QUOTED_NUMBER} : byte <= ${Byte.Nine}) {
        const time = epochToTime(numbers[slot] === numbers[slot] ? numbers[slot] : microsOfNanos(view, from, ends[slot]));
        if (time !== undefined) { ${place} = time; break cell; }
      }`;
    return `
      ${this.choose(paths, absent)}
      ${isKnown && (source.format === null || source.format === EPOCH_FORMAT) ? plain : ''}
      if (byte === ${Byte.LowerN}) { ${absent} }
      else if (!convertTime(row, ${target}, from, ends[slot])) return -1;`;
  }

  private field(field: PlannedField, which: string, place: string): string {
    const { path, type, preset } = field;
    const index = this.fields++;
    if (isWholeRecord(field)) return `if (!convert(${which}, brace, close)) return -1;`;
    const known = (test: string, cell: string): string => `
      if (${test}) {
        ${FIND_TEXT}
        if (text >= 0) { ${place} = ${cell}; break cell; }
      }`;
    const takeNumber = `{
      const number = numbers[slot];
      if (number === ${type === 'integer' ? 'Math.floor(number)' : 'number'}) { ${place} = number; break cell; }
    }`;
    const number = `if (byte > ${Byte.Quote} && byte <= ${Byte.Nine}) ${takeNumber}`;
    const quoted = `if (${IS_QUOTED_NUMBER}) ${takeNumber}`;
    const plain = {
      text: known(`byte !== ${Byte.OpenArray} && byte !== ${Byte.OpenObject}`, 'text'),
      any:
        number +
        known(
          `byte === ${Byte.Quote} || byte > ${Byte.Nine}`,
          `(text + 1) * (byte === ${Byte.Quote} ? ${TEXT_UNIT} : ${-TEXT_UNIT})`,
        ),
      integer: number + quoted,
      real: number + quoted,
    };
    const absent = preset === null ? `${place} = NaN;` : `convert(${which}, -1, -1);`;
    return `
      ${this.choose(path.length === 1 ? [path] : [path, [pathText(path)]], absent)}
      if (found[${index}] === 0) found[${index}] = 1;
      if (byte === ${Byte.LowerN}) { ${place} = NaN; break cell; }
      ${plain[type]}
      if (!convert(${which}, from, ends[slot])) return -1;`;
  }
}
