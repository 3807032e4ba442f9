// docs/commands.md is the commands' own help. `UPDATE_DOCS=1 npm test` writes it again.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT, TAILQ, workspace } from '../cli/support/cli.ts';

const PAGE = join(PROJECT, 'docs/commands.md');
const { run } = workspace();

function help({ status, stdout, stderr }: ReturnType<typeof run>) {
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toContain('Examples:');
  // The build measures the help's text by its length.
  expect(stdout).toMatch(/^[ -~\n]+$/);
  return `\`\`\`text\n${stdout.replace(/ +$/gm, '').trimEnd()}\n\`\`\`\n`;
}

test('docs/commands.md is what --help prints', () => {
  const overview = help(run('--help'));
  const listed = /Commands:\n([^]*?)\n\n/.exec(overview)![1];
  const names = [...listed.matchAll(/^ {2}precomputing (\w+)/gm)].map((match) => match[1]);
  const page = [
    '# Commands\n',
    'This page is generated from `--help`. Data goes to stdout and notes go to stderr.\n',
    overview,
    ...names.map((name) => `## ${name}\n\n${help(run(name, '--help'))}`),
    `## tailq\n\n${help(workspace(TAILQ).run('--help'))}`,
  ].join('\n');
  if (process.env.UPDATE_DOCS) writeFileSync(PAGE, page);
  expect(readFileSync(PAGE, 'utf8')).toBe(page);
});
