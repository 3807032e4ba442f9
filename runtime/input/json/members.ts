import type { Batch } from '../batch.ts';
import { Byte } from '../bytes.ts';
import { Key } from './keys.ts';
import { Walker } from './walker.ts';

/** The walker may read so far past a line. */
const LOOKAHEAD = 8;

/** Tells without making objects that a readable record has no member but these. False leaves it open. */
export function memberCheck(
  { rows: { bytes, spans }, base }: Batch,
  names: Iterable<string>,
): (row: number) => boolean {
  const root = new Key();
  for (const name of names) root.at([name]);
  const walker = new Walker(new DataView(bytes.buffer, bytes.byteOffset, bytes.length), bytes, root);
  return (row) => {
    let at = spans[2 * row] - base;
    if (bytes[at++] !== Byte.OpenObject || spans[2 * row + 1] - base + LOOKAHEAD > bytes.length) return false;
    for (let member = 1; bytes[at] !== Byte.CloseObject; member++) {
      at = walker.step(at, member === 1, root, 1);
      if (at < 0 || (walker.ends[member] !== at && !walker.ends.includes(at))) return false;
    }
    return true;
  };
}
