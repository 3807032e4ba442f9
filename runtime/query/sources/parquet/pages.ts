// Decodes a column that no list or map encloses, a page at a time. The usual encodings go straight into cells.
import { isUtf8 } from 'node:buffer';
import type { DataReader, DecodedArray, PageHeader } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { decompressPage, readDataPage, readDataPageV2 } from 'hyparquet/src/datapage.js';
import { readPlain } from 'hyparquet/src/plain.js';
import { getMaxDefinitionLevel } from 'hyparquet/src/schema.js';
import { MISSING, WIDE } from '../../../../compiler/emit-js/contract.ts';
import { narrow, type Integer } from '../../../../compiler/values/number.ts';
import { isUsableReal, setCell, type Cells, type TextPack } from '../cells.ts';
import type { Chunk } from './file.ts';
import { readRuns, startsWithRun } from './runs.ts';
import type { Meaning } from './meaning.ts';
import { julianMicros } from './times.ts';

export interface Decoding {
  readonly meaning: Meaning;
  readonly texts: TextPack;
  /** No more rows than these are wanted. */
  readonly rows: number;
  /** Memory that is used again from page to page. */
  readonly scratch: Scratch;
  readonly onUnusable: () => void;
}

export class Scratch {
  private doubles = new Float64Array(0);
  private words = [new Int32Array(0), new Int32Array(0)];

  cells(count: number): Cells {
    if (this.doubles.length < count) this.doubles = new Float64Array(count);
    return { cells: this.doubles.subarray(0, count), wide: new Map() };
  }

  integers(which: 0 | 1, count: number): Int32Array {
    if (this.words[which].length < count) this.words[which] = new Int32Array(count);
    return this.words[which].subarray(0, count);
  }
}

const readerOf = (bytes: Uint8Array): DataReader => ({
  view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length),
  offset: 0,
});

/** Each page's cells are good until the next is asked for. */
export function* readPages(chunk: Chunk, decoding: Decoding): Generator<Cells> {
  const reader = { view: chunk.view, offset: 0 };
  const pages = new Pages(chunk, decoding);
  for (let left = decoding.rows; left > 0;) {
    const header = parquetHeader(reader);
    const body = new Uint8Array(chunk.view.buffer, reader.offset, header.compressed_page_size);
    reader.offset += body.length;
    if (header.type === 'DICTIONARY_PAGE') pages.readDictionary(header, body);
    else if (header.type !== 'INDEX_PAGE') {
      const page = pages.readData(header, body, left);
      left -= page.cells.length;
      yield page;
    }
  }
}

class Pages {
  private dictionary: Cells | undefined;
  private readonly decoder;
  /** The level of a value that is not NULL. */
  private readonly present: number;

  constructor(
    private readonly chunk: Chunk,
    private readonly decoding: Decoding,
  ) {
    const { element, path } = chunk.schemaPath.at(-1)!;
    this.decoder = { ...chunk, element, type: element.type!, pathInSchema: path, parsers: DEFAULT_PARSERS };
    this.present = getMaxDefinitionLevel(chunk.schemaPath);
  }

  readDictionary(header: PageHeader, body: Uint8Array): void {
    const count = header.dictionary_page_header!.num_values;
    this.dictionary = { cells: new Float64Array(count), wide: new Map() };
    this.readPlain(readerOf(this.unpack(body, header.uncompressed_page_size)), count, this.dictionary);
  }

  readData(header: PageHeader, body: Uint8Array, wanted: number): Cells {
    const { data_page_header: first, data_page_header_v2: second, uncompressed_page_size: size } = header;
    const { encoding, num_values } = (first ?? second)!;
    const { scratch } = this.decoding;
    const page = scratch.cells(Math.min(num_values, wanted));
    const isPlain = encoding === 'PLAIN';
    if (!isPlain && !encoding.endsWith('_DICTIONARY')) return this.readByLibrary(header, body, page);

    const start = readerOf(first ? this.unpack(body, size) : body);
    let levelBytes = second?.definition_levels_byte_length ?? 0;
    if (first && this.present > 0) {
      if (first.definition_level_encoding !== 'RLE') throw new Error('its levels have an obsolete encoding');
      levelBytes = start.view.getUint32(0, true);
      start.offset = 4;
    }
    const levelsEnd = start.offset + (second?.repetition_levels_byte_length ?? 0) + levelBytes;
    start.offset = levelsEnd - levelBytes;
    const isFull = this.present === 0 || startsWithRun(start, this.present, page.cells.length);
    const levels = scratch.integers(0, isFull ? 0 : page.cells.length);
    readRuns(start, 32 - Math.clz32(this.present), levels);
    const count = page.cells.length - countOthers(levels, this.present);

    if (count > 0) {
      const isPacked = second !== undefined && second.is_compressed !== false;
      const values = isPacked
        ? readerOf(this.unpack(body.subarray(levelsEnd), size - levelsEnd))
        : { view: start.view, offset: levelsEnd };
      if (isPlain) this.readPlain(values, count, page);
      else this.lookUp(values, scratch.integers(1, count), page);
    }
    return spread(page, count, levels, this.present);
  }

  private unpack(bytes: Uint8Array, size: number): Uint8Array {
    return decompressPage(bytes, size, this.chunk.codec, this.chunk.compressors);
  }

  private readByLibrary(header: PageHeader, body: Uint8Array, page: Cells): Cells {
    const { dataPage, definitionLevels } = header.data_page_header
      ? readDataPage(this.unpack(body, header.uncompressed_page_size), header.data_page_header, this.decoder)
      : readDataPageV2(body, header, this.decoder);
    const levels = Int32Array.from(definitionLevels!.subarray(0, page.cells.length));
    const count = page.cells.length - countOthers(levels, this.present);
    this.convert(dataPage, count, page);
    return spread(page, count, levels, this.present);
  }

  private lookUp(reader: DataReader, indexes: Int32Array, page: Cells): void {
    const { cells: entries, wide } = this.dictionary!;
    readRuns(reader, reader.view.getUint8(reader.offset++), indexes);
    gather(entries, indexes, page.cells);
    if (wide.size === 0) return;
    indexes.forEach((index, row) => entries[index] === WIDE && page.wide.set(row, wide.get(index)!));
  }

  private readPlain(reader: DataReader, count: number, into: Cells): void {
    const { meaning, texts } = this.decoding;
    const { type, type_length } = this.decoder.element;
    if (meaning.isBytes && packTexts(reader, count, texts, into.cells)) return;
    const stored = type === 'INT96' ? readInt96(reader, count) : readPlain(reader, type!, count, type_length);
    this.convert(stored, count, into);
  }

  private convert(stored: DecodedArray, count: number, into: Cells): void {
    const { meaning, texts, onUnusable } = this.decoding;
    const { type, value, pack, divisor = 1 } = meaning;
    const { cells } = into;
    if (stored.length < count) throw new Error('a page has too few values');
    const convertOne = (index: number, one: unknown): void => {
      const plain = (typeof one === 'bigint' ? narrow(one) : one) as never;
      if (pack) cells[index] = pack(plain, texts);
      else setCell(into, index, type, value(plain), texts);
    };
    const isInBulk = meaning.divisor !== undefined && !Array.isArray(stored);
    if (stored instanceof BigInt64Array) {
      const hasLarge = toDoubles(
        new Int32Array(stored.buffer, stored.byteOffset, 2 * count),
        cells,
        isInBulk ? divisor : 1,
      );
      for (let index = 0; index < count && (hasLarge || !isInBulk); index++)
        if (cells[index] === WIDE) convertOne(index, stored[index]);
        else if (!isInBulk) convertOne(index, cells[index]);
    } else if (isInBulk) {
      cells.set(stored.subarray(0, count) as Float64Array);
      if (divisor !== 1) for (let index = 0; index < count; index++) cells[index] /= divisor;
    } else for (let index = 0; index < count; index++) convertOne(index, stored[index]);
    const isFloat = type === 'real' && !this.decoder.type.startsWith('INT');
    if (isFloat && dropUnusable(cells, count)) onUnusable();
  }
}

function readInt96({ view, offset }: DataReader, count: number): Integer[] {
  const micros = [];
  for (let at = offset; micros.length < count; at += 12) {
    const nanos = view.getInt32(at + 4, true) * 2 ** 32 + view.getUint32(at, true);
    micros.push(julianMicros(view.getInt32(at + 8, true), nanos));
  }
  return micros;
}

/** Makes WIDE of what a double cannot hold, and tells whether there was any. */
function toDoubles(halves: Int32Array, cells: Float64Array, divisor: number): boolean {
  let hasLarge = false;
  for (let index = 0, count = halves.length >> 1; index < count; index++) {
    const number = halves[2 * index + 1] * 2 ** 32 + (halves[2 * index] >>> 0);
    if (Math.abs(number) <= Number.MAX_SAFE_INTEGER) cells[index] = divisor === 1 ? number : number / divisor;
    else [cells[index], hasLarge] = [WIDE, true];
  }
  return hasLarge;
}

function dropUnusable(cells: Float64Array, count: number): boolean {
  let found = false;
  for (let index = 0; index < count; index++) {
    if (isUsableReal(cells[index])) cells[index] += 0;
    else [cells[index], found] = [MISSING, true];
  }
  return found;
}

function gather(entries: Float64Array, indexes: Int32Array, cells: Float64Array): void {
  for (let row = 0; row < indexes.length; row++) {
    if (indexes[row] >>> 0 >= entries.length) throw new Error('a value is not in its dictionary');
    cells[row] = entries[indexes[row]];
  }
}

function countOthers(levels: Int32Array, present: number): number {
  let count = 0;
  for (let row = 0; row < levels.length; row++) if (levels[row] !== present) count++;
  return count;
}

/** Moves the first `count` cells to the rows that have values. */
function spread(page: Cells, count: number, levels: Int32Array, present: number): Cells {
  const { cells, wide } = page;
  if (count === cells.length) return page;
  const moved = new Map<number, bigint>();
  for (let row = cells.length - 1, from = count; row >= 0; row--) {
    cells[row] = levels[row] === present ? cells[--from] : MISSING;
    if (cells[row] === WIDE) moved.set(row, wide.get(from)!);
  }
  return { cells, wide: moved };
}

/** Copies texts that each follow their length, without making strings. False if they are not all UTF-8. */
function packTexts({ view, offset }: DataReader, count: number, texts: TextPack, cells: Float64Array): boolean {
  const first = texts.length;
  const start = texts.append(new Uint8Array(view.buffer, view.byteOffset + offset, view.byteLength - offset));
  const copy = new DataView(texts.bytes.buffer, start, view.byteLength - offset);
  let at = 0;
  for (let index = 0; index < count; index++) {
    const from = at + 4;
    const to = from + copy.getUint32(at, true);
    // Without the lengths, the texts can be checked as one.
    copy.setUint32(at, 0);
    cells[index] = texts.addSpan(start + from, start + (at = to));
  }
  if (at > copy.byteLength) throw new Error('a text runs past its page');
  if (isUtf8(texts.bytes.subarray(start, start + at))) return true;
  texts.length = first;
  return false;
}
