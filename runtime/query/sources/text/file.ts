// The bytes of a text table, which are read more than once.
import { closeSync, fstatSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Chunks } from '../../../input/decode.ts';
import { openChunks, plainSize, type Origin } from '../../../load/chunks.ts';
import { checkInput, closeInput, openInput } from '../../../load/inputs.ts';
import type { ReadAt } from './piece.ts';

/** Of text to its gzipped form. */
const USUAL_RATIO = 4;

export const readerOf =
  (fd: number): ReadAt =>
  (buffer, position) =>
    readSync(fd, buffer, 0, buffer.length, position);

export class TextFile {
  /** Its bytes are its text, so any part of it can be read by itself. */
  readonly isPlain: boolean;
  /** Of its text. An estimate unless it is plain. */
  size: number;

  private constructor(readonly origin: Origin) {
    const size = plainSize(origin);
    this.isPlain = size !== undefined;
    this.size = size ?? USUAL_RATIO * fstatSync(origin.fd).size;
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
    closeSync(this.origin.fd);
  }
}
