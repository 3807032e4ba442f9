/** Past either limit the table starts again, so that text which never repeats cannot fill the memory. */
export const MAX_TEXTS = 150_000;
export const MAX_CHARACTERS = 4 * 1024 * 1024;

/** Texts that cannot be found again, as ids cannot, go sooner, unless that would cost more that can. */
const MAX_PASSING = 8192;

const FIRST_SLOTS = 1024;

export const RECENT_BITS = 12;

/** For each count of bytes up to 8, what keeps that many of two words. */
export const MASKS = new Int32Array(Uint8Array.from({ length: 9 * 8 }, (_, at) => (at % 8 < at >> 3 ? 255 : 0)).buffer);

export type TextNumbers = Pick<Texts, keyof Texts>;

/** Numbers the texts of a reader's batches, and finds a cell's number from its bytes without making a string. */
export class Texts {
  private madeRecent: Int32Array | undefined;
  private fresh: string[] = [];
  private count = 0;
  private characters = 0;
  private readonly byText = new Map<string, number>();
  /** Open addressing. A slot holds the place of an entry in `entries`, or 0. */
  private slots = new Int32Array(FIRST_SLOTS);
  /** Each entry is a text's number, the length of its bytes, their hash, and the bytes themselves, four a word. */
  private entries = new Int32Array(FIRST_SLOTS);
  private entriesEnd = 1;
  private remembered = 0;
  /** Differs between runs, so that no input can be made to collide. */
  private readonly seed = (Math.random() * 2 ** 32) | 0;

  /** A scanner's own cache of numbers. It is zeroed when the numbers start again. */
  get recent(): Int32Array {
    return (this.madeRecent ??= new Int32Array(4 << RECENT_BITS));
  }

  add(text: string): number {
    this.fresh.push(text);
    this.characters += text.length;
    return this.count++;
  }

  numberOf(text: string): number {
    let number = this.byText.get(text);
    if (number === undefined) this.byText.set(text, (number = this.add(text)));
    return number;
  }

  /** The number remembered for these bytes, or -1. Reads up to four bytes past them. */
  find(view: DataView, from: number, to: number): number {
    const { slots, entries } = this;
    const hash = hashBytes(this.seed, view, from, to);
    for (let slot = hash; ; slot++) {
      const entry = slots[slot & (slots.length - 1)];
      if (entry === 0) return -1;
      if (entries[entry + 2] !== hash || entries[entry + 1] !== to - from) continue;
      let at = from;
      let word = entry + 3;
      for (; at + 4 < to && view.getInt32(at, true) === entries[word]; at += 4) word++;
      if (at + 4 >= to && lastWord(view, at, to) === entries[word]) return entries[entry];
    }
  }

  /** The bytes must not be empty. */
  remember(view: DataView, from: number, to: number, number: number): void {
    const entry = this.entriesEnd;
    this.entriesEnd += 3 + ((to - from + 3) >> 2);
    if (this.entriesEnd > this.entries.length) {
      const grown = new Int32Array(2 * this.entriesEnd);
      grown.set(this.entries);
      this.entries = grown;
    }
    const { entries } = this;
    entries[entry] = number;
    entries[entry + 1] = to - from;
    entries[entry + 2] = hashBytes(this.seed, view, from, to);
    let at = from;
    let word = entry + 3;
    for (; at + 4 < to; at += 4) entries[word++] = view.getInt32(at, true);
    entries[word] = lastWord(view, at, to);

    if (2 * ++this.remembered > this.slots.length) {
      const old = this.slots;
      this.slots = new Int32Array(2 * old.length);
      for (const moved of old) if (moved !== 0) this.place(moved);
    }
    this.place(entry);
  }

  private place(entry: number): void {
    const { slots } = this;
    let slot = this.entries[entry + 2];
    while (slots[slot & (slots.length - 1)] !== 0) slot++;
    slots[slot & (slots.length - 1)] = entry;
  }

  /** The texts added since the last call. */
  takeFresh(): string[] {
    const { fresh } = this;
    this.fresh = [];
    return fresh;
  }

  /** Forgets everything if the table has grown too large, and tells whether it did. */
  restartIfFull(): boolean {
    const findable = this.remembered + this.byText.size;
    const hasRoom = this.count < MAX_TEXTS && this.characters < MAX_CHARACTERS && this.entriesEnd < MAX_CHARACTERS;
    if (hasRoom && this.count - findable < Math.max(MAX_PASSING, 16 * findable)) return false;
    this.count = this.characters = this.remembered = 0;
    this.entriesEnd = 1;
    this.byText.clear();
    this.slots.fill(0);
    this.madeRecent?.fill(0);
    return true;
  }
}

/** The last one to four bytes, as a word. */
export const lastWord = (view: DataView, at: number, to: number): number =>
  view.getInt32(at, true) << (8 * (at + 4 - to));

export function hashBytes(seed: number, view: DataView, from: number, to: number): number {
  let hash = seed;
  let at = from;
  for (; at + 4 < to; at += 4) {
    hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  hash ^= lastWord(view, at, to);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return (hash ^ (hash >>> 15)) & 0x3fffffff;
}
