// What a query needs of a table, whatever its format.
import type { Bounds } from '../../compiler/plan/bounds.ts';
import type { Column, ColumnType, Schema } from '../../compiler/tables.ts';
import type { Zone } from '../../compiler/values/zone.ts';

export type { Column, ColumnType };

/**
 * Texts as valid UTF-8, which a query can join, group and count without making strings. Text `i` is the bytes from
 * `spans[2 * i]` to `spans[2 * i + 1]`, and at least four more bytes follow the last of them.
 */
export interface PackedTexts {
  readonly bytes: Uint8Array;
  readonly spans: Int32Array;
  /** The number of texts. */
  readonly length: number;
}

/**
 * Rows in the layout of `Events`: each is `1 + request.columns.length` cells, its time in microseconds and then its
 * columns. NULL is MISSING, and no cell is UNUSABLE. An integer is itself or WIDE, a real is itself, a boolean is 0 or 1,
 * text is its position in `texts`, and `any` is as `encodeAny` sets it.
 *
 * A batch is read only until the next is asked for, so its memory can be used again. A few thousand rows are best.
 */
export interface Batch {
  readonly count: number;
  readonly cells: Float64Array;
  /**
   * Repeats are allowed. What a query works out from a text is remembered by this object and the position, so from one
   * batch to another the same object may gain entries but never change them. Several may be in use by turns.
   */
  readonly texts: readonly string[] | PackedTexts;
  /** Integers that a double cannot hold, by the index of their cell. */
  readonly wide: ReadonlyMap<number, bigint>;
}

/** Its zone is for the times that have no offset. The default is UTC. */
export type TimeColumn = Column & { readonly zone?: Zone };

export interface ScanRequest {
  /** Of this table, in any order. There may be none. */
  readonly columns: readonly Column[];
  /** The column that is read as a time into cell 0, MISSING where it holds none. Without it, that cell is not read. */
  readonly time?: TimeColumn;
  /** The query has `*`, so a column that the table does not list yet would change its result. */
  readonly wantsAll?: boolean;
  /** Rows outside of these may be left out. */
  readonly bounds?: readonly Bounds[];
}

export interface Table extends Schema {
  /** Every row, in the table's order. The caller may leave the loop early, and may scan again, also at the same time. */
  scan(request: ScanRequest): AsyncIterable<Batch> | Iterable<Batch>;
  /**
   * A few thousand rows in all, from which the planner works out its statistics: runs of neighbouring rows from places
   * spread over the table, a batch for each. It throws no `TypesChanged`. Without it, the start of a scan is the sample.
   */
  sample?(request: ScanRequest): AsyncIterable<Batch> | Iterable<Batch>;
  /**
   * Present where columns or types are a guess from part of the rows. A scan then throws `TypesChanged` in place of a
   * batch that contradicts the guess. This throws it if a whole scan would, and is quick where nothing asked for can
   * change or a scan has shown so. Without a request it is about all columns, nested ones too.
   */
  confirm?(request?: ScanRequest): Promise<void>;
  /** What the user should know once it has been read, such as lines that were unreadable. Scanning twice repeats none. */
  notes?(): readonly string[];
}

/** A guess was wrong. The query starts again with `table`, which knows better. */
export class TypesChanged extends Error {
  constructor(readonly table: Table) {
    super(`the types of ${table.description} are not those of its first rows`);
  }
}

/** Finds the tables that a query names. */
export interface Catalog {
  /** Undefined where there is no such table. The case of a name matters only where it tells two tables apart. */
  open(name: string): Promise<Table | undefined>;
  /** For the hint after an unknown name. */
  names(): Promise<readonly string[]>;
  /** What the user should know once the query's tables are open. */
  notes?(): readonly string[];
  /** Frees the files and threads of every table that was opened. */
  close(): Promise<void>;
}
