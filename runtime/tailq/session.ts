// One run: events go to the query and the schema, and rows, notes and the footer take turns on the terminal.
import { isatty } from 'node:tty';
import type { Row, Rows } from '../cli/output/cell.ts';
import { printRows } from '../cli/output/print.ts';
import { tableLines } from '../cli/output/table.ts';
import { SHORT_RUN_MS, withProgress } from '../cli/progress.ts';
import { counted, grouped, note, printable } from '../cli/terminal.ts';
import type { Events } from '../engine/events.ts';
import type { Batch } from '../input/batch.ts';
import { planFields, WHOLE_RECORD, type ReadPlan } from '../input/plan.ts';
import type { Feed } from '../load/feed.ts';
import { STDIN } from '../load/inputs.ts';
import type { FileRead } from '../stream/pipeline.ts';
import type { Answer } from './answer.ts';
import { Footer } from './footer.ts';
import { inputTotals, Reminders, type Totals } from './notes.ts';
import { MAX_PATHS, Schema } from './schema.ts';
import type { Settings } from './settings.ts';
import { Sources, type Sink } from './sources.ts';

const TICK_MS = 100;

/** Drawing a large window must not take the time of reading. */
const WORK_PER_DRAWING = 10;

export class Session {
  private readonly schema: Schema | undefined;
  private readonly sources: Sources;
  private readonly footer: Footer | undefined;
  private readonly isLive: boolean;
  /** Endless input has no share done to show, so its count goes in the footer. */
  private readonly showsBar: boolean;
  private readonly reminders = new Reminders();
  private readonly began = performance.now();
  /** Output takes turns, and this settles when the last one is over. */
  private turns: Promise<void> = Promise.resolve();
  private waiting = 0;
  private isCatchingUp: boolean;
  private lastTick = this.began;
  private lastStall = this.began;
  private lastBatch = this.began;
  private nextDrawing = 0;

  constructor(
    private readonly settings: Settings,
    private readonly answer: Answer | undefined,
    feed: Feed,
    recognise: Sink['recognise'],
  ) {
    this.schema = settings.schema ? new Schema() : undefined;
    const sink: Sink = { take: (...given) => this.take(...given), note: (text) => this.say([text]), recognise };
    this.sources = new Sources(settings, this.plan(), feed, sink);
    const isTyped = settings.paths.includes(STDIN) && isatty(0);
    if (isTyped) note('reading events from the terminal; end with Ctrl-D');
    this.isLive = settings.live === true && isatty(1);
    if (settings.live && !this.isLive) note('stdout is not a terminal, so --live draws nothing');
    // Another program's copy of our rows could reach the terminal at any moment, and be erased with the footer.
    const showsProgress = isatty(2) && !isTyped && (isatty(1) || !answer?.printsEarly);
    this.showsBar = showsProgress && settings.isFinite && !this.isLive;
    if (this.isLive || (showsProgress && !this.showsBar))
      this.footer = new Footer(this.isLive ? process.stdout : process.stderr);
    this.isCatchingUp = settings.follow === true && settings.paths.length > 1;
    if (answer) answer.pipeline.holding = this.isCatchingUp;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { sources, settings } = this;
    signal.addEventListener('abort', () => sources.stop());
    const timer = setInterval(() => this.tick().catch(() => sources.stop()), TICK_MS);
    try {
      await (this.showsBar ? withProgress((progress) => sources.read(progress)) : sources.read());
      clearInterval(timer);
      await this.inTurn(() => this.finish());
    } finally {
      clearInterval(timer);
      this.footer?.erase();
    }
    if (signal.aborted && settings.isFinite) note(`interrupted after ${counted(sources.tally.counted, 'event')}`);
  }

  private plan(): ReadPlan {
    const { settings, answer, schema } = this;
    const { format, columns, set, time, 'time-format': timeFormat } = settings;
    const options = {
      format,
      columns,
      set,
      time,
      timeFormat,
      zone: answer?.query.zone,
      timeOptional: !answer?.pipeline.needsTime,
    };
    const plans = [
      ...(answer ? [planFields(answer.pipeline.inputs, options)] : []),
      ...(schema ? [planFields([WHOLE_RECORD], { format, columns, time: 'arrival' })] : []),
    ];
    return { ...plans[0], targets: plans.flatMap(({ targets }) => targets) };
  }

  private async take(batch: Batch, events: Events[], read: FileRead | undefined): Promise<void> {
    this.schema?.take(batch, events.at(-1)!);
    this.answer?.pipeline.take(batch, events[0], read);
    if (this.answer?.hasClosed || this.waiting > 0) await this.inTurn(() => this.printClosed());
    this.lastBatch = performance.now();
  }

  /** After one turn has failed, every later one fails the same way. */
  private inTurn(output: () => Promise<void>): Promise<void> {
    this.waiting++;
    return (this.turns = this.turns.then(output).finally(() => this.waiting--));
  }

  private async tick(): Promise<void> {
    const now = performance.now();
    // While stdout holds us back or the process is stopped, events may be waiting, so that is no idleness.
    if (this.waiting > 0 || now - this.lastTick > 3 * TICK_MS) this.lastStall = now;
    this.lastTick = now;
    if (this.waiting > 0) return;
    await this.inTurn(async () => {
      const { answer, settings } = this;
      if (answer && !settings.isFinite && now - this.lastStall > 2 * TICK_MS) this.passTime(answer, now);
      await this.printClosed();
      const isLong = now - this.began > SHORT_RUN_MS;
      if (isLong && !settings.isFinite) this.say(this.reminders.due(this.totals, now));
      if (isLong || this.isLive) await this.draw();
    });
  }

  /** Until all followed files have caught up, one's old lines could close the windows of another's. */
  private passTime({ pipeline }: Answer, now: number): void {
    if (this.isCatchingUp && this.sources.behind.size > 0 && now - this.lastBatch < 2 * TICK_MS) return;
    pipeline.holding = this.isCatchingUp = false;
    pipeline.tick();
  }

  private async printClosed(): Promise<void> {
    if (!this.answer?.hasClosed) return;
    this.footer?.erase();
    this.say(await this.answer.print());
  }

  private say(lines: readonly string[]): void {
    if (lines.length === 0) return;
    this.footer?.erase();
    note(lines.map(printable).join('\n'));
  }

  private get totals(): Totals {
    return new Map([...(this.answer?.totals ?? []), ...inputTotals(this.sources)]);
  }

  private async draw(): Promise<void> {
    const { footer, answer, schema } = this;
    const began = performance.now();
    if (!footer || began < this.nextDrawing) return;
    const status = `${counted(this.sources.tally.counted, 'event')} read`;
    const open = !this.isLive ? null : answer ? answer.peek() : { ...schema!.result, notes: [] };
    if (open) {
      const notes = open.notes.map(printable);
      const [lines, hidden] = await firstLines(open, footer.height - notes.length - 2);
      footer.draw(['', ...lines, ...notes, `so far: ${status}${hidden > 0 ? `; ${counted(hidden, 'more row')}` : ''}`]);
    } else {
      const waitsForEnd = !this.settings.isFinite && !this.isLive && !answer?.printsEarly;
      footer.draw([
        waitsForEnd ? `${status}; the answer comes at the end or at Ctrl-C, or at once with --live` : status,
      ]);
    }
    this.nextDrawing = began + WORK_PER_DRAWING * (performance.now() - began);
  }

  private async finish(): Promise<void> {
    const { answer, schema } = this;
    this.footer?.erase();
    if (answer) this.say(await answer.end());
    if (schema && answer) this.say(await tableLines(schema.result));
    else if (schema) await printRows(schema.result, this.settings);
    if (schema?.isFull) this.say([`only the first ${grouped(MAX_PATHS)} paths are listed`]);
    this.say([...this.totals.values()].flat());
  }
}

/** A table of at most `height` lines, and how many rows it leaves out. */
async function firstLines({ columns, rows }: Rows, height: number): Promise<[string[], number]> {
  const shown: Row[] = [];
  let hidden = 0;
  for (const row of rows) {
    if (shown.length < height - 2) shown.push(row);
    else hidden++;
  }
  return [await tableLines({ columns, rows: shown }, true), hidden];
}
