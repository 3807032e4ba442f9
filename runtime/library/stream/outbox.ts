/** While nobody iterates, the newest items wait up to these limits. */
const MAX_WAITING_ITEMS = 1000;
const MAX_WAITING_WEIGHT = 100_000;

interface Link<Item> {
  readonly item: Item;
  /** How many items, and how much weight, there had been with this one. */
  readonly place: number;
  readonly weight: number;
  next: Link<Item> | undefined;
}

/** Hands every item to every iterator. An iterator starts after the last item that any has taken. */
export class Outbox<Item> {
  /** Items that were let go before anybody iterated. */
  skipped = 0;
  private newest: Link<Item> = { item: undefined as Item, place: 0, weight: 0, next: undefined };
  private taken = this.newest;
  private iterators = 0;
  private sleepers: (() => void)[] = [];
  private ending: { readonly error?: unknown } | undefined;

  push(item: Item, weight: number): void {
    const link = { item, place: this.newest.place + 1, weight: this.newest.weight + weight, next: undefined };
    this.newest = this.newest.next = link;
    while (this.iterators === 0 && this.taken.next !== link && this.holdsTooMuch()) {
      this.taken = this.taken.next!;
      this.skipped++;
    }
    this.wake();
  }

  /** Iterators take what is left, and then finish or throw. */
  end(error?: unknown): void {
    this.ending ??= { error };
    this.wake();
  }

  iterate<Value>(convert: (item: Item) => Value): AsyncIterableIterator<Value> {
    let last: Link<Item> | undefined = this.taken;
    this.iterators++;
    const finish = async (): Promise<IteratorReturnResult<undefined>> => {
      if (last) this.iterators--;
      last = undefined;
      this.wake();
      return { done: true, value: undefined };
    };
    const next = async (): Promise<IteratorResult<Value>> => {
      while (last && !last.next && !this.ending) await new Promise<void>((resolve) => this.sleepers.push(resolve));
      if (last?.next) {
        last = last.next;
        if (last.place > this.taken.place) this.taken = last;
        return { done: false, value: convert(last.item) };
      }
      const error = last && this.ending?.error;
      const done = finish();
      if (error) throw error;
      return done;
    };
    const iterator = { next, return: finish, [Symbol.asyncIterator]: () => iterator };
    return iterator;
  }

  private holdsTooMuch(): boolean {
    const { newest, taken } = this;
    return newest.place - taken.place > MAX_WAITING_ITEMS || newest.weight - taken.weight > MAX_WAITING_WEIGHT;
  }

  private wake(): void {
    if (this.sleepers.length > 0) for (const resolve of this.sleepers.splice(0)) resolve();
  }
}
