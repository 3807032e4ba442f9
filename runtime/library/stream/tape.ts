// The library's ring holds whole events, since its queries are not known beforehand. Each is copied onto a tape of
// keys and values, which makes no garbage and shares nothing that the caller could change.
import { UsageError } from '../../errors.ts';
import { MAX_NESTING } from '../../input/json/object.ts';
import { BLOCK_EVENTS, Ring, type RingLimit } from '../../stream/ring.ts';

/** Marks that stand among the values. A number and a date have theirs in `numbers`, so that it needs no box. */
const [NUMBER, DATE, OBJECT, ARRAY, END] = [0, 1, 2, 3, 4];

/** What JSON spends on quotes and separators per member, and roughly on a value that is not text. */
const MEMBER_BYTES = 4;
const SCALAR_BYTES = 5;

export class Tape {
  private readonly items: unknown[] = [];
  private numbers = new Float64Array(BLOCK_EVENTS);
  private itemCount = 0;
  private numberCount = 0;
  /** Where each event starts among the items and the numbers, in pairs, and then where the next one will. */
  private readonly starts = new Int32Array(2 * BLOCK_EVENTS + 2);

  /** Returns about the length of the event's JSON. */
  record(event: object, row: number): number {
    const { starts } = this;
    this.itemCount = starts[2 * row];
    this.numberCount = starts[2 * row + 1];
    const size = this.putObject(event, 1);
    starts[2 * row + 2] = this.itemCount;
    starts[2 * row + 3] = this.numberCount;
    return size;
  }

  replay(row: number): object {
    this.itemCount = this.starts[2 * row];
    this.numberCount = this.starts[2 * row + 1];
    return this.takeObject();
  }

  /** Lets go of what an earlier, longer use left behind. */
  trim(rows: number): void {
    if (this.items.length > 2 * this.starts[2 * rows]) this.items.length = this.starts[2 * rows];
  }

  private putObject(object: object, depth: number): number {
    let size = 0;
    for (const key in object) {
      this.items[this.itemCount++] = key;
      size += key.length + MEMBER_BYTES + this.put((object as Record<string, unknown>)[key], depth);
    }
    this.items[this.itemCount++] = END;
    return size;
  }

  private put(value: unknown, depth: number): number {
    if (typeof value === 'string') {
      this.items[this.itemCount++] = value;
      return value.length + 2;
    }
    if (typeof value === 'number') this.putNumber(NUMBER, value);
    else if (typeof value === 'object' && value !== null) return this.putNested(value, depth + 1);
    else this.items[this.itemCount++] = value;
    return SCALAR_BYTES;
  }

  private putNumber(mark: number, number: number): void {
    if (this.numberCount === this.numbers.length) this.growNumbers();
    this.numbers[this.numberCount++] = number;
    this.items[this.itemCount++] = mark;
  }

  private growNumbers(): void {
    const grown = new Float64Array(2 * this.numbers.length);
    grown.set(this.numbers);
    this.numbers = grown;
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
    if (typeof toJSON !== 'function') {
      this.items[this.itemCount++] = OBJECT;
      return this.putObject(value, depth);
    }
    if (!(value instanceof Date)) return this.put(toJSON.call(value), depth);
    this.putNumber(DATE, value.getTime());
    return '"1970-01-01T00:00:00.000Z"'.length;
  }

  private takeObject(): object {
    const object: Record<string, unknown> = {};
    for (let key; (key = this.items[this.itemCount++]) !== END;) {
      const value = this.take();
      // Assigning to this one name would not make a property.
      if (key === '__proto__') Object.defineProperty(object, key, { value, enumerable: true });
      else object[key as string] = value;
    }
    return object;
  }

  private take(): unknown {
    const item = this.items[this.itemCount++];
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
