import { CachedTable } from './cached-table.ts';
import { RowWriter } from './row-writer.ts';

/** Rows that are waiting to be appended. None of them is ahead of the clock, unless the table never expires. */
export class AppendedTable extends CachedTable {
  /** No row in the file is newer. */
  private savedClock = NaN;
  /** For rows whose key is one more than the last. SQLite appends those without a search. */
  private readonly followers = new RowWriter(this.store, this, true);

  reload(clock: number): void {
    this.release();
    this.savedClock = clock;
  }

  save(horizon: number, clock: number): void {
    const stride = this.layout.widths.numbers;
    for (let row = this.firstToKeep(horizon), next = NaN; row < this.count; row++) {
      const key = this.numbers[row * stride];
      if (key === next) {
        this.followers.write(row);
      } else {
        this.followers.flush();
        this.writer.write(row);
        this.writer.flush();
      }
      next = key + 1;
    }
    this.followers.flush();
    this.truncate(0);
    this.savedClock = clock;
  }

  evict(horizon: number): void {
    const first = this.firstToKeep(horizon);
    this.move(first, this.count, 0);
    this.truncate(this.count - first);
  }

  /** Rows expire only from the front of the table, so none can go while the file may hold a living one. */
  private firstToKeep(horizon: number): number {
    if (this.savedClock >= horizon) return 0;
    let row = 0;
    while (row < this.count && this.hasExpired(row, horizon)) row++;
    return row;
  }
}
