// Reads all the inputs, and then applies their records in time order.
import { createHash } from 'node:crypto';
import { dirname, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Events } from '../../engine/events.ts';
import { Failure } from '../../errors.ts';
import { recordText, unpacker, type Batch } from '../../input/batch.ts';
import { decode } from '../../input/bytes.ts';
import { cellsPerEvent } from '../../input/plan.ts';
import type { Unfinished } from '../bookmarks.ts';
import { isLive } from '../chunks.ts';
import { closeInput, naming, statInput } from '../inputs.ts';
import type { Records } from '../intake.ts';
import type { Input, Loader } from '../loader.ts';
import { HOPELESS_RECORDS, Tally } from '../tally.ts';
import { FACTS, INPUT, LINE, OFFSET, TEXT_AT, TEXT_BYTES, TIME, timeOf, type Block } from './block.ts';
import { Scratch } from './scratch.ts';
import { Sorter } from './sorter.ts';
import { covers, type Mark, type Stretch } from './stretch.ts';

/** Before every time and after every offset, and unlike an infinity it survives JSON. */
const [EARLIEST, LAST_OFFSET] = [-Number.MAX_VALUE, Number.MAX_SAFE_INTEGER];

interface Part {
  readonly input: Input;
  /** What earlier runs left, and then what is new. */
  readonly stretches: Unfinished[];
  /** Records that had no line end when their stretch was first read, and have yet to be applied. */
  readonly tails: Map<number, { readonly time: number; readonly stretch: Stretch }>;
  firstReadable?: string;
}

/** `opened` stands for the first of `paths`, if that has been opened already. */
export async function loadSorted(loader: Loader, paths: readonly string[], opened?: Input): Promise<void> {
  const scratch = new Scratch(dirname(resolve(loader.options.file)));
  try {
    // Pipes come last, so that an interruption finds either nothing to lose or every file read whole.
    const isFile = (path: string): boolean => statInput(path).isFile();
    await new SortedLoad(loader, scratch).run(
      [...paths.filter(isFile), ...paths.filter((path) => !isFile(path))],
      opened,
    );
  } finally {
    scratch.close();
  }
}

class SortedLoad {
  private readonly sorter: Sorter;
  private readonly timing: string;
  private readonly parts: Part[] = [];
  /** How many of those a checkpoint has recorded, and the ids of their stretches. */
  private written = 0;
  private readonly held = new Set<number | null>();
  private count = 0;
  /** Those of the batch at hand. */
  private facts = new Float64Array(0);
  /** The last record that has been applied. */
  private applied: (Mark & { readonly input: number }) | undefined;
  private isDone = false;
  /** That of the record before. */
  private stretch: Stretch | undefined;

  constructor(
    private readonly loader: Loader,
    private readonly scratch: Scratch,
  ) {
    this.sorter = new Sorter(loader.plan, scratch, loader.options.sortLimits);
    const timing = JSON.stringify([loader.plan.targets.map(({ time }) => time), loader.plan.columns]);
    this.timing = createHash('sha256').update(timing).digest('base64');
  }

  /** An interruption can leave the rest of named files to the next run. Other input cannot be taken up again. */
  private get isResumable(): boolean {
    return this.parts.every(({ input }) => input.bookmarks);
  }

  async run(paths: readonly string[], opened: Input | undefined): Promise<void> {
    const { loader, parts } = this;
    await loader.keeping(this, async () => {
      for (const path of paths) {
        if (loader.stopped) break;
        // A later input may have the same content, which it will know by this bookmark.
        if (parts.length > 0) loader.commit();
        const input = (parts.length === 0 && opened) || (await loader.open(path));
        await naming(path, this.gather(input)).finally(() => closeInput(input.origin));
      }
      // What came through a pipe would be lost, but a part of a file would make the rest of it late.
      if (!loader.stopped || parts.some(({ input }) => isLive(input.origin))) await this.apply();
    });
  }

  private async gather(input: Input): Promise<void> {
    const { loader, timing } = this;
    const { bookmarks, resume } = input;
    const stretches = (bookmarks?.unfinished ?? []).filter(({ id }) => !this.held.has(id));
    const newFrom = resume ?? { offset: 0, line: 1 };
    for (const { stretch } of stretches) {
      if (stretch.mark && stretch.timing !== timing)
        throw new Failure('a sorted load of it was cut short; finish that first, with the same --time and --columns');
      stretch.timing = timing;
      stretch.end = Math.min(stretch.end, newFrom.offset);
    }
    const fresh: Stretch = { start: newFrom, end: LAST_OFFSET, mark: null, timing };
    const part: Part = { input, stretches, tails: new Map() };
    const unpack = unpacker();
    const faults = new Tally();
    const before = this.count;
    let [records, time] = [0, EARLIEST];
    let end = newFrom.offset;
    await loader.feedFrom(
      { ...input, resume: stretches[0] ? { ...stretches[0].stretch.start, unnumbered: 0 } : resume },
      (batch, fingerprint) => {
        const events = unpack(batch);
        if (batch.count === 0) return;
        time = this.add(batch, events, part, fresh, time);
        if (part.firstReadable === undefined) findReadable(batch, part, faults);
        records += batch.count;
        if (!resume && part.firstReadable === undefined && records >= HOPELESS_RECORDS)
          throw faults.hopeless(input.name, 'none of its first lines can be used');
        if (batch.end.offset <= (bookmarks?.found?.offset ?? 0)) return;
        end = batch.end.offset;
        if (fingerprint) bookmarks?.advance(batch, fingerprint, NOT_YET_APPLIED);
      },
    );
    if (loader.stopped && !isLive(input.origin)) return;
    if (!resume && records > 0 && part.firstReadable === undefined)
      throw faults.hopeless(input.name, 'no line can be read');
    if (end > newFrom.offset) stretches.push({ id: null, stretch: Object.assign(fresh, { end }), tail: undefined });
    this.parts.push(part);
    if (stretches[0]?.id) loader.note(input, 'resumed; a sorted load of it had been cut short');
    else loader.noteResumption(input, this.count - before);
  }

  /** Returns the last record's time. An unreadable record takes that of the one before it. */
  private add(batch: Batch, events: readonly Events[], part: Part, fresh: Stretch, time: number): number {
    const { count, rows, base, origin, faults } = batch;
    const { spans, lines } = rows;
    const textBase = this.scratch.append(rows.bytes.subarray(spans[0] - base, spans[2 * count - 1] - base)) - spans[0];
    const widths = this.loader.plan.targets.map(cellsPerEvent);
    const input = this.parts.length;
    const { stretches, tails } = part;
    if (this.facts.length < count * FACTS) this.facts = new Float64Array(2 * count * FACTS);
    const { facts, sorter } = this;
    const block = { count, facts, events, faults };
    let from = 0;
    const addUpTo = (to: number): void => {
      if (to > from) sorter.add(block, from, to);
      this.count += to - from;
      from = to + 1;
    };
    for (let row = 0; row < count; row++) {
      const offset = origin + spans[2 * row];
      const earlier = offset < fresh.start.offset ? around(stretches, offset) : null;
      if (earlier === undefined) {
        addUpTo(row);
        continue;
      }
      // A run that resumes must give an unreadable record the same time, so each stretch starts afresh.
      const stretch = earlier?.stretch ?? fresh;
      if (stretch !== this.stretch) [this.stretch, time] = [stretch, EARLIEST];
      const fault = faults?.get(row);
      if (fault === undefined) time = timeOf(events, widths, row) ?? time;
      if (covers(stretch.mark, time, offset)) {
        addUpTo(row);
        continue;
      }
      if (fault === undefined && (earlier ? offset === earlier.tail : batch.unterminated && row === count - 1))
        tails.set(offset, { time, stretch });
      const at = row * FACTS;
      facts[at + TIME] = time;
      facts[at + INPUT] = input;
      facts[at + OFFSET] = offset;
      facts[at + LINE] = lines[row];
      facts[at + TEXT_AT] = textBase + spans[2 * row];
      facts[at + TEXT_BYTES] = spans[2 * row + 1] - spans[2 * row];
    }
    addUpTo(count);
    return time;
  }

  private async apply(): Promise<void> {
    const { loader } = this;
    const { every } = loader;
    const intake = loader.intake();
    const isNew = this.parts.every(({ input }) => !input.resume);
    loader.options.progress?.start('counting in time order', this.count, 'events');
    let done = 0;
    for (const block of this.sorter.sorted()) {
      for (let from = 0, to; from < block.count; from = to) {
        to = Math.min(block.count, from + (every === undefined ? Infinity : every - (done % every)));
        intake.apply(this.recordsOf(block, from, to));
        done += to - from;
        if (isNew && intake.nothingUsable) {
          if (intake.records - intake.unreadable >= HOPELESS_RECORDS)
            await this.giveUp(block, 'none of its first lines can be used');
          if (done === this.count && loader.holdsNothing) await this.giveUp(block, 'no line can be used');
        }
        const [time, input, offset] = block.facts.subarray((to - 1) * FACTS);
        this.applied = { time, input, offset };
        this.isDone = done === this.count;
        loader.added(to - from, true);
      }
      loader.options.progress?.update(done);
      // Lets signals through.
      await setImmediate();
      if (loader.stopped && this.isResumable) return;
    }
    this.isDone = true;
    if (this.count === 0) loader.commit();
  }

  private giveUp({ facts }: Block, verdict: string): Promise<never> {
    const { path, name } = this.parts[facts[INPUT]].input;
    this.applied = undefined;
    return naming(path, Promise.reject(this.loader.givingUp(name, verdict)));
  }

  private recordsOf(block: Block, from: number, to: number): Records {
    const { scratch, parts } = this;
    const { facts, faults, events } = block;
    const fact = (row: number, which: number): number => facts[row * FACTS + which];
    return {
      from,
      to,
      faults,
      events,
      newest: fact(to - 1, TIME),
      lineOf: (row) => fact(row, LINE),
      inputOf: (row) => parts[fact(row, INPUT)].input.name,
      textOf: (row) => decode(scratch.read(fact(row, TEXT_AT), fact(row, TEXT_BYTES)), 0, fact(row, TEXT_BYTES)),
      onUnusable: (row) => parts[fact(row, INPUT)].tails.delete(fact(row, OFFSET)),
    };
  }

  /** Runs inside each checkpoint. */
  write(): void {
    const { applied, isDone } = this;
    for (let input = applied || isDone ? 0 : this.written; input < this.parts.length; input++) {
      const { stretches, tails, firstReadable } = this.parts[input];
      const { bookmarks } = this.parts[input].input;
      if (!bookmarks) continue;
      if (applied) bookmarks.firstLine = firstReadable;
      bookmarks.write();
      // Records of one time are in the order of their inputs.
      const offset = !applied || input > applied.input ? -1 : input < applied.input ? LAST_OFFSET : applied.offset;
      for (const unfinished of stretches) {
        const { stretch } = unfinished;
        if (applied && !covers(stretch.mark, applied.time, offset)) stretch.mark = { time: applied.time, offset };
        const countsTail = [...tails].some(
          ([at, tail]) => tail.stretch === stretch && covers(stretch.mark, tail.time, at),
        );
        bookmarks.writeStretch((unfinished.id ??= bookmarks.id!), isDone ? null : stretch, countsTail);
        this.held.add(unfinished.id);
      }
    }
    this.written = this.parts.length;
  }
}

const NOT_YET_APPLIED = { unnumbered: 0, lastWasUnusable: true, firstCounted: undefined };

const around = (stretches: readonly Unfinished[], offset: number): Unfinished | undefined =>
  stretches.find(({ stretch }) => stretch.start.offset <= offset && offset < stretch.end);

function findReadable(batch: Batch, part: Part, faults: Tally): void {
  for (let row = 0; row < batch.count && part.firstReadable === undefined; row++) {
    const fault = batch.faults?.get(row);
    if (fault === undefined) part.firstReadable = recordText(batch, row);
    else faults.explain(part.input.name, batch.rows.lines[row], fault, recordText(batch, row));
  }
}
