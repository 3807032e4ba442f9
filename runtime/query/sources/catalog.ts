// Finds the tables that a query names. Nothing is opened, and no format's code is loaded, until it is asked for.
import { closeSync, existsSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { sameName } from '../../../compiler/check/names.ts';
import { Failure, UsageError } from '../../errors.ts';
import { STDIN } from '../../load/inputs.ts';
import { LOG, logFormat } from '../../tables/log.ts';
import type { Catalog, Table } from '../table.ts';
import type { TextOptions } from './text/index.ts';

export interface CatalogOptions extends Pick<TextOptions, 'encoding' | 'columns' | 'format' | 'timeFormat' | 'set'> {
  /** For one text table, in place of those for all. */
  readonly optionsOf?: (table: string) => Pick<TextOptions, 'encoding' | 'columns'>;
  /** A folder in which each data file, and each table's folder, is a table named after it. */
  readonly data?: string;
  /** Paths by name. They hide other tables of that name. */
  readonly tables?: Readonly<Record<string, string>>;
  /** A SQLite file with views. */
  readonly db?: string;
  /** Of versioned and Delta Lake tables. */
  readonly version?: number;
}

interface Entry {
  readonly name: string;
  /** For messages. */
  readonly place: string;
  open(): Table | Promise<Table>;
}

const DATA_FILE = /^([^.].*?)\.(?:(?:csv|tsv|psv|jsonl|ndjson|json)(?:\.gz)?|(?:(?:snappy|zstd|gz)\.)?parquet)$/is;

export const openCatalog = (options: CatalogOptions): Catalog => new Tables(options);

class Tables implements Catalog {
  private readonly opened = new Map<Entry, Promise<Table>>();
  private readonly closers: (() => void)[] = [];
  private found: Promise<Entry[]> | undefined;
  private hasVersions = false;
  /** The table that has taken the names of the columns that were given without a table. */
  private withColumns: string | undefined;
  private readonly given: readonly Entry[];

  constructor(private readonly options: CatalogOptions) {
    this.given = Object.entries(options.tables ?? {}).map(([name, path]) => this.entry(name, path));
  }

  async open(name: string): Promise<Table | undefined> {
    const given = named(this.given, name);
    const [entry, ...others] = given.length > 0 ? given : named(await this.others(), name);
    if (others.length > 0) {
      const places = [entry, ...others].map(({ place }) => place).join(' and ');
      const renamable = [entry, ...others].find(({ place }) => existsSync(place))?.place ?? 'PATH';
      throw new UsageError(`"${name}" could be ${places}; say which, as with --table ${name}=${renamable}`);
    }
    if (!entry) return undefined;
    if (!this.opened.has(entry)) this.opened.set(entry, Promise.resolve(entry.open()));
    return this.opened.get(entry);
  }

  async names(): Promise<string[]> {
    const names = [...this.given, ...(await this.others())].map(({ name }) => name);
    return [...new Set(names)].filter((name) => !name.startsWith('_precomputing'));
  }

  notes(): string[] {
    if (this.options.version === undefined || this.hasVersions) return [];
    return ['no table of this query has versions, so --version changes nothing'];
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.found, ...this.opened.values()]);
    for (const close of this.closers.splice(0)) close();
  }

  private entry(name: string, path: string): Entry {
    return { name, place: path, open: () => this.openPath(name, path) };
  }

  private others(): Promise<Entry[]> {
    const { db } = this.options;
    const find = async (): Promise<Entry[]> => [...(db === undefined ? [] : await this.viewsOf(db)), ...this.files()];
    return (this.found ??= find());
  }

  private files(): Entry[] {
    const { data = '.' } = this.options;
    if (!statSync(data, { throwIfNoEntry: false })?.isDirectory())
      throw new UsageError(
        `--data ${data}: ${existsSync(data) ? 'this is a file; name it with --table NAME=PATH' : 'no such folder'}`,
      );
    const entries = readdirSync(data, { withFileTypes: true }).flatMap((item) => {
      const path = join(data, item.name);
      const isTable = !item.isFile() && existsSync(join(path, LOG));
      const name = isTable ? item.name : item.isDirectory() ? undefined : DATA_FILE.exec(item.name)?.[1];
      return name === undefined ? [] : this.entry(name, path);
    });
    // Alone, a table's data files would be read with no regard to its log.
    return existsSync(join(data, LOG)) ? [this.entry(basename(resolve(data)), data)] : entries;
  }

  private async viewsOf(db: string): Promise<Entry[]> {
    const views = new (await import('./views.ts')).FileViews(db, this.options.timeFormat);
    this.closers.push(() => views.close());
    return views.names.map((name) => ({ name, place: `the view ${name} of ${db}`, open: () => views.open(name) }));
  }

  private async openPath(name: string, path: string): Promise<Table> {
    const { version, timeFormat, format, set } = this.options;
    const stats = path === STDIN ? undefined : statSync(path, { bigint: true });
    if (stats?.isDirectory()) {
      const folder = new (await import('../../tables/disk.ts')).DiskFolder(path);
      const log = logFormat(folder);
      this.hasVersions = true;
      if (log === 'delta') return (await import('./delta/open.ts')).openDelta(folder, version, timeFormat);
      if (log) return (await import('./versioned.ts')).openVersioned(folder, version);
      throw new Failure(
        `${path}: this folder is no table, as it has no commits in ${LOG}; --data reads the files in a folder`,
      );
    }
    const mark = stats?.isFile() ? markOf(path) : '';
    if (/^PAR[1E]\x15/.test(mark) || /\.parquet$/i.test(path))
      return (await import('./parquet/open.ts')).openParquet(path, timeFormat);
    if (mark === 'SQLite format 3\0') {
      const views = await this.viewsOf(path);
      const [view] = named(views, name);
      if (view) return view.open();
      throw new UsageError(`${path} has no view "${name}"; --db ${path} reads all its views`);
    }
    const own = this.options.optionsOf?.(name);
    const [encoding, columns] = [own?.encoding ?? this.options.encoding, own?.columns ?? this.options.columns];
    if (columns && !own?.columns && (this.withColumns ??= name) !== name)
      throw new UsageError(
        `--columns would name those of both ${this.withColumns} and ${name}; say which, as in --columns ${name}=${columns.join()}`,
      );
    const table = await (
      await import('./text/index.ts')
    ).openTextTable(path, { encoding, columns, format, timeFormat, set });
    this.closers.push(() => table.close());
    return table;
  }
}

/** Those with exactly this name, or else with it in another case. */
function named(entries: readonly Entry[], name: string): Entry[] {
  const exact = entries.filter((entry) => entry.name === name);
  return exact.length > 0 ? exact : entries.filter((entry) => sameName(entry.name, name));
}

function markOf(path: string): string {
  const fd = openSync(path, 'r');
  try {
    const bytes = Buffer.alloc(16);
    return bytes.toString('latin1', 0, readSync(fd, bytes));
  } finally {
    closeSync(fd);
  }
}
