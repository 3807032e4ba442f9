import { type DiskFile, writeAll } from './disk.ts';

const RUN_BYTES = 2 ** 18;

/**
 * A call to the browser's file system costs far more than its bytes, and SQLite makes two for each page of its log. So
 * writes that follow on from each other are made as one. SQLite relies on nothing until it has been flushed.
 */
export class GatheredFile implements DiskFile {
  private readonly run = new Uint8Array(RUN_BYTES);
  private start = 0;
  private length = 0;
  private failure: unknown;

  constructor(private readonly file: DiskFile) {}

  read(into: Uint8Array, place: { at: number }): number {
    this.drain();
    return this.file.read(into, place);
  }

  /** At most a page, which is 64 KiB. */
  write(bytes: Uint8Array, { at }: { at: number }): number {
    if (at !== this.start + this.length || this.length + bytes.length > RUN_BYTES) {
      this.drain();
      this.start = at;
    }
    this.run.set(bytes, this.length);
    this.length += bytes.length;
    return bytes.length;
  }

  getSize(): number {
    this.drain();
    return this.file.getSize();
  }

  truncate(size: number): void {
    this.drain();
    this.file.truncate(size);
  }

  flush(): void {
    this.drain();
    if (this.failure) throw this.failure;
    this.file.flush();
  }

  /** SQLite takes a run for written, so once one is lost nothing more may be written or flushed. */
  private drain(): void {
    const { length } = this;
    if (length === 0) return;
    this.length = 0;
    try {
      if (!this.failure) return writeAll(this.file, this.run.subarray(0, length), this.start);
    } catch (error) {
      this.failure = error;
    }
    throw this.failure;
  }
}
