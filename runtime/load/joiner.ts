// Makes one run of batches from those that the worker has parsed and the segments that it has left to this thread.
import { TEXT_UNIT } from '../../compiler/emit-js/contract.ts';
import type { Batch } from '../input/batch.ts';
import type { Segment, SegmentReader, SegmentSetting } from '../input/json/segments.ts';
import { cellsPerEvent, type ReadPlan } from '../input/plan.ts';
import type { Fingerprint } from './fingerprint.ts';
import type { Take } from './pump.ts';

/** The fingerprints of the input up to the start and the end of a segment. */
export interface Ends {
  readonly before: Fingerprint;
  readonly after: Fingerprint;
}

/** One parser's texts, and the position of each among the joint ones, plus one, or 0 until it is given one. */
interface Numbering {
  texts: string[];
  joint: Int32Array;
}

export class Joiner {
  private segments: SegmentReader | undefined;
  private readonly theirs: Numbering = { texts: [], joint: new Int32Array(0) };
  private readonly ours: Numbering = { texts: [], joint: new Int32Array(0) };
  private isJoined = false;
  private jointCount = 0;
  private newTexts: string[] = [];

  constructor(
    private readonly plan: ReadPlan,
    private readonly take: Take,
  ) {}

  takeParsed(batch: Batch, fingerprint: Fingerprint | undefined): ReturnType<Take> {
    const lines = this.segments?.lines ?? 0;
    if (lines === 0 && !this.isJoined) {
      learn(this.theirs, batch);
      return this.take(batch, fingerprint);
    }
    const { rows, count, end } = batch;
    for (let row = 0; row < count; row++) rows.lines[row] += lines;
    return this.take(this.renumbered({ ...batch, end: { ...end, line: end.line + lines } }, this.theirs), fingerprint);
  }

  /** The first segment comes with its setting. */
  async takeSegment(segment: Segment, ends: Ends | undefined, setting: SegmentSetting | undefined): Promise<void> {
    this.segments ??= new (await import('../input/json/segments.ts')).SegmentReader(this.plan, setting!);
    await this.segments.read(segment, async (batch) => {
      const to = batch.end.offset - segment.offset;
      let fingerprint = ends?.after;
      if (ends && to < segment.to)
        fingerprint = (await import('./fingerprint.ts')).extended(
          ends.before,
          batch.rows.bytes.subarray(segment.from, to),
        );
      await this.take(this.renumbered(batch, this.ours), fingerprint);
    });
  }

  /** The joint texts start again with either parser's. */
  private renumbered(batch: Batch, numbering: Numbering): Batch {
    const restartsTexts = batch.restartsTexts || !this.isJoined;
    this.isJoined = true;
    if (restartsTexts) {
      this.jointCount = 0;
      for (const { joint } of [this.theirs, this.ours]) joint.fill(0);
    }
    learn(numbering, batch);
    if (numbering.joint.length < numbering.texts.length) {
      const { joint } = numbering;
      (numbering.joint = new Int32Array(2 * numbering.texts.length)).set(joint);
    }
    this.newTexts = [];
    this.plan.targets.forEach((target, index) => {
      const width = cellsPerEvent(target);
      const cells = batch.rows.cells[index].subarray(0, batch.count * width);
      target.fields.forEach(({ type }, field) => {
        if (type === 'text') this.renumberTexts(cells, 1 + field, width, numbering);
        else if (type === 'any') this.renumberUntyped(cells, 1 + field, width, numbering);
      });
    });
    return { ...batch, restartsTexts, newTexts: this.newTexts };
  }

  // The cells of an unreadable record may hold anything, so a position is checked before it is used.

  private renumberTexts(cells: Float64Array, first: number, width: number, numbering: Numbering): void {
    const { joint, texts } = numbering;
    for (let at = first; at < cells.length; at += width) {
      const position = cells[at];
      if (position < texts.length) cells[at] = (joint[position | 0] || this.add(numbering, position | 0)) - 1;
    }
  }

  private renumberUntyped(cells: Float64Array, first: number, width: number, numbering: Numbering): void {
    const { joint, texts } = numbering;
    const { length } = texts;
    // These stand in for `textPosition` and `stringCell`, whose division would double the cost.
    const unit = TEXT_UNIT;
    const inverse = 1 / unit;
    for (let at = first; at < cells.length; at += width) {
      const count = cells[at] * inverse;
      if (!(Math.abs(count) >= 1 && Math.abs(count) <= length)) continue;
      const position = (Math.abs(count) | 0) - 1;
      cells[at] = (joint[position] || this.add(numbering, position)) * (count < 0 ? -unit : unit);
    }
  }

  private add({ texts, joint }: Numbering, position: number): number {
    this.newTexts.push(texts[position]);
    return (joint[position] = ++this.jointCount);
  }
}

function learn(numbering: Numbering, { restartsTexts, newTexts }: Batch): void {
  if (restartsTexts) numbering.texts = [];
  for (const text of newTexts) numbering.texts.push(text);
}
