// Text that would end a literal, a name or a comment in SQL or JavaScript, as every kind of text that a user writes.
import { compile } from '../../compiler/index.ts';
import { rows, RUNTIMES } from '../sql/file.ts';
import { TAILQ, workspace } from './support/cli.ts';

const TEXTS = [
  `a'b"c`,
  'a\\',
  '*/ x /*',
  '-- x',
  '${x}',
  '$0 #1 ?0 $& $$',
  `'); DROP TABLE m; --`,
  'a\u2028b',
  '__proto__',
];
const ESCAPE = '\x1b[2J';

const literal = (text: string) => `'${text.replaceAll("'", "''")}'`;
const name = (text: string) => `\`${text}\``;

describe.each(RUNTIMES)('%s', (_, load) => {
  test.each([...TEXTS, 'a`b', ESCAPE])('%j as a literal and as data', (text) => {
    const policy = `stream m { key k  key tag = k || ${literal(text)} }
      precompute n = count(m) where k = ${literal(text)} by tag`;
    const file = load(policy, [
      [1, text],
      [2, `${text} `],
    ]);
    expect(rows(file, 'SELECT tag, value FROM n')).toEqual([[text + text, 1]]);
  });

  test.each(TEXTS)('%j as a name and in a comment', (text) => {
    const policy = `stream m { value ${name(text)} # ${text}\n raw keep forever  rollup 1m keep forever }
      precompute total = sum(m.${name(text)})`;
    expect(
      rows(
        load(policy, [
          [1, 2],
          [2, 3],
        ]),
        'SELECT value FROM total',
      ),
    ).toEqual([[5]]);
  });
});

test('as paths in JSON, for which a scanner is generated', () => {
  const line = JSON.stringify({ ts: 1, ...Object.fromEntries(TEXTS.map((text, index) => [text, index])) });
  const sums = TEXTS.map((text, index) => `sum(${name(text)}) AS s${index}`);
  const { stdout } = workspace(TAILQ).feed(`${line}\n`.repeat(5000), '--csv', `SELECT ${sums} FROM stream WINDOW ALL`);
  expect(stdout.split('\n')[1]).toBe(TEXTS.map((_, index) => 5000 * index).join());
});

test('no command passes a control character on to its reader', () => {
  const { write, run } = workspace();
  const policy = `# ${ESCAPE}\nstream m where k <> ${literal(ESCAPE)} { key k  rollup 1m keep forever }  precompute n = count(m) by k`;
  write('m.precompute', policy);
  write('bad.precompute', `stream ${ESCAPE}`);
  write(`${ESCAPE}.csv`, `ts,k\n1,a${ESCAPE}\n${ESCAPE},b\n`);
  write('header.csv', `ts,${ESCAPE}\n1,a\n`);
  const outputs = [
    ['put', '--policy', 'm.precompute', '--source', ESCAPE, '--input', `${ESCAPE}.csv`],
    ['put', 'm.db', '--input', 'header.csv'],
    ['compile', 'bad.precompute'],
    ['get', 'm.db', 'n'],
    ['get', 'm.db', ESCAPE],
    ['stats', 'm.db'],
    ['inspect', 'm.db'],
    ['query', 'SELECT * FROM header'],
  ].map((words) => Object.values(run(...words)).join());
  expect(outputs.filter((output) => output.includes('\x1b') || !output.includes('[2J'))).toEqual([]);
});

test('a policy or query past 1 MiB is refused by its size in bytes', async () => {
  const { Stream } = await import('../../runtime/index.ts');
  const long = literal('é'.repeat(2 ** 19));
  expect(() => compile(`stream m where k = ${long} { key k }`)).toThrow('1 MiB');
  expect(() => new Stream().query(`SELECT count(*) FROM stream WHERE k = ${long}`)).toThrow('1 MiB');
});
