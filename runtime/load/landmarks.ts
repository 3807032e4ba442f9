// Two lines of each run: its first, and one near its end. A file that fits no bookmark but still has such a line was
// edited, or overlaps the one that it replaced.
import { recordText, type Batch, type Place } from '../input/batch.ts';
import { Byte } from '../input/bytes.ts';
import type { Chunks } from '../input/decode.ts';
import { cellsPerEvent, type Target } from '../input/plan.ts';
import type { Store } from '../store/store.ts';

const TABLE = '_precomputing_first_lines';

/** Hashes lines to 53 bits as their bytes come, since a call to a library for every line would take longer than the load. */
class LineHasher {
  private low = 0;
  private high = 0;
  private last = 0;

  constructor(public line: number) {}

  /** Stops at the end of a line whose hash `isWanted`, and tells whether it did. */
  seek(bytes: Uint8Array, isWanted: (hash: number) => boolean): boolean {
    let { low, high, last } = this;
    for (let at = 0; at < bytes.length; last = bytes[at++]) {
      const byte = bytes[at];
      if (byte > Byte.Return || (byte !== Byte.LineFeed && byte !== Byte.Return)) {
        low = Math.imul(low ^ byte, 0x01000193);
        high = Math.imul((high << 5) ^ (high >>> 27) ^ byte, 0x5bd1e995);
      } else if (byte === Byte.Return || last !== Byte.Return) {
        if (isWanted((high >>> 11) * 2 ** 32 + (low >>> 0))) return true;
        low = high = 0;
        this.line++;
      }
    }
    Object.assign(this, { low, high, last });
    return false;
  }
}

const bytesOf = (line: string): Uint8Array => new TextEncoder().encode(`${line}\n`);

/** That of a record's first line. */
function hashOf(record: string): number {
  let hash = 0;
  new LineHasher(1).seek(bytesOf(record), (first) => ((hash = first), true));
  return hash;
}

/** `input` is the id of the run's bookmark. */
export function writeLandmark(store: Store, input: number, record: string): void {
  store.prepare(`INSERT OR IGNORE INTO ${TABLE} (input, hash) VALUES (?, ?)`).run([input, hashOf(record)]);
}

export function dropLandmark(store: Store, input: number, record: string): void {
  store.prepare(`DELETE FROM ${TABLE} WHERE input = ? AND hash = ?`).run([input, hashOf(record)]);
}

/** Call it after deleting bookmarks. */
export function pruneLandmarks(store: Store): void {
  store.exec(`DELETE FROM ${TABLE} WHERE input NOT IN (SELECT id FROM _precomputing_inputs)`);
}

/** Finds the landmark near a run's end. Its time is not the last record's, which a rotated log may well go on with. */
export class LateLine {
  text: string | undefined;
  private last: { time: number; text: string } | undefined;

  constructor(private readonly target: Target) {}

  add(batch: Batch): void {
    const width = cellsPerEvent(this.target);
    const before = this.last;
    let last: typeof before;
    for (let row = batch.count - 1; row >= 0; row--) {
      const time = batch.rows.cells[0][row * width];
      if (time === last?.time || !Number.isFinite(time) || batch.faults?.has(row)) continue;
      const text = recordText(batch, row);
      // The time could be on another of its lines.
      if (/[\r\n]/.test(text)) continue;
      if (last) return void (this.text = text);
      this.last = last = { time, text };
    }
    if (before && last && before.time !== last.time) this.text = before.text;
  }
}

export interface Likeness {
  readonly load: string;
  /** Unrelated files can share a line, so only a run over the same path or the same head counts. */
  readonly path: string;
  readonly head: string;
}

/** The number of a line after `start` that is a landmark of a run which went further. */
export async function findLandmark(
  store: Store,
  open: () => Promise<Chunks>,
  start: Place,
  { load, path, head }: Likeness,
): Promise<number | undefined> {
  const runs = (column: string): string =>
    `SELECT id FROM _precomputing_inputs WHERE load = ? AND ${column} = ? AND length > ${start.offset}`;
  const select = store.prepare(`SELECT hash FROM ${TABLE} WHERE input IN (${runs('path')} UNION ${runs('head')})`);
  const hashes = new Set(Array.from(select.rows([load, path, load, head]), ([hash]) => Number(hash)));
  if (hashes.size === 0) return undefined;
  const isLandmark = (hash: number): boolean => hashes.has(hash);
  const hasher = new LineHasher(start.line);
  let offset = 0;
  for await (const chunk of await open()) {
    const from = offset === 0 && hasByteOrderMark(chunk) ? 3 : 0;
    if (hasher.seek(chunk.subarray(Math.max(from, start.offset - offset)), isLandmark)) return hasher.line;
    offset += chunk.length;
  }
  return hasher.seek(bytesOf(''), isLandmark) ? hasher.line : undefined;
}

const hasByteOrderMark = (bytes: Uint8Array): boolean => bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
