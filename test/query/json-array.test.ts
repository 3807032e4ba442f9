import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { query } from '../../runtime/index.ts';
import { arrayAsLines } from '../../runtime/input/json/document.ts';
import { scratchFolder } from '../cli/support/cli.ts';

const objects = [
  { id: 1, note: 'a "],{" \\', tags: ['x', { y: [] }] },
  { id: 2, note: 'two\nlines', tags: null },
];
const pretty = JSON.stringify(objects, null, 2);

async function rowsIn(content: string | Buffer) {
  const t = join(scratchFolder(), 't.json');
  writeFileSync(t, content);
  return (await query('SELECT * FROM t', { tables: { t } })).rows;
}

test('a JSON array is a table', async () => {
  for (const content of [JSON.stringify(objects), `\uFEFF\n${pretty}\n`, gzipSync(pretty)])
    expect(await rowsIn(content)).toEqual(objects);
  expect(await rowsIn('[ ]')).toEqual([]);
});

test('one that is cut short or goes on is refused', async () => {
  await expect(rowsIn(pretty.slice(0, -1))).rejects.toThrow('t.json: the JSON array is never closed');
  await expect(rowsIn(`${pretty}\n${pretty}`)).rejects.toThrow('t.json: the JSON array has text after its end');
});

test('it may be split anywhere', async () => {
  async function* bytes() {
    for (const byte of Buffer.from(pretty)) yield Uint8Array.of(byte);
  }
  let lines = '';
  for await (const chunk of arrayAsLines(bytes())) lines += Buffer.from(chunk).toString();
  expect(lines.split('\n').map((line) => JSON.parse(line))).toEqual(objects);
});
