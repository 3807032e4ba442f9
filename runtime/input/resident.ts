import type { Events } from '../engine/events.ts';
import { unpacker, type Batch, type Place } from './batch.ts';
import { BatchBuilder, ONE_AT_A_TIME } from './builder.ts';
import { LF } from './bytes.ts';
import type { Format, Reading } from './format.ts';
import type { ReadPlan } from './plan.ts';
import { ringBytes, Window } from './window.ts';

const LINE_END = Uint8Array.of(LF);

/** Reads one run of whole lines after another, from memory and without waiting. The format's libraries must be loaded. */
export class ResidentReader {
  private readonly window = new Window(new ArrayBuffer(ringBytes(1)));
  private readonly builder: BatchBuilder;
  private readonly format: Format;
  private readonly unpack = unpacker();

  constructor(plan: ReadPlan, formatFor: (reading: Reading) => Format) {
    this.builder = new BatchBuilder(plan, this.window, ONE_AT_A_TIME);
    this.format = formatFor({ plan, window: this.window, builder: this.builder });
  }

  /** The place is that of the first byte. Returns the line after the last. A batch is good only during `take`. */
  read(bytes: Uint8Array, { offset, line }: Place, take: (batch: Batch, events: Events[]) => void): number {
    const { window, builder } = this;
    window.at = window.end;
    if (window.room <= bytes.length || !window.isInRing) window.makeRoom(bytes.length + 1, false);
    window.append(bytes);
    if (bytes.at(-1) !== LF) window.append(LINE_END);
    Object.assign(window, { offset: offset - window.at, line });
    while (window.nextLine()) {
      try {
        this.format.read(true);
        const batch = builder.build(false);
        take(batch, this.unpack(batch));
      } finally {
        builder.begin();
      }
    }
    return window.line;
  }
}
