// A named file as the input of a spilled query. It is known by its content, and what open windows need is read again.
import { placeOf, type Batch, type Place } from '../../input/batch.ts';
import type { Chunks } from '../../input/decode.ts';
import { Bookmarks } from '../../load/bookmarks.ts';
import type { Fingerprint } from '../../load/fingerprint.ts';
import { ShortBookmarks } from '../../load/short-bookmarks.ts';
import { FUTURE } from '../window-query.ts';
import type { Source } from './panes.ts';
import type { Spill } from './spill.ts';

/** Between these lines, events from the future were counted at `now`. */
type Clamp = [firstLine: number, lastLine: number, now: number];

export interface FileState {
  readonly source: number;
  /** Identifies the bytes that have been read. */
  readonly content: string;
  /** That of the last record which has been dealt with. */
  readonly lastLine: number;
  readonly clamps: readonly Clamp[];
}

/** A last line without its end is always read again if it grows, since its window can be rebuilt. */
const TAIL_NOT_COUNTED = { unnumbered: 0, lastWasUnusable: true, firstCounted: undefined };

const contentOf = ({ head, crc }: Fingerprint, length: number): string => `${head}:${crc}:${length}`;

const shortBookmarks = new WeakMap<Spill, ShortBookmarks>();

/** Recognise all files before reading any, so that no window closes while it still lacks the events of a later one. */
export async function recognise(spill: Spill, path: string, chunks: Chunks): Promise<SpillFile> {
  const load = `query ${spill.id}`;
  if (!shortBookmarks.has(spill)) shortBookmarks.set(spill, new ShortBookmarks(spill.store, load));
  const bookmarks = new Bookmarks(spill.store, path, load, shortBookmarks.get(spill)!);
  const unread = await bookmarks.find(async () => chunks);
  const content = bookmarks.found && contentOf(bookmarks.found, bookmarks.found.offset);
  const index = spill.absentFiles.findIndex((file) => file.content === content);
  const [earlier] = index < 0 ? [] : spill.absentFiles.splice(index, 1);
  const file = new SpillFile(spill, bookmarks, earlier, earlier ? spill.neededFrom.get(earlier.source) : unread);
  if (earlier) spill.panes.recount(earlier.source);
  spill.files.push(file);
  return file;
}

export class SpillFile implements Source {
  readonly id: number;
  /** Whether records that an earlier run has read are still to come. */
  isReplaying: boolean;
  private content: string | undefined;
  private lastLine: number;
  private clamps: Clamp[];
  private batch!: Batch;

  /** Use `recognise`. Reading is to start at `resume`. */
  constructor(
    private readonly spill: Spill,
    private readonly bookmarks: Bookmarks,
    earlier: FileState | undefined,
    readonly resume: Place | undefined,
  ) {
    this.id = earlier?.source ?? spill.newSource();
    this.isReplaying = earlier !== undefined;
    this.content = earlier?.content;
    this.lastLine = earlier?.lastLine ?? 0;
    this.clamps = [...(earlier?.clamps ?? [])];
  }

  /** Returns the first row that no run has read. Those before it get the times that they were counted at. */
  enter(batch: Batch, cells: Float64Array, width: number): number {
    const { count, rows } = (this.batch = batch);
    if (this.spill.canReplay) this.spill.source = this;
    if (!this.isReplaying || count === 0) return 0;
    let clamp = 0;
    let row = 0;
    for (; row < count && rows.lines[row] <= this.lastLine; row++) {
      while (clamp < this.clamps.length && this.clamps[clamp][1] < rows.lines[row]) clamp++;
      if (clamp === this.clamps.length) continue;
      const [firstLine, , now] = this.clamps[clamp];
      if (firstLine <= rows.lines[row] && cells[row * width] > now + FUTURE) cells[row * width] = now;
    }
    this.isReplaying = rows.lines[count - 1] < this.lastLine;
    return row;
  }

  leave(fingerprint: Fingerprint | undefined): void {
    const { spill, batch, bookmarks } = this;
    const { count, rows, end } = batch;
    spill.source = spill.fleeting;
    spill.inBacklog = batch.backlog;
    if (count === 0 || end.offset <= (bookmarks.found?.offset ?? 0)) return;
    if (!fingerprint) throw new Error('a file that is spilled must be read with fingerprints');
    bookmarks.advance(batch, fingerprint, TAIL_NOT_COUNTED);
    this.content = contentOf(fingerprint, end.offset);
    const isHalfWritten = batch.unterminated && batch.faults?.has(count - 1);
    this.lastLine = rows.lines[count - 1] - (isHalfWritten ? 1 : 0);
  }

  placeOf(row: number): Place {
    return placeOf(this.batch, row);
  }

  noteClamped(row: number, now: number): void {
    const line = this.batch.rows.lines[row];
    const latest = this.clamps.at(-1);
    if (latest?.[2] === now) latest[1] = line;
    else this.clamps.push([line, line, now]);
  }

  /** Call it inside the transaction, after the panes are written. Returns what the query's state must hold. */
  write(): FileState | undefined {
    this.bookmarks.write();
    if (this.clamps.length > 0) {
      const neededFrom = this.spill.panes.firstPlaces().get(this.id)?.line ?? Infinity;
      this.clamps = this.clamps.filter(([, lastLine]) => lastLine >= neededFrom);
    }
    const { id: source, content, lastLine, clamps } = this;
    return content === undefined ? undefined : { source, content, lastLine, clamps };
  }
}
