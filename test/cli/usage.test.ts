import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT, workspace } from './support/cli.ts';

const { run, write, sql, shell, create } = workspace();
write('m.precompute', 'stream m { value v  raw keep 5m }');
create('m.db', 'stream m { value v }');

test('--version prints the version of the package', () => {
  const { version } = JSON.parse(readFileSync(join(PROJECT, 'package.json'), 'utf8'));
  expect(run('--version')).toEqual({ status: 0, stdout: `${version}\n`, stderr: '' });
});

test.each([
  [[], 'name a command: init, compile, put, get'],
  [['complie', 'm.precompute'], 'unknown command "complie"; did you mean "compile"?'],
  [['frobnicate'], 'unknown command "frobnicate"; choose from init, compile, put'],
  [['compile', 'm.precompute', '--distil'], 'unknown option --distil; did you mean --distill?'],
  [['put', '--polcy', 'm.precompute'], 'unknown option --polcy; did you mean --policy?'],
  [['get', '--jsno', 'm.db', 'm'], 'unknown option --jsno; did you mean --json?'],
  [['get', 'm.db', 'm', '-csv'], 'unknown option -csv; did you mean --csv?'],
  [['get', 'm.db'], 'get needs its <what> argument'],
  [['get', 'm.db', 'SELECT', 'n'], 'too many arguments: n; put quotes around'],
  [['get', 'm.db', 'm', '--csv', '--json'], 'give --csv or --json, not both'],
  [['--json', 'get', 'm.db', 'm'], 'put the command before its options'],
  [['compile', '--policy', 'm.precompute'], 'compile takes its <policy> without --policy'],
  [['stats', 'm.db', '--file', 'other.db'], 'stats takes its <file> without --file'],
  [['stats', 'm.db', '--', 'other.db'], 'too many arguments: other.db'],
  [['stats', ''], 'the <file> argument is empty'],
  [['put', 'm.db', '--sync', 'off'], '--sync cannot be "off"; choose from "full", "normal"'],
  [['advance', 'm.db'], 'advance needs --to'],
  [['advance', 'm.db', '--to'], '--to needs a value'],
  [['advance', 'm.db', '--to', '1', '--to', '2'], '--to is given more than once'],
  [['compile', 'absent.precompute'], 'absent.precompute: cannot read this policy: no such file'],
  [['compile', 'm.db'], 'm.db'],
])('%j is wrong usage', (args, message) => {
  const { status, stdout, stderr } = run(...args);
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect([status, stdout]).toEqual([2, '']);
});

describe.each([['get', 'm'], ['stats'], ['inspect'], ['advance', '--to=now'], ['diff', 'm.db']])(
  '%s',
  (name, ...rest) => {
    write('text.db', 'ts,v\n'.repeat(100));
    sql('other.db', 'CREATE TABLE IF NOT EXISTS t (x)');

    test.each(['absent.db', 'text.db', 'other.db', '.'])('fails on %s in one line that names it', (file) => {
      const { status, stdout, stderr } = run(name, file, ...rest);
      expect(stderr).toMatch(new RegExp(`^precomputing: ${file}.*\n$`));
      expect([status, stdout]).toEqual([1, '']);
      expect(shell('test -e absent.db').status).toBe(1);
    });
  },
);

describe('compile', () => {
  test('prints SQL that makes a working file', () => {
    sql('made.db', `${run('compile', 'm.precompute').stdout} INSERT INTO m VALUES (60, 2.5);`);
    expect(run('get', 'made.db', 'm', '--csv').stdout).toBe('ts,v\n60,2.5\n');
  });

  test('--distill prints only retention, which runs on such a file', () => {
    const { stdout } = run('compile', 'm.precompute', '--distill');
    expect(stdout).toMatch(/DELETE FROM/);
    expect(stdout).not.toMatch(/CREATE/);
    sql('distilled.db', `${run('compile', 'm.precompute').stdout} INSERT INTO m VALUES (60, 2.5); ${stdout}`);
    expect(run('get', 'distilled.db', 'm', '--csv').stdout).toBe('ts,v\n60,2.5\n');
  });

  test('shows the place of a mistake', () => {
    write('bad.precompute', 'stream m {\n  vlaue v\n}');
    expect(run('compile', 'bad.precompute')).toEqual({
      status: 2,
      stdout: '',
      stderr:
        'bad.precompute:2:3: unknown word "vlaue"\n  2 |   vlaue v\n    |   ^^^^^\n  hint: did you mean "value"?\n',
    });
  });

  test('reads a policy with a byte order mark, or from a pipe', () => {
    const plain = run('compile', 'm.precompute').stdout;
    write('bom.precompute', '\uFEFFstream m { value v  raw keep 5m }');
    expect(run('compile', 'bom.precompute').stdout).toBe(plain);
    expect(shell('cat m.precompute | precomputing compile /dev/stdin').stdout).toBe(plain);
  });

  test('names the encoding of a policy that is not UTF-8', () => {
    write('wide.precompute', Buffer.from('\uFEFFstream m { value v }', 'utf16le'));
    expect(run('compile', 'wide.precompute')).toMatchObject({ status: 2, stderr: expect.stringContaining('UTF-8') });
  });

  test('refuses a file past the limit', () => {
    write('huge.precompute', `#${'é'.repeat(3_000_000)}`);
    expect(run('compile', 'huge.precompute')).toMatchObject({ status: 2, stderr: expect.stringContaining('1 MiB') });
  });
});
