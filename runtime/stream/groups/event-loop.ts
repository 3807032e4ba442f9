import { textPosition } from '../../../compiler/emit-js/contract.ts';
import type { LoopJs } from '../../../compiler/emit-js/query-events.ts';
import { UNKNOWN } from '../../../compiler/emit-js/query-memo.ts';
import { evaluate } from '../../engine/evaluate.ts';
import type { Events } from '../../engine/events.ts';
import { withRoom } from './arrays.ts';
import type { Tally } from './results.ts';

type Add = (events: Events, from: number, to: number, tally: Tally) => void;

/** A query's generated loop, and what it has worked out from each text. */
export class EventLoop {
  private readonly run: Add;
  private readonly memo = { values: new Float64Array(0) };
  private readonly memoWidth: number;
  private memoInUse = 0;
  private texts: readonly string[] = [];

  constructor({ source, memoWidth }: LoopJs, bindings: Readonly<Record<string, unknown>>) {
    this.run = evaluate<Add>(source, { ...bindings, memo: this.memo, reject });
    this.memoWidth = memoWidth;
  }

  add(events: Events, from: number, to: number, tally: Tally): void {
    if (events.texts !== this.texts) this.forgetTexts();
    this.texts = events.texts;
    this.memoInUse = events.texts.length * this.memoWidth;
    this.memo.values = withRoom(this.memo.values, this.memoInUse, UNKNOWN);
    this.run(events, from, to, tally);
  }

  forgetTexts(): void {
    this.memo.values.fill(UNKNOWN, 0, this.memoInUse);
  }
}

function reject(drift: Tally['drift'][number], cell: number, texts: readonly string[]): void {
  drift.rejected++;
  // Text with a NUL in it has no entry.
  drift.firstRejected ??= texts[textPosition(cell)] ?? '\0';
}
