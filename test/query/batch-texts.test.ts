import { BatchTexts } from '../../runtime/query/memory/batch-texts.ts';
import { Dictionary } from '../../runtime/query/memory/dictionary.ts';
import { TextPack } from '../../runtime/query/sources/cells.ts';

test('each position gives its own text, while lists grow and are used by turns', () => {
  const textAt = (list: number, at: number) => `${list}${at % 700 === 0 ? 'é😀' : ''}${'x'.repeat(at % 300)}${at}`;
  const packs = [new TextPack(), new TextPack()];
  const lists = packs.map((pack) => new BatchTexts(pack, new Dictionary()));
  const wrong = [];
  for (let end = 500; end <= 3000; end += 500) {
    for (const [number, list] of lists.entries()) {
      while (packs[number].length < end) packs[number].add(textAt(number, packs[number].length));
      list.update();
      for (let at = 0; at < end; at++) {
        const expected = textAt(number, at);
        const isSeen = list.holds(at, { index: 0, run: (text) => text === expected });
        if (!isSeen || list.text(at) !== expected) wrong.push(expected);
      }
    }
  }
  expect(wrong).toEqual([]);
});
