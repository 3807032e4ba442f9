import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Database from 'better-sqlite3';
import { compile } from '../../../compiler/index.ts';

export const PROJECT = fileURLToPath(new URL('../../..', import.meta.url));
export const CLI = join(PROJECT, 'dist/precomputing.cjs');
export const TAILQ = join(PROJECT, 'dist/tailq.cjs');

const folders: string[] = [];
afterAll(() => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** An empty folder that is removed when the test file ends. */
export function scratchFolder() {
  folders.push(mkdtempSync(join(tmpdir(), 'precomputing-test-')));
  return folders.at(-1)!;
}

/** A folder to run a built command in. */
export function workspace(program = CLI) {
  const folder = scratchFolder();
  const path = (name: string) => join(folder, name);

  function spawn(command: string, args: string[], input?: string) {
    const env = { ...process.env, CLI, TAILQ, NODE: process.execPath, TMPDIR: folder };
    const ended = spawnSync(command, args, { cwd: folder, env, input, encoding: 'utf8', maxBuffer: 2 ** 28 });
    return { status: ended.status, stdout: ended.stdout, stderr: ended.stderr };
  }

  function sql(name: string, statements: string) {
    const database = new Database(path(name));
    try {
      database.exec(statements);
    } finally {
      database.close();
    }
  }

  return {
    folder,
    path,
    sql,
    write: (name: string, content: string | Uint8Array) => writeFileSync(path(name), content),
    run: (...args: string[]) => spawn(process.execPath, [program, ...args]),
    feed: (input: string, ...args: string[]) => spawn(process.execPath, [program, ...args], input),
    shell: (script: string) =>
      spawn('sh', ['-c', `precomputing() { "$NODE" "$CLI" "$@"; }\ntailq() { "$NODE" "$TAILQ" "$@"; }\n${script}`]),
    /** Makes a file through the policy's triggers. */
    create: (name: string, policy: string, statements = '') => sql(name, `${compile(policy).sql}\n${statements}`),
  };
}
