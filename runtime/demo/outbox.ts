import { LF } from '../input/bytes.ts';
import { tradesCsv } from './trades.ts';

/** The lines of numbered trades that a sender still keeps. The header is line 0. */
export class Outbox {
  private readonly chunks: Iterator<Buffer>;
  private kept: Buffer = Buffer.alloc(0);
  private firstKept = 0;

  constructor(trades: number) {
    this.chunks = tradesCsv({ trades });
  }

  /** The trades after `last`, up to number `to`. Those up to `last` are forgotten. */
  between(last: number, to: number): Buffer {
    const start = this.endOfLines(last + 1 - this.firstKept);
    this.kept = this.kept.subarray(start);
    this.firstKept = last + 1;
    const end = this.endOfLines(to - last);
    return this.kept.subarray(0, end);
  }

  private endOfLines(count: number): number {
    const parts = [this.kept];
    let [before, at] = [0, 0];
    for (let line = 0; line < count; line++) {
      if (at === parts.at(-1)!.length) {
        [before, at] = [before + at, 0];
        parts.push(this.chunks.next().value as Buffer);
      }
      at = parts.at(-1)!.indexOf(LF, at) + 1;
    }
    if (parts.length > 1) this.kept = Buffer.concat(parts);
    return before + at;
  }
}
