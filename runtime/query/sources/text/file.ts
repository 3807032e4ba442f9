// The bytes of a text table, which are read more than once.
import { closeSync, fstatSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LF } from '../../../input/bytes.ts';
import { peek, type Chunks } from '../../../input/decode.ts';
import { arrayAsLines, startsArray } from '../../../input/json/document.ts';
import { openChunks, plainSize, type Origin } from '../../../load/chunks.ts';
import { checkInput, closeInput, openInput } from '../../../load/inputs.ts';
import type { ReadAt } from './piece.ts';

/** Of text to its gzipped form. */
const USUAL_RATIO = 4;

const HEAD_BYTES = 1024;

const COUNTED = { stretches: 32, bytes: 4096 };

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
    try {
      return await TextFile.copyOf(await openChunks(origin));
    } finally {
      closeInput(origin);
    }
  }

  private static async copyOf(chunks: Chunks): Promise<TextFile> {
    const folder = mkdtempSync(join(tmpdir(), 'precomputing-'));
    const fd = openSync(join(folder, 'input'), 'w+', 0o600);
    // It has no name from here on, so that it is gone however the process ends.
    rmSync(folder, { recursive: true });
    try {
      for await (const chunk of chunks) writeFileSync(fd, chunk);
      return new TextFile({ fd, kind: 'named file' });
    } catch (error) {
      closeSync(fd);
      throw error;
    }
  }

  /** Itself, unless it holds a JSON array. It is then closed, and a copy has the elements as lines. */
  async asLines(): Promise<TextFile> {
    const [head, chunks] = await peek(await this.chunks(), ({ length }) => length > HEAD_BYTES);
    if (!startsArray(head)) {
      await chunks[Symbol.asyncIterator]().return?.();
      return this;
    }
    const copy = await TextFile.copyOf(arrayAsLines(chunks));
    this.close();
    return copy;
  }

  /** Of a plain file, from an offset on: exact where that is little, and otherwise from stretches spread over it. */
  lineFeeds(from: number): number {
    const stride = Math.max(COUNTED.bytes, Math.ceil((this.size - from) / COUNTED.stretches));
    const buffer = Buffer.allocUnsafe(COUNTED.bytes);
    let [found, seen] = [0, 0];
    for (let start = from; start < this.size; start += stride) {
      const bytes = buffer.subarray(0, readerOf(this.origin.fd)(buffer, start));
      for (let at = bytes.indexOf(LF); at >= 0; at = bytes.indexOf(LF, at + 1)) found++;
      seen += bytes.length;
    }
    return found && (found * (this.size - from)) / seen;
  }

  chunks(): Promise<Chunks> {
    return openChunks(this.origin);
  }

  close(): void {
    closeSync(this.origin.fd);
  }
}
