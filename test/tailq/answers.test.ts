import { gzipSync } from 'node:zlib';
import { at, jsonl, readings, tailqWorkspace, text } from './support.ts';

const { run, feed, write, shell } = tailqWorkspace();

const SUM = 'SELECT sum(v) AS s FROM stream WINDOW 1m';
const BY_HOST = 'SELECT host, avg(req.ms) AS ms, count(*) AS n FROM stream GROUP BY host WINDOW TUMBLING 5m';
const REQUESTS = jsonl(
  { ts: at('09:00:01'), host: 'web-2', req: { ms: 10 } },
  { ts: at('09:04:59'), host: 'db', req: { ms: 1.5 } },
  { ts: at('09:02:00'), host: 'web-2', req: { ms: 21 } },
  { ts: at('09:05:00') },
);
const ANSWER = text(
  'window_start,host,ms,n',
  `${at('09:00:00')},db,1.5,1`,
  `${at('09:00:00')},web-2,15.5,2`,
  `${at('09:05:00')},,,1`,
);
write('requests.jsonl', REQUESTS);

describe('output', () => {
  test('is an aligned table, with its row count on stderr', () => {
    expect(run(BY_HOST, 'requests.jsonl')).toEqual({
      status: 0,
      stdout: text(
        'window_start          host     ms  n',
        '--------------------  -----  ----  -',
        '2025-06-01T09:00:00Z  db      1.5  1',
        '2025-06-01T09:00:00Z  web-2  15.5  2',
        '2025-06-01T09:05:00Z  NULL   NULL  1',
      ),
      stderr: '3 rows\n',
    });
  });

  test('--json keeps the types of values, and every digit', () => {
    const keys = ['9007199254740993', '9007199254740992', '[1,{"a":true}]', '9007199254740993'];
    const input = text(...keys.map((key, index) => `{"ts":0,"dev":${key},"v":${[9007199254740993n, 5, 1, 2][index]}}`));
    expect(feed(input, '--json', 'SELECT dev, sum(v) AS s FROM stream GROUP BY dev WINDOW ALL').stdout).toBe(
      text(
        '{"dev":9007199254740992,"s":5}',
        '{"dev":9007199254740993,"s":9007199254740995}',
        '{"dev":[1,{"a":true}],"s":1}',
      ),
    );
  });

  test("users' text stays text in rows and in notes", () => {
    const input = `${jsonl({ k: '=1+1', v: '\x1b[2J' }, { k: '\x1b[2J' })}\x1b[2J\n`;
    const sql = 'SELECT k, sum(v) AS s FROM stream GROUP BY k WINDOW ALL';
    expect(feed(input, '--csv', sql).stdout).toContain("'=1+1,");
    for (const { stdout, stderr } of [feed(input, sql), feed(input, sql, '--json'), feed(input, '--schema')]) {
      expect(stdout).toContain('\\u001b[2J');
      expect(stdout + stderr).not.toContain('\x1b');
    }
  });

  test('empty input gives the header alone', () => {
    expect(feed('', '--csv', SUM)).toEqual({ status: 0, stdout: 'window_start,s\n', stderr: '' });
    expect(feed('', '--csv', "SELECT * FROM stream WHERE m = 'read from a.csv'")).toMatchObject({
      status: 0,
      stdout: '',
    });
  });
});

describe('input', () => {
  const csv = text(
    'ts,host,req.ms',
    `${at('09:00:01')},web-2,10`,
    `${at('09:04:59')},db,1.5`,
    `${at('09:02:00')},web-2,21`,
    `${at('09:05:00')},,`,
  );
  write('requests.csv', csv);
  write('requests.gz', gzipSync(REQUESTS));
  write('rows.csv', csv.slice(csv.indexOf('\n') + 1));

  test.each([
    'requests.jsonl',
    '< requests.jsonl',
    '- < requests.jsonl',
    'requests.csv',
    'requests.gz',
    '--format jsonl requests.jsonl',
    '--columns ts,host,req.ms rows.csv',
  ])('%s', (words) => {
    expect(shell(`tailq --csv "${BY_HOST}" ${words}`)).toEqual({ status: 0, stdout: ANSWER, stderr: '' });
  });

  test('files of different formats are one stream, in which nothing is late', () => {
    write('later.jsonl', readings('10:00:00,1', '10:00:01,2'));
    write('earlier.csv', text('v,ts', `4,${at('09:00:00')}`, `8,${at('10:00:02')}`));
    expect(run('--csv', SUM, 'later.jsonl', 'earlier.csv')).toEqual({
      status: 0,
      stdout: text('window_start,s', `${at('09:00:00')},4`, `${at('10:00:00')},11`),
      stderr: '',
    });
  });

  test('--time, --time-format and --encoding', () => {
    write('old.csv', Buffer.from('ts;when;city\n0;02/06/2025 09:00;Köln\n', 'latin1'));
    const flags = ['--time', 'when', '--time-format', 'dd/MM/yyyy HH:mm', '--encoding', 'windows-1252', '--csv'];
    expect(run(...flags, 'SELECT city, count(*) AS n FROM stream GROUP BY city WINDOW 1d', 'old.csv').stdout).toBe(
      text('window_start,city,n', '2025-06-02T00:00:00Z,Köln,1'),
    );
  });

  test('--time arrival stamps events with the wall clock', () => {
    const before = Math.floor(Date.now() / 60_000) * 60_000;
    const { window_start: start, s } = JSON.parse(feed('{"v":3}\n', '--json', '--time', 'arrival', SUM).stdout);
    expect(s).toBe(3);
    expect(Date.parse(start)).toBeGreaterThanOrEqual(before);
    expect(Date.parse(start)).toBeLessThanOrEqual(Date.now());
  });

  test('an input of which nothing can be read fails, and says why', () => {
    const { status, stdout, stderr } = feed('{"v":3}\n', SUM);
    expect([status, stdout]).toEqual([1, '']);
    expect(stderr).toMatch(/^tailq: stdin: no line can be read\n {2}line 1: .*--time/);
  });

  test('a damaged file gives no answer', () => {
    write('cut.gz', gzipSync(REQUESTS).subarray(0, -12));
    expect(run(BY_HOST, 'cut.gz')).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('cut.gz: the gzip'),
    });
  });
});

describe('notes', () => {
  test('a round first reading does not fix the type', () => {
    const input = jsonl(...[20, 20.5, '22.5', 'n/a', null].map((t) => ({ ts: at('09:00:00'), t })));
    expect(feed(input, '--csv', 'SELECT count(*) AS n, sum(t) AS s, avg(t) AS a FROM stream WINDOW ALL')).toEqual({
      status: 0,
      stdout: text('n,s,a', '5,63,21'),
      stderr: 'type drift in t: 1 converted from text, 1 rejected as not a number ("n/a")\n',
    });
  });

  test('malformed lines cost only themselves, and are summarised', () => {
    write('broken.jsonl', readings('09:00:00,1') + '{"ts":0,"v":\n'.repeat(2000) + readings('09:00:01,2'));
    const { status, stdout, stderr } = run('--csv', SUM, 'broken.jsonl');
    expect([status, stdout]).toEqual([0, text('window_start,s', `${at('09:00:00')},3`)]);
    expect(stderr).toMatch(
      /^2,000 lines could not be read:\n {2}broken.jsonl: lines 2, 3, 4, 5, 6 and 1,995 more: .+\n.+\n$/,
    );
  });

  test('a mistyped path is named with the nearest one', () => {
    const { status, stderr } = run('SELECT max(req.mss) FROM stream WINDOW ALL', 'requests.jsonl');
    expect([status, stderr]).toEqual([0, expect.stringContaining('no line had "req.mss"; did you mean req.ms?')]);
  });

  test('late events are dropped and counted, from a pipe or with --lateness', () => {
    const input = readings('09:00:50,1', '09:01:09,2', '09:00:51,4', '09:01:11,8', '09:00:52,16');
    write('late.jsonl', input);
    const expected = {
      status: 0,
      stdout: text('window_start,s', `${at('09:00:00')},5`, `${at('09:01:00')},10`),
      stderr: expect.stringContaining('1 late event was dropped'),
    };
    expect(feed(input, '--csv', SUM)).toEqual(expected);
    expect(run('--csv', SUM, '--lateness', '10s', 'late.jsonl')).toEqual(expected);
    expect(feed(input, '--csv', SUM, '--lateness', '1m').stdout).toContain(',21\n');
  });

  test('an event from the future is clamped, and costs the others nothing', () => {
    const { stdout, stderr } = feed(
      readings('09:00:00,1') + jsonl({ ts: '2099-01-01T00:00:00Z', v: 2 }) + readings('09:00:01,4'),
      '--csv',
      SUM,
    );
    expect(stdout).toMatch(/^window_start,s\n2025-06-01T09:00:00Z,5\n20.*,2\n$/);
    expect(stderr).toContain('1 event was from the future, and clamped');
  });

  const keyed = (keys: string) => jsonl(...[...keys].map((k) => ({ ts: at('09:00:00'), k })));
  const BY_KEY = 'SELECT k, count(*) AS n FROM stream GROUP BY k WINDOW ALL';

  test('--max-groups folds further keys', () => {
    expect(feed(keyed('abcdcda'), '--csv', '--max-groups', '2', BY_KEY)).toEqual({
      status: 0,
      stdout: text('k,n', 'a,2', 'b,1', '__other__,4'),
      stderr: '2 keys with 4 events folded into __other__, past --max-groups\n',
    });
  });

  test('a note that holds for many windows is summarised', () => {
    const input = jsonl(...Array.from({ length: 200 }, (_, index) => ({ ts: 30 * index, k: index })));
    write('many.jsonl', input);
    const { stderr } = run('--csv', '--max-groups', '1', BY_KEY.replace('ALL', '1m'), 'many.jsonl');
    expect(stderr.trimEnd().split('\n')).toHaveLength(6);
    expect(stderr).toContain('95 more windows');
  });

  test('a note that holds for many files is summarised', () => {
    const files = [...'abcde'].map((name) => `${name}.jsonl`);
    for (const file of files) write(file, jsonl({ time: 0, v: 1 }));
    const told = [...files.slice(0, 3), 'in 2 more files'].map((place) => `${place}: the time is taken from "time"`);
    expect(run('--csv', SUM, ...files).stderr).toBe(text(...told));
  });

  test('--top states a bound that holds', () => {
    const input = jsonl(
      ...Array.from({ length: 30_000 }, (_, index) => ({ k: index > 15_000 && index % 2 ? 'hot' : index })),
    );
    const { stdout, stderr } = feed(input, '--json', '--top', '1', BY_KEY);
    const { k, n } = JSON.parse(stdout);
    const bound = Number(/error bound is ([\d,]+)/.exec(stderr)![1].replaceAll(',', ''));
    expect(k).toBe('hot');
    expect(n).toBeLessThanOrEqual(7500);
    expect(n + bound).toBeGreaterThanOrEqual(7500);
    expect(feed(keyed('aab'), '--top', '5', BY_KEY).stderr).toContain('the error bound is 0');
  });

  test('a query without WINDOW states what it covers', () => {
    const input = readings('09:00:00,1', '09:00:01,2', '09:00:02,4');
    expect(feed(input, '--csv', '--ring', '2', 'SELECT sum(v) AS s FROM stream')).toEqual({
      status: 0,
      stdout: text('s', '6'),
      stderr: expect.stringContaining(`covers 2 events (${at('09:00:01')} to ${at('09:00:02')}) and lacks 1 older one`),
    });
    expect(feed(input, '--json', 'SELECT * FROM stream WHERE v > 1')).toEqual({
      status: 0,
      stdout: readings('09:00:01,2', '09:00:02,4'),
      stderr: expect.stringContaining('lacks no older ones'),
    });
  });
});

describe('--schema', () => {
  const input = jsonl({ t: 20, 'a.b': [1], req: { ok: true } }, { t: '22.5', req: 'none' }, { t: 'n/a' }, { t: 21 });

  test('needs no query and no time', () => {
    expect(feed(input, '--schema', '--csv').stdout).toBe(
      text(
        'path,type,events,percent,example',
        't,number,2,50,20',
        't,numeric text,1,25,22.5',
        't,text,1,25,n/a',
        '"""a.b""",array,1,25,[1]',
        'req,object,1,25,"{""ok"":true}"',
        'req,text,1,25,none',
        'req.ok,boolean,1,25,true',
      ),
    );
  });

  test('goes to stderr beside a query', () => {
    const { stdout, stderr } = run('--schema', '--csv', BY_HOST, 'requests.jsonl');
    expect(stdout).toBe(ANSWER);
    expect(stderr).toMatch(/^req\.ms +number +3 +75 +10$/m);
  });

  test('lists a limited number of paths, and says so', () => {
    const ids = jsonl(...Array.from({ length: 2500 }, (_, id) => ({ [`id${id}`]: 1 })));
    expect(feed(ids, '--schema').stderr).toBe(text('2,000 rows', 'only the first 2,000 paths are listed'));
  });
});

describe('usage', () => {
  test.each([
    [[], 'give a query'],
    [['requests.jsonl'], 'give a query'],
    [['requests.jsonl', SUM], 'give one query, before the files'],
    [['SELECT', 'count(*)', 'FROM', 'stream'], 'put quotes around the query'],
    [["SELECT * FROM 'requests.jsonl'"], 'files go after the query, not in FROM'],
    [[SUM, '--latenes', '1s'], 'unknown option --latenes; did you mean --lateness?'],
    [[SUM, '--lateness', '10'], '--lateness: "10" is not a length of time'],
    [[SUM, '--idle', '1s', '--idle', '2s'], '--idle is given more than once'],
    [[SUM, '--csv', '--json'], 'give --csv or --json, not both'],
    [[BY_HOST, '--top', '0'], '--top takes a whole number above 0'],
    [[SUM, '--top', '3'], 'needs GROUP BY'],
    [[SUM, '--ring', '5'], '--ring is for a query without WINDOW'],
    [[SUM, '--name', 'x'], '--name goes with --spill'],
    [[SUM, '--follow'], '--follow takes the names of files'],
    [[SUM, '--encoding', 'klingon'], '"klingon" is not known'],
    [['--schema', '--spill', 'x.db'], '--spill goes with a query'],
    [['SELECT count(*) FROM stream', '--spill', 'x.db'], 'has no WINDOW'],
    [['SELECT host, count(*) FROM stream WINDOW 1m'], '^^^^'],
  ])('%j is wrong', (args, message) => {
    expect(run(...args)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
  });

  test.each(['absent.jsonl', '.'])('fails on %s before it reads anything', (path) => {
    const stderr = expect.stringMatching(new RegExp(`^tailq: ${path}: .*\n$`));
    expect(run(BY_HOST, 'requests.jsonl', path)).toEqual({ status: 1, stdout: '', stderr });
  });
});
