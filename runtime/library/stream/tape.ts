// The library's ring holds whole events, since its queries are not known beforehand. Each is copied onto a tape of
// keys and values, which makes no garbage and shares nothing that the caller could change.
import { UsageError } from '../../errors.ts';
import { MAX_NESTING } from '../../input/json/object.ts';
import { BLOCK_EVENTS, Ring, type RingLimit } from '../../stream/ring.ts';

/**
 * Marks that stand among the values. A number and a date have theirs in `numbers`, so that it needs no box. An object is
 * OBJECT, its keys and values in turn and END, or else the array of its keys and then its values.
 */
export const NUMBER = 0;
const DATE = 1;
const OBJECT = 2;
const ARRAY = 3;
const END = 4;

/** What JSON spends on quotes and separators, and roughly on a value that is not text. */
export const MEMBER_BYTES = 4;
export const QUOTE_BYTES = 2;
export const SCALAR_BYTES = 5;

export class Tape {
  readonly items: unknown[] = [null];
  /** Where the next item and the next number go, or come from. */
  itemCount = 0;
  numberCount = 0;
  private numbers = new Float64Array(BLOCK_EVENTS);
  /** Where each event starts among the items and the numbers, in pairs, and then where the next one will. */
  private readonly starts = new Int32Array(2 * BLOCK_EVENTS + 2);

  seek(row: number): void {
    this.itemCount = this.starts[2 * row];
    this.numberCount = this.starts[2 * row + 1];
  }

  finish(row: number): void {
    this.starts[2 * row + 2] = this.itemCount;
    this.starts[2 * row + 3] = this.numberCount;
  }

  replay(row: number): object {
    this.seek(row);
    return this.take() as object;
  }

  /** Lets go of what an earlier, longer use left behind. */
  trim(rows: number): void {
    if (this.items.length > 2 * this.starts[2 * rows]) this.items.length = this.starts[2 * rows];
  }

  /** This and `put` return about the length of the JSON. */
  putObject(object: object, depth: number): number {
    let size = 0;
    this.items[this.itemCount++] = OBJECT;
    for (const key in object) {
      this.items[this.itemCount++] = key;
      size += key.length + MEMBER_BYTES + this.put((object as Record<string, unknown>)[key], depth);
    }
    this.items[this.itemCount++] = END;
    return size;
  }

  put(value: unknown, depth: number): number {
    if (typeof value === 'string') {
      this.items[this.itemCount++] = value;
      return value.length + QUOTE_BYTES;
    }
    if (typeof value === 'number') this.putNumber(NUMBER, value);
    else if (typeof value === 'object' && value !== null) return this.putNested(value, depth + 1);
    else this.items[this.itemCount++] = value;
    return SCALAR_BYTES;
  }

  numbersWithRoom(count: number): Float64Array {
    if (this.numberCount + count > this.numbers.length) {
      const grown = new Float64Array(2 * this.numbers.length);
      grown.set(this.numbers);
      this.numbers = grown;
    }
    return this.numbers;
  }

  private putNumber(mark: number, number: number): void {
    this.numbersWithRoom(1)[this.numberCount++] = number;
    this.items[this.itemCount++] = mark;
  }

  private putNested(value: object, depth: number): number {
    if (depth > MAX_NESTING) {
      throw new UsageError(`an event is limited to ${MAX_NESTING} levels of nesting, and cannot contain itself`);
    }
    if (Array.isArray(value)) {
      this.items[this.itemCount++] = ARRAY;
      let size = 2;
      for (let index = 0; index < value.length; index++) size += 1 + this.put(value[index], depth);
      this.items[this.itemCount++] = END;
      return size;
    }
    const { toJSON } = value as { toJSON?: unknown };
    if (typeof toJSON !== 'function') return this.putObject(value, depth);
    if (!(value instanceof Date)) return this.put(toJSON.call(value), depth);
    this.putNumber(DATE, value.getTime());
    return '"1970-01-01T00:00:00.000Z"'.length;
  }

  private takeMember(object: Record<string, unknown>, key: string): void {
    // Assigning to this one name would not make a property.
    if (key === '__proto__') Object.defineProperty(object, key, { value: this.take(), enumerable: true });
    else object[key] = this.take();
  }

  private takeObject(keys?: string[]): object {
    const object = {};
    if (keys) for (const key of keys) this.takeMember(object, key);
    else for (let key; (key = this.items[this.itemCount++]) !== END;) this.takeMember(object, key as string);
    return object;
  }

  private take(): unknown {
    const item = this.items[this.itemCount++];
    if (Array.isArray(item)) return this.takeObject(item);
    if (typeof item !== 'number') return item;
    if (item === NUMBER) return this.numbers[this.numberCount++];
    if (item === DATE) return new Date(this.numbers[this.numberCount++]);
    if (item === OBJECT) return this.takeObject();
    const array: unknown[] = [];
    while (this.items[this.itemCount] !== END) array.push(this.take());
    this.itemCount++;
    return array;
  }
}

export const tapeRing = (limit: RingLimit): Ring<Tape> =>
  new Ring(limit, (used) => {
    used?.content.trim(used.count);
    return used?.content ?? new Tape();
  });
