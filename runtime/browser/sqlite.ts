// SQLite's C functions, called directly: the package's wrappers cost more than most of the calls.
import startSqlite, { type Sqlite3Static } from '@sqlite.org/sqlite-wasm';
import { narrow } from '../../compiler/values/number.ts';
import { Failure } from '../errors.ts';
import type { SqlValue } from '../store/store.ts';
import { installVfs } from './vfs.ts';

type Call = (...values: (number | bigint)[]) => number;
type Functions = Record<`sqlite3_${string}`, Call> & {
  sqlite3_column_int64(statement: number, column: number): bigint;
};

const [INTEGER, FLOAT, TEXT, BLOB] = [1, 2, 3, 4];
const TRANSIENT = -1;
const SCRATCH_BYTES = 2 ** 16;
const SHORT_TEXT = 32;

const ENCODER = new TextEncoder();
const DECODER = new TextDecoder('utf-8', { ignoreBOM: true });

export class Sqlite {
  readonly c: Functions;
  private readonly scratch: number;
  private view: Uint8Array;

  constructor(readonly api: Sqlite3Static) {
    this.c = api.wasm.exports;
    this.scratch = api.wasm.alloc(SCRATCH_BYTES);
    this.view = api.wasm.heap8u();
  }

  /** When memory grows, old views of it become empty. */
  private get heap(): Uint8Array {
    return this.view.length > 0 ? this.view : (this.view = this.api.wasm.heap8u());
  }

  /** Returns SQLite's result code. */
  bind(statement: number, place: number, value: SqlValue): number {
    const { c, scratch } = this;
    if (typeof value === 'number') return c.sqlite3_bind_double(statement, place, value);
    if (value === null || value === undefined) return c.sqlite3_bind_null(statement, place);
    if (typeof value === 'bigint') {
      if (value !== BigInt.asIntN(64, value)) throw new RangeError(`${value} is too large for SQLite`);
      return c.sqlite3_bind_int64(statement, place, value);
    }
    if (typeof value === 'string' && value.length <= SHORT_TEXT && this.copyAscii(value))
      return c.sqlite3_bind_text(statement, place, scratch, value.length, TRANSIENT);
    if (typeof value !== 'string' && !(value instanceof Uint8Array))
      throw new TypeError('SQLite takes only numbers, bigints, strings, bytes and null');
    const bytes = typeof value === 'string' ? ENCODER.encode(value) : value;
    const bind = typeof value === 'string' ? c.sqlite3_bind_text : c.sqlite3_bind_blob;
    const pointer = bytes.length <= SCRATCH_BYTES ? scratch : this.api.wasm.alloc(bytes.length);
    this.heap.set(bytes, pointer);
    const code = bind(statement, place, pointer, bytes.length, TRANSIENT);
    if (pointer !== scratch) this.api.wasm.dealloc(pointer);
    return code;
  }

  column(statement: number, index: number): SqlValue {
    const { c } = this;
    const type = c.sqlite3_column_type(statement, index);
    if (type === INTEGER) return narrow(c.sqlite3_column_int64(statement, index));
    if (type === FLOAT) return c.sqlite3_column_double(statement, index);
    if (type !== TEXT && type !== BLOB) return null;
    const start = c.sqlite3_column_blob(statement, index);
    const end = start + c.sqlite3_column_bytes(statement, index);
    return type === TEXT ? DECODER.decode(this.heap.subarray(start, end)) : this.heap.slice(start, end);
  }

  private copyAscii(text: string): boolean {
    const { heap, scratch } = this;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 0x7f) return false;
      heap[scratch + index] = code;
    }
    return true;
  }
}

export async function loadSqlite(): Promise<Sqlite> {
  const api = await startSqlite().catch((error: unknown) => {
    throw new Failure('sqlite3.wasm did not load; serve it beside precomputing.js', { cause: error });
  });
  installVfs(api);
  return new Sqlite(api);
}
