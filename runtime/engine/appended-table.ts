import { CachedTable } from './cached-table.ts';

/** Rows that are waiting to be appended. None of them is ahead of the clock, unless the table never expires. */
export class AppendedTable extends CachedTable {
  /** No row in the file is newer. */
  private savedClock = NaN;

  reload(clock: number): void {
    this.release();
    this.savedClock = clock;
  }

  save(horizon: number, clock: number): void {
    for (let row = this.firstToKeep(horizon); row < this.count; row++) this.writer.write(row);
    this.writer.flush();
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
