import { Failure, UsageError } from '../errors.ts';

/** A chunk is good only until the next one is asked for. */
export type Chunks = AsyncIterable<Uint8Array>;

/** Reads until `enough` is content with the bytes so far, and returns those with the whole input. */
export async function peek(input: Chunks, enough: (head: Uint8Array) => boolean): Promise<[Uint8Array, Chunks]> {
  const iterator = input[Symbol.asyncIterator]();
  let head = new Uint8Array(0);
  while (!enough(head)) {
    const next = await iterator.next();
    if (next.done) break;
    const joined = new Uint8Array(head.length + next.value.length);
    joined.set(head);
    joined.set(next.value, head.length);
    head = joined;
  }
  let pending: Uint8Array | undefined = head;
  const next = (): Promise<IteratorResult<Uint8Array>> => {
    const value = pending;
    pending = undefined;
    return value ? Promise.resolve({ value }) : iterator.next();
  };
  const close = async (): Promise<IteratorResult<Uint8Array>> =>
    (await iterator.return?.()) ?? { done: true, value: undefined };
  return [head, { [Symbol.asyncIterator]: () => ({ next, return: close }) }];
}

const loadEncodings = (): Promise<typeof import('@exodus/bytes/encoding.js')> => import('@exodus/bytes/encoding.js');

export async function checkEncoding(label: string): Promise<void> {
  const name = (await loadEncodings()).normalizeEncoding(label);
  if (name !== null && name !== 'replacement') return;
  throw new UsageError(`--encoding: "${label}" is not known; try windows-1252, utf-16le, shift_jis or gb18030`);
}

/** Every byte-order mark starts with a byte from here up. */
const LOWEST_MARK = 0xef;

export const isUtf8 = (head: Uint8Array, encoding: string | undefined): boolean =>
  encoding === undefined && !(head[0] > LOWEST_MARK);

/** The input as UTF-8. A byte-order mark overrides `encoding`. UTF-8 passes through unchecked, with its mark. */
export async function toUtf8(input: Chunks, encoding: string | undefined): Promise<Chunks> {
  const [head, chunks] = await peek(input, (bytes) => bytes.length >= 3 || bytes[0] < LOWEST_MARK);
  if (isUtf8(head, encoding)) return chunks;
  const { getBOMEncoding, normalizeEncoding, TextDecoder } = await loadEncodings();
  const name = getBOMEncoding(head) ?? normalizeEncoding(encoding ?? 'utf-8')!;
  return name === 'utf-8' ? chunks : transcode(chunks, new TextDecoder(name, { fatal: true }));
}

async function* transcode(chunks: Chunks, decoder: InstanceType<typeof TextDecoder>): Chunks {
  const encoder = new TextEncoder();
  const convert = (chunk?: Uint8Array): Uint8Array => {
    try {
      return encoder.encode(decoder.decode(chunk, { stream: chunk !== undefined }));
    } catch (error) {
      throw new Failure(`the text is not valid ${decoder.encoding}; name its encoding with --encoding`, {
        cause: error,
      });
    }
  };
  for await (const chunk of chunks) yield convert(chunk);
  yield convert();
}
