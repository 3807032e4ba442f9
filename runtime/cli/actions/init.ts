import { isatty } from 'node:tty';
import { UsageError } from '../../errors.ts';
import { init, SAMPLE_BYTES } from '../../init/init.ts';
import { STDIN } from '../../load/inputs.ts';
import type { InitArguments } from '../commands/init.ts';
import { counted, note, printable, write } from '../terminal.ts';

const CAUSES_LISTED = 3;

export async function run(given: InitArguments): Promise<void> {
  if (!given.sample && isatty(0)) throw new UsageError('init needs a sample: name a file, or pipe some events in');
  const columns = given.columns?.split(',').map((name) => name.trim());
  const { policy, reading, tally, isCut } = await init(given.sample || STDIN, {
    ...given,
    columns,
    timeFormat: given['time-format'],
  });
  await write(policy);
  note(
    `this policy counts ${counted(tally.counted, 'event')} of the sample${isCut ? `'s first ${SAMPLE_BYTES / 2 ** 20} MiB` : ''}`,
  );
  if (reading.time === 'arrival' && !given.time)
    note('found no time in the sample: load it with --time arrival, or name its field with --time and --time-format');
  if (tally.rejected > 0) note(`it cannot use ${counted(tally.rejected, 'line')}:`);
  for (const { lines, reason } of tally.causes.slice(0, CAUSES_LISTED))
    note(printable(`  line ${lines[0]}: ${reason}`));
}
