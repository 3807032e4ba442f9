import { isTextCell, stringCell, textPosition, WIDE } from '../../../compiler/emit-js/contract.ts';
import type { Any } from '../../../compiler/emit-js/support/any.ts';
import { decode } from '../../input/bytes.ts';
import { withRoom } from '../../stream/groups/arrays.ts';
import type { Batch, PackedTexts } from '../table.ts';
import type { Dictionary } from './dictionary.ts';
import { TextList } from './text-list.ts';

/** So many texts can be wanted at a time. */
export const ROWS_AHEAD = 256;

const wanted = new Int32Array(ROWS_AHEAD);
const hashes = new Int32Array(ROWS_AHEAD);
const entries = new Int32Array(ROWS_AHEAD);

/** It was not in the dictionary when it was sought, and so is in no table that had been built by then. */
const ABSENT = -1;

const NO_VIEW = new DataView(new ArrayBuffer(0));

/** One list of a scan's texts, with the strings and ids that have been asked of it. */
export class BatchTexts extends TextList {
  private readonly packed: PackedTexts | null;
  private readonly strings: (string | undefined)[];
  private wantedCount = 0;
  private view: DataView = NO_VIEW;
  /** Each is one more than an id, 0 where it has not been sought, or ABSENT. */
  private ids = new Int32Array(0);

  constructor(
    private readonly list: Batch['texts'],
    private readonly dictionary: Dictionary,
  ) {
    super();
    this.packed = 'spans' in list ? list : null;
    this.strings = 'spans' in list ? [] : (list as string[]);
  }

  /** Takes in what the list has gained. */
  update(): this {
    const { packed, list } = this;
    this.ids = withRoom(this.ids, list.length);
    if (packed) this.view = new DataView(packed.bytes.buffer, packed.bytes.byteOffset, packed.bytes.length);
    return this;
  }

  text(position: number): string | null {
    return position === position ? (this.strings[position | 0] ?? this.decode(position | 0)) : null;
  }

  private decode(position: number): string {
    const { bytes, spans, length } = this.packed as PackedTexts;
    while (this.strings.length < length) this.strings.push(undefined);
    return (this.strings[position] = decode(bytes, spans[2 * position], spans[2 * position + 1]));
  }

  /** Unless it `adds`, a text that the dictionary lacks is -1. */
  id(position: number, adds: boolean): number {
    if (position !== position) return NaN;
    const { ids, packed, dictionary } = this;
    const at = position | 0;
    if (ids[at] > 0) return ids[at] - 1;
    if (ids[at] === ABSENT && !adds) return -1;
    const id = packed
      ? dictionary.idOfBytes(this.view, packed.spans[2 * at], packed.spans[2 * at + 1], adds)
      : dictionary.idOf(this.strings[at] as string, adds) | 0;
    ids[at] = id < 0 ? ABSENT : id + 1;
    return id;
  }

  /** Notes a text whose id will soon be asked for. */
  want(position: number): void {
    if (position === position && this.ids[position | 0] === 0 && this.packed) wanted[this.wantedCount++] = position;
  }

  /** In several passes, so that the misses of the cache overlap. */
  lookUpWanted(adds: boolean): void {
    const { ids, view, dictionary, wantedCount: count } = this;
    if (count === 0) return;
    const { spans } = this.packed as PackedTexts;
    for (let at = 0; at < count; at++)
      hashes[at] = dictionary.hashOf(view, spans[2 * wanted[at]], spans[2 * wanted[at] + 1]);
    for (let at = 0; at < count; at++) entries[at] = dictionary.firstEntry(hashes[at]);
    for (let at = 0; at < count; at++) entries[at] = dictionary.touch(entries[at]);
    for (let at = 0; at < count; at++) {
      const id = dictionary.idOfBytes(view, spans[2 * wanted[at]], spans[2 * wanted[at] + 1], adds, hashes[at]);
      ids[wanted[at]] = id < 0 ? ABSENT : id + 1;
    }
    this.wantedCount = 0;
  }

  /** Of a cell of type `any` that holds no plain number. */
  decoded(cell: number, wide: Batch['wide'], at: number): Any {
    return cell === WIDE ? (wide.get(at) as bigint) : this.text(textPosition(cell));
  }

  /** The same as a code, whose sign still tells JSON from a string. */
  codeOf(cell: number, wide: Batch['wide'], at: number): number {
    if (isTextCell(cell)) return Math.sign(cell) * stringCell(this.id(textPosition(cell), true));
    return this.dictionary.codeOf(cell === WIDE ? (wide.get(at) as bigint) : cell);
  }
}
