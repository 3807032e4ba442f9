import { NOT_TAKEN, REFUSED, TOO_OLD } from '../../compiler/emit-js/contract.ts';
import type { Events } from '../engine/events.ts';
import { Failure } from '../errors.ts';
import { recordText, unpacker, type Batch } from '../input/batch.ts';
import { cellsPerEvent, type ReadPlan } from '../input/plan.ts';
import { describeGap, expectedOf, type Ledger, type Sender } from './ledger.ts';
import type { Tally } from './tally.ts';

export interface IntakeOptions {
  readonly ledger: Ledger;
  readonly plan: ReadPlan;
  readonly tally: Tally;
  /** The input's name, for reports. */
  readonly input: string;
  readonly source: string;
  readonly allowGaps: boolean;
}

/** Applies the batches of one input to the Engine, minding sequence numbers and keeping what is unusable. */
export class Intake {
  /** Unreadable lines since the last number. Each may have had one, so a gap of as many is no loss of its own. */
  unnumbered = 0;
  records = 0;
  /** Records that could not be read, and those that a stream refused. */
  unreadable = 0;
  private refused = 0;
  /** Whether the latest record was one of those. */
  lastWasUnusable = false;
  /** The text of the first record that a stream counted. */
  firstCounted: string | undefined;

  private readonly unpack = unpacker();
  private outcomes: Uint16Array[] = [];
  private resending = true;
  private batch!: Batch;
  private events!: Events[];
  private sender!: Sender;

  constructor(private readonly options: IntakeOptions) {}

  get nothingUsable(): boolean {
    return this.unreadable + this.refused === this.records;
  }

  /** Throws a `Failure` at a gap, having applied everything before it. */
  take(batch: Batch): void {
    const { ledger, plan, source } = this.options;
    const { count, rows, faults } = batch;
    this.batch = batch;
    this.events = this.unpack(batch);
    if (count === 0) return;
    if (!this.outcomes[0]) this.outcomes = plan.targets.map(() => new Uint16Array(rows.seqs.length));
    const sender = (this.sender = ledger.sender(source, plan.numbered));
    this.records += count;
    ledger.dirty = true;

    if (!faults && (!plan.numbered || (batch.consecutive && rows.seqs[0] === expectedOf(sender))))
      return this.apply(0, count);
    for (let row = 0; row < count;) {
      const fault = faults?.get(row);
      if (fault !== undefined) this.takeUnreadable(row++, fault);
      else if (plan.numbered && !this.admits(row)) row++;
      else {
        const first = row++;
        while (row < count && !faults?.has(row) && (!plan.numbered || rows.seqs[row] === rows.seqs[row - 1] + 1)) row++;
        this.apply(first, row);
      }
    }
  }

  private admits(row: number): boolean {
    const { tally, allowGaps } = this.options;
    const { sender } = this;
    const seq = this.batch.rows.seqs[row];
    this.resending = seq <= sender.seq;
    if (this.resending) {
      tally.skipped++;
      this.unnumbered = 0;
      this.lastWasUnusable = false;
      return false;
    }
    const missing = seq - expectedOf(sender) - this.unnumbered;
    if (missing > 0 && !allowGaps) {
      throw new Failure(
        `line ${this.batch.rows.lines[row]}: ${describeGap(sender, seq)}; send them, or go on with --allow-gaps`,
      );
    }
    tally.missing += Math.max(0, missing);
    return true;
  }

  /** The number on an unreadable line is believed only where it is the one to expect. */
  private takeUnreadable(row: number, reason: string): void {
    const { tally, plan } = this.options;
    const { sender, batch } = this;
    const seq = batch.rows.seqs[row];
    if (plan.numbered && this.resending && seq <= sender.seq) return void tally.skipped++;
    if (plan.numbered && !this.mayBeCutOff(row)) {
      if (seq === expectedOf(sender)) sender.seq = seq;
      else this.unnumbered++;
    }
    this.unreadable++;
    this.lastWasUnusable = true;
    tally.rejected++;
    this.reject(row, null, reason);
  }

  private apply(from: number, to: number): void {
    const { ledger, plan, tally } = this.options;
    const { sender, batch } = this;
    let unusual = 0;
    plan.targets.forEach(({ index }, target) => {
      unusual += ledger.engine.apply(index, this.events[target], from, to, this.outcomes[target]);
    });
    this.lastWasUnusable = false;
    this.unnumbered = 0;
    this.resending = false;
    if (unusual > 0 || to - from < batch.count) {
      for (let row = from; row < to; row++) this.account(row);
    } else {
      this.firstCounted ??= recordText(batch, 0);
      tally.counted += batch.count;
      sender.events += batch.count;
      sender.newest = Math.max(sender.newest, batch.newest);
    }
    const last = this.lastWasUnusable && this.mayBeCutOff(to - 1) ? to - 2 : to - 1;
    if (plan.numbered && last >= from) sender.seq = batch.rows.seqs[last];
  }

  /** If such a record is unusable, it does not use up its number, so that its sender can send it again whole. */
  private mayBeCutOff(row: number): boolean {
    return this.batch.unterminated && row === this.batch.count - 1;
  }

  private account(row: number): void {
    const { ledger, plan, tally } = this.options;
    let counted = false;
    let tooOld = false;
    let refused = false;
    for (let index = 0; index < plan.targets.length; index++) {
      const target = plan.targets[index];
      const outcome = this.outcomes[index][row];
      if (outcome >= REFUSED) {
        refused = true;
        this.reject(row, target.name, ledger.engine.refusal(target.index, outcome).message);
      } else if (outcome !== NOT_TAKEN) {
        counted = true;
        tooOld ||= outcome === TOO_OLD;
        this.sender.newest = Math.max(this.sender.newest, this.events[index].cells[row * cellsPerEvent(target)]);
      }
    }
    if (counted) {
      this.firstCounted ??= recordText(this.batch, row);
      tally.counted++;
      this.sender.events++;
    } else if (refused) this.refused++;
    else tally.notTaken++;
    this.lastWasUnusable = refused && !counted;
    if (tooOld) tally.tooOld++;
    if (refused) tally.rejected++;
  }

  private reject(row: number, stream: string | null, reason: string): void {
    const { ledger, tally, source, input } = this.options;
    const line = this.batch.rows.lines[row];
    const text = recordText(this.batch, row);
    ledger.reject({ source, line, stream, reason, input: text });
    tally.explain(input, line, reason, text);
  }
}
