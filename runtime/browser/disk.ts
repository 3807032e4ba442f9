// Where the bytes of a database are.

/** The part of `FileSystemSyncAccessHandle` that SQLite needs. */
export interface DiskFile {
  read(into: Uint8Array, place: { at: number }): number;
  write(bytes: Uint8Array, place: { at: number }): number;
  getSize(): number;
  truncate(size: number): void;
  flush(): void;
}

export interface Disk {
  readonly files: readonly [database: DiskFile, log: DiskFile];
  /** As `Store` has it. */
  readonly saved: () => Promise<void>;
  close(): void;
}

const BLOCK_BYTES = 2 ** 18;

/** In blocks, so that it grows without being copied. */
export class MemoryFile implements DiskFile {
  private readonly blocks: Uint8Array[] = [];
  private size = 0;

  read(into: Uint8Array, { at }: { at: number }): number {
    const length = Math.max(0, Math.min(into.length, this.size - at));
    this.eachPart(at, length, (part, done) => into.set(part, done));
    return length;
  }

  write(bytes: Uint8Array, { at }: { at: number }): number {
    this.eachPart(at, bytes.length, (part, done) => part.set(bytes.subarray(done, done + part.length)));
    this.size = Math.max(this.size, at + bytes.length);
    return bytes.length;
  }

  getSize(): number {
    return this.size;
  }

  truncate(size: number): void {
    this.size = size;
    this.blocks.length = Math.ceil(size / BLOCK_BYTES);
    this.blocks[Math.floor(size / BLOCK_BYTES)]?.fill(0, size % BLOCK_BYTES);
  }

  flush(): void {}

  private eachPart(at: number, length: number, visit: (part: Uint8Array, done: number) => void): void {
    for (let done = 0; done < length;) {
      const block = (this.blocks[Math.floor((at + done) / BLOCK_BYTES)] ??= new Uint8Array(BLOCK_BYTES));
      const start = (at + done) % BLOCK_BYTES;
      const part = block.subarray(start, start + length - done);
      visit(part, done);
      done += part.length;
    }
  }
}

/** The standard lets a write stop short where there is no room for the rest. */
export function writeAll(file: DiskFile, bytes: Uint8Array, at: number): void {
  if (file.write(bytes, { at }) !== bytes.length) throw new DOMException('a write was cut short', 'QuotaExceededError');
}
