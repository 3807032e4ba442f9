import fc from 'fast-check';
import { fittingPreset } from '../../runtime/logs/survey.ts';
import { generateLines } from '../../bench/logs/generate.ts';
import { ACCESS, TUNED } from '../../bench/logs/styles.ts';
import { check } from '../property/support/check.ts';
import * as reference from '../reference/log-lines.ts';
import { APP_FORMAT, eventsOf } from './support.ts';

const oneOf = fc.constantFrom;
const joined = (...parts: (string | fc.Arbitrary<string>)[]) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(''));
const maybe = (part: fc.Arbitrary<string>) => fc.oneof(fc.constant(''), part);

const word = oneOf('a', 'web-3', 'é😀', '012', '/x?k=1', 'done.', '-', 'x:y');
const gap = oneOf(' ', ' ', '  ');
const value = fc.oneof(
  word,
  oneOf('', '"two words"', String.raw`"a \"b\" \\ \u00e9 k=2"`, '""', 'f(1,2)', 'a,b', 'a=b'),
);
const pair = joined(oneOf('k', 'K', 'kk', 'req.ms', 'other'), '=', value);
const prose = fc
  .array(fc.oneof(word, pair, joined('(', pair, ')'), joined(pair, oneOf(',', ';')), joined(pair, ',', pair)), {
    maxLength: 5,
  })
  .map((words) => words.join(' '));

const PAIRS = ['k', 'kk', 'req.ms'];

function agrees(
  format: string,
  names: string[],
  line: fc.Arbitrary<string>,
  parse: (line: string) => reference.LineFields | undefined,
) {
  const all = [...names, ...PAIRS];
  const fields = all.map((name) => `field \`${name}\``).join(' ');
  return check(
    12,
    fc.asyncProperty(fc.array(line, { minLength: 60, maxLength: 60 }), async (lines) => {
      const expected = lines.flatMap((text) => {
        const found = parse(text);
        return found ? { line: text, ...Object.fromEntries(all.map((name) => [name, found[name] ?? null])) } : [];
      });
      const { events } = await eventsOf(format, fields, lines);
      expect(events.map(({ ts: _, ...event }) => event)).toEqual(expected);
    }),
  );
}

describe('fields are those of the reference', () => {
  test('combined, whole or cut off', () => {
    const request = oneOf('GET / HTTP/1.1', 'POST /a b?c=d HTTP/2.0', 'GET /old', '-', '', String.raw`\x16\x03 \"q\"`);
    const quoted = joined(' "', oneOf('-', '', 'Mozilla/5.0 (X11) k=1', String.raw`say \"é\"`), '"');
    const whole = joined(
      oneOf('192.0.2.1', '::1'),
      ' - ',
      oneOf('-', 'ann lee'),
      ' [19/May/2015:12:05:58 +0000] "',
      request,
      '" ',
      oneOf('200', '404', '20', '2000'),
      oneOf(' -', ' 0', ' 14872'),
      maybe(joined(quoted, quoted, maybe(joined(' ', prose)))),
    );
    const cut = fc.tuple(whole, fc.nat(150)).map(([text, length]) => text.slice(0, length + 1).toWellFormed());
    const names = 'ip user method path protocol status bytes referrer agent message'.split(' ');
    const lines = fc.oneof(whole, cut).filter((text) => !text.endsWith('\\'));
    return agrees('combined', names, lines, reference.combined);
  });

  test('syslog', () => {
    const line = joined(
      oneOf('', '', '<34>', '<191>'),
      oneOf('Jun  2 09:00:01', 'Jun 12 09:00:01.25', '2025-06-02T09:00:01.123456+02:00'),
      gap,
      oneOf('h1', 'db.example.com'),
      oneOf('', ' kernel:', ' sshd[71]:', ' postfix/smtpd[9]', ' last'),
      maybe(joined(gap, prose)),
    );
    return agrees('syslog', ['host', 'app', 'pid', 'level', 'message'], line, reference.syslog);
  });

  test('logfmt', () => agrees('logfmt', [], joined('ts=2025-06-02T09:00:01Z ', prose), reference.logfmt));

  test.each([
    ['<timestamp> <a> <b> <message>', joined(gap, word, maybe(joined(gap, word, gap, prose)))],
    [
      String.raw`<timestamp> \[<a>\] <b>: <message>`,
      joined(' [', prose, oneOf('] ', ']'), word, oneOf(':', ': '), prose),
    ],
    [String.raw`<timestamp>\|<a>\|<message> \(<b>\)`, joined('|', maybe(word), '|', prose, ' (', word, oneOf(')', ''))],
    [
      String.raw`<timestamp> <a>(\[<b>\])?: <message>`,
      joined(' ', word, oneOf('', '[7]', '[7'), oneOf(': ', ':'), prose),
    ],
    [
      String.raw`<timestamp>\|(?:id|no)-\d{2,3}<a>[;,]<message>;<b>`,
      joined(oneOf('|id-12', '|no-1234', '|id-1'), word, oneOf(';', ','), prose, ';', word),
    ],
  ])('%s', (format, rest) =>
    agrees(`"${format}"`, ['a', 'b', 'message'], joined('2025-06-02T09:00:01Z', rest), (line) =>
      reference.custom(format, line),
    ),
  );
});

test('the client of an access log may follow a virtual host or lead its proxies', async () => {
  const clients = ['example.com:443 192.0.2.1 - ann', '192.0.2.1, 10.0.0.1 - ann', '192.0.2.1 ident ann'];
  const lines = clients.map((client) => `${client} [19/May/2015:12:05:58 +0000] "GET / HTTP/1.1" 200 1`);
  const { events } = await eventsOf('combined', 'key ip  key user', lines);
  expect(events).toMatchObject(clients.map(() => ({ ip: '192.0.2.1', user: 'ann' })));
});

test('RFC 5424 has structured data', async () => {
  const line = String.raw`<165>1 2025-06-02T09:00:01.003Z h1 app - ID47 [x@1 k="a\]b" ms="7"][y@2] ${'\uFEFF'}disk full`;
  const { events } = await eventsOf('syslog', 'key facility  key level  key app  field pid  value ms  field message', [
    line,
  ]);
  expect(events).toEqual([
    {
      ts: 1748854801.003,
      facility: 'local4',
      level: 'notice',
      app: 'app',
      pid: null,
      ms: 7,
      message: 'disk full',
      line,
    },
  ]);
});

describe('times', () => {
  const NINE = Date.UTC(2025, 5, 2, 9, 0, 7) / 1000;

  // A pattern among its separators takes a format to the other matcher.
  describe.each([' ', String.raw`\s{1,9}`])('before %j', (space) => {
    test.each([
      ['<timestamp>', '2025-06-02 09:00:07,250', 0.25],
      ['<timestamp>', '2025-06-02 11:00:07.000001 +0200', 0.000001],
      ['<timestamp>', '2025-06-02T09:00:07Z', 0],
      ['<timestamp>', '02/Jun/2025:02:00:07 -0700', 0],
      ['<timestamp>', 'Mon, 02 Jun 2025 09:00:07 GMT', 0],
      ['<timestamp>', 'Jun 02, 2025 9:00:07 AM', 0],
      ['<timestamp>', `${NINE}500`, 0.5],
      ['<timestamp> <tz>', '2025-06-02 11:00:07 +02:00', 0],
      ['<timestamp>', '2025-06-02 11:00:07 +02', 0],
      ['<timestamp> UTC', '2025-06-02 09:00:07 UTC', 0],
      ['<date> <time>', '2025/06/02 09:00:07', 0],
      [String.raw`\[<timestamp>\]`, '[Mon Jun 02 09:00:07 2025]', 0],
    ])('%s reads %s', async (format, time, fraction) => {
      const { events } = await eventsOf(`"${format}${space}<level> <message>"`, 'key level', [
        `${time} INFO at 12:30:45 sharp`,
      ]);
      expect(events).toMatchObject([{ ts: NINE + fraction, level: 'INFO' }]);
    });
  });

  test('a stated format reads <date> and <time> as one', async () => {
    const stream = 'time from timestamp format "yyMMdd HHmmss"';
    const { events } = await eventsOf('"<Date> <Time> <Content>"', stream, ['250602 090007 up at 1:30']);
    expect(events[0].ts).toBe(NINE);
  });

  test('every second of a night when clocks go back is read in the zone', () =>
    check(
      5,
      fc.asyncProperty(fc.array(fc.nat(3 * 3600_000), { minLength: 200, maxLength: 200 }), async (offsets) => {
        const walls = offsets.map((offset) => Date.UTC(2025, 10, 2) + offset);
        const lines = walls.map((wall) => `${new Date(wall).toISOString().replace('T', ' ').slice(0, -1)} INFO x`);
        const { events } = await eventsOf(APP_FORMAT, '', lines, 'zone "America/New_York"');
        const instants = walls.map((wall) => (wall + (wall < Date.UTC(2025, 10, 2, 2) ? 4 : 5) * 3600_000) / 1000);
        expect(events.map(({ ts }) => ts)).toEqual(instants);
      }),
    ));

  test('a time that does not exist is refused, though its minute is known', async () => {
    const lines = ['09:00:07', '09:00:61', '09:00:0x'].map((clock) => `2025-06-02 ${clock} INFO x`);
    expect((await eventsOf(APP_FORMAT, '', lines)).report).toMatchObject({ counted: 1, rejected: 2 });
  });
});

test('numbers are read as in any input, and a dash is none', async () => {
  const texts = ['0.1', '123456789.123456', '1.', '-3', '1e3', '12%', '0.30000000000000004', '-'];
  const lines = texts.map((text) => `1748768400 INFO v=${text} n=9007199254740993`);
  const { events } = await eventsOf(APP_FORMAT, 'value v optional  value n integer', lines);
  expect(events.map(({ v }) => v)).toEqual([0.1, 123456789.123456, 1, -3, 1000, 12, 0.30000000000000004, null]);
  expect(events[0].n).toBe(9007199254740993n);
});

test('colours are no part of the fields', async () => {
  const { events, templates } = await eventsOf(APP_FORMAT, 'key level', [
    '\x1b[2m1748768400\x1b[0m \x1b[1;32mINFO\x1b[0m up',
  ]);
  expect([events[0].level, templates]).toEqual(['INFO', ['up']]);
});

test('the preset that fits a sample is found', async () => {
  const samples = [ACCESS, TUNED.sshd, TUNED.logfmt, TUNED.application, TUNED.storage].map((style) =>
    Array.from(generateLines(style, 30), ({ text }) => text),
  );
  samples[1].splice(3, 0, '', ...Array(20).fill('\tat com.example.Main.run(Main.java:7)'));
  const others = [['ts,v', '1748768400,1'], ['{"ts":1748768400,"q":"a=b"}'], []];
  const presets = await Promise.all([...samples, ...others].map(fittingPreset));
  expect(presets).toEqual(['combined', 'syslog', 'logfmt', ...Array(5).fill(undefined)]);
});
