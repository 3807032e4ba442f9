// Runs a page's blocks.
//
//   any block with title="NAME"   is saved as that file
//   precompute                    must compile, or with the flag `fails` must not
//   console                       each `$ ` command must print what follows it (stdout and stderr) and succeed,
//                                 unless the next command is `echo $?` or the block has the flag `fails`
//   js                            runs as a module, and must print its `// => ` comments if it has any
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { compile } from '../../compiler/index.ts';
import { CLI, PROJECT, TAILQ, scratchFolder } from '../cli/support/cli.ts';
import { matchesShown, tidy, transcript, type Block } from './markdown.ts';

export const sqlite3 = process.env.SQLITE_OLD || 'sqlite3';

/** Its examples need a server, so a system test runs them. */
export const SERVED_PAGE = 'docs/http.md';

export function sandbox() {
  const folder = scratchFolder();
  for (const name of ['policies', 'examples']) cpSync(join(PROJECT, name), join(folder, name), { recursive: true });
  for (const name of ['.bin', 'node_modules']) mkdirSync(join(folder, name));
  symlinkSync(PROJECT, join(folder, 'node_modules/precomputing'));
  symlinkSync(join(PROJECT, 'node_modules/better-sqlite3'), join(folder, 'node_modules/better-sqlite3'));
  symlinkSync(CLI, join(folder, '.bin/precomputing'));
  symlinkSync(TAILQ, join(folder, '.bin/tailq'));
  if (process.env.SQLITE_OLD) symlinkSync(sqlite3, join(folder, '.bin/sqlite3'));
  return folder;
}

function shell(folder: string, script: string) {
  const PATH = [join(folder, '.bin'), dirname(process.execPath), process.env.PATH].join(delimiter);
  const options = { cwd: folder, env: { ...process.env, PATH }, encoding: 'utf8', timeout: 100_000 } as const;
  const { status, stdout } = spawnSync('sh', ['-c', `exec 2>&1\n${script}`], options);
  return { status, output: stdout };
}

function expectOutput(place: string, shown: string, actual: string) {
  if (!matchesShown(shown, actual)) expect(`${place}\n${tidy(actual)}`).toBe(`${place}\n${tidy(shown)}`);
}

function runConsole(folder: string, place: string, { text, flags }: Block) {
  const steps = transcript(text);
  let lastStatus = 0;
  for (const [index, { command, output }] of steps.entries()) {
    const ran = shell(folder, `(exit ${lastStatus})\n${command}`);
    expectOutput(`${place} $ ${command}`, output, ran.output);
    const mayFail = flags.includes('fails') || steps[index + 1]?.command === 'echo $?';
    if (!mayFail) expect({ place, command, status: ran.status }).toEqual({ place, command, status: 0 });
    lastStatus = ran.status ?? 1;
  }
}

function runModule(folder: string, place: string, { text }: Block) {
  writeFileSync(join(folder, 'example.mjs'), text);
  const { status, output } = shell(folder, 'node example.mjs');
  expect({ place, status, output }).toEqual({ place, status: 0, output });
  const shown = [...text.matchAll(/\/\/ => ?(.*)/g)].map((match) => match[1]);
  if (shown.length > 0) expectOutput(place, shown.join('\n'), output);
}

export function runBlock(folder: string, page: string, block: Block) {
  const place = `${page}:${block.line}`;
  if (block.title) writeFileSync(join(folder, block.title), block.text);
  if (block.language === 'console') runConsole(folder, place, block);
  if (block.language === 'js' && !block.title) runModule(folder, place, block);
  if (block.language !== 'precompute') return;
  if (block.flags.includes('fails')) expect(() => compile(block.text)).toThrow();
  else compile(block.text, { file: place });
}
