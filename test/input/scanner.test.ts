import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { toInteger, toReal } from '../../compiler/values/number.ts';
import { toTime } from '../../compiler/values/time.ts';
import { readAll, TRADES } from './support.ts';

const SEED = 20250601;

const digits = (minLength: number, maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...'0123456789'), minLength, maxLength });
const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((texts) => texts.join(''));
const maybe = (...texts: string[]) => fc.constantFrom('', '', '', ...texts);
const padded = (min: number, max: number, size = 2) =>
  fc.integer({ min, max }).map((number) => String(number).padStart(size, '0'));

const number = fc.oneof(
  joined(maybe('-', '+'), digits(1, 20)),
  // Three decimals are left out: after semicolons they could be thousands.
  joined(maybe('-'), digits(1, 9), fc.constant('.'), fc.oneof(digits(0, 2), digits(4, 25)), maybe('e3', 'E-7', '%')),
  fc.double({ noNaN: true }).map((value) => value.toExponential(6)),
  fc.constantFrom('', '-', '.5', 'n/a', '0x10', '9007199254740991', '9007199254740993', '-0', '1:', '/1', '1º'),
);

const time = fc.oneof(
  digits(9, 9).map((text) => `1${text}`),
  joined(fc.constant('1'), digits(9, 9), fc.constant('.'), digits(1, 9)),
  joined(
    fc.constant('1'),
    fc.constantFrom(12, 15, 18).chain((size) => digits(size, size)),
  ),
  joined(
    fc.oneof(padded(1701, 2248, 4), fc.constant('2024')),
    fc.constantFrom('-01-', '-02-', '-12-'),
    padded(1, 28),
    fc.constantFrom('T', ' '),
    padded(0, 23),
    fc.constant(':'),
    padded(0, 59),
    fc.constant(':'),
    padded(0, 59),
    fc.oneof(fc.constant(''), joined(fc.constant('.'), digits(1, 9))),
    maybe('Z', 'z', '+02:00', '-0930', '+05', ' UTC'),
  ),
);

const text = fc.oneof(
  fc.constantFrom('A', 'AB', 'ABCD', 'ABCDE', 'ABCDEFGH', 'ABCDEFGI', '012', '12', 'Null', ''),
  fc.string({ unit: fc.constantFrom(...'ab ,;|\t"\né😀\u00a0#'), maxLength: 9 }),
);

// With all of the others, a file is wide enough to be read by a loop over its columns.
const OTHERS = { a: text, b: number, c: number, d: text, e: number, f: number };
const COLUMNS = { ts: time, symbol: text, price: number, size: number, x: text, y: text, z: number, ...OTHERS };
const names = Object.keys(COLUMNS) as (keyof typeof COLUMNS)[];

const file = fc
  .record({
    order: fc
      .constantFrom(7, names.length)
      .chain((minLength) => fc.shuffledSubarray(names.slice(0, minLength), { minLength })),
    delimiter: fc.constantFrom(',', ',', ';', '\t', '|'),
    lineEnd: fc.constantFrom('\n', '\r\n', '\r'),
    lastEnd: fc.boolean(),
    rows: fc.array(fc.tuple(fc.record(COLUMNS), fc.infiniteStream(fc.nat(9))), { minLength: 1, maxLength: 12 }),
  })
  .map(({ order, delimiter, lineEnd, lastEnd, rows }) => {
    const write = (cell: string, style: number) => {
      const mustQuote = cell.includes(delimiter) || /["\n]/.test(cell);
      const written = mustQuote || style < 2 ? `"${cell.replaceAll('"', '""')}"` : cell;
      return style === 1 || style === 2 ? ` ${written} ` : written;
    };
    const lines = rows.map(([row, styles]) => order.map((name) => write(row[name], styles.next().value)));
    const csv = [order, ...lines].map((cells) => cells.join(delimiter)).join(lineEnd) + (lastEnd ? lineEnd : '');
    return { csv, delimiter, lineEnd };
  });

test('the reader gives what csv-parse and the value rules give, however the bytes are cut', async () => {
  const cell = (value: string, convert: (text: string) => unknown) =>
    value === '' ? null : (convert(value) ?? 'UNUSABLE');
  await fc.assert(
    fc.asyncProperty(file, fc.constantFrom(1, 7, 64, undefined), async ({ csv, delimiter, lineEnd }, chunk) => {
      const records: Record<string, string>[] = parse(csv, {
        columns: true,
        delimiter,
        record_delimiter: lineEnd,
        trim: true,
      });
      const expected = records.map(({ ts, symbol, price, size }) => [
        toTime(ts),
        cell(symbol, String),
        cell(price, toReal),
        cell(size, toInteger),
      ]);
      const { events, faults } = await readAll(TRADES, csv, { chunk });
      expect(faults).toEqual([]);
      expect(events).toEqual(expected);
    }),
    { seed: SEED, numRuns: 1500 },
  );
});

test('a damaged ISO time is read as toTime reads it, or not at all', async () => {
  const damaged = fc
    .tuple(
      fc.constantFrom('2024-02-29T23:59:59.25+02:00', '1700-01-01T00:00:00+0100', '2249-12-31T23:59:59-0100'),
      fc.nat(27),
      fc.constantFrom(...'0123456789:/x'),
    )
    .map(([time, at, character]) => time.slice(0, at) + character + time.slice(at + 1));
  const times = fc.sample(damaged, { seed: SEED, numRuns: 2000 });
  const { events, lines } = await readAll('stream t { raw keep forever }', `ts\n${times.join('\n')}\n`);
  const read = new Map(lines.map((line, index) => [times[line - 2], events[index][0]]));
  // A slash can make another known form of time.
  for (const time of times.filter((text) => !text.includes('/') && !/^.{10}:/.test(text))) {
    expect([time, read.get(time)]).toEqual([time, toTime(time)]);
  }
});

test('keys stay apart when there are more than the table of texts holds', async () => {
  const keys = Array.from({ length: 400_000 }, (_, index) => `key-${(index * 7919) % 170_000}`);
  const { events } = await readAll(
    'stream t { key k  raw keep 1h }',
    `ts,k\n${keys.map((key) => `1,${key}\n`).join('')}`,
  );
  expect(events.map(([, key]) => key).join()).toBe(keys.join());
});

test('reading resumes from the end of any batch', async () => {
  const csv = `title\r\nts,symbol,price,size\r\n1,a,1,1\r\n\r\n2,"b\r\nc",2,2\r\n3,d,3,3\r\n4,e,4,4`;
  const whole = await readAll(TRADES, csv, { chunk: 1 }, { every: 1 });
  expect(whole.lines).toEqual([3, 5, 7, 8]);
  for (const [index, resume] of whole.ends.entries()) {
    const rest = await readAll(TRADES, csv, {}, { resume });
    expect([rest.events, rest.lines]).toEqual([whole.events.slice(index + 1), whole.lines.slice(index + 1)]);
  }
});
