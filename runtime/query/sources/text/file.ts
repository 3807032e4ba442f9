// The bytes of a text table, which are read more than once.
import { closeSync, fstatSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isUtf8, type Chunks } from '../../../input/decode.ts';
import { openChunks, type Origin } from '../../../load/chunks.ts';
import { checkInput, closeInput, openInput } from '../../../load/inputs.ts';

const GZIP_MARK = 0x8b1f;
/** Where the end of a gzip file does not tell its size. */
const USUAL_RATIO = 5;

export class TextFile {
  /** Its bytes are its text, so any part of it can be read by itself. */
  readonly isPlain: boolean;
  /** Of its text. An estimate unless it is plain. */
  readonly size: number;
  private isOpen = true;

  private constructor(readonly origin: Origin) {
    const { size } = fstatSync(origin.fd);
    const [start, end] = [0, Math.max(0, size - 4)].map((position) => {
      const bytes = Buffer.alloc(4);
      readSync(origin.fd, bytes, 0, bytes.length, position);
      return bytes;
    });
    const isZipped = start.readUInt16LE() === GZIP_MARK;
    this.isPlain = !isZipped && isUtf8(start, origin.encoding);
    this.size = !isZipped ? size : end.readUInt32LE() >= size / 2 ? end.readUInt32LE() : USUAL_RATIO * size;
  }

  /** Stdin or a pipe is first copied to a temporary file. */
  static async open(path: string, encoding: string | undefined): Promise<TextFile> {
    checkInput(path);
    const origin = openInput(path, encoding);
    if (origin.kind === 'named file') return new TextFile(origin);
    const folder = mkdtempSync(join(tmpdir(), 'precomputing-'));
    const fd = openSync(join(folder, 'input'), 'w+', 0o600);
    // It has no name from here on, so that it is gone however the process ends.
    rmSync(folder, { recursive: true });
    try {
      for await (const chunk of await openChunks(origin)) writeFileSync(fd, chunk);
      return new TextFile({ fd, kind: 'named file' });
    } catch (error) {
      closeSync(fd);
      throw error;
    } finally {
      closeInput(origin);
    }
  }

  chunks(): Promise<Chunks> {
    return openChunks(this.origin);
  }

  close(): void {
    if (this.isOpen) closeSync(this.origin.fd);
    this.isOpen = false;
  }
}
