// The first line that each run counted. A file that fits no bookmark but still has such a line was edited, not replaced.
import { createHash } from 'node:crypto';
import type { Chunks } from '../input/decode.ts';
import type { Store } from '../store/store.ts';

/** An edit may have moved the line, so it is looked for in so many lines or bytes from where its run began. */
const LINES_SEARCHED = 200;
const BYTES_SEARCHED = 256 * 1024;

const TABLE = '_precomputing_first_lines';

const hashOf = (start: number, line: string): string =>
  createHash('sha256').update(`${start} ${line.trim()}`).digest('hex');

/** `input` is the id of the run's bookmark, and `start` the offset where it began. */
export function writeFirstLine(store: Store, input: number, start: number, record: string): void {
  const [line] = record.split(/[\r\n]/, 1);
  store.prepare(`INSERT OR IGNORE INTO ${TABLE} VALUES (?, ?)`).run([hashOf(start, line), input]);
}

/** Call it after deleting bookmarks. */
export function pruneFirstLines(store: Store): void {
  store.exec(`DELETE FROM ${TABLE} WHERE input NOT IN (SELECT id FROM _precomputing_inputs)`);
}

export interface Likeness {
  readonly load: string;
  /** Unrelated files can share a line, so only a run over the same path or the same head counts. */
  readonly path: string;
  readonly head: string;
}

/** A line soon after `start` that a run which began there has counted. */
export async function findCountedLine(
  store: Store,
  open: () => Promise<Chunks>,
  start: number,
  { load, path, head }: Likeness,
): Promise<string | undefined> {
  const lines = (await textFrom(await open(), start)).split(/[\r\n]+/, LINES_SEARCHED);
  const lookUp = store.prepare(`SELECT 1 FROM ${TABLE} CROSS JOIN _precomputing_inputs ON id = input
    WHERE hash = ? AND load = ? AND (path = ? OR head = ?)`);
  return lines.find((line) => lookUp.row([hashOf(start, line), load, path, head]));
}

async function textFrom(chunks: Chunks, start: number): Promise<string> {
  const decoder = new TextDecoder();
  let text = '';
  let offset = 0;
  for await (const chunk of chunks) {
    text += decoder.decode(chunk.subarray(Math.max(0, start - offset)), { stream: true });
    if ((offset += chunk.length) >= start + BYTES_SEARCHED) break;
  }
  return text;
}
