// A request's body: whole, unpacked and within the limits, before any of it is applied.
import type { HonoRequest } from 'hono';
import { Failure } from '../errors.ts';
import { peek, type Chunks } from '../input/decode.ts';
import { gunzip, isZipped } from '../load/chunks.ts';
import { Refusal } from './refusal.ts';

export const MAX_BODY_BYTES = 64 * 2 ** 20;

/** A body up to this size is paid for before it comes. A longer one pays as it comes, so that a stalled one costs little. */
const SHORT_BODY_BYTES = 256 * 1024;

const tooLarge = (): Refusal =>
  new Refusal(413, 'a request is limited to 64 MiB after decompression; nothing was applied, so send it in parts');

/** `pay` is told of bytes before they are kept, and throws if there is no room. */
export async function readBody(request: HonoRequest, pay: (bytes: number) => void): Promise<Uint8Array> {
  const encoding = request.header('content-encoding')?.toLowerCase() ?? 'identity';
  if (!/^(identity|(x-)?gzip)$/.test(encoding))
    throw new Refusal(415, 'the only Content-Encoding that is read is gzip');
  // Its boundaries and headers would be read as records.
  if (/^multipart\//i.test(request.header('content-type') ?? ''))
    throw new Refusal(415, 'a form is not read; send the file itself as the body, as curl --data-binary @FILE does');
  const length = Number(request.header('content-length') ?? NaN);
  if (length > MAX_BODY_BYTES) throw tooLarge();
  let coming: AsyncIterator<Uint8Array> | undefined;
  try {
    let chunks: Chunks;
    if (length <= SHORT_BODY_BYTES) {
      pay(length);
      const bytes = new Uint8Array(await request.raw.arrayBuffer());
      if (encoding === 'identity' && !isZipped(bytes)) return bytes;
      chunks = only(bytes);
    } else {
      const source = (coming = (request.raw.body ?? only(new Uint8Array()))[Symbol.asyncIterator]());
      // Without a `return`, giving up on the body does not close its connection.
      chunks = limited({ [Symbol.asyncIterator]: () => ({ next: () => source.next() }) });
    }
    const [head, all] = await peek(chunks, (bytes) => bytes.length >= 2);
    return await collect(
      isZipped(head) || (encoding !== 'identity' && head.length > 0) ? limited(gunzip(all)) : all,
      pay,
    );
  } catch (error) {
    if (coming) discard(coming).catch(() => {});
    throw error instanceof Failure ? error : new Refusal(400, 'the request was cut off, and nothing was applied');
  }
}

/** Many clients read the reply only once they have sent everything. The server's time limit for a request ends this. */
async function discard(rest: AsyncIterator<Uint8Array>): Promise<void> {
  while (!(await rest.next()).done);
}

export async function* only(bytes: Uint8Array): Chunks {
  yield bytes;
}

async function* limited(chunks: Chunks): Chunks {
  let size = 0;
  for await (const chunk of chunks) {
    if ((size += chunk.length) > MAX_BODY_BYTES) throw tooLarge();
    yield chunk;
  }
}

/** The chunks are copied into one buffer as they come, since each that is kept has a cost of its own, however small. */
export async function collect(chunks: Chunks, pay: (bytes: number) => void = () => {}): Promise<Uint8Array> {
  let bytes = new Uint8Array(0);
  let size = 0;
  for await (const chunk of chunks) {
    pay(chunk.length);
    if (size + chunk.length > bytes.length) {
      // Pages that are never written take no memory.
      const grown = new Uint8Array(Math.max(size + chunk.length, Math.min(8 * bytes.length, MAX_BODY_BYTES)));
      grown.set(bytes.subarray(0, size));
      bytes = grown;
    }
    bytes.set(chunk, size);
    size += chunk.length;
  }
  return bytes.subarray(0, size);
}
