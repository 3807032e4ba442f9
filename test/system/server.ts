import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { CLI } from '../cli/support/cli.ts';

const running = new Set<ChildProcess>();
afterEach(() => running.forEach((child) => child.kill('SIGKILL')));

export const startServer = (cwd: string, ...words: string[]) =>
  startListening(cwd, ['serve', ...words], /^listening on (\S+)/);

/** Runs a command on a free port of loopback, until the test ends. `ready` finds the address in what it prints. */
export async function startListening(cwd: string, [command, ...words]: string[], ready: RegExp) {
  const env = { ...process.env, TMPDIR: cwd };
  const child = spawn(process.execPath, [CLI, command, '--addr', '127.0.0.1:0', ...words], { cwd, env });
  running.add(child);
  const stderr = text(child.stderr);
  // Its readers share its stderr, so that ends only when they have ended too.
  const ended = Promise.all([once(child, 'exit'), stderr]).then(([[status], stderr]) => {
    running.delete(child);
    return { status, stderr };
  });
  const [line] = await Promise.race([once(child.stdout, 'data'), ended.then(({ stderr }) => [stderr])]);
  const url = ready.exec(String(line))?.[1];
  if (!url) throw new Error(String(line));
  return { url, ended, stop: (signal: NodeJS.Signals = 'SIGTERM') => (child.kill(signal), ended) };
}
