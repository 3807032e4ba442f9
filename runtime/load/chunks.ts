// Bytes from a file, a pipe or a terminal, unpacked and as UTF-8.
import { fstatSync, readSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { Failure } from '../errors.ts';
import { isUtf8, peek, toUtf8, type Chunks } from '../input/decode.ts';

export interface Origin {
  readonly fd: number;
  /** A `named file` is read from its start, and a `file` from where it stands. Reading a pipe or terminal closes it. */
  readonly kind: 'named file' | 'file' | 'pipe' | 'terminal';
  readonly encoding?: string;
  /** Reads a named file whose end is waited at. Such an origin cannot go to another thread. */
  readonly follow?: {
    read(signal?: AbortSignal): Chunks;
    /** Is shown the text as it comes. */
    saw(chunk: Uint8Array): void;
  };
}

export const isLive = ({ kind }: Origin): boolean => kind === 'pipe' || kind === 'terminal';

export const CHUNK_BYTES = 256 * 1024;
/** No text starts with so many zeros, in any encoding. */
const HOLE_BYTES = 4;
const GZIP_MARK = [0x1f, 0x8b];

export const isZipped = (head: Uint8Array): boolean => GZIP_MARK.every((byte, index) => head[index] === byte);

/** Offers memory for the next chunk. It is used for a file whose bytes need no change. */
type Space = () => Uint8Array | undefined;

/** An abort ends the chunks early, maybe with an error about the bytes that it cut off. */
export async function openChunks(origin: Origin, signal?: AbortSignal, space?: Space): Promise<Chunks> {
  let isPlain = false;
  const { follow } = origin;
  const read: typeof readFile = isLive(origin) ? readLive : readFile;
  const raw = follow?.read(signal) ?? read(origin, signal, () => (isPlain ? space?.() : undefined));
  const [head, chunks] = await peek(
    origin.kind === 'named file' ? await pastHole(raw) : raw,
    (bytes) => bytes.length > (bytes[0] === GZIP_MARK[0] ? 1 : 0),
  );
  const zipped = isZipped(head);
  const text = await toUtf8(zipped ? gunzip(chunks) : chunks, origin.encoding);
  isPlain = !zipped && isUtf8(head, origin.encoding);
  return follow ? showing(text, follow.saw) : text;
}

async function* showing(chunks: Chunks, show: (chunk: Uint8Array) => void): Chunks {
  for await (const chunk of chunks) {
    show(chunk);
    yield chunk;
  }
}

/** A writer that does not append keeps its place after a truncation, so that the file then starts with zeros. */
async function pastHole(raw: Chunks): Promise<Chunks> {
  const [head, chunks] = await peek(raw, (bytes) => bytes.length > (bytes[0] === 0 ? HOLE_BYTES - 1 : 0));
  return head.length >= HOLE_BYTES && head.subarray(0, HOLE_BYTES).every((byte) => byte === 0)
    ? pastZeros(chunks)
    : chunks;
}

async function* pastZeros(chunks: Chunks): Chunks {
  let isPast = false;
  for await (const chunk of chunks) {
    const start: number = isPast ? 0 : chunk.findIndex((byte) => byte !== 0);
    if ((isPast = start >= 0)) yield chunk.subarray(start);
  }
}

/** How many bytes the chunks will have, where that is known without reading them. */
export function plainSize({ fd, kind, encoding }: Origin): number | undefined {
  if (kind !== 'named file' && kind !== 'file') return undefined;
  const stats = fstatSync(fd, { bigint: true });
  if (!stats.isFile()) return undefined;
  const head = new Uint8Array(GZIP_MARK.length);
  readSync(fd, head, 0, head.length, 0);
  return isZipped(head) || !isUtf8(head, encoding) ? undefined : Number(stats.size);
}

export async function* readFile({ fd, kind }: Origin, signal?: AbortSignal, space?: Space): Chunks {
  const own = new Uint8Array(CHUNK_BYTES);
  for (let position = 0; !signal?.aborted;) {
    const buffer = space?.() ?? own;
    const size = readSync(fd, buffer, 0, buffer.length, kind === 'named file' ? position : null);
    if (size === 0) return;
    position += size;
    yield buffer.subarray(0, size);
    // Lets timers and signals through.
    await setImmediate();
  }
}

/** Reads without blocking, since a thread that is stuck in a read cannot be stopped, and into one buffer. */
async function* readLive({ fd, kind }: Origin, signal?: AbortSignal): Chunks {
  const buffer = new Uint8Array(CHUNK_BYTES);
  let deliver: (size: number | Error) => void = () => {};
  const callback = (size: number): boolean => (deliver(size), false);
  const options = { fd, readable: true, writable: false, onread: { buffer, callback } };
  const socket =
    kind === 'terminal'
      ? new (await import('node:tty')).ReadStream(fd, options)
      : new (await import('node:net')).Socket(options);
  let last: 0 | Error | undefined;
  const finish = (error?: unknown): void => deliver((last ??= error instanceof Error ? error : 0));
  socket.on('end', finish).on('error', finish);
  signal?.addEventListener('abort', finish);
  try {
    while (!signal?.aborted) {
      const size = last ?? (await new Promise<number | Error>((resolve) => ((deliver = resolve), socket.resume())));
      if (size instanceof Error) throw size;
      if (size === 0) return;
      yield buffer.subarray(0, size);
    }
  } finally {
    signal?.removeEventListener('abort', finish);
    socket.destroy();
  }
}

export async function* gunzip(chunks: Chunks): Chunks {
  const [{ createGunzip }, { pipeline }] = await Promise.all([import('node:zlib'), import('node:stream')]);
  async function* copies(): Chunks {
    for await (const chunk of chunks) yield chunk.slice();
  }
  try {
    yield* pipeline(copies(), createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code?.startsWith('Z_')
      ? new Failure(`the gzip data is damaged or cut short (${message})`, { cause: error })
      : error;
  }
}
