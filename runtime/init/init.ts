import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { isLineEnd } from '../input/bytes.ts';
import { checkEncoding } from '../input/decode.ts';
import { openChunks } from '../load/chunks.ts';
import { checkInput, closeInput, nameOf, naming, openInput, STDIN } from '../load/inputs.ts';
import { load } from '../load/load.ts';
import { type Proposal, type ProposalOptions, propose } from './propose.ts';

/** Of a longer input, only so much is looked at. */
export const SAMPLE_BYTES = 4 * 2 ** 20;

/** As UTF-8, and whole lines. */
async function readStart(path: string, encoding: string | undefined): Promise<{ bytes: Uint8Array; isCut: boolean }> {
  const origin = openInput(path, encoding);
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of await openChunks(origin)) {
      chunks.push(Uint8Array.from(chunk));
      if ((size += chunk.length) > SAMPLE_BYTES) break;
    }
  } finally {
    closeInput(origin);
  }
  const [bytes, isCut] = [Buffer.concat(chunks), size > SAMPLE_BYTES];
  return { bytes: isCut ? bytes.subarray(0, bytes.findLastIndex(isLineEnd) + 1 || size) : bytes, isCut };
}

/** A policy for the file at a path, or for stdin. */
export async function init(path: string, options: ProposalOptions = {}): Promise<Proposal & { isCut: boolean }> {
  checkInput(path);
  if (options.encoding !== undefined) await checkEncoding(options.encoding);
  const { bytes, isCut } = await naming(path, readStart(path, options.encoding));
  const name = options.name ?? (path === STDIN ? undefined : basename(path).split('.')[0]);
  // The sample is loaded as `put` would load it, and more than once.
  const folder = mkdtempSync(join(tmpdir(), 'precomputing-'));
  const copy = join(folder, 'sample');
  try {
    writeFileSync(copy, bytes);
    const trial: Parameters<typeof propose>[3] = (policy, reading) =>
      load({ ...reading, file: ':memory:', policy, inputs: [copy] }).catch((error: Error) => {
        throw Object.assign(error, { message: error.message.replace(`${copy}: `, '').replaceAll(copy, nameOf(path)) });
      });
    return { ...(await naming(path, propose(bytes, isCut, { ...options, name }, trial))), isCut };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
