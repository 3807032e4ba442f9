import { counted, printable } from '../terminal.ts';
import type { Tally } from '../../load/tally.ts';
import { describeCauses } from '../causes.ts';

/** What a load did, for a terminal. */
export function report(tally: Tally, file: string): string {
  const { skipped, missing, notTaken, tooOld, rejected } = tally;
  const were = (count: number): string => `${counted(count, 'event')} ${count === 1 ? 'was' : 'were'}`;
  const lines = [`counted ${counted(tally.counted, 'event')} in ${file}`];
  const { repeat, late, closed } = tally.declined;
  const kept = `kept in ${[...tally.decliners].map((stream) => `${stream}_refused_event`).join(', ')}`;
  if (repeat > 0) lines.push(`${were(repeat)} not counted again, as the id had been counted before`);
  if (late > 0) lines.push(`${were(late)} refused as late, and ${kept}`);
  if (closed > 0) lines.push(`${were(closed)} refused for a closed period, and ${kept}`);
  if (tooOld > 0) lines.push(`${were(tooOld)} too old for every rollup, and counted only in the answers`);
  if (notTaken > 0) lines.push(`${were(notTaken)} not taken by any stream's "where"`);
  for (const { stream, field, count } of tally.lacking)
    lines.push(
      `${counted(count, 'line')} had no "${field}", so the stream ${stream} did not count ${count === 1 ? 'it' : 'them'}`,
    );
  if (tally.continued > 0)
    lines.push(
      `kept ${counted(tally.continued, 'further line')} of multi-line entries, such as stack traces, in _precomputing_rejects`,
    );
  if (skipped > 0) {
    lines.push(`${were(skipped)} skipped as already applied; a sender that starts again from 1 needs a new --source`);
  }
  if (missing > 0) lines.push(`${were(missing)} missing from the sequence`);
  if (rejected > 0) {
    lines.push(
      `${counted(rejected, 'line')} could not be used, and ${rejected === 1 ? 'is' : 'are'} kept in _precomputing_rejects:`,
    );
    lines.push(...describeCauses(tally));
  }
  return lines.map(printable).join('\n');
}
