import { parse } from 'node:path';
import { isatty } from 'node:tty';
import { StoreFailure, UsageError } from '../../errors.ts';
import type { Feed } from '../../load/feed.ts';
import { load } from '../../load/load.ts';
import { Tally } from '../../load/tally.ts';
import type { PutArguments } from '../commands/put.ts';
import { interruptibly } from '../interruption.ts';
import { splitColumns } from '../options.ts';
import { splitPair } from '../pair.ts';
import { readPolicy } from '../policy-file.ts';
import { withProgress } from '../progress.ts';
import { note, printable, write } from '../terminal.ts';
import { report } from './put-report.ts';

const SOME_UNUSABLE = 3;

/** The load goes on if nobody listens. */
const say = (line: string): void => void write(`${line}\n`).catch(() => {});

export async function run(given: PutArguments, feed: Feed): Promise<void> {
  const file = fileOf(given);
  if (given['allow-gaps'] && !given.seq) throw new UsageError('--allow-gaps goes with --seq');
  const policy = given.policy === undefined ? undefined : readPolicy(given.policy);
  const tally = new Tally();
  let written = false;
  try {
    await interruptibly((signal) =>
      withProgress((progress) =>
        load({
          ...given,
          file,
          policy,
          feed,
          tally,
          inputs: given.input,
          format: given.lines ? 'lines' : given.format,
          allowGaps: given['allow-gaps'],
          columns: splitColumns(given.columns),
          set: given.set?.map((pair) => splitPair('--set', pair)),
          signal,
          progress,
          onReady(position) {
            say(`ready ${position}`);
            if (!given.input && isatty(0)) note('reading events from the terminal; end with Ctrl-D');
          },
          onCheckpoint(position) {
            written = true;
            say(`ok ${position}`);
          },
          onNote: (input, text) => note(printable(`${input}: ${text}`)),
        }),
      ),
    );
  } catch (error) {
    // The tally then has events that the file lacks.
    written &&= !(error instanceof StoreFailure);
    throw error;
  } finally {
    if (written) note(report(tally, file));
  }
  if (tally.rejected + tally.declined.late + tally.declined.closed > 0) process.exitCode ??= SOME_UNUSABLE;
}

function fileOf({ file, policy }: PutArguments): string {
  if (file === '') throw new UsageError("the file's name is empty");
  if (file !== undefined && /\.(csv|tsv|jsonl?|ndjson|gz|log|txt)$/i.test(file)) {
    throw new UsageError(`${file} is where the results would be written; to read events from it: --input ${file}`);
  }
  if (file !== undefined) return file;
  if (policy !== undefined) return `${parse(policy).name}.db`;
  throw new UsageError(
    'put needs a file, or a policy to make one from: put [--policy POLICY] [FILE] [--input PATH...]',
  );
}
