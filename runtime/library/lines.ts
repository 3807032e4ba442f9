import type { Policy } from '../../compiler/policy.ts';
import { UsageError } from '../errors.ts';
import { toSeq } from '../input/builder.ts';
import { planReading } from '../input/plan.ts';
import { ResidentReader } from '../input/resident.ts';
import { Intake } from '../load/intake.ts';
import type { Ledger } from '../load/ledger.ts';
import { Tally, type Lack } from '../load/tally.ts';
import { LogLines } from '../logs/lines.ts';

export interface LinesOptions {
  /** The sender's name. */
  readonly source?: string;
  /** The sender's number for the first line. Each further line has the next. */
  readonly seq?: number | bigint;
  readonly allowGaps?: boolean;
  /** Feeds only this stream. */
  readonly stream?: string;
  /** Values for fields that a line lacks. */
  readonly set?: Readonly<Record<string, string | number>>;
  /** The field with the time, or `arrival` for the wall clock. */
  readonly time?: string;
}

/** What became of some log lines. */
export interface LinesReport {
  /** Counted by at least one stream. */
  readonly counted: number;
  /** Passed no stream's `where`. */
  readonly notTaken: number;
  /** Their numbers had been applied before. */
  readonly skipped: number;
  /** Further lines, as of a stack trace, that came apart from their entry. They are kept in `_precomputing_rejects`. */
  readonly continued: number;
  readonly lacking: readonly Lack[];
  /** Unreadable or refused, and kept in `_precomputing_rejects`. */
  readonly rejected: number;
  /** The first few reasons for those, each with its first lines' places from 1. */
  readonly causes: readonly { readonly reason: string; readonly count: number; readonly lines: readonly number[] }[];
}

const ENCODER = new TextEncoder();

/** Takes log lines that are in memory the way that `put` takes those of a file, for one sender and one set of options. */
export class LineInlet {
  private readonly reader: ResidentReader;
  private readonly setting;
  private readonly intake: Intake;

  constructor(policy: Policy, ledger: Ledger, source: string, { seq, allowGaps, stream, set, time }: LinesOptions) {
    const presets = Object.entries(set ?? {}).map(([name, value]) => [name, String(value)] as const);
    const plan = planReading(policy, { format: 'lines', seq: seq !== undefined, stream, time, set: presets });
    this.reader = new ResidentReader(plan, (reading) => new LogLines(reading, plan.logs!));
    this.setting = { ledger, plan, source, allowGaps: allowGaps ?? false, tally: new Tally() };
    this.intake = new Intake(this.setting);
  }

  /** `onBatch` hears how many lines have been applied, and may make a checkpoint. */
  put(text: string, seq: LinesOptions['seq'], onBatch: (count: number) => void): LinesReport {
    const tally = (this.setting.tally = new Tally());
    const bytes = ENCODER.encode(seq === undefined ? text : numbered(text, seq));
    this.reader.read(bytes, { offset: 0, line: 1 }, (batch, events) => {
      try {
        this.intake.take(batch, 'lines', events);
      } finally {
        onBatch(batch.count);
      }
    });
    const { counted, notTaken, skipped, continued, lacking, rejected } = tally;
    const causes = tally.causes.map(({ reason, count, lines }) => ({ reason, count, lines }));
    return { counted, notTaken, skipped, continued, lacking, rejected, causes };
  }
}

function numbered(text: string, seq: number | bigint): string {
  const first = toSeq(seq);
  if (Number.isNaN(first)) throw new UsageError(`seq must be a whole number from 0 to ${Number.MAX_SAFE_INTEGER}`);
  const lines = text.replace(/(\r\n?|\n)$/, '').split(/\r\n?|\n/);
  return lines.map((line, index) => `${first + index} ${line}\n`).join('');
}
