// Writes batches as the JSON lines of a data file.
import { isTextCell, textPosition, WIDE } from '../../compiler/emit-js/contract.ts';
import { Failure } from '../errors.ts';
import { Byte, decode, writeDigits } from '../input/bytes.ts';
import { MAX_RECORD_BYTES, TOO_LONG } from '../input/faults.ts';
import type { Batch, ColumnType as CellType } from '../query/table.ts';
import type { Schema } from './schema.ts';

const FLUSH_BYTES = 256 * 1024;
/** No number or literal is longer. */
const SCALAR_BYTES = 32;
const QUICK_DECIMALS = 4;
const QUICK_SCALE = 10 ** QUICK_DECIMALS;
const INT32_LIMIT = 2 ** 31;

const encoder = new TextEncoder();

export class RowEncoder {
  rows = 0;
  private bytes = new Uint8Array(2 * FLUSH_BYTES);
  private view = new DataView(this.bytes.buffer);
  private end = 0;
  private written = 0;
  /** What comes before each column's value, four bytes a word. */
  private readonly leads: readonly { readonly words: Int32Array; readonly length: number }[];
  /** Room for a row but for its texts. */
  private readonly rowBytes: number;

  constructor(
    schema: Schema,
    private readonly write: (bytes: Uint8Array) => void,
  ) {
    this.leads = schema.map(({ name }, index) => {
      const lead = `${index === 0 ? '{' : ','}${JSON.stringify(name)}:`;
      const { length } = encoder.encode(lead);
      return { words: new Int32Array(encoder.encode(`${lead}   `).buffer, 0, (length + 3) >> 2), length };
    });
    this.rowBytes = this.leads.reduce((sum, lead) => sum + lead.length + SCALAR_BYTES, 2);
  }

  /** The batch has the schema's columns, with these types. A value of `any` is written as text. */
  add(batch: Batch, types: readonly CellType[]): void {
    const { cells, count } = batch;
    const { leads } = this;
    for (let row = 0, cell = 1; row < count; row++, cell++) {
      this.makeRoom(0);
      const start = this.written + this.end;
      for (let column = 0; column < leads.length; column++, cell++) {
        this.lead(column);
        const value = cells[cell];
        const type = types[column];
        if (value !== value) this.ascii('null');
        else if (type === 'text') this.text(batch.texts, value);
        else if (type === 'any') this.any(batch, cell);
        else if (value === WIDE) this.ascii(String(batch.wide.get(cell)));
        else if (type === 'integer') this.integer(value);
        else if (type === 'real') this.real(value);
        else this.ascii(value === 0 ? 'false' : 'true');
      }
      this.ascii('}\n');
      // The readers would refuse it, and with it the table.
      if (this.written + this.end - start > MAX_RECORD_BYTES)
        throw new Failure(`row ${this.rows + row + 1} is too long as JSON: ${TOO_LONG}`);
      if (this.end >= FLUSH_BYTES) this.flush();
    }
    this.rows += count;
  }

  flush(): void {
    this.write(this.bytes.subarray(0, this.end));
    this.written += this.end;
    this.end = 0;
  }

  private makeRoom(textBytes: number): void {
    const needed = textBytes + this.rowBytes;
    if (this.end + needed <= this.bytes.length) return;
    this.flush();
    if (needed > this.bytes.length) this.view = new DataView((this.bytes = new Uint8Array(needed)).buffer);
  }

  private lead(column: number): void {
    const { view, end } = this;
    const { words, length } = this.leads[column];
    for (let word = 0; word < words.length; word++) view.setInt32(end + 4 * word, words[word], true);
    this.end = end + length;
  }

  private ascii(text: string): void {
    const { bytes, end } = this;
    for (let at = 0; at < text.length; at++) bytes[end + at] = text.charCodeAt(at);
    this.end += text.length;
  }

  private integer(value: number): void {
    if (Math.abs(value) >= INT32_LIMIT) return this.ascii(String(value));
    if (value < 0) this.bytes[this.end++] = Byte.Minus;
    this.digits(Math.abs(value) | 0);
  }

  private digits(value: number): void {
    let count = 1;
    for (let limit = 10; limit <= value; limit *= 10) count++;
    this.end = writeDigits(this.bytes, this.end, value, count);
  }

  /** A whole number gets a point, so that any reader takes it for a float. */
  private real(value: number): void {
    const size = Math.abs(value);
    const scaled = Math.round(size * QUICK_SCALE);
    if (size >= INT32_LIMIT || scaled / QUICK_SCALE !== size) {
      const text = String(value);
      return this.ascii(/[.e]/.test(text) ? text : `${text}.0`);
    }
    const { bytes } = this;
    if (value < 0) bytes[this.end++] = Byte.Minus;
    const whole = size | 0;
    this.digits(whole);
    bytes[this.end++] = Byte.Point;
    const firstDecimal = this.end;
    this.end = writeDigits(bytes, firstDecimal, (scaled - whole * QUICK_SCALE) | 0, QUICK_DECIMALS);
    while (this.end > firstDecimal + 1 && bytes[this.end - 1] === Byte.Zero) this.end--;
  }

  private any({ cells, texts, wide }: Batch, cell: number): void {
    const value = cells[cell];
    if (isTextCell(value)) this.text(texts, textPosition(value));
    else this.string(String(value === WIDE ? wide.get(cell) : value));
  }

  private text(texts: Batch['texts'], position: number): void {
    if (!('spans' in texts)) return this.string(texts[position]);
    const from = texts.spans[2 * position];
    const to = texts.spans[2 * position + 1];
    this.makeRoom(to - from);
    const { bytes } = this;
    const source = texts.bytes;
    let { end } = this;
    bytes[end++] = Byte.Quote;
    for (let at = from; at < to; at++) {
      const byte = (bytes[end++] = source[at]);
      if (needsEscape(byte)) return this.escaped(decode(texts.bytes, from, to));
    }
    bytes[end] = Byte.Quote;
    this.end = end + 1;
  }

  private string(text: string): void {
    this.makeRoom(text.length);
    const { bytes } = this;
    let { end } = this;
    bytes[end++] = Byte.Quote;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code >= 0x80 || needsEscape(code)) return this.escaped(text);
      bytes[end++] = code;
    }
    bytes[end] = Byte.Quote;
    this.end = end + 1;
  }

  private escaped(text: string): void {
    const json = JSON.stringify(text);
    this.makeRoom(3 * json.length);
    this.end += encoder.encodeInto(json, this.bytes.subarray(this.end)).written;
  }
}

const needsEscape = (code: number): boolean => code < Byte.Space || code === Byte.Quote || code === Byte.Backslash;
