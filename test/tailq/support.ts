import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { TAILQ, workspace } from '../cli/support/cli.ts';

/** A time on 2025-06-01. */
export const at = (time: string) => `2025-06-01T${time}Z`;

export const jsonl = (...events: object[]) => events.map((event) => `${JSON.stringify(event)}\n`).join('');

/** Events written as `09:00:10,7`: a time and `v`. */
export const readings = (...events: string[]) =>
  jsonl(...events.map((event) => event.split(',')).map(([time, v]) => ({ ts: at(time), v: Number(v) })));

export const text = (...lines: string[]) => lines.map((line) => `${line}\n`).join('');

const running: ChildProcess[] = [];
afterEach(() => {
  for (const child of running.splice(0)) child.kill('SIGKILL');
});

export async function until(isTrue: () => boolean, describe: () => string) {
  for (const deadline = Date.now() + 30_000; !isTrue(); await setTimeout(10)) {
    if (Date.now() > deadline) throw new Error(`still waiting, with ${describe()}`);
  }
}

export function tailqWorkspace() {
  const space = workspace(TAILQ);

  function watch(command: string, args: string[]) {
    const child = spawn(command, args, { cwd: space.folder });
    running.push(child);
    child.stdin.on('error', () => {});
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const)
      child[name].setEncoding('utf8').on('data', (more) => (output[name] += more));
    const ended = once(child, 'close').then(([status]) => ({ status, ...output }));
    const waitFor = (name: keyof typeof output) => (wanted: string) =>
      until(
        () => output[name].includes(wanted),
        () => JSON.stringify({ wanted, ...output }),
      );
    return {
      child,
      output,
      ended,
      send: (input: string) => child.stdin.write(input),
      prints: waitFor('stdout'),
      notes: waitFor('stderr'),
      end: () => (child.stdin.end(), ended),
      stop: (signal: NodeJS.Signals = 'SIGINT') => (child.kill(signal), ended),
    };
  }

  /** Starts a tailq whose stdin stays open. */
  const start = (...args: string[]) => watch(process.execPath, [TAILQ, ...args]);
  return { ...space, watch, start };
}
