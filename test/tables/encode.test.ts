import fc from 'fast-check';
import { newCells, setCell, TextPack } from '../../runtime/query/sources/cells.ts';
import { RowEncoder } from '../../runtime/tables/encode.ts';
import { check } from '../property/support/check.ts';

test('a data file has the values of its batches', () => {
  const decimal = fc
    .tuple(fc.maxSafeInteger(), fc.nat(15), fc.nat(6))
    .map(([n, cut, point]) => Number(`${n % 10 ** cut}e-${point}`));
  const text = fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.constant('"é'.repeat(100_000)));
  const values = [
    fc.oneof(fc.integer(), fc.maxSafeInteger()),
    fc.oneof(
      decimal,
      fc.double({ min: -1e120, max: 1e120, noNaN: true }).map((real) => real + 0),
    ),
    fc.boolean(),
    text,
  ] as fc.Arbitrary<unknown>[];
  const types = ['integer', 'real', 'boolean', 'text'] as const;
  const schema = (['int', 'float', 'bool', 'str'] as const).map((type) => ({ name: `"${type}" é`, type }));
  const row = fc.tuple(...values.map((value) => fc.option(value)));
  check(
    100,
    fc.property(fc.array(row), fc.boolean(), (rows, packs) => {
      const batch = { ...newCells(5 * rows.length), count: rows.length, texts: new TextPack() };
      rows.forEach((cells, at) =>
        cells.forEach((value, column) => setCell(batch, 5 * at + 1 + column, types[column], value, batch.texts)),
      );
      const strings = rows.flatMap((cells) => (cells[3] as string | null) ?? []);
      const written: Buffer[] = [];
      const encoder = new RowEncoder(schema, (bytes) => written.push(Buffer.from(bytes)));
      encoder.add(packs ? batch : { ...batch, texts: strings }, types);
      encoder.flush();
      const lines = Buffer.concat(written).toString().split('\n').slice(0, -1);
      expect(lines.map((line) => Object.values(JSON.parse(line)))).toEqual(rows);
    }),
  );
});
