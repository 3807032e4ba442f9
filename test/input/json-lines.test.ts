import { readAll, TRADES } from './support.ts';

const GOOD = '{"ts":1,"symbol":"A","price":1.5,"size":2}';
const EVENT = [1e6, 'A', 1.5, 2];

test('prefixes, empty lines, a byte-order mark and any line end are passed over', async () => {
  const input = `\uFEFF${GOOD}\r\n\r\nweb_1  | 2025-06-01 {main} ${GOOD}\r  ${GOOD}  `;
  expect(await readAll(TRADES, input)).toMatchObject({ events: [EVENT, EVENT, EVENT], lines: [1, 3, 4], faults: [] });
});

test.each([
  ['a banner', 'Starting up, please wait', /no JSON object/],
  ['a cut line', '{"ts":1,"sym', /not valid/],
  ['a cut line that ends in a whole object', `{"outer":${GOOD}`, /not valid/],
  ['no time', '{"symbol":"A"}', /--time/],
  ['deep nesting', `{"a":${'['.repeat(300)}${']'.repeat(300)}}`, /256 levels/],
])('%s costs only its line', async (_, line, reason) => {
  const { events, faults } = await readAll(TRADES, `${line}\n${GOOD}\n`);
  expect([events, faults]).toEqual([[EVENT], [{ line: 1, reason: expect.stringMatching(reason), text: line }]]);
});

test('numbers keep every digit', async () => {
  const policy = 'stream t { key id  key n integer  raw keep 1h }';
  const line = (id: string) => `{"ts":1748768400123456999,"id":0,"id":${id},"n":9007199254740993}\n`;
  const ids = ['12345678901234567890123', '9007199254740993', '1.10', '1.0', '200', 'true'];
  const { events } = await readAll(policy, ids.map(line).join(''));
  expect(events).toEqual(ids.map((id) => [1748768400123456, id, 9007199254740993n]));
});

test('paths reach into objects and arrays, and never into what objects inherit', async () => {
  const policy = `stream t { time from at.utc  key tag from tags[0]  key constructor  value ms from req.ms
    value db from "db.ms"  raw keep 1h }`;
  const input = '{"at":{"utc":1},"tags":["a"],"req":{"ms":2},"db.ms":"3%"}\n{"at":{"utc":2},"req.ms":4,"tags":[{}]}\n';
  expect((await readAll(policy, input)).events).toEqual([
    [1e6, 'a', null, 2, 3],
    [2e6, 'UNUSABLE', null, 4, null],
  ]);
});

test('a key that no line had is reported with the nearest name', async () => {
  const { notes } = await readAll(TRADES, GOOD.replace('symbol', 'Symbol'));
  expect(notes).toEqual([expect.stringMatching(/no line had the key "symbol".*key symbol text from Symbol/)]);
});

test('the only field that looks like a time is used, and named', async () => {
  const { events, notes } = await readAll(TRADES, GOOD.replace('"ts":1', '"meta":{"at":"1970-01-01T00:00:01Z"}'));
  expect([events, notes]).toEqual([[EVENT], ['the time is taken from "meta.at"']]);
});

test('--set fills only what a line lacks', async () => {
  const { events } = await readAll(TRADES, `${GOOD}\n{"ts":1,"price":1,"size":1}\n`, { set: [['symbol', 'X']] });
  expect(events.map(([, symbol]) => symbol)).toEqual(['A', 'X']);
});

test.each([`[${GOOD},\n${GOOD}]`, `[\n${GOOD}\n]`, '{\n  "ts": 1\n}'])(
  'a JSON document is refused whole',
  async (input) => {
    await expect(readAll(TRADES, input)).rejects.toThrow('jq -c');
  },
);

test('a line needs only the time of the stream that takes it', async () => {
  const policy = `stream a where k = 'a' { field k  raw keep 1h }
    stream b where k = 'b' { field k  time from at  raw keep 1h }`;
  const { events, faults } = await readAll(policy, '{"k":"b","at":1748768400}\n{"k":"a","ts":1}\n'.repeat(50));
  const pair = [
    ['UNUSABLE', 'b'],
    [1e6, 'a'],
  ];
  expect([events, faults]).toEqual([Array(50).fill(pair).flat(), []]);
});

test('a key that only unreadable lines had is not called absent', async () => {
  expect((await readAll(TRADES, GOOD.replace('"ts":1', '"ts":"soon"'))).notes).toEqual([]);
});
