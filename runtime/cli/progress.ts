// One line on stderr that shows how long work is going. It appears only on a terminal, and gives way to all other output.
import { createRequire } from 'node:module';
import type * as CliProgress from 'cli-progress';
import type { Progress } from '../progress.ts';
import { beforeOutput, grouped, printable } from './terminal.ts';

/** A run that is over sooner shows no progress. */
export const SHORT_RUN_MS = 1000;

type Stage = Parameters<Progress['start']>;

function lineOf([, total, unit]: Stage): string {
  const amount = `{value}${total === undefined ? '' : ' of {total}'} ${unit === 'bytes' ? 'MB' : unit}`;
  return total === undefined ? `{label} ${amount}` : `{label} {bar} {percentage}%  ${amount}`;
}

function makeBar(stage: Stage): CliProgress.SingleBar {
  const { SingleBar, Presets } = createRequire(import.meta.url)('cli-progress') as typeof CliProgress;
  const amount = (value: number): string => grouped(Math.round(stage[2] === 'bytes' ? value / 1e6 : value));
  const formatValue: CliProgress.ValueFormatter = (value, _, type) =>
    type === 'percentage' ? String(value) : amount(value);
  return new SingleBar({ format: lineOf(stage), formatValue, barsize: 20, clearOnComplete: true }, Presets.shades_grey);
}

/** Runs `work`, which gets undefined unless stderr is a terminal. */
export async function withProgress<T>(work: (progress: Progress | undefined) => T | Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work(undefined);
  let stage: Stage | undefined;
  let bar: CliProgress.SingleBar | undefined;
  const hide = (): void => {
    bar?.stop();
    bar = undefined;
  };
  beforeOutput.add(hide);
  try {
    return await work({
      start(...next) {
        hide();
        stage = next;
      },
      update(done) {
        if (bar) bar.update(done);
        else if (stage && performance.now() > SHORT_RUN_MS)
          (bar = makeBar(stage)).start(stage[1] ?? 0, done, { label: printable(stage[0]) });
      },
    });
  } finally {
    beforeOutput.delete(hide);
    hide();
  }
}
