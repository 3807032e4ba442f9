/** Integers come back as numbers while that is exact, else as bigints. A bound number is a real to SQLite. */
export type SqlValue = null | number | bigint | string | Uint8Array;

export interface Statement {
  run(parameters?: readonly SqlValue[]): void;
  /** The first row, if there is one. */
  row(parameters?: readonly SqlValue[]): SqlValue[] | undefined;
  rows(parameters?: readonly SqlValue[]): IterableIterator<SqlValue[]>;
  columns(): string[];
  /** Whether it returns rows and writes nothing. */
  readonly onlyReads: boolean;
}

/** `visit` gets each row in turn, and must not use the store. */
export type Scan = (parameters: readonly SqlValue[], visit: (row: SqlValue[]) => void) => void;

export const IN_MEMORY = ':memory:';

export interface StoreOptions {
  /** `engine` creates a missing file, and keeps other Engines off it until it is closed. */
  readonly access: 'read' | 'write' | 'engine';
  readonly sync?: 'full' | 'normal';
  /** What to call the one that is kept off. */
  readonly writer?: string;
}

/** One connection to one SQLite file. Nothing outside `store/` knows the driver. */
export interface Store {
  readonly path: string;
  readonly inTransaction: boolean;
  exec(sql: string): void;
  prepare(sql: string): Statement;
  /** For many rows of `SELECT values from`, where `from` has no grouping or order. */
  prepareScan(values: readonly string[], from: string): Scan;
  /** The bytes of the committed database. */
  serialize(): Uint8Array;
  /** Throws if the path no longer leads to this file, so that what is written to it would not be found. */
  checkInPlace?(): void;
  /** Only where a commit returns before the disk has it. Resolves once it has all so far, and after `close`, is let go. */
  saved?(): Promise<void>;
  close(): void;
}
