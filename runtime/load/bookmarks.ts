// How far each named file has been read. A file is known by its content, so it may be renamed, copied or compressed.
import { resolve } from 'node:path';
import { Failure } from '../errors.ts';
import type { Batch, Place } from '../input/batch.ts';
import { isLineEnd } from '../input/bytes.ts';
import { peek, type Chunks } from '../input/decode.ts';
import type { ReadPlan } from '../input/plan.ts';
import type { Store } from '../store/store.ts';
import { Fingerprinter, HEAD_BYTES, type Fingerprint } from './fingerprint.ts';
import type { Intake } from './intake.ts';
import { dropLandmark, findLandmark, LateLine, pruneLandmarks, writeLandmark } from './landmarks.ts';
import { loadKey } from './load-key.ts';
import { ShortBookmarks } from './short-bookmarks.ts';
import type { Stretch } from './sort/stretch.ts';

/** A file that keeps growing leaves a bookmark per run, so that its older copies are known too, up to so many. */
const KEPT_PER_FILE = 1000;

interface Bookmark extends Place, Fingerprint {
  /** Where no line end followed the last record: where that record began, and whether it was usable. */
  readonly tail: (Place & { readonly counted: boolean }) | null;
  /** As `Intake` has it. */
  readonly unnumbered: number;
}

export interface Resumption extends Place {
  readonly unnumbered: number;
}

/** What a sorted load has yet to finish of a file. */
export interface Unfinished {
  /** Its bookmark's, once that has been written. */
  id: number | null;
  readonly stretch: Stretch;
  /** The offset of a last record that had no line end. */
  readonly tail: number | undefined;
}

/** What became of the records so far. */
type Outcome = Pick<Intake, 'unnumbered' | 'lastWasUnusable' | 'firstCounted'>;

interface Search {
  /** The bookmark of the longest start of the content that has been loaded. */
  readonly found: Bookmark | undefined;
  /** The byte after it. */
  readonly following: number | undefined;
  readonly head: string;
  /** Whether another run may have gone further than `found`, in content that differs. */
  readonly mayDiverge: boolean;
}

function bookmarkAfter(batch: Batch, fingerprint: Fingerprint, intake: Outcome): Bookmark {
  const { end, rows, count, unterminated } = batch;
  const offset = end.offset - (rows.spans[2 * count - 1] - rows.spans[2 * count - 2]);
  const tail = unterminated ? { offset, line: rows.lines[count - 1], counted: !intake.lastWasUnusable } : null;
  return { ...end, ...fingerprint, tail, unnumbered: intake.unnumbered };
}

/** Returns a function that starts on the bookmarks of each file of one load. */
export function bookmarker(store: Store, plan: ReadPlan, source: string): (path: string) => Bookmarks {
  const load = loadKey(plan, source);
  const short = new ShortBookmarks(store, load);
  const hasIds = plan.targets.every(({ fields }) => fields.some(({ role }) => role === 'id'));
  // Numbers and ids already keep an event from counting twice, and without its own time a line says nothing of its file.
  const noticesEdits = !plan.numbered && !hasIds && plan.targets.every(({ time }) => time !== 'arrival');
  return (path) => new Bookmarks(store, path, load, short, noticesEdits ? new LateLine(plan.targets[0]) : undefined);
}

/** The bookmarks of one run over one file. */
export class Bookmarks {
  /** After `find`: the longest start of the content that has been loaded. */
  found: (Place & Fingerprint) | undefined;
  /** After `find`: the parts of that start which are not all applied, in their order. */
  readonly unfinished: Unfinished[] = [];
  /** After `find`: whether the content ends where a run before this one ended, without a line end. */
  endsInHalfLine = false;
  /** That of this run's bookmark, once it has been written. */
  id: number | null = null;
  /** The text of the first record that this run has counted. */
  firstLine: string | undefined;
  private waiting: Bookmark | undefined;
  private firstLineWritten = false;
  private lateLineWritten: string | undefined;

  constructor(
    private readonly store: Store,
    private readonly path: string,
    private readonly load: string,
    private readonly short: ShortBookmarks,
    /** Without it, no landmarks are kept or looked for. */
    private readonly lateLine?: LateLine,
  ) {}

  private get start(): number {
    return this.found?.offset ?? 0;
  }

  /** Where to go on, unless the content is new. Throws a `Failure` if what was counted has changed since. */
  async find(open: () => Promise<Chunks>): Promise<Resumption | undefined> {
    const { found, following, head, mayDiverge } = await this.search(await open());
    this.found = found;
    this.endsInHalfLine = Boolean(found?.tail) && following === undefined;
    if (this.lateLine && mayDiverge) await this.refuseIfEdited(open, head);
    return found && this.resumptionAt(found, following);
  }

  /** Returns a test for the first bytes of the file that was last read under this path, if there was one. */
  lastAtPath(): ((start: Uint8Array) => boolean) | undefined {
    const last = this.store
      .prepare('SELECT head, length FROM _precomputing_inputs WHERE load = ? AND path = ? ORDER BY id DESC LIMIT 1')
      .row([this.load, resolve(this.path)]);
    return (
      last &&
      ((start) => {
        const fingerprinter = new Fingerprinter();
        fingerprinter.add(start.subarray(0, Number(last[1])));
        return fingerprinter.value.head === last[0];
      })
    );
  }

  private async search(content: Chunks): Promise<Search> {
    const [start, chunks] = await peek(content, (bytes) => bytes.length >= HEAD_BYTES);
    const fingerprinter = new Fingerprinter();
    let lengths = this.short.lengthsIn(start);
    let headKnown = false;
    let longest = Infinity;
    let found: Bookmark | undefined;
    let following: number | undefined;
    reading: for await (let chunk of chunks) {
      while (chunk.length > 0) {
        if (found?.offset === fingerprinter.length) following = chunk[0];
        const stop = lengths.at(-1) ?? (headKnown ? undefined : HEAD_BYTES);
        if (stop === undefined) break reading;
        const step = chunk.subarray(0, stop - fingerprinter.length);
        fingerprinter.add(step);
        chunk = chunk.subarray(step.length);
        if (fingerprinter.length < stop) continue;
        lengths.pop();
        const match = this.lookUp(stop, fingerprinter.value);
        if (match) [found, following] = [match, undefined];
        if (stop === HEAD_BYTES) {
          lengths = this.lengthsPastHead(fingerprinter.value.head);
          headKnown = true;
          longest = lengths[0] ?? Infinity;
        }
      }
    }
    return { found, following, head: fingerprinter.value.head, mayDiverge: found?.offset !== longest };
  }

  private async refuseIfEdited(open: () => Promise<Chunks>, head: string): Promise<void> {
    const line = await findLandmark(this.store, open, this.found ?? { offset: 0, line: 1 }, {
      load: this.load,
      path: resolve(this.path),
      head,
    });
    if (line === undefined) return;
    throw new Failure(
      `line ${line} was loaded before, so events would count twice: the file has been edited, overlaps the one that it ` +
        'replaced, or is read with another --encoding\n  give only the new or corrected lines on stdin, where ' +
        'everything is counted, or load it into a new file; a stream with an id takes overlapping files',
    );
  }

  private resumptionAt(found: Bookmark, following: number | undefined): Resumption {
    const { tail, unnumbered } = found;
    if (!tail || following === undefined || isLineEnd(following))
      return { offset: found.offset, line: found.line, unnumbered };
    if (!tail.counted) return { offset: tail.offset, line: tail.line, unnumbered };
    throw new Failure(
      `line ${tail.line} had no line end when it was counted, and it has grown since, so a part of it was counted as a ` +
        `whole event; to go on from the next line: tail -n +${found.line + 1} ${this.path} | precomputing put ..., with ` +
        '--columns if the file has a header',
    );
  }

  /** Longest first. */
  private lengthsPastHead(head: string): number[] {
    const sql = `SELECT DISTINCT length FROM _precomputing_inputs WHERE load = ? AND head = ? AND length > ?
      ORDER BY length DESC`;
    return [...this.store.prepare(sql).rows([this.load, head, HEAD_BYTES])].map(([length]) => Number(length));
  }

  private lookUp(offset: number, { head, crc }: Fingerprint): Bookmark | undefined {
    const row = this.store
      .prepare(
        `SELECT line, unnumbered, tail_start, tail_line, tail_counted, id, unfinished FROM _precomputing_inputs
         WHERE load = ? AND head = ? AND length = ? AND crc = ?`,
      )
      .row([this.load, head, offset, crc]) as
      [number, number, number | null, number, number, number, string | null] | undefined;
    if (!row) return undefined;
    const [line, unnumbered, tailStart, tailLine, counted, id, unfinished] = row;
    if (unfinished)
      this.unfinished.push({ id, stretch: JSON.parse(unfinished) as Stretch, tail: tailStart ?? undefined });
    const tail = tailStart === null ? null : { offset: tailStart, line: tailLine, counted: counted === 1 };
    return { offset, line, head, crc, unnumbered, tail };
  }

  /** Notes that the Intake has dealt with everything up to the end of this batch. */
  advance(batch: Batch, fingerprint: Fingerprint, intake: Outcome): void {
    // An unusable last line was only read again, and its bookmark stands.
    if (batch.end.offset === this.start) return;
    this.waiting = bookmarkAfter(batch, fingerprint, intake);
    this.firstLine = intake.firstCounted;
    this.lateLine?.add(batch);
  }

  /** Call it inside each checkpoint. */
  write(): void {
    if (this.waiting) this.writeBookmark(this.waiting);
    this.waiting = undefined;
    if (this.lateLine && this.firstLine !== undefined) this.writeLandmarks(this.firstLine, this.lateLine.text);
  }

  private writeLandmarks(first: string, late: string | undefined): void {
    const { store, id, lateLineWritten } = this;
    const firstId = this.unfinished[0]?.id ?? id;
    if (firstId !== null && !this.firstLineWritten) {
      writeLandmark(store, firstId, first);
      this.firstLineWritten = true;
    }
    if (id === null || late === undefined || late === first || late === lateLineWritten) return;
    if (lateLineWritten !== undefined) dropLandmark(store, id, lateLineWritten);
    writeLandmark(store, id, (this.lateLineWritten = late));
  }

  /** Call it after `write`, with null once the stretch is done. */
  writeStretch(id: number, stretch: Stretch | null, countsTail: boolean): void {
    this.store
      .prepare('UPDATE _precomputing_inputs SET unfinished = ?, tail_counted = tail_counted OR ? WHERE id = ?')
      .run([stretch && JSON.stringify(stretch), Number(countsTail), id]);
  }

  private writeBookmark({ head, offset, crc, line, unnumbered, tail }: Bookmark): void {
    const { store, load } = this;
    if (this.id === null) this.prune(head);
    const tailColumns = tail ? [tail.offset, tail.line, Number(tail.counted)] : [null, null, null];
    const row = store
      .prepare(
        `INSERT OR REPLACE INTO _precomputing_inputs
         (id, load, path, head, length, crc, line, unnumbered, tail_start, tail_line, tail_counted)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
      )
      .row([this.id, load, resolve(this.path), head, offset, crc, line, unnumbered, ...tailColumns]);
    this.id = Number(row![0]);
    this.short.add(offset, crc);
  }

  private prune(head: string): void {
    const deleted = this.store
      .prepare(
        `DELETE FROM _precomputing_inputs WHERE id IN
         (SELECT id FROM _precomputing_inputs WHERE load = ? AND head = ? AND unfinished IS NULL
          ORDER BY id DESC LIMIT -1 OFFSET ${KEPT_PER_FILE})
         RETURNING id`,
      )
      .row([this.load, head]);
    if (deleted) pruneLandmarks(this.store);
  }
}
