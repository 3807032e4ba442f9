import { existsSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describeRealData, realFile } from '../real-data.ts';
import { BASE, numbered, putWorkspace, sumTo } from './support/put.ts';

const HEADER = 'seq,ts,v\n';

test('counts stdin into the file named after the policy, which then brings its own', () => {
  const { put, feed, totals, rows } = putWorkspace();
  expect(put('ts,v\n10,1\n20.5,2\n')).toEqual({
    status: 0,
    stdout: 'ready 0\nok 2\n',
    stderr: 'counted 2 events in m.db\n',
  });
  expect(feed('{"ts":15,"v":4}\n', 'put', 'm.db').stdout).toBe('ready 2\nok 3\n');
  expect(totals()).toEqual([3, 7]);
  expect(rows('SELECT source, seq, events, newest FROM _precomputing_sources')).toEqual([['default', 3, 3, 20.5]]);
});

test('--every with a number acknowledges at its multiples', () => {
  expect(putWorkspace().put(HEADER + numbered(1, 5), '--seq', '--every', '2').stdout).toBe(
    'ready 0\nok 2\nok 4\nok 5\n',
  );
});

describe('sequence numbers', () => {
  test('a resend is skipped and reported', () => {
    const { put, totals } = putWorkspace();
    put(numbered(1, 3), '--seq');
    const again = put(numbered(2, 5) + numbered(4, 4), '--seq');
    expect(again).toMatchObject({ status: 0, stdout: 'ready 3\nok 5\n' });
    expect(again.stderr).toMatch(/3 events were skipped.*new --source/);
    expect(put(numbered(1, 1), '--seq', '--source', 'other').stdout).toBe('ready 0\nok 1\n');
    expect(totals()).toEqual([6, sumTo(5) + 1]);
  });

  test('a gap stops the load after what came before it, unless gaps are allowed', () => {
    const { put, totals } = putWorkspace();
    const input = numbered(1, 2) + numbered(5, 6);
    const stopped = put(input, '--seq');
    expect(stopped).toMatchObject({ status: 1, stdout: 'ready 0\nok 2\n' });
    expect(stopped.stderr).toContain('line 3: expected number 3');
    expect(totals()).toEqual([2, 3]);
    expect(put(input, '--seq', '--allow-gaps')).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('2 events were missing'),
    });
    expect(totals()).toEqual([4, 14]);
  });

  test('a new sender may start at 0', () => {
    const { put, totals } = putWorkspace();
    put(numbered(0, 0), '--seq');
    put(numbered(0, 1), '--seq');
    expect(totals()).toEqual([2, 1]);
  });

  test('an unusable line is no gap, whether or not its number can be read', () => {
    const { put, totals, rejects } = putWorkspace();
    const input = `${HEADER}1,1,1\n2,1,x\n3,soon,1\n#?!\n999,5\n6,1,2\n`;
    expect(put(input, '--seq')).toMatchObject({ status: 3, stdout: 'ready 0\nok 6\n' });
    expect([totals(), rejects().length]).toEqual([[2, 3], 4]);
  });

  test.each(['2,1', '2,1,'])('the cut-off last line "%s" can be sent again', (cut) => {
    const { put, totals } = putWorkspace();
    expect(put(`${HEADER}1,1,1\n${cut}`, '--seq').stdout).toMatch(/ok 1\n$/);
    put('2,1,20\n', '--seq');
    expect(totals()).toEqual([2, 21]);
  });

  test('a source is either numbered or not', () => {
    const { put } = putWorkspace();
    put(numbered(1, 1), '--seq');
    expect(put('1,1\n')).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('--source') });
  });
});

describe('unusable input', () => {
  test('is kept whole and summarised, with control characters escaped', () => {
    const { put, totals, rejects } = putWorkspace();
    const { status, stderr } = put(`ts,v\n1,1\n\n2,\x1b[2J\n${'3,x\n'.repeat(500)}soon,1\n4,2\n`);
    expect([status, totals()]).toEqual([3, [2, 3]]);
    expect(stderr).toContain('502 lines could not be used');
    expect(stderr).toContain('lines 4, 5, 6, 7, 8 and 496 more');
    expect(stderr).toContain('line 505: the time');
    expect(stderr).not.toContain('\x1b');
    expect(stderr.split('\n').length).toBeLessThan(10);
    expect([rejects()[0], rejects().at(-1)]).toEqual([
      [4, '2,\x1b[2J'],
      [505, 'soon,1'],
    ]);
  });

  test('the newest 100,000 rejects are kept', () => {
    const { put, rows } = putWorkspace();
    put(`ts,v\n1,1\n${'1,x\n'.repeat(130_000)}`);
    expect(rows('SELECT count(*), min(line), max(line) FROM _precomputing_rejects')).toEqual([
      [100_000, 30_003, 130_002],
    ]);
  });

  test.each([
    ['a header that lacks a value', 'ts,w\n1,1\n', 'value v integer from w'],
    ['no readable time', 'ts,v\nsoon,1\nlater,2\n', 'line 2: the time is not'],
    ['a thousand refusals from the start', '{"ts":1}\n'.repeat(1000), 'none of its first lines'],
    ['binary data', 'PK\x03\x04\0\0\n', 'not text'],
    ['prose', 'Dear all,\nhello\n', 'neither JSON lines nor a CSV header'],
  ])('%s fails, and leaves no file to stand in the way of a corrected policy', (_, input, cause) => {
    const { put, path } = putWorkspace();
    expect(put(input, '--every', '1h')).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) });
    expect(existsSync(path('m.db'))).toBe(false);
  });

  test('input of which nothing can be read uses up no numbers, and is kept in an existing file', () => {
    const { put, rejects } = putWorkspace();
    put(numbered(1, 1), '--seq');
    expect(put(`${HEADER}2,soon,1\n`, '--seq', '--every', '1h')).toMatchObject({
      status: 1,
      stdout: 'ready 1\nok 1\n',
    });
    expect(rejects()).toEqual([[2, '2,soon,1']]);
  });

  test.each([
    [['--every', 'often'], 'often'],
    [['--set', 'w=1'], 'no such field'],
    [['--set', 'v=x'], 'integer'],
    [['--stream', 'n'], 'no stream'],
    [['--encoding', 'klingon'], 'klingon'],
    [['--allow-gaps'], '--seq'],
    [['events.csv'], '--input events.csv'],
  ])('%j is wrong usage', (args, cause) => {
    expect(putWorkspace().put('', ...args)).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(cause),
    });
  });
});

test('each event is offered to every stream, and what none takes or keeps is reported', () => {
  const stream = (name: string) => `stream ${name} where kind = '${name}' { value v  rollup 1m keep 1h }
    precompute ${name}_total = sum(${name}.v)\n`;
  const { put, rows } = putWorkspace(stream('a') + stream('b'));
  const { status, stderr } = put('ts,kind,v\n90000,a,1\n90000,b,2\n90000,c,4\n0,a,8\n');
  expect([status, rows('SELECT * FROM a_total, b_total')]).toEqual([0, [[9, 2]]]);
  expect(stderr).toMatch(/counted 3 events.*\n1 event was too old.*\n1 event was not taken/);
  const unfiltered = putWorkspace(`${BASE} stream other { raw keep 1h }`);
  expect(unfiltered.put('1,1\n')).toMatchObject({ status: 2, stderr: expect.stringContaining('--stream') });
  expect(unfiltered.put('1,1\n', '--stream', 'm').status).toBe(0);
});

describe.each([
  ['--input', 'precomputing put --policy m.precompute --input in'],
  ['a pipe', 'cat in | precomputing put --policy m.precompute'],
])('through %s', (_, command) => {
  const policy = 'stream m { key k  raw keep forever }';
  const csv = 'ts,k\n1,café €\n';
  test.each([
    ['gzip in two members', Buffer.concat([gzipSync(csv.slice(0, 7)), gzipSync(csv.slice(7))]), ''],
    ['UTF-16', Buffer.from(`\uFEFF${csv}`, 'utf16le'), ''],
    ['big-endian UTF-16 in gzip', gzipSync(Buffer.from(`\uFEFF${csv}`, 'utf16le').swap16()), ''],
    ['windows-1252', Buffer.from(csv.replace('€', '\x80'), 'latin1'), '--encoding windows-1252'],
  ])('%s', (_, bytes, flags) => {
    const { write, shell, rows } = putWorkspace(policy);
    write('in', bytes);
    expect(shell(`${command} ${flags}`).status).toBe(0);
    expect(rows('SELECT k FROM m')).toEqual([['café €']]);
  });

  test('gzip that is cut short fails', () => {
    const { write, shell } = putWorkspace(policy);
    write('in', gzipSync(csv).subarray(0, -10));
    expect(shell(command)).toMatchObject({ status: 1, stderr: expect.stringContaining('cut short') });
  });
});

test.each(['< in.csv', '--input in.csv', 'pipe'])('large input is the same through the second thread: %s', (way) => {
  const { write, shell, totals, rejects } = putWorkspace();
  const long = `200001,soon,${'9'.repeat(600_000)}`;
  write('in.csv', `${HEADER}${numbered(1, 200_000)}${long}\n200002,1,x\n${numbered(200_003, 400_000)}`);
  const put = 'precomputing put --policy m.precompute --seq';
  expect(shell(way === 'pipe' ? `cat in.csv | ${put}` : `${put} ${way}`)).toMatchObject({
    status: 3,
    stdout: expect.stringMatching(/ok 400000\n$/),
  });
  expect(totals()).toEqual([399_998, sumTo(400_000) - 400_003]);
  expect(rejects()).toEqual([
    [200_002, long],
    [200_003, '200002,1,x'],
  ]);
});

test.each(['--input in.jsonl', 'pipe'])('JSON lines that both threads parse keep their order and lines: %s', (way) => {
  const { write, shell, totals, rejects } = putWorkspace();
  const line = (seq: number) => `{"seq":${seq},"ts":1748768400,"v":${seq % 20_000 === 0 ? 'x' : seq}}\n`;
  write('in.jsonl', Array.from({ length: 190_000 }, (_, index) => line(index + 1)).join(''));
  const put = 'precomputing put --policy m.precompute --seq';
  expect(shell(way === 'pipe' ? `cat in.jsonl | ${put}` : `${put} ${way}`).stdout).toMatch(/ok 190000\n$/);
  expect(totals()).toEqual([189_991, sumTo(190_000) - 20_000 * sumTo(9)]);
  expect(rejects()).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9].map((n) => [20_000 * n, line(20_000 * n).trim()]));
});

describe('a stream that stays open', () => {
  test('has each event acknowledged once it can be read, and keeps a second put out', async () => {
    const { start, totals, put } = putWorkspace();
    const { child, nextLine, exited } = start('--seq');
    expect(await nextLine()).toBe('ready 0');
    for (const seq of [1, 2]) {
      child.stdin.write(numbered(seq, seq));
      expect(await nextLine()).toBe(`ok ${seq}`);
      expect(totals()).toEqual([seq, sumTo(seq)]);
    }
    expect(put('')).toMatchObject({ status: 1, stderr: expect.stringContaining('another Engine') });
    child.stdin.end();
    expect(await exited).toBe(0);
  });

  test.each([
    ['SIGINT', 130],
    ['SIGTERM', 143],
  ] as const)('%s writes what has come, but no half line', async (signal, status) => {
    const { start, totals } = putWorkspace();
    const { child, nextLine, exited } = start('--seq', '--every', '2');
    await nextLine();
    child.stdin.write(`${numbered(1, 3)}4,1748768400,4`);
    expect(await nextLine()).toBe('ok 2');
    child.kill(signal);
    expect([await nextLine(), await exited, totals()]).toEqual(['ok 3', status, [3, 6]]);
  });

  test('ends at a gap without waiting for more', async () => {
    const { child, exited } = putWorkspace().start('--seq');
    child.stdin.write(numbered(1, 1) + numbered(3, 3));
    expect(await exited).toBe(1);
  });
});

describeRealData('real files', () => {
  const trades = readFileSync(new URL('../../policies/trades.precompute', import.meta.url), 'utf8');

  test('Coinbase trades load once the policy is changed as the message says', () => {
    const { load, write, rows } = putWorkspace(trades);
    const refused = load(realFile('coinbase/btc_trades.csv'));
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('value size real from amount') });
    write('m.precompute', trades.replace(/size +integer/, 'size real from amount'));
    expect(load(realFile('coinbase/btc_trades.csv')).status).toBe(0);
    expect(rows('SELECT value FROM trades_total')).toEqual([[5882]]);
  });

  test.each([
    'comma_in_quotes',
    'empty_crlf',
    'escaped_quotes',
    'json',
    'newlines',
    'newlines_crlf',
    'quotes_and_newlines',
    'utf8',
  ])('csv-spectrum: %s', (name) => {
    const expected = JSON.parse(readFileSync(realFile(`csv-spectrum/json/${name}.json`), 'utf8'));
    const names = Object.keys(expected[0]).map((column) => `\`${column}\``);
    const { load, rows } = putWorkspace(
      `stream m { ${names.map((column) => `field ${column} text`).join(' ')} raw keep forever }`,
    );
    expect(load(realFile(`csv-spectrum/csvs/${name}.csv`), '--time', 'arrival').status).toBe(0);
    expect(rows(`SELECT ${names.join()} FROM m`)).toEqual(
      expected.map((row: object) => Object.values(row).map((cell) => cell || null)),
    );
  });

  test('NAB metrics keep every digit', () => {
    const file = realFile('nab/ec2_cpu_utilization_5f5533.csv');
    const { load, rows } = putWorkspace('stream m { value value  raw keep forever }');
    load(file);
    const expected = readFileSync(file, 'utf8')
      .trim()
      .split('\n')
      .slice(1)
      .map((line) => line.split(','));
    expect(rows('SELECT * FROM m')).toEqual(
      expected.map(([time, value]) => [Date.parse(`${time}Z`) / 1000, Number(value)]),
    );
  });
});
