import assert from 'node:assert/strict';
import fc from 'fast-check';
import { csvFormat } from '../../runtime/cli/output/csv.ts';
import { jsonFormat } from '../../runtime/cli/output/json.ts';
import { Lines } from '../../runtime/cli/output/lines.ts';
import { check } from '../property/support/check.ts';

const cell = fc.oneof(
  fc.double(),
  fc
    .tuple(fc.maxSafeInteger(), fc.nat(15), fc.nat(9))
    .map(([digits, kept, point]) => (digits % 10 ** kept) / 10 ** point),
  fc.string({ unit: fc.constantFrom(...'ab1_/ .:@+()-=,;"\\\t\né😀'), maxLength: 5 }),
  fc.constantFrom(null, 2n ** 63n - 1n, 'x'.repeat(5000)),
);

test.each([csvFormat, jsonFormat])("the short ways give the bytes of the format's own rule: %p", (formatOf) => {
  const format = formatOf(['a', 'é']);
  const lines = new Lines(format);
  return check(
    2000,
    fc.property(cell, cell, (...row) => {
      const cells = row.map((value, column) => format.before[column] + format.spell(value));
      assert.equal(lines.add(row).take(), `${cells.join('')}${format.after}\n`);
    }),
  );
});
