// Runs the examples of every page, in order, in a folder that holds copies of policies/ and examples/.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PROJECT } from '../cli/support/cli.ts';
import { fencedBlocks, matchesShown } from './markdown.ts';
import { runBlock, sandbox, SERVED_PAGE, sqlite3 } from './run.ts';

const pages = [
  'README.md',
  ...readdirSync(join(PROJECT, 'docs')).map((name) => `docs/${name}`),
  ...readdirSync(join(PROJECT, 'examples')).map((name) => `examples/${name}/README.md`),
].filter((page) => page.endsWith('.md') && existsSync(join(PROJECT, page)));

const hasSqlite3 = spawnSync(sqlite3, [':memory:', 'SELECT sqrt(4)']).status === 0;

for (const page of pages) {
  const markdown = readFileSync(join(PROJECT, page), 'utf8');
  const blocks = fencedBlocks(markdown);
  const skipped = !hasSqlite3 && blocks.some(({ language, text }) => language === 'console' && /\bsqlite3 /.test(text));

  if (page !== SERVED_PAGE && blocks.some(({ language }) => ['console', 'js', 'precompute'].includes(language))) {
    const title = `the examples in ${page} work${skipped ? ' (skipped: no sqlite3 with math functions on PATH)' : ''}`;
    (skipped ? test.skip : test)(title, () => {
      const folder = sandbox();
      for (const block of blocks) runBlock(folder, page, block);
    });
  }

  const links = [...markdown.matchAll(/\]\((?!\w+:|#)([^)#\s]+)/g)].map((match) => match[1]);
  if (links.length > 0) {
    test(`the links in ${page} lead to files`, () => {
      expect(links.filter((link) => !existsSync(join(PROJECT, dirname(page), link)))).toEqual([]);
    });
  }
}

test.each([
  ['a\nb', 'a\nb\n', true],
  ['a\nb', 'a\nc\n', false],
  ['a', 'a\nb\n', false],
  ['', 'a\n', false],
  ['a\n...\nd', 'a\nb\nc\nd\n', true],
  ['took ... s', 'took 1.5 s\n', true],
  ['took ... s', 'took 1\n5 s\n', false],
  ['1.5', '105\n', false],
])('shown output %j against %j matches: %s', (shown, actual, matches) => {
  expect(matchesShown(shown, actual)).toBe(matches);
});
