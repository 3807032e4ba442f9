// One input layer: the four commands read a file alike.
import { gzipSync } from 'node:zlib';
import { workspace } from '../cli/support/cli.ts';

const SELECT = 'SELECT k, site, sum(v) AS v FROM stream GROUP BY k, site';
const COMMANDS = {
  put: `precomputing put --policy p.precompute --input in FLAGS >&2; precomputing get p.db 'SELECT k, site, value AS v FROM total' --csv`,
  tailq: `tailq --csv '${SELECT} WINDOW ALL' in FLAGS`,
  query: `precomputing query --csv '${SELECT}' --table stream=in FLAGS`,
  table: `precomputing table create stream --input in FLAGS >&2 && precomputing query --csv '${SELECT}'`,
};

function run(command: string, content: string | Uint8Array, flags = '') {
  const { write, shell } = workspace();
  write('p.precompute', 'stream s { key k  key site  value v }  precompute total = sum(s.v) by k, site');
  write('in', content);
  return shell(`export NODE_OPTIONS=--max-old-space-size=256\n${command.replace('FLAGS', flags)}`);
}

describe.each(Object.entries(COMMANDS))('%s', (_, command) => {
  test('takes the same flags, on gzipped CSV', () => {
    const content = gzipSync(Buffer.from('1748768400;é;1.200,5\r\n1748768401;é;2\r\n', 'latin1'));
    const { stdout } = run(command, content, '--columns ts,k,v --set site=012 --encoding windows-1252');
    expect(stdout).toBe('k,site,v\né,012,1202.5\n');
  });

  const good = '{"ts":1748768400,"k":"a","site":"b","v":1}\n';
  const csv = 'ts,k,site,v\n1748768400,a,b,1\n';
  test.each([
    ['16 MiB', () => `${csv}1748768400,${'x'.repeat(17 << 20)},b,1\n`],
    ['16,384 cells', () => `${csv}${'"a",'.repeat(3 << 20)}\n`],
    ['256 levels', () => `${good}{"k":${'['.repeat(7 << 20)}${']'.repeat(7 << 20)}}\n`],
  ])('refuses a line past %s in a small heap', (limit, content) => {
    const { stderr } = run(command, content());
    expect(stderr).toMatch(new RegExp(`line [23]: .*limited to ${limit}`));
  });
});

test('a line of millions of numbers is read in a small heap', () => {
  const line = `{"k":"a","site":"b","v":1.5,"z":[${'1,'.repeat(7 << 20)}1]}\n`;
  expect(run(COMMANDS.query, line).stdout).toBe('k,site,v\na,b,1.5\n');
});

test('in a join, --columns must say which table it is for', () => {
  const { write, run } = workspace();
  write('a.csv', 'k,v\nx,1\n');
  write('b.csv', 'x,2\n');
  const sql = 'SELECT a.v, w FROM a JOIN b ON a.k = b.k';
  expect(run('query', sql, '--columns', 'k,w')).toMatchObject({ status: 2, stderr: expect.stringContaining('=k,w') });
  expect(run('query', sql, '--csv', '--columns', 'b=k,w').stdout).toBe('v,w\n1,2\n');
});

test('a large table is read on several threads, with quoted line ends and a late real', () => {
  const { write, run } = workspace();
  const rows = `${`a,1,${'x'.repeat(100)}\n`.repeat(9)}"p\nb,100,q\n",2,\n`.repeat(40_000);
  write('t.csv', `k,v,pad\n${rows}bad\na,0.5,\n`);
  const { stdout, stderr } = run('query', '--csv', 'SELECT count(*) AS n, sum(v) AS s, count(DISTINCT k) AS d FROM t');
  expect(stdout).toBe('n,s,d\n400001,440000.5,2\n');
  expect(stderr).toContain('line 480002: the line has too few cells');
});

test('a query says why it cannot read a time', () => {
  const { write, run } = workspace();
  const sql = 'SELECT count(*) FROM t WINDOW 1d';
  write('t.csv', 'ts,v\n01/02/2025,1\n');
  expect(run('query', sql).stderr).toContain('the date is ambiguous');
  write('t.csv', 'ts,v\n45809,1\n');
  expect(run('query', sql)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("spreadsheet's count of days"),
  });
});
