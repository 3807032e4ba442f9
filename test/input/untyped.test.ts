import { readAll, untyped } from './support.ts';

const valuesOf = async (path: string, input: string) =>
  (await readAll(untyped([path], { timeOptional: true }), input)).events.map(([, value]) => value);

test.each([
  ['22', 22],
  ['"22"', '22'],
  ['1.50', 1.5],
  ['-0', 0],
  ['null', null],
  ['""', ''],
  ['true', { json: 'true' }],
  ['[1, {"a": "b"}]', { json: '[1,{"a":"b"}]' }],
  ['[9007199254740993]', { json: '[9007199254740993]' }],
  ['9007199254740993', 9007199254740993n],
  ['-9223372036854775808', -9223372036854775808n],
  ['9223372036854775808', '9223372036854775808'],
  ['1.5e30', 1.5e30],
  ['1e999', '1e999'],
])('the JSON value %s keeps its type', async (json, value) => {
  expect(await valuesOf('v', `{"v":${json}}\n`.repeat(50))).toEqual(Array(50).fill(value));
});

test.each([
  ['12', 12, 12],
  ['"12"', 12, 12],
  ['0', 0, 0],
  ['-0.25', -0.25, -0.25],
  ['0.30000000000000004', 0.30000000000000004, 0.30000000000000004],
  ['9007199254740993', 9007199254740993n, 9007199254740993n],
  ['100000000000000000000', '100000000000000000000', 1e20],
  ['012', '012', 12],
  ['00.5', '00.5', 0.5],
  ['01.5', '01.5', 1.5],
  ['-0', '-0', 0],
  ['1.0', '1.0', 1],
  ['1.50', '1.50', 1.5],
  ['0.0000001', '0.0000001', 1e-7],
  ['5%', '5%', '5%'],
  ['NaN', 'NaN', 'NaN'],
  ['10.0.0.1', '10.0.0.1', '10.0.0.1'],
  ['', null, null],
])('the CSV cell %s is %p, or %p where only a number is wanted', async (cell, value, number) => {
  const input = `k,v\n${`a,${cell}\n`.repeat(3)}`;
  expect(await valuesOf('v', input)).toEqual([value, value, value]);
  expect(await valuesOf('+v', input)).toEqual([number, number, number]);
});

test('decimal commas are numbers', async () => {
  expect(await valuesOf('v', 'k;v\na;12,5\na;1.234,50\n')).toEqual([12.5, 1234.5]);
});

test('the whole record is one JSON object', async () => {
  expect(await valuesOf('*', 'web | {"a": 9007199254740993} \n')).toEqual([{ json: '{"a": 9007199254740993}' }]);
  expect(await valuesOf('*', 'a,b,c\n"x,""y",1.5,\n')).toEqual([{ json: '{"a":"x,\\"y","b":1.5,"c":null}' }]);
});

test.each(['{"v":1}\n{"ts":"soon","v":2}\n{"ts":3,"v":3}\n', 'ts,v\n,1\nsoon,2\n3,3\n'])(
  'an optional time may be absent or unreadable',
  async (input) => {
    const { events, faults } = await readAll(untyped(['v'], { timeOptional: true }), input);
    expect([events.map(([time]) => time), faults]).toEqual([[null, null, 3e6], []]);
  },
);

test('a table of words needs no known name', async () => {
  const { events } = await readAll(untyped([], { timeOptional: true }), 'name,city\nAda,London\nAlan,Wilmslow\n');
  expect(events).toEqual([[null], [null]]);
});

test.each([
  ['{"ts":1,"req":{"ms":2}}\n', 'req.mss', 'no line had "req.mss"; did you mean req.ms?'],
  ['{"ts":1,"req":{"ms":2}}\n', 'ms', 'no line had "ms"; did you mean req.ms?'],
  ['{"ts":1}\n', 'latency', 'no line had "latency"'],
  ['ts,cpu load\n1,2\n', 'cpu_load', 'there is no column "cpu_load"; did you mean "cpu load"?'],
])('a path that never comes is reported', async (input, path, note) => {
  expect(await readAll(untyped([path]), input)).toMatchObject({ events: [[1e6, null]], notes: [note] });
});

test.each([
  ['JSON', '', (n: number) => `{"ts":${n},"v":${n}}\r\n`],
  ['CSV', 'ts,v\n', (n: number) => `${n},${n}\n`],
])('%s resumes at the place of any record', async (_, header, line) => {
  const input = header + Array.from({ length: 40_000 }, (_, n) => line(1e9 + n)).join('');
  const whole = await readAll(untyped(['v']), input);
  const rest = await readAll(untyped(['v']), input, {}, { resume: whole.places[39_000] });
  expect([rest.events, rest.places]).toEqual([whole.events.slice(39_000), whole.places.slice(39_000)]);
});

test.each(['{"ts":1,"k":"a\\u0000b"}\n', 'ts,k\n1,a\0b\n'])('text with a NUL is a fault, not a NULL', async (input) => {
  const { events, faults } = await readAll(untyped(['k']), input);
  expect([events, faults.map(({ reason }) => reason)]).toEqual([[], ['a text has a NUL character']]);
});

test.each(['"9999-12-31T23:59:59Z"', '99999999999', '1e30', '"99999999999999999999"'])(
  'the time %s of a broken clock is the latest there is',
  async (time) => {
    const { events } = await readAll(untyped([]), `{"ts":${time}}\n`.repeat(50));
    expect(events).toEqual(Array(50).fill([Date.UTC(2250, 0) * 1000 - 1]));
  },
);

test.each([
  ['a,b,c,,\na,,,,\n,,c,\n,,,,\n', '{"a":"a","b":null,"c":null}', 2],
  ['name,age\nAda,unknown\nAlan,41\n', '{"name":"Ada","age":"unknown"}', 2],
  ['People,\nname,age\nAda,36\n', '{"name":"Ada","age":36}', 1],
])('with no name to look for, a row of data is not taken for the header', async (input, json, count) => {
  const records = await valuesOf('*', input);
  expect([records[0], records.length]).toEqual([{ json }, count]);
});

test('an access log is not taken for CSV', async () => {
  const line =
    '192.0.2.2 - - [19/May/2015:12:05:28 +0000] "GET / HTTP/1.1" 200 37 "-" "Mozilla/5.0 (X11; Linux; rv:27)"\n';
  await expect(valuesOf('*', line.repeat(5))).rejects.toThrow('neither JSON lines nor a CSV header');
});

test('a mistyped time is reported with the nearest name', async () => {
  const { faults } = await readAll(untyped([], { time: 'tss' }), '{"ts":1}\n');
  expect(faults[0].reason).toBe('the line has no time in "tss"; did you mean ts?');
});

test.each(['{"ts":1,"env":"prod"}\n', 'ts,env\n1,prod\n'])('text in double quotes gets a hint', async (input) => {
  expect((await readAll(untyped(['env', 'prod']), input)).notes).toEqual([
    expect.stringMatching(/"prod".*single quotes/),
  ]);
});
