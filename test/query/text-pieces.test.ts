// A file that is parsed in pieces must give what a reader gives that goes through it in order, as it does for gzip.
import { gzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { openTextTable } from '../../runtime/query/sources/text/index.ts';
import { check } from '../property/support/check.ts';
import { readTable, rowsOf, saved } from './text-support.ts';

const integer = fc.oneof(fc.integer().map(String), fc.constantFrom('0', '', '9007199254740993'));
const real = fc.oneof(
  fc.integer().map((n) => (n / 100).toFixed(2)),
  fc.constantFrom('', '7', '1e-7', '0.30000000000000004'),
);
const boolean = fc.constantFrom('true', 'FALSE', 'True', '');
const text = fc.oneof(
  fc.constantFrom(
    'x',
    'xy',
    'abcdefgh',
    'abcdefgi',
    'abcdefghi',
    'New York',
    'é',
    '',
    'x\n1,2,true,y\n',
    'x\n"1",2,true,"y',
  ),
  fc
    .string({ unit: fc.constantFrom(...'xy ,;|\t"\n\ré😀\u00a0\u3000'), maxLength: 12 })
    .map((cell) => `${cell}z${cell}`),
);
const odd = fc.constantFrom(
  '012',
  '-0',
  '00.5',
  '1.',
  'truer',
  'fals',
  '"',
  '"x"y',
  'x"y',
  ',',
  '\0',
  '\n',
  ' ',
  '1,5',
  '$3',
);

const csvOf = (cell: (usual: fc.Arbitrary<string>) => fc.Arbitrary<string>) =>
  fc
    .record({
      rows: fc.array(fc.tuple(...[integer, real, boolean, text].map(cell)), {
        minLength: 1,
        maxLength: 30,
        size: 'max',
      }),
      lineEnd: fc.constantFrom('\n', '\r\n', '\r'),
      isEnded: fc.boolean(),
    })
    .map(({ rows, lineEnd, isEnded }) => {
      const lines = ['i,r,b,t', ...Array(101).fill('1,0.5,true,x'), ...rows.map((cells) => cells.join())];
      return { csv: lines.join(lineEnd) + (isEnded ? lineEnd : ''), lineEnd };
    });

const written = (usual: fc.Arbitrary<string>) =>
  fc.tuple(usual, fc.nat(5)).map(([cell, style]) => {
    const quoted = style < 2 || /[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
    return style === 1 || style === 2 ? ` ${quoted} ` : quoted;
  });

const pieceBytes = fc.constantFrom(23, 60, 400, undefined);

test('well-formed CSV gives what csv-parse gives', async () => {
  await check(
    120,
    fc.asyncProperty(csvOf(written), pieceBytes, async ({ csv, lineEnd }, pieceBytes) => {
      const records: string[][] = parse(csv, { trim: true, from: 2, record_delimiter: lineEnd });
      const types = [
        (i: string) => (i.length > 15 ? BigInt(i) : Number(i)),
        Number,
        (b: string) => /^t/i.test(b),
        String,
      ];
      const expected = records
        .filter((cells) => cells.join('') !== '')
        .map((cells) => cells.map((cell, column) => (cell === '' ? null : types[column](cell))));
      const { rows, notes } = await readTable(csv, { pieceBytes });
      expect([rows, notes]).toEqual([expected, []]);
    }),
  );
}, 600_000);

async function expectSameInPieces(content: string, pieceBytes: number | undefined) {
  const bytes = Buffer.from(content).map((byte) => (byte === 0x7f ? 0xff : byte));
  // Which value is named as the cause of a column's type depends on which was met first.
  const [inPieces, inOrder] = [await readTable(bytes, { pieceBytes }), await readTable(gzipSync(bytes))].map(
    (table) => ({
      ...table,
      notes: table.notes.filter((note) => !note.includes('is text, since')),
    }),
  );
  expect(inPieces).toEqual(inOrder);
}

test('damaged CSV gives the same rows, types and report', async () => {
  const damaged = (usual: fc.Arbitrary<string>) =>
    fc.oneof({ weight: 15, arbitrary: written(usual) }, odd, fc.constantFrom('\x7f', '\ni,r,b,t\n', ''));
  await check(
    80,
    fc.asyncProperty(csvOf(damaged), pieceBytes, ({ csv }, pieceBytes) => expectSameInPieces(csv, pieceBytes)),
  );
}, 600_000);

test('so do JSON lines', async () => {
  const usual = fc.record(
    { i: fc.integer(), t: text, b: fc.boolean(), a: fc.jsonValue({ maxDepth: 2 }) },
    { requiredKeys: [] },
  );
  const line = fc.oneof(
    { weight: 20, arbitrary: usual.map((record) => JSON.stringify(record)) },
    fc.constantFrom(
      '',
      '{"i":',
      '{"i":0.5}',
      '{"b":[true]}',
      '{"t":"\x7f"}',
      '{"t":7}',
      'web | {"new":1}',
      '{"t":"\\ud800"}',
    ),
  );
  const opening = '{"i":1,"t":"x","b":true,"a":[]}\n'.repeat(101);
  await check(
    50,
    fc.asyncProperty(fc.array(line, { maxLength: 40, size: 'max' }), pieceBytes, (lines, pieceBytes) =>
      expectSameInPieces(opening + lines.join('\n'), pieceBytes),
    ),
  );
}, 600_000);

test.each([false, true])('the sample of a sorted file is spread over it (gzipped: %s)', async (zipped) => {
  const count = 200_000;
  const csv = `id,k\n${Array.from({ length: count }, (_, id) => `${count + id},${id < 0.7 * count ? 'a' : 'b'}\n`).join('')}`;
  const table = await openTextTable(saved(zipped ? gzipSync(csv) : csv));
  const rows = [];
  for await (const batch of table.sample(table)) rows.push(...rowsOf(batch, table.columns));
  table.close();
  expect(rows.filter(([, k]) => k === 'b').length / rows.length).toBeCloseTo(0.3, 1);
  expect(table.rows / count).toBeCloseTo(1, 1);
});

test('a scan that is left early reads no further', async () => {
  const table = await openTextTable(saved(`k,v\n${'a,1\n'.repeat(200_000)}bad\n`));
  const batches = table.scan(table);
  await batches.next();
  await batches.return(undefined);
  expect(table.rejected).toBe(0);
  await table.confirm();
  expect(table.rejected).toBe(1);
  table.close();
});
