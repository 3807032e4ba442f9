// A table whose rows are in Parquet files: one file, or those of a Delta Lake table.
import type { RowGroup } from 'hyparquet';
import { pathText } from '../../../../compiler/check/names.ts';
import { WIDE } from '../../../../compiler/emit-js/contract.ts';
import { overlap, type Bound, type Bounds } from '../../../../compiler/plan/bounds.ts';
import { EARLIEST_TIME, fromLocal, LATEST_TIME } from '../../../../compiler/values/time.ts';
import { UTC, type Zone } from '../../../../compiler/values/zone.ts';
import type { Path } from '../../../../grammar/syntax.ts';
import { Failure } from '../../../errors.ts';
import { getter } from '../../../input/paths.ts';
import { TypesChanged, type Batch, type Column, type ScanRequest, type Table } from '../../table.ts';
import {
  newCells,
  rowsPerBatch,
  setCell,
  TextPack,
  timeReaderFor,
  unusableReals,
  type Cells,
  type TimeOf,
} from '../cells.ts';
import { Cursor } from './cursor.ts';
import { extentOfDay } from './extent.ts';
import { unreadable, type ParquetFile } from './file.ts';
import { meaningOf, type Meaning, type TimeSettings } from './meaning.ts';
import { readValues } from './nested.ts';
import { readPages, Scratch } from './pages.ts';
import { descend, isLeaf } from './schema.ts';
import { HasFraction, type TimeKind } from './times.ts';

export interface Field extends Column {
  /** Its path in the files, as far as structs lead. */
  readonly stored: readonly string[];
  /** Brings the value of `stored[0]` to the table's present names. */
  readonly reshape?: (value: unknown) => unknown;
  readonly time?: TimeKind;
}

export interface DataFile {
  open(): Promise<ParquetFile>;
  /** The value of a column that is the same in all of the file's rows, and not stored there. */
  constant?(field: Field, times: TimeSettings): { value: unknown } | undefined;
}

export interface Layout {
  readonly description: string;
  readonly rows: number;
  readonly files: readonly DataFile[];
  readonly columns: readonly Field[];
  readonly field: (path: Path) => Field | undefined;
  /** Whether the fields' `time` holds against what a file says. */
  readonly declaresTimes?: boolean;
  readonly timeFormat?: string;
}

const SAMPLED_PLACES = 4;
const SAMPLED_ROWS = 1024;

/** One of a request's columns, or its time. */
interface Wanted {
  readonly field: Field;
  readonly cell: number;
  readonly timeOf?: TimeOf;
  readonly zone: Zone;
  readonly times: TimeSettings;
  readonly scratch: Scratch;
}

/** Evenly spread picks. */
const some = <T>(items: readonly T[], count: number): T[] =>
  items.filter((_, index) => (index * count) % items.length < count);

export class ParquetTable implements Table {
  readonly description: string;
  readonly columns: readonly Column[];
  readonly rows: number;
  readonly times: readonly string[];
  private readonly noted = new Set<string>();
  /** The scans that have reached their end. */
  private readonly scanned: ScanRequest[] = [];

  /** Instants are taken to be in whole seconds, until a scan shows which columns have fractions. */
  constructor(
    private readonly layout: Layout,
    private readonly withFractions: ReadonlySet<string> = new Set(),
  ) {
    ({ description: this.description, rows: this.rows } = layout);
    this.columns = layout.columns;
    this.times = layout.columns.flatMap(({ time, path }) => (time ? pathText(path) : []));
  }

  nested(path: Path): Column | undefined {
    return this.layout.field(path);
  }

  notes(): string[] {
    return [...this.noted];
  }

  async *scan(request: ScanRequest): AsyncGenerator<Batch> {
    const wanted = await this.wanted(request, 'whole');
    const { bounds = [] } = request;
    for (const source of this.layout.files) {
      if (!bounds.every((one) => this.mayBeIn(source, one))) continue;
      const file = await source.open();
      for (const group of file.metadata.row_groups)
        if (bounds.every((one) => this.mayBeInGroup(source, file, group, one)))
          yield* this.readGroup(source, file, group, wanted, 1 + request.columns.length, Number(group.num_rows));
    }
    this.scanned.push(request);
  }

  private mayBeIn(source: DataFile, bounds: Bounds): boolean {
    const field = this.layout.field(bounds.column.path)!;
    const constant = source.constant?.(field, { instants: 'short' });
    if (!constant) return true;
    const value = constant.value as Bound | null;
    if (value === null) return false;
    // The text of an instant depends on those of the other files.
    if (field.time === 'instant') return overlap(bounds, extentOfDay(value as string));
    const read = field.type === 'real' ? Number(value) : value;
    return overlap(bounds, { low: read, high: read });
  }

  private mayBeInGroup(source: DataFile, file: ParquetFile, group: RowGroup, bounds: Bounds): boolean {
    const field = this.layout.field(bounds.column.path)!;
    const leaf = descend(file.schema, field.stored)?.at(-1);
    if (!leaf || !isLeaf(leaf) || source.constant?.(field, { instants: 'short' })) return true;
    try {
      return overlap(bounds, file.extent(group, leaf, field.type));
    } catch (error) {
      throw unreadable(file.path, error);
    }
  }

  async *sample(request: ScanRequest): AsyncGenerator<Batch> {
    const wanted = await this.wanted(request, 'short');
    const sources = some(this.layout.files, SAMPLED_PLACES);
    for (const source of sources) {
      const file = await source.open();
      const groups = some(file.metadata.row_groups, Math.floor(SAMPLED_PLACES / sources.length));
      const share = Math.ceil((SAMPLED_PLACES * SAMPLED_ROWS) / sources.length / groups.length);
      for (const group of groups)
        yield* this.readGroup(
          source,
          file,
          group,
          wanted,
          1 + request.columns.length,
          Math.min(share, Number(group.num_rows)),
        );
    }
  }

  async confirm(request?: ScanRequest): Promise<void> {
    // A query that asks about all columns is after their names and types, which are certain.
    if (!request) return;
    const { bounds } = request;
    const wasRead = (column: Column): boolean =>
      this.scanned.some((done) => done.columns.includes(column) && (done.bounds === bounds || !done.bounds?.length));
    const isGuessed = ({ path }: Column): boolean =>
      this.layout.field(path)?.time === 'instant' && !this.withFractions.has(pathText(path));
    const columns = request.columns.filter((column) => isGuessed(column) && !wasRead(column));
    if (columns.length > 0) for await (const batch of this.scan({ columns, bounds })) void batch;
  }

  private async wanted({ columns, time }: ScanRequest, guess: 'whole' | 'short'): Promise<Wanted[]> {
    const want = ({ path }: Column, cell: number, timeOf?: TimeOf): Wanted => {
      const field = this.layout.field(path)!;
      const instants = timeOf ? 'short' : this.withFractions.has(pathText(path)) ? 'full' : guess;
      const isInstant = this.layout.declaresTimes ? field.time === 'instant' : undefined;
      return { field, cell, timeOf, zone: time?.zone ?? UTC, times: { instants, isInstant }, scratch: new Scratch() };
    };
    const timed = time && want(time, 0, await timeReaderFor(time, this.layout.timeFormat));
    return [...columns.map((column, index) => want(column, 1 + index)), ...(timed ? [timed] : [])];
  }

  private *readGroup(
    source: DataFile,
    file: ParquetFile,
    group: RowGroup,
    wanted: readonly Wanted[],
    width: number,
    rows: number,
  ): Generator<Batch> {
    const texts = new TextPack();
    const cursors = wanted.map((one) => new Cursor(this.pagesOf(source, file, group, one, texts, rows)));
    const capacity = Math.min(rows, rowsPerBatch(width));
    const cells = new Float64Array(capacity * width);
    for (let done = 0; done < rows; done += capacity) {
      const batch = { count: Math.min(capacity, rows - done), cells, texts, wide: new Map<number, bigint>() };
      wanted.forEach(({ cell, field }, index) => {
        try {
          cursors[index].copy(batch, batch.count, cell, width);
        } catch (error) {
          if (!(error instanceof HasFraction)) throw unreadable(file.path, error);
          const known = new Set(this.withFractions).add(pathText(field.path));
          throw new TypesChanged(new ParquetTable(this.layout, known));
        }
      });
      yield batch;
    }
  }

  private *pagesOf(
    source: DataFile,
    file: ParquetFile,
    group: RowGroup,
    wanted: Wanted,
    texts: TextPack,
    rows: number,
  ): Generator<Cells> {
    const { field, timeOf, zone, times, scratch } = wanted;
    const pageOf = (count: number, valueAt: (row: number) => unknown): Cells => {
      const page = newCells(count);
      for (let row = 0; row < count; row++) {
        if (timeOf) setCell(page, row, 'real', timeOf(valueAt(row)), texts);
        else setCell(page, row, field.type, valueAt(row), texts);
      }
      return page;
    };
    const constant = source.constant?.(field, times);
    const schemaPath = descend(file.schema, field.stored);
    if (constant || !schemaPath) {
      const { cells, wide } = pageOf(1, () => constant?.value);
      const page = newCells(Math.min(rows, rowsPerBatch(1)));
      page.cells.fill(cells[0]);
      if (cells[0] === WIDE) page.cells.forEach((_, row) => page.wide.set(row, wide.get(0)!));
      for (;;) yield page;
    }
    if (field.path.length === field.stored.length && isLeaf(schemaPath.at(-1)!)) {
      const stored = meaningOf(schemaPath.at(-1)!.element, times);
      const meaning = timeOf ? asTime(stored, timeOf, zone) : asType(stored, field, file);
      const onUnusable = (): unknown => timeOf ?? this.noted.add(unusableReals(this.description, pathText(field.path)));
      return yield* readPages(file.chunk(group, schemaPath), { meaning, texts, rows, scratch, onUnusable });
    }
    if (field.type !== 'any') throw mismatch(file, field);
    const values = readValues(file, group, schemaPath[1], rows);
    const { reshape = (value) => value } = field;
    const inner = getter(['value', ...field.path.slice(1)]);
    yield pageOf(rows, (row) => inner({ value: reshape(values[row]) }));
  }
}

/** Dates and timestamps that are no instants are local times. */
const asTime = ({ micros, value, time: stated }: Meaning, timeOf: TimeOf, zone: Zone): Meaning => ({
  type: 'real',
  value: (stored) => {
    const time = micros
      ? stated === 'instant'
        ? micros(stored)
        : fromLocal(micros(stored), zone)
      : timeOf(value(stored));
    return time !== null && time >= EARLIEST_TIME && time < LATEST_TIME ? time : null;
  },
});

function asType(meaning: Meaning, field: Field, file: ParquetFile): Meaning {
  if (meaning.type === field.type) return meaning;
  if (field.type === 'any' || (field.type === 'real' && meaning.type === 'integer'))
    return { type: field.type, value: meaning.value };
  throw mismatch(file, field);
}

const mismatch = (file: ParquetFile, { path, type }: Field): Failure =>
  new Failure(`${file.path}: the column "${pathText(path)}" is not ${type}, as the table has it`);
