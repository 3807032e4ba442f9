import fc from 'fast-check';
import { SketchCells } from '../../runtime/stream/groups/sketch-cells.ts';

const BYTES = 256;
const entry = fc.tuple(fc.nat(BYTES - 1), fc.integer({ min: 1, max: 127 }));
const parts = fc.array(fc.array(entry, { maxLength: 24, size: 'max' }), { maxLength: 5 });

function contentOf(sketch: SketchCells) {
  const content = {};
  sketch.forEach((cell, value) => (content[cell] = value));
  return content;
}

test.each([
  ['the greatest', Math.max, BYTES],
  ['the sum', (a, b) => a + b, 0],
])('merged sketches hold %s of each cell, and leave their parts as they were', (_, merge, bytes) => {
  const recount = (entries) =>
    entries.reduce((all, [cell, value]) => ({ ...all, [cell]: merge(all[cell] ?? 0, value) }), {});
  const property = fc.property(parts, (lists) => {
    const whole = new SketchCells(merge, bytes);
    const sketches = lists.map((entries) => {
      const sketch = new SketchCells(merge, bytes);
      for (const [cell, value] of entries) sketch.add(cell, value);
      whole.absorb(sketch);
      return sketch;
    });
    expect(contentOf(whole)).toEqual(recount(lists.flat()));
    expect(sketches.map(contentOf)).toEqual(lists.map(recount));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
