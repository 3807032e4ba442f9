import { declinedFor, NOT_TAKEN, REFUSED, REPEAT, TOO_OLD } from '../../compiler/emit-js/contract.ts';
import type { Events } from '../engine/events.ts';
import { Failure } from '../errors.ts';
import { recordText, unpacker, type Batch } from '../input/batch.ts';
import { cellsPerEvent, type ReadPlan, type Target } from '../input/plan.ts';
import { Miner } from '../logs/miner.ts';
import { CONTINUES, streamTargets } from '../logs/plan.ts';
import { describeGap, expectedOf, type Ledger, type Sender } from './ledger.ts';
import type { Tally } from './tally.ts';

export interface IntakeOptions {
  readonly ledger: Ledger;
  readonly plan: ReadPlan;
  readonly tally: Tally;
  readonly source: string;
  readonly allowGaps: boolean;
  /** Hears of each record that is rejected, late or for a closed period. */
  readonly onRefused?: (line: number, stream: string | null, reason: string) => void;
}

/** Some rows of a batch, or of a sorted block. */
export interface Records {
  readonly from: number;
  readonly to: number;
  readonly events: readonly Events[];
  readonly faults: ReadonlyMap<number, string> | null;
  readonly newest: number;
  readonly batch?: Batch;
  lineOf(row: number): number;
  /** The input's name, for reports. */
  inputOf(row: number): string;
  textOf(row: number): string;
  onUnusable?(row: number): void;
}

export class Gap extends Failure {}

/** Applies records to the Engine, minding sequence numbers and keeping what is unusable. */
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
  /** Only a batch has sequence numbers. */
  private batch!: Batch;
  private given!: Records;
  private sender!: Sender;

  private readonly targets: readonly Target[];
  private readonly miner: Miner | undefined;

  constructor(private readonly options: IntakeOptions) {
    const { plan, ledger } = options;
    this.targets = streamTargets(plan);
    this.miner = plan.logs && new Miner(plan, ledger.templates);
  }

  get nothingUsable(): boolean {
    return this.unreadable + this.refused === this.records;
  }

  /** For the batches of one input. Throws a `Failure` at a gap, having applied everything before it. */
  take(batch: Batch, input: string, events = this.unpack(batch)): void {
    const { count, rows, faults, newest } = (this.batch = batch);
    if (count === 0) return;
    const textOf = (row: number): string => recordText(batch, row);
    this.apply({
      from: 0,
      to: count,
      events,
      faults,
      newest,
      batch,
      textOf,
      lineOf: (row) => rows.lines[row],
      inputOf: () => input,
    });
  }

  apply(records: Records): void {
    const { ledger, plan, source } = this.options;
    const { from, to } = (this.given = records);
    if (!(this.outcomes[0]?.length >= to)) this.outcomes = this.targets.map(() => new Uint16Array(2 * to));
    const sender = (this.sender = ledger.sender(source, plan.numbered));
    const seqs = plan.numbered ? this.batch.rows.seqs : undefined;
    this.records += to - from;
    ledger.dirty = true;
    try {
      this.applyAll(sender, seqs);
    } catch (error) {
      // Only at a gap is it known which events were applied.
      throw error instanceof Gap ? error : ledger.fail(error);
    }
  }

  private applyAll(sender: Sender, seqs: Float64Array | undefined): void {
    const { from, to, faults } = this.given;
    if (!faults && (!seqs || (this.batch.consecutive && seqs[from] === expectedOf(sender))))
      return this.applyRows(from, to);
    for (let row = from; row < to;) {
      const fault = faults?.get(row);
      if (fault !== undefined) this.takeUnreadable(row++, fault);
      else if (seqs && !this.admits(row)) row++;
      else {
        const first = row++;
        while (row < to && !faults?.has(row) && (!seqs || seqs[row] === seqs[row - 1] + 1)) row++;
        this.applyRows(first, row);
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
      throw new Gap(
        `line ${this.batch.rows.lines[row]}: ${describeGap(sender, seq)}; send them, or go on with --allow-gaps`,
      );
    }
    tally.missing += Math.max(0, missing);
    return true;
  }

  /** The number on an unreadable line is believed only where it is the one to expect. */
  private takeUnreadable(row: number, reason: string): void {
    const { ledger, tally, plan, source } = this.options;
    const { sender } = this;
    const seq = plan.numbered ? this.batch.rows.seqs[row] : NaN;
    if (plan.numbered && this.resending && seq <= sender.seq) return void tally.skipped++;
    if (plan.numbered && !this.mayBeCutOff(row)) {
      if (seq === expectedOf(sender)) sender.seq = seq;
      else this.unnumbered++;
    }
    this.lastWasUnusable = true;
    if (reason === CONTINUES) {
      this.records--;
      tally.continued++;
      return ledger.reject({
        source,
        line: this.given.lineOf(row),
        stream: null,
        reason,
        input: this.given.textOf(row),
      });
    }
    this.unreadable++;
    tally.rejected++;
    this.reject(row, null, reason);
  }

  private applyRows(from: number, to: number): void {
    const { ledger, plan, tally } = this.options;
    const { sender, given } = this;
    let unusual = 0;
    const events = this.miner?.complete(given, from, to) ?? given.events;
    this.targets.forEach(({ index }, target) => {
      unusual += ledger.engine.apply(index, events[target], from, to, this.outcomes[target]);
    });
    this.lastWasUnusable = false;
    this.unnumbered = 0;
    this.resending = false;
    if (unusual > 0 || to - from < given.to - given.from) {
      for (let row = from; row < to; row++) this.account(row);
    } else {
      this.firstCounted ??= given.textOf(from);
      tally.counted += to - from;
      sender.events += to - from;
      sender.newest = Math.max(sender.newest, given.newest);
    }
    if (!plan.numbered) return;
    const last = this.lastWasUnusable && this.mayBeCutOff(to - 1) ? to - 2 : to - 1;
    if (last >= from) sender.seq = this.batch.rows.seqs[last];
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
    let declined = false;
    let lacking = false;
    for (let index = 0; index < this.targets.length; index++) {
      const target = this.targets[index];
      const outcome = this.outcomes[index][row];
      if (outcome >= REFUSED) {
        const { field, message, isMissing } = ledger.engine.refusal(target.index, outcome);
        if (isMissing && plan.logs) {
          lacking = true;
          tally.lack(target.name, field);
        } else {
          refused = true;
          this.reject(row, target.name, message);
        }
      } else if (outcome >= REPEAT) {
        declined = true;
        const reason = declinedFor(outcome)!;
        tally.decline(target.name, reason);
        if (reason !== 'repeat') this.options.onRefused?.(this.given.lineOf(row), target.name, reason);
      } else if (outcome !== NOT_TAKEN) {
        counted = true;
        tooOld ||= outcome === TOO_OLD;
        this.sender.newest = Math.max(this.sender.newest, this.given.events[index].cells[row * cellsPerEvent(target)]);
      }
    }
    if (counted) {
      this.firstCounted ??= this.given.textOf(row);
      tally.counted++;
    }
    const taken = counted || declined;
    if (taken) this.sender.events++;
    else if (refused) this.refused++;
    else if (!lacking) tally.notTaken++;
    this.lastWasUnusable = refused && !taken;
    if (this.lastWasUnusable) this.given.onUnusable?.(row);
    if (tooOld) tally.tooOld++;
    if (refused) tally.rejected++;
  }

  private reject(row: number, stream: string | null, reason: string): void {
    const { ledger, tally, source } = this.options;
    const line = this.given.lineOf(row);
    const text = this.given.textOf(row);
    ledger.reject({ source, line, stream, reason, input: text });
    tally.explain(this.given.inputOf(row), line, reason, text);
    this.options.onRefused?.(line, stream, reason);
  }
}
