import { Tally } from '../../load/tally.ts';
import { asParameters, type Reply } from '../refusal.ts';
import type { Counters } from './writer.ts';

export const MAX_REASONS = 1000;

/** What became of one request's events. */
export class Receipt {
  readonly tally = new Tally();
  readonly notes: string[] = [];
  committed = 0;
  gap: { readonly error: string; readonly expected: number } | undefined;
  private readonly reasons: { line: number; stream: string | null; reason: string }[] = [];

  readonly refuse = (line: number, stream: string | null, reason: string): void => {
    if (this.reasons.length < MAX_REASONS) this.reasons.push({ line, stream, reason: asParameters(reason) });
  };

  private get outcomes(): Counters['events'] {
    const { counted, skipped, rejected, declined, notTaken } = this.tally;
    return {
      applied: counted,
      skipped,
      refused: rejected + declined.late + declined.closed,
      repeats: declined.repeat,
      not_taken: notTaken,
    };
  }

  addTo({ events }: Counters): void {
    const { outcomes } = this;
    for (const name in outcomes) events[name as keyof typeof events] += outcomes[name as keyof typeof events];
  }

  reply(): Reply {
    const { tally, gap, committed, reasons, notes } = this;
    const { applied, skipped, refused, repeats, not_taken } = this.outcomes;
    const body = JSON.stringify({
      error: gap && asParameters(gap.error),
      expected: gap?.expected,
      applied,
      skipped,
      refused,
      committed,
      repeats: repeats || undefined,
      not_taken: not_taken || undefined,
      too_old: tally.tooOld || undefined,
      missing: tally.missing || undefined,
      continued: tally.continued || undefined,
      lacking: tally.lacking.length > 0 ? tally.lacking : undefined,
      reasons: reasons.length > 0 ? reasons : undefined,
      notes: notes.length > 0 ? notes.map(asParameters) : undefined,
    });
    return { status: gap ? 409 : 200, body };
  }
}
