import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const COMMAND = fileURLToPath(new URL('../../dist/precomputing.cjs', import.meta.url));

/** Runs the built command in `folder` and gives what it printed. Throws unless it succeeds. */
export function precomputing(folder: string, words: string[], input = ''): string {
  const { status, stdout, stderr } = spawnSync(process.execPath, [COMMAND, ...words], {
    cwd: folder,
    input,
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(`precomputing ${words.join(' ')} ended with ${status}:\n${stderr}`);
  return stdout;
}
