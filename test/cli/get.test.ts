import { readdirSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { workspace } from './support/cli.ts';

const { run, create, shell, folder } = workspace();
create(
  'm.db',
  `stream m { key k optional  value v integer  raw keep forever  rollup 1m keep forever }
   precompute total = sum(m.v) by k
   precompute \`my count\` = count(m)`,
  `INSERT INTO m VALUES (61, 'b', 9007199254740993), (62, NULL, 3), (1, 'a', -20), (63, '', 1), (64, 'b', 2);
   CREATE TABLE notes (text); INSERT INTO notes VALUES ('mine');`,
);
const get = (...args: string[]) => run('get', 'm.db', ...args);
const counting = (rows: number) =>
  `WITH c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT ${rows}) SELECT n FROM c`;

describe('names', () => {
  test('an answer is an aligned table in key order, with its row count on stderr', () => {
    expect(get('total')).toEqual({
      status: 0,
      stdout: [
        'k                value',
        '----  ----------------',
        '                     1',
        'a                  -20',
        'b     9007199254740995',
        'NULL                 3',
        '',
      ].join('\n'),
      stderr: '4 rows\n',
    });
  });

  test('a rollup is in order of time, then key', () => {
    const rows: Record<string, string>[] = parse(get('m_1m', '--csv').stdout, { columns: true });
    expect(rows.map(({ w, k, n }) => [w, k, n].join())).toEqual(['0,a,1', '60,,1', '60,b,2', '60,,1']);
  });

  test.each([
    ['MY COUNT', '{"value":5}\n'],
    ['notes', '{"text":"mine"}\n'],
    ['_precomputing_rejects', ''],
  ])('%s can be read by name', (name, stdout) => {
    expect(get(name, '--json')).toEqual({ status: 0, stdout, stderr: '' });
  });

  test.each([
    ['totl', 'did you mean "total"?'],
    ['my cuont', 'did you mean "my count"?'],
    ['something', 'm_1m, total, my count'],
  ])('the unknown name %s gets a hint', (name, hint) => {
    expect(get(name)).toMatchObject({ status: 2, stderr: expect.stringContaining(hint) });
  });
});

describe('formats', () => {
  test('JSON and CSV keep 64 bits, and tell NULL from empty text', () => {
    expect(get('total', '--json').stdout).toBe(
      '{"k":"","value":1}\n{"k":"a","value":-20}\n{"k":"b","value":9007199254740995}\n{"k":null,"value":3}\n',
    );
    expect(get('total', '--csv').stdout).toBe('k,value\n"",1\na,-20\nb,9007199254740995\n,3\n');
  });

  test('CSV quotes what needs it and turns formulas into text', () => {
    const cells = [`'a,"b"' || char(10) || 'c'`, `'=1+1'`, `' @x'`, `'+1'`, `'-a'`, `'-5'`, '-5', `char(9) || 'x'`];
    const { stdout } = get(`SELECT ${cells}, 1 AS "=h"`, '--csv');
    const [header, row] = parse(stdout);
    expect(row).toEqual(['a,"b"\nc', "'=1+1", "' @x", "'+1", "'-a", '-5', '-5', "'\tx", '1']);
    expect(header.at(-1)).toBe("'=h");
  });

  test('JSON keeps repeated columns, infinities, blobs and control characters', () => {
    const { stdout } = get(`SELECT 1 AS n, 2 AS n, -9e999 AS i, x'00ff' AS b, char(27, 155) AS t`, '--json');
    expect(stdout).toMatch(/^[ -~]+\n$/);
    expect(JSON.parse(stdout)).toEqual({ n: 1, 'n:1': 2, i: -Infinity, b: '00ff', t: '\x1b\x9b' });
  });

  test('a table shows control characters as escapes, and aligns wide characters', () => {
    const { stdout } = get(`SELECT '東京' AS k, 1 AS n UNION ALL SELECT char(27) || char(10), 2`);
    expect(stdout).toBe('k         n\n--------  -\n東京      1\n\\u001b\\n  2\n');
  });

  test('an empty result still has its header', () => {
    expect(get('SELECT v FROM m WHERE 0')).toEqual({ status: 0, stdout: 'v\n-\n', stderr: '0 rows\n' });
  });

  test('a table of several pages has every row once', () => {
    const { stdout, stderr } = get(counting(400_000));
    const numbers = stdout.trimEnd().split('\n').slice(2).map(Number);
    expect([numbers.length, numbers.findIndex((n, index) => n !== index + 1)]).toEqual([400_000, -1]);
    expect(stderr).toBe('400,000 rows\n');
  });

  test.each(['', '--csv', '--json'])('endless output %s streams, and ends quietly with its pipe', (flag) => {
    const { stdout, stderr } = shell(`{ precomputing get m.db "${counting(-1)}" ${flag}; echo $? >&2; } | head -n 3`);
    expect([stdout.split('\n').length, stderr]).toEqual([4, '0\n']);
    expect(readdirSync(folder)).toEqual(['m.db']);
  });
});

describe('SQL', () => {
  test("is SQLite's own, and may have comments and a final semicolon", () => {
    expect(get('/* half */ select 7 / 2 AS n; -- whole', '--csv').stdout).toBe('n\n3\n');
    expect(get('-- half = 3\nselect 7 / 2 AS n', '--csv').stdout).toBe('n\n3\n');
  });

  test.each([
    `INSERT INTO m VALUES (65, 'a', 1)`,
    'DELETE FROM notes RETURNING *',
    'WITH x AS (SELECT 1) DELETE FROM notes',
    'DROP VIEW total',
    'VACUUM',
    `VACUUM INTO 'copy.db'`,
    `ATTACH 'other.db' AS other`,
    '/* */ PRAGMA journal_mode = DELETE',
    'SELECT 1; DELETE FROM notes',
  ])('%s is refused', (sql) => {
    expect(get(sql)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(/only SQL|one SQL/) });
    expect(get('SELECT text, value FROM notes, "my count"', '--csv').stdout).toBe('text,value\nmine,5\n');
    expect(readdirSync(folder)).toEqual(['m.db']);
  });

  test('a mistake gets a caret and the nearest name', () => {
    const { status, stderr } = get('SELECT k,\n  v_summ FROM m_1m');
    expect(stderr).toContain('query:2:3: no such column: v_summ\n  2 |   v_summ FROM m_1m\n    |   ^^^^^^\n');
    expect(stderr).toContain('did you mean "v_sum"?');
    expect(status).toBe(2);
  });

  test.each([
    ['SELECT * FROM totals', 'did you mean "total"?'],
    ['SELEC 1', 'syntax error'],
    ['SELECT ?', 'has a parameter'],
    [`SELECT json('{')`, 'malformed JSON'],
  ])('%s is a wrong query', (sql, message) => {
    expect(get(sql)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
  });
});
