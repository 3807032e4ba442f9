import { execFileSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { generateLines } from '../../bench/logs/generate.ts';
import { TUNED } from '../../bench/logs/styles.ts';
import { open, UsageError } from '../../runtime/index.ts';
import { putWorkspace } from '../cli/support/put.ts';
import { describeRealData, realFile } from '../real-data.ts';
import { APP_FORMAT, inMemory } from './support.ts';

const POLICY = `logs { format "<timestamp> <level> <service> <message>" }
stream all from logs { key template  key level  rollup 1m keep forever  samples 2 per 1m }
stream web from logs where service = "checkout" { key route  value ms  raw keep forever  anomalies ms z > 2 warmup 5 }
precompute n = count(all)`;

const generated = (count: number) => Array.from(generateLines(TUNED.application, count), ({ text }) => `${text}\n`);
const numbered = (lines: string[], first = 1) => lines.map((line, index) => `${first + index} ${line}`).join('');
const entry = (message: string) => `2025-06-02 09:00:00 INFO checkout ${message}\n`;

test('lines are the default input, and what lacks a field is counted apart', () => {
  const { put, rows, rejects } = putWorkspace(POLICY);
  const lines = ['done route=/a ms=5', 'done route=/a', 'idle', 'idle'].map(entry);
  expect(put(lines.join(''))).toEqual({
    status: 0,
    stdout: 'ready 0\nok 4\n',
    stderr: `counted 4 events in m.db
1 line had no "ms", so the stream web did not count it
2 lines had no "route", so the stream web did not count them
`,
  });
  expect(rows('SELECT route, ms, line FROM web')).toEqual([['/a', 5, lines[0].trim()]]);
  expect(rejects()).toEqual([]);
});

test('a field that no line has is named, with the nearest', () => {
  expect(putWorkspace(POLICY).put(entry('done routes=/a ms=5'), '--lines').stderr).toContain(
    'no line had the key "route"; if "routes" is meant, write: key route text from routes',
  );
});

const TRACES = [
  'java.lang.IllegalStateException: closed\n\tat a.B.c(B.java:7)\nCaused by: a.Oops\n\t... 3 more\n',
  'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nKeyboardInterrupt\n',
  'panic: nil map\n\ngoroutine 1 [running]:\nmain.main()\n\t/app/main.go:9 +0x1d\n',
];
const WHOLE = `logs { format ${APP_FORMAT} } stream l from logs { raw keep forever }`;

test('a stack trace is part of its entry, and damaged lines are kept apart', () => {
  const { put, rows, rejects } = putWorkspace(WHOLE);
  const entries = [...TRACES.map((trace) => entry('failed') + trace), entry('ok'), `  ${entry('padded')}`];
  const input = `${entries.slice(0, 3).join('')}2025-06-0\n${entries.slice(3).join('')}{"some":"json"}\n`;
  expect(put(input).status).toBe(3);
  expect(rows('SELECT line FROM l').flat()).toEqual(entries.map((text) => text.trimEnd()));
  expect(rejects()).toEqual([
    [16, '2025-06-0'],
    [19, '{"some":"json"}'],
  ]);
});

test('entries are whole wherever the reads and checkpoints of a file end', () => {
  const { load, write, rows } = putWorkspace(WHOLE);
  const entries = Array.from({ length: 12_000 }, (_, index) => entry(`failed ${index}`) + (TRACES[index % 4] ?? ''));
  write('a.log', entries.join(''));
  expect(load('a.log', '--every', '1001').stderr).toBe('counted 12,000 events in m.db\n');
  expect(rows('SELECT line FROM l').flat()).toEqual(entries.map((text) => text.trimEnd()));
});

test('a live entry does not wait for the next, and what follows a pause is kept apart', async () => {
  const { start, rows, rejects } = putWorkspace(WHOLE);
  const { child, nextLine, exited } = start();
  child.stdin.write(entry('failed'));
  expect([await nextLine(), await nextLine()]).toEqual(['ready 0', 'ok 1']);
  child.stdin.write(`${TRACES[0]}${entry('next')}2025-06`);
  while ((await nextLine()) !== 'ok 2');
  child.stdin.end(entry('last').slice(7));
  expect(await exited).toBe(0);
  expect(
    rejects()
      .map(([, text]) => `${text}\n`)
      .join(''),
  ).toBe(TRACES[0]);
  expect(rows('SELECT line FROM l').flat()).toEqual(['failed', 'next', 'last'].map((text) => entry(text).trim()));
});

test('no line of a stack trace is lost when it is numbered, or too long for its entry', () => {
  const trace = Array.from({ length: 3000 }, (_, index) => `\tat a.long.name.of.a.Class.method(Class.java:${index})`);
  const lines = [entry('failed'), ...trace.map((line) => `${line}\n`)];

  const long = putWorkspace(WHOLE);
  expect(long.put(lines.join('')).status).toBe(0);
  const kept = [...long.rows('SELECT line FROM l').flat(), ...long.rejects().map(([, text]) => text)];
  expect(`${kept.join('\n')}\n`).toBe(lines.join(''));

  const { put, rejects } = putWorkspace(WHOLE);
  const { status, stderr } = put(numbered(lines.slice(0, 3)), '--seq');
  expect([status, stderr]).toEqual([0, expect.stringContaining('kept 2 further lines')]);
  put(numbered(lines.slice(0, 4)), '--seq');
  expect(rejects()).toEqual([2, 3, 4].map((line) => [line, `${line} ${trace[line - 2]}`]));
});

test('a Unicode space parts fields where the line would not fit otherwise', () => {
  const { put, rows } = putWorkspace(`logs { format "<level> <timestamp> <message>" }
    stream l from logs { key level  field name  raw keep forever }`);
  const lines = [
    'INFO 2025-06-02 09:00:00 saved name="a\u00a0b"',
    'WARN\u00a02025-06-02\u00a009:00:01\u00a0saved\u3000name=c',
    'KeyError\u202f2025-06-02T09:00:02Z\u202fsaved',
  ];
  expect(put(`${lines.join('\n')}\n`).status).toBe(0);
  expect(rows('SELECT level, name, line FROM l')).toEqual([
    ['INFO', 'a\u00a0b', lines[0]],
    ['WARN', 'c', lines[1]],
    ['KeyError', null, lines[2]],
  ]);
});

test('input with no entry is not taken for a stack trace', () =>
  expect(putWorkspace(WHOLE).put('{\n  "a": 1\n}\n').status).toBe(1));

test('input in another format fails at once, and leaves no file', () => {
  const { put, run } = putWorkspace('logs { format combined } stream l from logs { }');
  const { status, stderr } = put(generated(5).join(''));
  expect([status, stderr]).toEqual([1, expect.stringContaining('line 1: the line does not fit the combined format')]);
  expect(run('templates', 'm.db').stderr).toContain('no such file');
});

test('--lines and templates need a policy with logs', () => {
  const { put, run } = putWorkspace();
  expect(put('x\n', '--lines')).toMatchObject({ status: 2, stderr: expect.stringContaining('"logs" block') });
  put('ts,v\n1748768400,1\n');
  expect(run('templates', 'm.db')).toMatchObject({ status: 2, stderr: expect.stringContaining('has no templates') });
});

test('a large input gives one file: whole, packed, resumed, sorted twice, or numbered and killed', async () => {
  const { put, load, start, run, write, path } = putWorkspace(POLICY);
  const lines = generated(16_000);
  const expectSame = (name: string, other = 'whole.db') => expect(run('diff', other, name).stdout).toMatch(/^The same/);
  const into = (file: string, ...args: string[]) => run('put', '--policy', 'm.precompute', file, '--input', ...args);
  write('all.log', lines.join(''));
  into('whole.db', 'all.log');

  write('all.gz', gzipSync(lines.join('').replaceAll('\n', '\r\n')));
  into('packed.db', 'all.gz', '--every', '999');
  expectSame('packed.db');

  write('growing.log', lines.slice(0, 300).join(''));
  into('grown.db', 'growing.log');
  appendFileSync(path('growing.log'), lines.slice(300).join(''));
  into('grown.db', 'growing.log');
  expect(into('grown.db', 'growing.log').stderr).toContain('all of it was loaded before');
  expectSame('grown.db');

  into('sorted.db', 'all.log', '--sort');
  write('sorted.log', lines.toSorted((a, b) => Date.parse(a.slice(0, 24)) - Date.parse(b.slice(0, 24))).join(''));
  into('presorted.db', 'sorted.log');
  expectSame('sorted.db', 'presorted.db');

  const { child, nextLine, exited } = start('--seq', '--every', '700');
  child.stdin.write(numbered(lines.slice(0, 5000)));
  while ((await nextLine()) !== 'ok 2100');
  child.kill('SIGKILL');
  await exited;
  expect(put(numbered(lines), '--seq').stderr).toContain('skipped as already applied');
  expectSame('m.db');

  write('more.log', entry('something new'));
  load('more.log', '--source', 'other');
  expect(run('diff', 'whole.db', 'm.db').stdout).toContain('_precomputing_templates: 1 row only in m.db');
});

test('each line of a stack trace uses up its number, and a gap stops the load', () => {
  const { put, rows } = putWorkspace(POLICY);
  const input = numbered([entry('failed'), '\tat a.B.c(B.java:7)\n', '\n', entry('ok')]) + numbered([entry('lost')], 9);
  expect(put(input, '--seq')).toMatchObject({ status: 1, stdout: 'ready 0\nok 4\n' });
  expect(rows('SELECT text FROM _precomputing_templates')).toEqual([['failed'], ['ok']]);
});

test('templates, stats and inspect show the templates', () => {
  const { put, run } = putWorkspace(POLICY);
  put(['up', 'sent 1 byte', 'sent 2 byte'].map(entry).join(''));
  expect(run('templates', 'm.db', '--csv').stdout).toBe(`template,n,first,last,text
2,2,2025-06-02T09:00:00Z,2025-06-02T09:00:00Z,sent <*> byte
1,1,2025-06-02T09:00:00Z,2025-06-02T09:00:00Z,up
`);
  expect(run('stats', 'm.db', '--json').stdout).toContain('"templates":2,"retired":0,"lines":3');
  expect(run('inspect', 'm.db').stdout).toContain('2 templates of 3 lines');
});

test('INSERTs give the tables that lines do, templates aside', () => {
  const policy = `logs { format ${APP_FORMAT} }
    stream l from logs where level = 'INFO' { key template  value ms  raw keep 1h  rollup 1m keep 1d  samples 1 per 1m }`;
  const { put, create, run, sql } = putWorkspace(policy);
  put('1748768400 INFO a ms=1\n1748768401 WARN a ms=2\n');
  const insert = 'INSERT INTO l (ts, template, ms, level, line) VALUES';
  create(
    'sql.db',
    policy,
    `${insert} (1748768400, 1, 1, 'INFO', '1748768400 INFO a ms=1'), (1748768401, 1, 2, 'WARN', '')`,
  );
  expect(run('diff', 'm.db', 'sql.db').stdout).toMatch(/^_precomputing_templates: .*\n.*\nDifferent: 1 of/);
  expect(() => sql('sql.db', `${insert} (1748768402, NULL, 1, 'INFO', '')`)).toThrow('template is missing');
});

test('patterns that would backtrack for ever finish', () => {
  const { put, rows } = putWorkspace(String.raw`logs {
    format "<timestamp> (a+)+(b|<x> <y> <z> <w>!)<message>"  mask "(a|aa)+c"  mask "a*a*a*a*a*a*c"
  } stream l from logs { }  precompute n = count(l)`);
  const run = 'a'.repeat(5000);
  expect(put(`1748768400 ab ${run}\n1748768400 ${run} ${'a '.repeat(5000)}\n`).status).toBe(3);
  expect(rows('SELECT value FROM n')).toEqual([[1]]);
});

test('syslog lines across New Year fall in two years', () => {
  const { put, rows } = putWorkspace(
    'logs { format syslog }  stream l from logs { rollup 1m keep forever }  precompute y = count(l) per year',
  );
  expect(put('Dec 31 23:59:58 h1 app[7]: tick\nJan  1 00:00:02 h1 app[7]: tick\n').status).toBe(0);
  const year = new Date().getUTCFullYear();
  expect(rows('SELECT period, value FROM y ORDER BY 1')).toEqual([
    [String(year - 1), 1],
    [String(year), 1],
  ]);
});

describe('the library', () => {
  test('reports what became of lines, and numbers them', async () => {
    const file = await inMemory(POLICY);
    const sender = { source: 'a', seq: 1 };
    expect(file.putLines(`${entry('done route=/a')}\tat a.b(B.java:1)\n2025 oops\n`, sender)).toEqual({
      counted: 1,
      notTaken: 0,
      skipped: 0,
      continued: 1,
      lacking: [{ stream: 'web', field: 'ms', count: 1 }],
      rejected: 1,
      causes: [{ reason: "the line does not fit the policy's format", count: 1, lines: [3] }],
    });
    const again = file.putLines(entry('x') + entry('done ms=2'), { ...sender, seq: 3, set: { route: '/b' } });
    expect(again).toMatchObject({ skipped: 1, counted: 1 });
    expect(() => file.putLines(entry('x'), { ...sender, seq: 9 })).toThrow('expected number 5');
    expect(file.putLines(entry('x'), { ...sender, seq: 5 }).counted).toBe(1);
    expect(file.get('SELECT route, line FROM web')).toEqual([{ route: '/b', line: entry('done ms=2').trim() }]);
    expect(file.position('a')).toBe(5);
    expect(() => file.putLines([] as never)).toThrow(UsageError);
    await file.close();
  });

  test("keeps each line's text when another connection writes before the checkpoint", async () => {
    const { path, sql } = putWorkspace();
    const file = await open(path('m.db'), { policy: POLICY, every: 'manual' });
    const lines = Array.from({ length: 12_000 }, (_, index) => entry(`done route=/a ms=${index}`));
    for (const line of lines.slice(0, 10)) file.putLines(line);
    file.putLines(lines.slice(10).join(''));
    file.putLines(entry('idle'.repeat(50)).repeat(100));
    sql('m.db', "INSERT INTO web (ts, route, ms, service, line) VALUES (1748854800, '/b', 1, 'checkout', 'typed')");
    const kept = file.get<{ line: string }>('SELECT line FROM web').map(({ line }) => `${line}\n`);
    expect(kept).toEqual(['typed\n', ...lines]);
    await file.close();
  });
});

describeRealData('real data', () => {
  // From Elastic's examples.
  test('an access log gives the statuses and bytes that awk does', () => {
    const { load, rows } = putWorkspace(`logs { format combined }
      stream web from logs { key status integer  value bytes integer }
      precompute n = count(web) by status  precompute sent = sum(web.bytes) by status`);
    const log = realFile('apache/access.log');
    expect(load(log).status).toBe(0);
    const program = '{ n[$9]++; sent[$9] += $10 } END { for (s in n) printf "%s %d %.0f\\n", s, n[s], sent[s] }';
    const expected = execFileSync('awk', [program, log], { encoding: 'utf8' }).trim().split('\n').sort();
    const found = rows('SELECT status, n.value, sent.value FROM n JOIN sent USING (status) ORDER BY 1') as number[][];
    expect(found.map((row) => row.join(' '))).toEqual(expected);
  });

  // From the Numenta Anomaly Benchmark. The series ends in a system failure.
  test('a real failure is flagged, and under 1% of the events are', () => {
    const { load, rows } = putWorkspace('stream m { value value  rollup 1d keep forever  anomalies value z > 4 }');
    expect(load(realFile('nab/ec2_request_latency_system_failure.csv')).status).toBe(0);
    const flagged = rows("SELECT datetime(ts, 'unixepoch') FROM m_anomaly").flat();
    expect(flagged).toEqual(expect.arrayContaining(['2014-03-18 22:41:00', '2014-03-21 03:01:00']));
    const [[anomalies, events]] = rows('SELECT sum(anomalies), sum(n) FROM m_1d') as number[][];
    expect(events).toBe(4032);
    expect(anomalies).toBeLessThan(events / 100);
  });
});
