import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { CLI } from '../cli/support/cli.ts';

const running = new Set<ChildProcess>();
afterEach(() => running.forEach((child) => child.kill('SIGKILL')));

/** Runs `precomputing serve` on a free port of loopback, until the test ends. */
export async function startServer(cwd: string, ...words: string[]) {
  const child = spawn(process.execPath, [CLI, 'serve', '--addr', '127.0.0.1:0', ...words], { cwd });
  running.add(child);
  const stderr = text(child.stderr);
  // Its readers share its stderr, so that ends only when they have ended too.
  const ended = Promise.all([once(child, 'exit'), stderr]).then(([[status], stderr]) => {
    running.delete(child);
    return { status, stderr };
  });
  const [line] = await Promise.race([once(child.stdout, 'data'), ended.then(({ stderr }) => [stderr])]);
  const url = /^listening on (\S+)/.exec(String(line))?.[1];
  if (!url) throw new Error(String(line));
  return { url, ended, stop: (signal: NodeJS.Signals = 'SIGTERM') => (child.kill(signal), ended) };
}
