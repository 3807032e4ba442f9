import { UsageError } from '../../errors.ts';
import { migrate } from '../../library/migrate.ts';
import { type Change, WouldLose } from '../../migrate/migrate.ts';
import type { MigrateArguments } from '../commands/migrate.ts';
import { printLines } from '../output/print.ts';
import { readPolicy } from '../policy-file.ts';
import { withProgress } from '../progress.ts';
import { counted, note, printable } from '../terminal.ts';

/** Longer subjects do not push the other lines' details to the right. */
const WIDEST_SUBJECT = 32;

function printPlan(changes: readonly Change[]): Promise<void> {
  const width = Math.max(...changes.map(({ subject }) => Math.min(subject.length, WIDEST_SUBJECT)));
  const lineOf = ({ action, subject, detail, loses }: Change): string =>
    printable(`${loses ? '!' : ' '} ${action.padEnd(6)}  ${subject.padEnd(width)}  ${detail}`);
  return printLines(changes.map(lineOf));
}

const lossesIn = (changes: readonly Change[]): string | undefined => {
  const { length } = changes.filter(({ loses }) => loses);
  return length > 0 ? `${counted(length, 'change')} marked ! would lose what the file has` : undefined;
};

export async function run({ file, policy, 'dry-run': dryRun, drop }: MigrateArguments): Promise<void> {
  const options = { policy: readPolicy(policy), dryRun, drop };
  const { changes, skipped } = await withProgress((progress) => migrate(file, options, progress)).catch(
    async (error: unknown) => {
      if (!(error instanceof WouldLose)) throw error;
      await printPlan(error.changes);
      throw new UsageError(`${file}: nothing was changed, since ${lossesIn(error.changes)}; --drop allows that`);
    },
  );
  if (changes.length > 0) await printPlan(changes);
  for (const { reason, events } of skipped)
    note(printable(`${counted(events, 'raw event')} could not be used to fill what is new: ${reason}`));
  const losses = drop ? undefined : lossesIn(changes);
  if (changes.length === 0) note(`${file}: the policy makes no difference to what the file counts or keeps`);
  else if (!dryRun) note(`${file}: migrated, with ${counted(changes.length, 'change')}`);
  else note(`${file}: this was a dry run${losses ? `; ${losses}, which needs --drop` : ''}`);
}
