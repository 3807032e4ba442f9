import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeSystemError, type SystemError } from '../../cli/system-error.ts';
import { Failure } from '../../errors.ts';

/** Bytes on disk in a file without a name, so that even a kill leaves nothing behind. */
export class Scratch {
  private readonly fd: number;
  private size = 0;

  constructor(private readonly folder: string) {
    const path = join(folder, `.precomputing-sort-${randomUUID()}`);
    this.fd = this.explained(() => openSync(path, 'wx+', 0o600));
    unlinkSync(path);
  }

  /** Returns where they start. */
  append(bytes: Uint8Array): number {
    this.explained(() => writeFileSync(this.fd, bytes));
    return (this.size += bytes.length) - bytes.length;
  }

  read(at: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    this.explained(() => readSync(this.fd, bytes, 0, length, at));
    return bytes;
  }

  close(): void {
    closeSync(this.fd);
  }

  private explained<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      const cause = describeSystemError(error as SystemError);
      throw new Failure(`sorting needs a temporary file in ${this.folder}: ${cause}`, { cause: error });
    }
  }
}
