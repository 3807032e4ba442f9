import { collect, micros, readAll, TRADES } from './support.ts';

const HEADER = 'ts,symbol,price,size\n';
const ROWS = '2025-06-01T09:00:00Z,AAPL,1234.5,1200\n2025-06-01T09:00:01Z,012,0.25,3\n';
const CLEAN = [
  [micros('2025-06-01T09:00:00Z'), 'AAPL', 1234.5, 1200],
  [micros('2025-06-01T09:00:01Z'), '012', 0.25, 3],
];
const clean = HEADER + ROWS;

describe.each([undefined, 3])('in chunks of %s bytes', (chunk) => {
  test.each([
    ['clean', clean],
    ['a byte-order mark', `\uFEFF${clean}`],
    ['no header', ROWS],
    ['no header, and a byte-order mark', `\uFEFF${ROWS}`],
    ['a header in other case and padding', ` TS ,Symbol,"PRICE",size \n${ROWS}`],
    ['a title', `Trades, June 2025\nExported,2025-06-02\n\n${clean}`],
    ['empty rows', `\n,,,\n${clean.replaceAll('\n', '\n\n,,,\n  \n')}`],
    ['trailing delimiters', clean.replaceAll('\n', ',,\n')],
    ['semicolons and decimal commas', clean.replaceAll(',', ';').replaceAll('.', ',')],
    ['a repeated header', HEADER + ROWS.replace('\n', `\n\uFEFF${HEADER}`)],
    ['no final line end', clean.trimEnd()],
  ])('%s gives the clean result', async (_, csv) => {
    expect(await readAll(TRADES, csv, { chunk })).toMatchObject({ events: CLEAN, faults: [] });
  });

  test.each([
    ['an unclosed quote', '5,"AAPL,1,1', /never closed/],
    ['text after a quote', '5,"AA"PL,1,1', /closing quote/],
    ['too few cells', '5,AAPL,1', /too few/],
    ['too many cells', '5,AAPL,1,234,1', /too many/],
    ['a bad time', 'soon,AAPL,1,1', /the time is not/],
    ['31 February', '2025-02-31 00:00:00,AAPL,1,1', /the time is not/],
  ])('%s costs only its line', async (_, line, reason) => {
    const { events, faults } = await readAll(TRADES, `${HEADER}${line}\n${ROWS}`, { chunk });
    expect(events).toEqual(CLEAN);
    expect(faults).toEqual([{ line: 2, reason: expect.stringMatching(reason), text: line }]);
  });
});

test('two stray quotes do not swallow the lines between them', async () => {
  const { events, faults } = await readAll(TRADES, `${HEADER}1,"A,1,1\n${ROWS}2,5",1,1\n`);
  expect(events).toEqual([...CLEAN, [2e6, '5"', 1, 1]]);
  expect(faults.map(({ line }) => line)).toEqual([2]);
});

test('on a stream that pauses, an unclosed quote does not hold back the events after it', async () => {
  const { reader, seen } = collect(TRADES);
  await reader.push(Buffer.from(`${HEADER}1,"A,1,1\n${ROWS}`));
  while (await reader.flush());
  expect(seen.events).toEqual(CLEAN);
});

test('on a stream that pauses, a cell of several lines and half a line are waited for', async () => {
  const { reader, seen } = collect(TRADES);
  for (const part of [`${HEADER}1,"first\nsecond\n`, 'third",1,1\n2,B,2,12', '34\n']) {
    await reader.push(Buffer.from(part));
    while (await reader.flush());
  }
  expect(seen.events).toEqual([
    [1e6, 'first\nsecond\nthird', 1, 1],
    [2e6, 'B', 2, 1234],
  ]);
});

test('a line past 16 MiB costs only itself', async () => {
  const { events, lines, faults } = await readAll(TRADES, `${HEADER}1,${'x'.repeat(40 * 2 ** 20)},1,1\n${ROWS}`);
  expect([events, lines]).toEqual([CLEAN, [3, 4]]);
  expect(faults).toMatchObject([{ line: 2, reason: expect.stringContaining('16 MiB') }]);
  expect(faults[0].text.length).toBeLessThan(2000);
});

test('bytes that are not UTF-8 matter only in a column that is read', async () => {
  const csv = Buffer.from('ts,symbol,price,size,note\n1,A,1,1,caf\xe9\n2,caf\xe9,1,1,x\n', 'latin1');
  const { events, faults } = await readAll(TRADES, csv);
  expect(events).toEqual([[1e6, 'A', 1, 1]]);
  expect(faults).toMatchObject([{ line: 3, reason: expect.stringContaining('--encoding') }]);
});

describe('thousands', () => {
  const read = async (delimiter: string, ...rows: string[][]) => {
    const lines = [
      ['ts', 'symbol', 'price', 'size'],
      ...rows.map((row) => ['1', 'A', ...row.map((cell) => `"${cell}"`)]),
    ];
    const { events, faults } = await readAll(TRADES, lines.map((cells) => `${cells.join(delimiter)}\n`).join(''));
    return [...events.map((event) => event.slice(2)), ...faults.map(({ reason }) => reason)];
  };

  test('are read where another number shows the decimal mark', async () => {
    expect(await read(',', ['1,234', '1,200'], ['1,234.5', '3'])).toEqual([
      [1234, 1200],
      [1234.5, 3],
    ]);
    expect(await read(';', ['1.234', '1.200'], ['1.234,5', '1 000'])).toEqual([
      [1234, 1200],
      [1234.5, 1000],
    ]);
  });

  test('are refused where nothing does', async () => {
    expect(await read(',', ['1,234', '1'])).toEqual([expect.stringContaining('ambiguous')]);
    expect(await read(';', ['1', '1.000'])).toEqual([expect.stringContaining('ambiguous')]);
  });
});

test('amounts may be written as money, in one currency', async () => {
  const prices = ['$1,234.50', '($2.25)', '-$3', '$ -4', '5.5-', '6 $', '€7', '(-8)', '1$2'];
  const { events, faults } = await readAll(TRADES, HEADER + prices.map((price) => `1,A,"${price}",1\n`).join(''));
  expect(events.map((event) => event[2])).toEqual([1234.5, -2.25, -3, -4, -5.5, 6, 'UNUSABLE', 'UNUSABLE']);
  expect(faults).toMatchObject([{ line: 8, reason: expect.stringContaining('currency') }]);
});

describe('columns', () => {
  test.each(['Date,Time', 'day,hour'])('%s are read as one time', async (names) => {
    const csv = `${names},symbol,price,size\n01/06/2025,09:00:05,A,1,1\n13/06/2025,9:30 PM,A,1,1\n`;
    const { events } = await readAll(TRADES, csv);
    expect(events.map(([time]) => time)).toEqual(['2025-06-01T09:00:05Z', '2025-06-13T21:30Z'].map(micros));
  });

  test('a duration is not added to a date', async () => {
    const { events } = await readAll(TRADES, 'day,length,symbol,price,size\n2025-06-01,3:25,A,1,1\n');
    expect(events[0][0]).toBe(micros('2025-06-01'));
  });

  test("one stream's unreadable time does not cost another its event", async () => {
    const policy = `stream a where v > 0 { value v  raw keep 1h }
      stream b where v < 0 { time from at  value v  raw keep 1h }`;
    expect(await readAll(policy, 'ts,at,v\n5,-,1\n')).toMatchObject({ events: [[5e6, 1]], faults: [] });
  });

  test('a header that lacks a field names the nearest column', async () => {
    await expect(readAll(TRADES, `ts,symbol,prise,size\n${ROWS}`)).rejects.toThrow('value price real from prise');
    await expect(readAll(TRADES, `ts,ticker,price,size\n${ROWS}`)).rejects.toThrow('key symbol text from ticker');
  });

  test('a header of unknown names is not taken for data', async () => {
    await expect(readAll(TRADES, `a,b,c,d\n${ROWS}`)).rejects.toThrow('the header does not fit');
  });

  test('a name that two columns have is refused', async () => {
    await expect(readAll(TRADES, 'ts,symbol,price,size,price\n1,A,1,1,2\n')).rejects.toThrow('columns 3 and 5');
  });

  test('a second header in another order stops the reading', async () => {
    await expect(readAll(TRADES, `${clean}ts,symbol,size,price\n1,A,1,2\n`)).rejects.toThrow(
      'line 4: this is a second',
    );
  });

  test('--columns, --set and --seq', async () => {
    const options = { columns: ['n', 'size', 'price', 'ts'], set: [['symbol', 'X']] as const, seq: true };
    expect(await readAll(TRADES, '7;2;1,5;60\n8;3;2,5;61\n', options)).toMatchObject({
      events: [
        [60e6, 'X', 1.5, 2],
        [61e6, 'X', 2.5, 3],
      ],
      seqs: [7, 8],
    });
  });

  test('--seq needs a column of its own', async () => {
    await expect(readAll(TRADES, clean, { seq: true })).rejects.toThrow('first column');
  });

  test('one column can feed fields of different types, among many that are ignored', async () => {
    const policy = 'stream t { key code from v  value v  field note  raw keep 1h }';
    const others = Array.from({ length: 500 }, (_, index) => `c${index}`).join();
    const { events, notes } = await readAll(policy, `${others},ts,v\n${others},1,1.50\n${others},2,012\n`);
    expect(events).toEqual([
      [1e6, '1.50', 1.5, null],
      [2e6, '012', 12, null],
    ]);
    expect(notes).toEqual(['there is no column "note", so note is NULL']);
  });

  test('the only column that looks like a time is used, and named', async () => {
    const { events, notes } = await readAll(TRADES, `when,symbol,price,size\n${ROWS}`);
    expect([events, notes]).toEqual([CLEAN, ['the time is taken from "when"']]);
    const two = 'a,b,symbol,price,size\n2025-01-01,2025-01-02,A,1,1\n';
    await expect(readAll(TRADES, two)).rejects.toThrow('--time');
    expect((await readAll(TRADES, two, { time: 'b' })).events[0][0]).toBe(micros('2025-01-02'));
  });

  test('the wall clock is used only on request', async () => {
    const csv = 'symbol,price,size\nA,1,1\n';
    await expect(readAll(TRADES, csv)).rejects.toThrow('--time arrival');
    const before = Date.now() * 1000;
    const [[time]] = (await readAll(TRADES, csv, { time: 'arrival' })).events;
    expect(time).toBeGreaterThanOrEqual(before);
    expect(time).toBeLessThanOrEqual(Date.now() * 1000);
  });
});
