import type { LateTexts } from '../engine/events.ts';
import { decode } from '../input/bytes.ts';
import type { Records } from '../load/intake.ts';

const SEQ_PREFIX = /^[\0- ]*\d+[\0- ,]?/;

/** The `line` of some rows. A row's cell is `~row`. */
export class WholeLines implements LateTexts {
  private textOf: (row: number) => string;

  constructor(
    private records: Records | undefined,
    private readonly from: number,
    private readonly to: number,
    private readonly isNumbered: boolean,
  ) {
    this.textOf = records!.textOf;
  }

  text(cell: number): string {
    const text = this.textOf(~cell);
    return (this.isNumbered ? text.replace(SEQ_PREFIX, '') : text).replaceAll('\0', '\uFFFD');
  }

  detach(): void {
    if (this.records) this.textOf = copied(this.records, this.from, this.to);
    this.records = undefined;
  }
}

function copied({ batch, textOf }: Records, from: number, to: number): (row: number) => string {
  if (!batch) {
    const lines = Array.from({ length: to - from }, (_, index) => textOf(from + index));
    return (row) => lines[row - from];
  }
  const spans = batch.rows.spans.slice(2 * from, 2 * to);
  // Shared memory is copied several times faster from an aligned address.
  const start = (spans[0] - batch.base) & ~7;
  const bytes = batch.rows.bytes.slice(start, spans.at(-1)! - batch.base);
  const base = batch.base + start;
  return (row) => decode(bytes, spans[2 * (row - from)] - base, spans[2 * (row - from) + 1] - base);
}
