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

/** Strings that outlive a collection cost more than decoding them again, so few are remembered, for all lists together. */
const RECENT = 1024;
const recentPositions = new Int32Array(RECENT);
const recentLists = new Int32Array(RECENT);
const recentTexts = new Array<string>(RECENT).fill('');
const LONGEST_RECENT = 256;
let lists = 0;

const RUN_BYTES = 4096;

const NO_VIEW = new DataView(new ArrayBuffer(0));

/** One list of a scan's texts, with the strings and ids that have been asked of it. */
export class BatchTexts extends TextList {
  private readonly packed: PackedTexts | null;
  private readonly strings: readonly string[];
  /** The bytes that were decoded last as one, when the list had so many texts. */
  private run = { from: 0, to: 0, texts: 0, ascii: '' };
  private readonly number = (lists = (lists + 1) | 0);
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
    this.strings = 'spans' in list ? [] : list;
  }

  /** Takes in what the list has gained. */
  update(): this {
    const { packed, list } = this;
    this.ids = withRoom(this.ids, list.length);
    if (packed) this.view = new DataView(packed.bytes.buffer, packed.bytes.byteOffset, packed.bytes.length);
    return this;
  }

  text(position: number): string | null {
    if (position !== position) return null;
    const { packed } = this;
    const at = position | 0;
    if (!packed) return this.strings[at];
    const slot = (at + this.number) & (RECENT - 1);
    if (recentPositions[slot] === at && recentLists[slot] === this.number) return recentTexts[slot];
    const text = decode(packed.bytes, packed.spans[2 * at], packed.spans[2 * at + 1]);
    if (text.length > LONGEST_RECENT) return text;
    recentPositions[slot] = at;
    recentLists[slot] = this.number;
    return (recentTexts[slot] = text);
  }

  /** A slice is far cheaper than a call of the decoder, but keeps alive all that it was cut from. */
  protected override glimpse(position: number): string | null {
    if (!this.packed) return this.strings[position];
    const { bytes, spans, length } = this.packed;
    const from = spans[2 * position];
    const to = spans[2 * position + 1];
    if (from < this.run.from || to > this.run.to || position >= this.run.texts) {
      const end = Math.max(to, Math.min(from + RUN_BYTES, spans[2 * length - 1]));
      const text = decode(bytes, from, end);
      this.run = { from, to: end, texts: length, ascii: text.length === end - from ? text : '' };
    }
    const { run } = this;
    return run.ascii ? run.ascii.slice(from - run.from, to - run.from) : decode(bytes, from, to);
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
      : dictionary.idOf(this.strings[at], adds) | 0;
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
