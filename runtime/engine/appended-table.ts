import { CachedTable } from './cached-table.ts';
import { RowWriter } from './row-writer.ts';

/**
 * Rows that are waiting to be appended, in a ring, so that those which expire unwritten cost no copying. None of them
 * is ahead of the clock, unless the table never expires.
 */
export class AppendedTable extends CachedTable {
  private first = 0;
  /** No row in the file is newer. */
  private savedClock = NaN;
  /** For rows whose key is one more than the last. SQLite appends those without a search. */
  private readonly followers = new RowWriter(this.store, this, true);

  override add(): number {
    if (this.count === this.capacity) this.unwrap();
    return (this.first + this.count++) & (this.capacity - 1);
  }

  private unwrap(): void {
    this.grow();
    this.move(0, this.first, this.count);
  }

  reload(clock: number): void {
    this.release();
    this.first = 0;
    this.savedClock = clock;
  }

  save(horizon: number, clock: number): void {
    this.evict(horizon);
    const { numbers, first, count, capacity, followers, writer } = this;
    const stride = this.layout.widths.numbers;
    for (let index = 0, next = NaN; index < count; index++) {
      const row = (first + index) & (capacity - 1);
      const key = numbers[row * stride];
      if (key === next) {
        followers.write(row);
      } else {
        followers.flush();
        writer.write(row);
        writer.flush();
      }
      next = key + 1;
    }
    followers.flush();
    this.texts.fill(null, 0, (first + count) * this.layout.widths.texts);
    this.first = this.count = 0;
    this.savedClock = clock;
  }

  /** Rows expire only from the front of the table, so none can go while the file may hold a living one. */
  evict(horizon: number): void {
    if (this.savedClock >= horizon) return;
    const { numbers, capacity, expiryOffset } = this;
    const stride = this.layout.widths.numbers;
    let { first, count } = this;
    for (; count > 0 && numbers[first * stride + expiryOffset] < horizon; count--) first = (first + 1) & (capacity - 1);
    this.first = first;
    this.count = count;
  }

  override tidy(horizon: number, clock: number): void {
    if (this.maySaveEarly(clock - horizon)) this.save(horizon, clock);
    else this.evict(horizon);
  }

  /** Evicting costs only as much as it frees. */
  override get isUntidy(): boolean {
    return true;
  }
}
