import type { Declined } from '../../compiler/ir/program.ts';
import type { Revision } from '../engine/running-stream.ts';
import { Failure } from '../errors.ts';
import { excerpt } from '../input/faults.ts';

/** An input that starts with so many useless records is given up. */
export const HOPELESS_RECORDS = 1000;

const CAUSES_LISTED = 20;
const LINES_LISTED = 5;

/** The rejected records of one input that share a reason. */
export interface Cause {
  readonly input: string;
  readonly reason: string;
  count: number;
  /** The first few. */
  readonly lines: number[];
  readonly example: string;
}

/** The log lines that passed a stream's `where` and lacked one of its fields. */
export interface Lack {
  readonly stream: string;
  readonly field: string;
  count: number;
}

/** What became of a load's records. Its size does not grow with theirs. */
export class Tally {
  /** Counted by at least one stream. */
  counted = 0;
  /** Counted in the answers, but too old for every rollup. */
  tooOld = 0;
  /** Passed no stream's `where`. */
  notTaken = 0;
  /** Their numbers had been applied before. */
  skipped = 0;
  /** Numbers that never came, with gaps allowed. */
  missing = 0;
  /** Unreadable, or refused by a stream. */
  rejected = 0;
  /** Usable, but not counted by an exact stream. */
  readonly declined: Record<Declined, number> = { repeat: 0, late: 0, closed: 0 };
  /** The streams that declined a late or closed one. */
  readonly decliners = new Set<string>();
  readonly causes: Cause[] = [];
  /** Log lines that belong to the entry before them, but came apart from it. */
  continued = 0;
  readonly lacking: Lack[] = [];

  lack(stream: string, field: string): void {
    const known = this.lacking.find((lack) => lack.stream === stream && lack.field === field);
    if (known) known.count++;
    else this.lacking.push({ stream, field, count: 1 });
  }

  decline(stream: string, reason: Declined, count = 1): void {
    this.declined[reason] += count;
    if (reason !== 'repeat' && count > 0) this.decliners.add(stream);
  }

  revise({ stream, reason, count }: Revision): void {
    this.decline(stream, reason, count);
    this.counted -= count;
  }

  explain(input: string, line: number, reason: string, text: string): void {
    const known = this.causes.find((cause) => cause.reason === reason && cause.input === input);
    if (known) {
      known.count++;
      if (known.lines.length < LINES_LISTED) known.lines.push(line);
    } else if (this.causes.length < CAUSES_LISTED) {
      this.causes.push({ input, reason, count: 1, lines: [line], example: excerpt(text) });
    }
  }

  /** The failure of an input of which nothing can be used, with the first cause. */
  hopeless(input: string, verdict: string): Failure {
    const { lines, reason, example } = this.causes.find((cause) => cause.input === input) ?? this.causes[0];
    return new Failure(`${verdict}\n  line ${lines[0]}: ${reason}\n    ${example}`);
  }
}
