import { CachedTable } from './cached-table.ts';

/** A table of one row. Its arrays never move, so generated code holds them as constants. */
export class SingleTable extends CachedTable {
  reload(): void {
    this.count = 1;
    this.numbers[0] = 1;
    this.read(0);
  }

  save(): void {
    this.writer.write(0);
    this.writer.flush();
  }

  evict(): void {}
}
