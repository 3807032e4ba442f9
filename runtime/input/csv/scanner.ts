// The fast way to read CSV: some records are split, and then each wanted column is read by a loop of its own. It stops
// at any record that is not plain, and hands any cell that is not plain to the general conversion.
import { Byte, isLineEnd } from '../bytes.ts';
import type { Reading } from '../format.ts';
import { IsoScanner } from '../iso-time.ts';
import { zoneOf } from '../plan.ts';
import { needsDate, type Use } from './columns.ts';
import { headerOf, type Layout } from './layout.ts';
import { decimalMark, type Notation } from './numbers.ts';
import * as passes from './passes.ts';
import { NO_MARK, Spelling, UNREAD, type Learn, type Run } from './passes.ts';
import { PADDING, scratch, SCRATCH_BYTES } from './scratch.ts';
import { headerLike, lineAfter, notePlaces, split, type Shape } from './splitter.ts';

/** What the scanner asks of the general reader. The bytes are one whole cell, with its quotes. */
export interface Fallback {
  /** Fills a row's cells from a column. False if the record must be read the general way. */
  readonly convert: (row: number, column: number, from: number, to: number) => boolean;
  /** Numbers a text that is new. -1 where it must be converted instead. */
  readonly learn: Learn;
}

const SHORTEST_RUN_BYTES = 256;

export class Scanner {
  private readonly shape: Shape;
  private readonly run: Run;
  private readonly iso: IsoScanner;
  /** Times come last, since reading one can change how the next is read. */
  private readonly wanted: readonly { readonly column: number; readonly use: Use }[];
  /** The untyped columns whose last run had only words, so that numbers need not be looked for first. */
  private readonly wordy = new Set<Use>();
  /** Of the next run. What follows a record that is not plain is read in vain, so runs then start short. */
  private size = SHORTEST_RUN_BYTES;

  constructor(
    private readonly reading: Reading,
    layout: Layout,
    private readonly notation: Notation,
    private readonly fallback: Fallback,
  ) {
    const { delimiter, uses, needed } = layout;
    this.shape = { delimiter, width: uses.length, needed, header: headerLike(headerOf(reading.plan, layout)) };
    const ring = reading.window.ring.view;
    this.run = {
      entry: 0,
      stride: uses.length + 2,
      cells: reading.builder.rows.seqs,
      width: 0,
      first: 0,
      last: 0,
      base: 0,
      ring,
    };
    this.iso = new IsoScanner(zoneOf(reading.plan));
    this.wanted = uses
      .flatMap((own, column) => own.map((use) => ({ column, use })))
      .sort((a, b) => Number(a.use.kind === 'time') - Number(b.use.kind === 'time'));
  }

  /** Reads plain records from the window's place on, for as long as they come. */
  scan(): void {
    const { window, builder } = this.reading;
    const { run } = this;
    while (window.isInRing && builder.count < builder.limit && window.at < window.terminated) {
      const { bytes, at } = window;
      // Copying from shared memory is several times faster between addresses that are aligned alike.
      const from = at & ~7;
      const base = (run.base = from - PADDING);
      let to = Math.min(window.terminated, from + this.size);
      while (to > at && !isLineEnd(bytes[to - 1])) to--;
      const mayGrow = this.size < SCRATCH_BYTES;
      if (mayGrow) this.size *= 2;
      if (to === at && mayGrow) continue;
      scratch.bytes.set(bytes.subarray(from, to), PADDING);

      const row = builder.count;
      const most = Math.min(builder.limit - row, Math.floor(scratch.ends.length / run.stride));
      let count = split(at - base, to - base, most, this.shape);
      for (const { column, use } of this.wanted) if (count > 0) count = this.readColumn(column, use, row, count);
      notePlaces(builder.rows, row, count, run.stride, base, window.line);
      builder.count = row + count;
      window.line += count;
      if (count > 0) window.at = lineAfter(bytes, builder.rows.spans[2 * builder.count - 1], window.terminated);
      if (count > 0 && (count === most || window.at >= to)) continue;
      this.size = SHORTEST_RUN_BYTES;
      return;
    }
  }

  /** Returns how many of the records come before the first that must be read the general way. */
  private readColumn(column: number, use: Use, row: number, count: number): number {
    const { run } = this;
    const { rows, widths } = this.reading.builder;
    run.entry = column;
    run.cells = use.kind === 'seq' ? rows.seqs : rows.cells[use.target];
    run.width = use.kind === 'seq' ? 1 : widths[use.target];
    run.first = row * run.width + (use.kind === 'seq' || use.kind === 'time' ? 0 : 1 + use.field);
    run.last = (row + count) * run.width;
    return this.readPlain(use) === 0 ? count : this.convertRest(column, row, count);
  }

  private convertRest(column: number, row: number, count: number): number {
    const { ends } = scratch;
    const { stride, cells, first, width, base } = this.run;
    for (let record = 0, entry = column; record < count; record++, entry += stride) {
      if (cells[first + record * width] !== UNREAD) continue;
      const to = ends[entry + 1];
      if (!this.fallback.convert(row + record, column, base + Math.min(to, ends[entry] + 1), base + to)) return record;
    }
    return count;
  }

  /** Returns how many cells it has left UNREAD. */
  private readPlain(use: Use): number {
    const { run, reading } = this;
    const { texts } = reading.builder;
    const mark = decimalMark(this.notation).charCodeAt(0);
    switch (use.kind) {
      case 'text':
        if (reading.plan.targets[use.target].fields[use.field].role === 'id')
          return passes.readIds(run, this.fallback.learn);
        return passes.readTexts(run, texts, this.fallback.learn, false);
      case 'any':
        return this.readUntyped(use, mark);
      case 'integer':
        return passes.readNumbers(run, NO_MARK, Spelling.Any);
      case 'real':
      case 'numeric':
        return passes.readNumbers(run, mark, Spelling.Any);
      case 'seq':
        return passes.readSequence(run);
      case 'guessed':
        if (use.guess.type === 'empty') return passes.readEmpties(run);
        if (use.guess.type === 'boolean') return passes.readBooleans(run);
        return passes.readNumbers(run, use.guess.type === 'real' ? mark : NO_MARK, Spelling.Unpadded);
      case 'time': {
        const { time } = reading.plan.targets[use.target];
        if (needsDate(use) || (time !== 'arrival' && time.format !== null)) return this.leaveUnread();
        const from = scratch.ends[run.entry] + 1;
        const isIso = scratch.bytes[from + 4] === Byte.Minus || scratch.bytes[from + 5] === Byte.Minus;
        return isIso ? passes.readIsoTimes(run, this.iso) : passes.readEpochs(run);
      }
    }
  }

  private readUntyped(use: Use, mark: number): number {
    const { run, wordy } = this;
    const numbersToo = !wordy.delete(use);
    const cells = Math.ceil((run.last - run.first) / run.width);
    const others = numbersToo ? passes.readNumbers(run, mark, Spelling.AsPrinted) : cells;
    const left = others && passes.readTexts(run, this.reading.builder.texts, this.fallback.learn, true, numbersToo);
    if (others === cells && left === 0) wordy.add(use);
    return left;
  }

  private leaveUnread(): number {
    const { cells, first, last, width } = this.run;
    for (let cell = first; cell < last; cell += width) cells[cell] = UNREAD;
    return last - first;
  }
}
