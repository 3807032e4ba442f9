// The query's side of a run: its pipeline, its spill file, and the printing of its windows.
import type { Query } from '../../compiler/query.ts';
import type { Row, Rows } from '../cli/output/cell.ts';
import { RowPrinter } from '../cli/output/print.ts';
import { counted } from '../cli/terminal.ts';
import { isoTime } from '../read/iso-time.ts';
import { Pipeline, type ClosedWindow } from '../stream/pipeline.ts';
import type { Spill } from '../stream/spill/spill.ts';
import { describeWindows, queryTotals, type Totals } from './notes.ts';
import type { Settings } from './settings.ts';

export class Answer {
  readonly pipeline: Pipeline;
  /** Whether a window can close before the input ends. */
  readonly printsEarly: boolean;
  private closed: ClosedWindow[] = [];
  private printer: RowPrinter | undefined;
  private hasTrimmed = false;

  constructor(
    readonly query: Query,
    private readonly settings: Settings,
    private readonly spill: Spill | undefined,
  ) {
    const { idle, ring, maxGroups, top, isFinite, lateness = isFinite ? Infinity : undefined } = settings;
    const onWindow = (window: ClosedWindow): void => void this.closed.push(window);
    this.pipeline = new Pipeline([{ query, onWindow, spill }], { lateness, idle, ring, maxGroups, top });
    this.printsEarly = this.pipeline.needsTime && lateness !== Infinity;
  }

  get hasClosed(): boolean {
    return this.closed.length > 0;
  }

  get totals(): Totals {
    const [{ counts, drift }] = this.pipeline.queries;
    const totals = queryTotals(counts, drift);
    const kept = this.spill?.kept ?? 0;
    if (kept > 0)
      totals.set('kept', [`${this.settings.spill} keeps an earlier run's fuller rows for ${counted(kept, 'window')}`]);
    return totals;
  }

  /** The window that is open, and the notes on it. */
  peek(): (Rows & { readonly notes: string[] }) | null {
    const window = this.pipeline.queries[0].peek();
    return window && { columns: this.columnsOf(window), rows: this.rowsOf([window]), notes: describeWindows([window]) };
  }

  /** Prints the windows that have closed, and returns the notes on them. */
  async print(): Promise<string[]> {
    const windows = this.closed.splice(0);
    // A table's header waits for rows, which tell how wide it must be.
    if (windows.some(({ rows }) => rows.length > 0)) await this.printerFor(windows, true).print(this.rowsOf(windows));
    return this.notesOn(windows);
  }

  /** Closes the rest, and is otherwise like `print`. */
  async end(): Promise<string[]> {
    this.pipeline.end();
    const windows = this.closed.splice(0);
    const printer = this.printerFor(windows, false);
    // Without rows, `*` has no columns to make a header of.
    if (this.columnsOf(windows[0]).length > 0) await printer.print(this.rowsOf(windows));
    printer.finish();
    const notes = this.notesOn(windows);
    const isExact = this.settings.top !== undefined && !this.hasTrimmed;
    return isExact ? [...notes, '--top left out no key; the error bound is 0, so these rows are exact'] : notes;
  }

  private notesOn(windows: readonly ClosedWindow[]): string[] {
    this.hasTrimmed ||= windows.some(({ trimmed }) => trimmed !== null);
    return describeWindows(windows);
  }

  private printerFor([window]: readonly ClosedWindow[], growing: boolean): RowPrinter {
    return (this.printer ??= new RowPrinter(this.columnsOf(window), this.settings, growing));
  }

  private columnsOf(window: ClosedWindow | undefined): readonly string[] {
    const columns = window?.columns ?? this.query.items.map(({ name }) => name);
    return this.pipeline.needsTime ? ['window_start', ...columns] : columns;
  }

  private *rowsOf(windows: readonly ClosedWindow[]): Generator<Row> {
    for (const { start, zone, rows } of windows) {
      if (!this.pipeline.needsTime) yield* rows;
      else {
        const shown = isoTime(start, zone);
        for (const row of rows) yield [shown, ...row];
      }
    }
  }
}
