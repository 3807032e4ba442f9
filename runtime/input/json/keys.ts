import type { Path } from '../../../grammar/syntax.ts';

/** A member or an element that is wanted, or that holds one. The root is the record. */
export class Key {
  readonly members = new Map<string, Key>();
  readonly elements = new Map<number, Key>();
  /** The members again, to find them by their bytes. */
  readonly spelled: { readonly name: Uint8Array; readonly key: Key }[] = [];
  /** Its place in the walker's arrays. */
  readonly slot: number;
  /** Every key of the tree, by slot. */
  readonly all: Key[];

  constructor(readonly parent?: Key) {
    this.all = parent?.all ?? [];
    this.slot = this.all.push(this) - 1;
  }

  /** The key at `path` below this one, which is added if it is new. */
  at(path: Path): Key {
    return path.reduce<Key>((key, step) => key.child(step), this);
  }

  private child(step: string | number): Key {
    const known = typeof step === 'number' ? this.elements.get(step) : this.members.get(step);
    if (known) return known;
    const key = new Key(this);
    if (typeof step === 'number') this.elements.set(step, key);
    else {
      this.members.set(step, key);
      this.spelled.push({ name: new TextEncoder().encode(step), key });
    }
    return key;
  }
}
