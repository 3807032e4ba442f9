// Loops that read one column of split records. Each reads the plain cells, leaves the others UNREAD, and returns how many
// those are. They are small and the same for every file, so V8 optimises them early and once.
import { TEXT_UNIT } from '../../../compiler/emit-js/contract.ts';
import { epochToTime } from '../../../compiler/values/time.ts';
import { Byte } from '../bytes.ts';
import { POWERS_OF_TEN, valueOfDigits } from '../digits.ts';
import type { IsoScanner } from '../iso-time.ts';
import { MASKS, RECENT_BITS, type TextNumbers } from '../texts.ts';
import { scratch } from './scratch.ts';

export const UNREAD = 1 / 0;

/** One column of some records, and where its values go. */
export interface Run {
  /** The first cell ends at the entry after this one, and each other `stride` entries later. */
  entry: number;
  readonly stride: number;
  /** The values go to every `width`th of these, from `first` up to `last`. */
  cells: Float64Array;
  width: number;
  first: number;
  last: number;
  /** Added to a place in the scratch bytes, it gives that in `ring`. */
  base: number;
  readonly ring: DataView;
}

/** Which numbers are plain. */
export const enum Spelling {
  Any,
  /** Not 012, which is an id. */
  Unpadded,
  /** Only those that print as they are written. */
  AsPrinted,
}

export const NO_MARK = -1;

/** For each count of bytes up to 8, what keeps that many at the end of two words. */
const TAILS = new Int32Array(Uint8Array.from({ length: 9 * 8 }, (_, at) => (8 - (at % 8) <= at >> 3 ? 255 : 0)).buffer);

export type Learn = (from: number, to: number, recurs: boolean) => number;

export const { readNumbers, readTexts, readIds, readBooleans, readEmpties, readIsoTimes, readEpochs, readSequence } =
  (() => {
    const fixed = scratch;
    const constants = {
      powers: POWERS_OF_TEN,
      masks: MASKS,
      tails: TAILS,
      /** The digits of the last epoch number, and its time. */
      latest: new Int32Array(new ArrayBuffer(16)),
      latestTime: new Float64Array(new ArrayBuffer(8)),
      valueOf: valueOfDigits,
      recentShift: 33 - RECENT_BITS,
    };

    /** The top bit of each byte above 9. */
    const notDigits = (word: number): number => (((word & 0x7f7f7f7f) + 0x76767676) | word) & 0x80808080;

    /** Most numbers are up to eight digits and a mark. Those are read from their end, in two words and without a loop. */
    function readShortNumbers(run: Run, mark: number, spelling: Spelling): number {
      const { bytes, view, ends } = fixed;
      const { powers, tails, valueOf } = constants;
      const { cells } = run;
      const stride = run.stride | 0;
      const width = run.width | 0;
      const last = run.last | 0;
      const spareLast = spelling === Spelling.AsPrinted ? Byte.Zero : -1;
      let left = 0;
      for (
        let cell = run.first | 0, entry = run.entry | 0;
        cell < last;
        cell = (cell + width) | 0, entry = (entry + stride) | 0
      ) {
        const from = (ends[entry] + 1) | 0;
        const to = ends[(entry + 1) | 0];
        let whole = (to - from) | 0;
        plain: if (whole > 0 && whole <= 8) {
          let low = (view.getInt32((to - 8) | 0, true) ^ 0x30303030) & tails[whole << 1];
          let high = (view.getInt32((to - 4) | 0, true) ^ 0x30303030) & tails[(whole << 1) | 1];
          const lowOthers = notDigits(low);
          const highOthers = notDigits(high);
          let decimals = 0;
          if ((lowOthers | highOthers) !== 0) {
            decimals = (highOthers !== 0 ? Math.clz32(highOthers) : 32 + Math.clz32(lowOthers)) >> 3;
            whole = (whole - decimals - 1) | 0;
            if (
              bytes[(from + whole) | 0] !== mark ||
              decimals === 0 ||
              whole === 0 ||
              bytes[(to - 1) | 0] === spareLast
            )
              break plain;
            // What is before the mark moves up a byte.
            const lowKept = tails[decimals << 1];
            const highKept = tails[(decimals << 1) | 1];
            high = (high & highKept) | (((high << 8) | (low >>> 24)) & ~highKept);
            low = (low & lowKept) | ((low << 8) & ~lowKept);
            if ((notDigits(low) | notDigits(high)) !== 0) break plain;
          }
          if (bytes[from] === Byte.Zero && whole > 1) break plain;
          const digits = (Math.imul(valueOf(low, 4), 10000) + valueOf(high, 4)) | 0;
          cells[cell] = decimals === 0 ? digits : digits / powers[decimals];
          continue;
        }
        cells[cell] = UNREAD;
        left = (left + 1) | 0;
      }
      return left;
    }

    /** Reads the UNREAD cells. The digits are gathered as a whole number, which is exact while that is a safe integer. */
    function readOtherNumbers(run: Run, mark: number, spelling: Spelling): number {
      const { bytes, view, ends } = fixed;
      const { powers, valueOf } = constants;
      const { cells } = run;
      const stride = run.stride | 0;
      const width = run.width | 0;
      const last = run.last | 0;
      const decimalMark = mark | 0;
      const isUnpadded = Number(spelling !== Spelling.Any) | 0;
      const isAsPrinted = Number(spelling === Spelling.AsPrinted) | 0;
      let left = 0;
      for (
        let cell = run.first | 0, entry = run.entry | 0;
        cell < last;
        cell = (cell + width) | 0, entry = (entry + stride) | 0
      ) {
        if (cells[cell] !== UNREAD) continue;
        let from = (ends[entry] + 1) | 0;
        let to = ends[(entry + 1) | 0];
        let sign = 1;
        let leading = bytes[from];
        if (leading < Byte.Zero || from >= to) {
          cells[cell] = NaN;
          if (from >= to) continue;
          if (leading === Byte.Quote) to = (to - 1) | 0;
          if (leading === Byte.Quote) leading = bytes[(from = (from + 1) | 0)];
          if (leading === Byte.Minus) sign = -1;
          if (leading === Byte.Minus) leading = bytes[(from = (from + 1) | 0)];
        }

        let number = 0;
        let at = from;
        let point = -1;
        for (;;) {
          const word = view.getInt32(at, true);
          const others = ((word + 0x46464646) | (word - 0x30303030)) & 0x80808080;
          if (others === 0) {
            number = number * 10000 + valueOf(word, 4);
            at = (at + 4) | 0;
            continue;
          }
          const count = (24 - Math.clz32(others & -others)) >> 3;
          number = number * powers[count] + valueOf(word, count);
          at = (at + count) | 0;
          if (at >= to || bytes[at] !== decimalMark || point >= 0) break;
          point = at = (at + 1) | 0;
        }

        plain: if (at === to && at > from && number <= Number.MAX_SAFE_INTEGER) {
          let wholeEnd = at;
          if (point >= 0) {
            const decimals = (at - point) | 0;
            if (decimals === 0 || decimals >= powers.length) break plain;
            number /= powers[decimals];
            wholeEnd = (point - 1) | 0;
          }
          if (leading <= Byte.Zero && isUnpadded === 1) {
            if (leading !== Byte.Zero || wholeEnd - from > 1 || (number === 0 && sign < 0)) break plain;
          }
          // Up to 15 digits come back from a double as they were, but for spare zeros and an exponent.
          if (isAsPrinted === 1 && (at - from > 15 || (point >= 0 && (bytes[at - 1] === Byte.Zero || number < 1e-6))))
            break plain;
          cells[cell] = sign < 0 ? 0 - number : number;
          continue;
        }
        cells[cell] = UNREAD;
        left = (left + 1) | 0;
      }
      return left;
    }

    const readNumbers = (run: Run, mark: number, spelling: Spelling): number =>
      readShortNumbers(run, mark, spelling) && readOtherNumbers(run, mark, spelling);

    /**
     * Reads cells as the positions of texts, or as cells of type `any`, of which it may leave those that have been read. A text of up to 16
     * bytes is kept whole in a cache, eight words an entry, which spares the loops of `find`.
     */
    function readTexts(run: Run, texts: TextNumbers, learn: Learn, isUntyped: boolean, onlyUnread = false): number {
      const { view, ends } = fixed;
      const { masks, recentShift } = constants;
      const { cells, ring } = run;
      const { recent } = texts;
      const stride = run.stride | 0;
      const width = run.width | 0;
      const last = run.last | 0;
      const base = run.base | 0;
      const offset = Number(isUntyped) | 0;
      const skips = Number(onlyUnread) | 0;
      const unit = isUntyped ? TEXT_UNIT : 1;
      let left = 0;
      for (
        let cell = run.first | 0, entry = run.entry | 0;
        cell < last;
        cell = (cell + width) | 0, entry = (entry + stride) | 0
      ) {
        if (skips === 1 && cells[cell] !== UNREAD) continue;
        const from = (ends[entry] + 1) | 0;
        const size = (ends[(entry + 1) | 0] - from) | 0;
        if (size <= 0) {
          cells[cell] = NaN;
          continue;
        }
        // All bits are set if there are more than eight bytes, whose last eight then count too.
        const isLong = (8 - size) >> 31;
        const kept = ((size & ~isLong) | (8 & isLong)) << 1;
        const first = view.getInt32(from, true) & masks[kept];
        const second = view.getInt32((from + 4) | 0, true) & masks[kept | 1];
        const third = view.getInt32((from + size - 8) | 0, true) & isLong;
        const fourth = view.getInt32((from + size - 4) | 0, true) & isLong;
        const hash =
          Math.imul(first ^ Math.imul(fourth, 0xc2b2ae35), 0x85ebca6b) + Math.imul(third, 0x27d4eb2f) + second;
        const place = (Math.imul(hash, 0x9e3779b1) >>> recentShift) << 3;
        let text = recent[place | 5];
        const differences =
          (recent[place] ^ first) |
          (recent[place | 1] ^ second) |
          (recent[place | 2] ^ third) |
          (recent[place | 3] ^ fourth);
        if ((differences | (recent[place | 4] ^ size)) !== 0) {
          const start = (base + from) | 0;
          if ((text = texts.find(ring, start, (start + size) | 0) | 0) < 0) text = learn(start, start + size, true) | 0;
          if (text < 0) {
            cells[cell] = UNREAD;
            left++;
            continue;
          }
          if (size <= 16) {
            recent[place] = first;
            recent[place | 1] = second;
            recent[place | 2] = third;
            recent[place | 3] = fourth;
            recent[place | 4] = size;
            recent[place | 5] = text;
          }
        }
        cells[cell] = (text + offset) * unit;
      }
      return left;
    }

    /** An id never recurs, so it is not looked for. */
    function readIds({ entry, stride, cells, width, first, last, base }: Run, learn: Learn): number {
      const { ends } = fixed;
      let left = 0;
      for (let cell = first; cell < last; cell += width, entry += stride) {
        const text =
          ends[entry + 1] > ends[entry] + 1 ? learn(base + ends[entry] + 1, base + ends[entry + 1], false) : -1;
        cells[cell] = text < 0 ? UNREAD : text;
        left += text >>> 31;
      }
      return left;
    }

    function readBooleans({ entry, stride, cells, width, first, last }: Run): number {
      const { bytes, view, ends } = fixed;
      let left = 0;
      for (let cell = first; cell < last; cell += width, entry += stride) {
        const from = ends[entry] + 1;
        const size = ends[entry + 1] - from;
        const lower = view.getInt32(from) | 0x20202020;
        const isTrue = size === 4 && lower === 0x74727565;
        const isFalse = size === 5 && lower === 0x66616c73 && (bytes[from + 4] | 0x20) === Byte.LowerE;
        cells[cell] = isTrue ? 1 : isFalse ? 0 : size <= 0 ? NaN : UNREAD;
        left += Number(cells[cell] === UNREAD);
      }
      return left;
    }

    /** Leaves all but the empty cells UNREAD. */
    function readEmpties({ entry, stride, cells, width, first, last }: Run): number {
      const { ends } = fixed;
      let left = 0;
      for (let cell = first; cell < last; cell += width, entry += stride) {
        const isEmpty = ends[entry + 1] <= ends[entry] + 1;
        cells[cell] = isEmpty ? NaN : UNREAD;
        left += Number(!isEmpty);
      }
      return left;
    }

    function readIsoTimes({ entry, stride, cells, width, first, last }: Run, iso: IsoScanner): number {
      const { bytes, view, ends } = fixed;
      const { time } = iso;
      let left = 0;
      iso.forgetMinute();
      for (let cell = first; cell < last; cell += width, entry += stride) {
        const from = ends[entry] + 1;
        const quoted = bytes[from] === Byte.Quote ? 1 : 0;
        const isPlain = iso.scan(bytes, view, from + quoted) === ends[entry + 1] - quoted;
        cells[cell] = isPlain ? time[0] : UNREAD;
        left += isPlain ? 0 : 1;
      }
      return left;
    }

    /** Reads times of 9 to 16 digits. Neighbours often share one. */
    function readWholeEpochs(run: Run): number {
      const { view, ends } = fixed;
      const { tails, valueOf, latest, latestTime } = constants;
      const { cells } = run;
      const stride = run.stride | 0;
      const width = run.width | 0;
      const last = run.last | 0;
      let left = 0;
      for (
        let cell = run.first | 0, entry = run.entry | 0;
        cell < last;
        cell = (cell + width) | 0, entry = (entry + stride) | 0
      ) {
        const to = ends[(entry + 1) | 0];
        const extra = (to - ends[entry] - 9) | 0;
        plain: if (extra > 0 && extra <= 8) {
          const first = (view.getInt32((to - 16) | 0, true) ^ 0x30303030) & tails[extra << 1];
          const second = (view.getInt32((to - 12) | 0, true) ^ 0x30303030) & tails[(extra << 1) | 1];
          const third = view.getInt32((to - 8) | 0, true) ^ 0x30303030;
          const fourth = view.getInt32((to - 4) | 0, true) ^ 0x30303030;
          if (((fourth ^ latest[3]) | (third ^ latest[2]) | (second ^ latest[1]) | (first ^ latest[0])) !== 0) {
            if ((notDigits(first) | notDigits(second) | notDigits(third) | notDigits(fourth)) !== 0) break plain;
            const epoch =
              (valueOf(first, 4) * 1e4 + valueOf(second, 4)) * 1e8 + (valueOf(third, 4) * 1e4 + valueOf(fourth, 4));
            const time = epoch <= Number.MAX_SAFE_INTEGER ? epochToTime(epoch) : undefined;
            if (time === undefined) break plain;
            latestTime[0] = time;
            latest[0] = first;
            latest[1] = second;
            latest[2] = third;
            latest[3] = fourth;
          }
          cells[cell] = latestTime[0];
          continue;
        }
        cells[cell] = UNREAD;
        left = (left + 1) | 0;
      }
      return left;
    }

    function readEpochs(run: Run): number {
      if (readWholeEpochs(run) === 0) return 0;
      const { cells, width, last } = run;
      readNumbers(run, Byte.Point, Spelling.Any);
      let left = 0;
      for (let cell = run.first; cell < last; cell += width) {
        const time = epochToTime(cells[cell]);
        if (time === undefined) left++;
        cells[cell] = time === undefined ? UNREAD : time;
      }
      return left;
    }

    function readSequence(run: Run): number {
      const { cells, last } = run;
      let left = readNumbers(run, NO_MARK, Spelling.Any);
      for (let cell = run.first; cell < last; cell++) if (!(cells[cell] >= 0)) [cells[cell], left] = [UNREAD, left + 1];
      return left;
    }

    return { readNumbers, readTexts, readIds, readBooleans, readEmpties, readIsoTimes, readEpochs, readSequence };
  })();
