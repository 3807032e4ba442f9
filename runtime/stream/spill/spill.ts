import type { Query } from '../../../compiler/query.ts';
import { Ruler } from '../../../compiler/values/ruler.ts';
import { MICROS } from '../../../compiler/values/time.ts';
import { isUtc } from '../../../compiler/values/zone.ts';
import { Failure } from '../../errors.ts';
import type { Place } from '../../input/batch.ts';
import { isoTime } from '../../read/iso-time.ts';
import type { SqlValue, Statement, Store } from '../../store/store.ts';
import type { ClockState } from '../clock.ts';
import type { Value, WindowResult } from '../groups/results.ts';
import { hopsOf } from '../running.ts';
import type { FileState, SpillFile } from './files.ts';
import { Panes, type Source } from './panes.ts';
import { checkSpillable, inTransaction, register, rowsTable } from './tables.ts';

export const DEFAULT_NAME = 'answer';

/** All but the name change the rows, so a later run must have the same. */
export interface SpillOptions {
  /** The view's. */
  readonly name?: string;
  /** Where the events' time is, as the user said it. */
  readonly time?: string;
  readonly top?: number;
  readonly maxGroups?: number;
}

/** Where a query stands, apart from its open windows. */
export interface Progress {
  readonly clock: ClockState;
  /** The watermark that windows were last closed at. */
  readonly closedAt: number | null;
  readonly held: readonly number[];
}

interface State extends Progress {
  /** How many sources have been numbered. */
  readonly sources: number;
  readonly files: readonly FileState[];
}

/** While more of a file is at hand, commits are so far apart, since each waits for the disk. */
const BACKLOG_COMMIT_MS = 100;

const NOWHERE: Place = { offset: 0, line: 0 };

/** The closed windows of one query in a file, and what a later run needs to rebuild the open ones. */
export class Spill {
  readonly id: number;
  readonly name: string;
  readonly saved: Progress | undefined;
  readonly panes: Panes;
  /** Where each source's first event in an open window was, when the last run stopped. */
  readonly neededFrom: ReadonlyMap<number, Place>;
  /** Files that open windows have events from, and that this run has not been given. */
  readonly absentFiles: FileState[];
  readonly files: SpillFile[] = [];
  /** Whether a file's events can be counted again to the same effect. */
  readonly canReplay: boolean;
  /** The source of this run's events that cannot be read again. */
  readonly fleeting: Source;
  /** That of the events at hand. */
  source: Source;
  inBacklog = false;
  /** Windows whose stored rows were left, as they cover more events than this run had. */
  kept = 0;
  private sources: number;
  private waiting: { readonly window: WindowResult; readonly read: number; readonly lost: number }[] = [];
  private committedAt = -Infinity;
  private failure: Failure | undefined;
  private readonly statements = new Map<string, Statement>();

  constructor(
    readonly store: Store,
    private readonly query: Query,
    { name = DEFAULT_NAME, time, top, maxGroups }: SpillOptions = {},
  ) {
    checkSpillable(name, query);
    const zone = isUtc(query.zone) ? undefined : query.zone.name;
    const { id, state } = register(store, name, query, JSON.stringify({ time, top, maxGroups, zone }));
    const saved = state === null ? undefined : (JSON.parse(state) as State);
    this.id = id;
    this.name = name;
    this.saved = saved;
    this.sources = saved?.sources ?? 0;
    this.panes = new Panes(store, id, hopsOf(query));
    this.neededFrom = this.panes.firstPlaces();
    this.absentFiles = saved?.files.filter(({ source }) => this.neededFrom.has(source)) ?? [];
    this.canReplay = time !== 'arrival';
    this.source = this.fleeting = { id: this.newSource(), placeOf: () => NOWHERE, noteClamped: () => {} };
    if (saved) inTransaction(store, () => this.markOvertaken(saved.closedAt));
  }

  /** Whether open windows still lack events that are being read again. */
  get isRebuilding(): boolean {
    return this.files.some((file) => file.isReplaying);
  }

  /** A new pane is stored at once too, so that after a crash it is known which windows had events. */
  get isDue(): boolean {
    if (this.failure) return true;
    if (this.waiting.length === 0 && !this.panes.hasNewShares) return false;
    return !this.inBacklog || performance.now() - this.committedAt >= BACKLOG_COMMIT_MS;
  }

  newSource(): number {
    return this.sources++;
  }

  count(cells: Float64Array, width: number, from: number, to: number, openFrom: number): void {
    if (this.source === this.fleeting) this.inBacklog = false;
    this.panes.count(this.source, cells, width, from, to, openFrom);
  }

  lacksEvents(window: WindowResult): boolean {
    return this.isRebuilding || this.panes.eventsIn(window.place).lost > 0;
  }

  add(window: WindowResult): void {
    this.waiting.push({ window, ...this.panes.eventsIn(window.place) });
  }

  /** Until the open windows are rebuilt, the file knows more than this run does, and is left alone. */
  commit(progress: Progress, openFrom: number): void {
    if (this.failure) throw this.failure;
    if (this.isRebuilding) return;
    try {
      inTransaction(this.store, () => {
        for (const { window, read, lost } of this.waiting) this.writeWindow(window, read, lost);
        this.panes.write(openFrom);
        const files = [...this.absentFiles, ...this.files.flatMap((file) => file.write() ?? [])];
        const state: State = { ...progress, sources: this.sources, files };
        this.prepared('UPDATE _precomputing_queries SET state = ? WHERE id = ?').run([JSON.stringify(state), this.id]);
      });
    } catch (error) {
      const message = `${this.store.path}: ${(error as Error).message}; the file holds the windows stored before this`;
      throw (this.failure = new Failure(message, { cause: error }));
    }
    this.waiting = [];
    this.committedAt = performance.now();
  }

  /** A window that the end of a run closed can close again. If neither run had all of it, the one that had more wins. */
  private writeWindow(
    { start, end, place, zone, rows, folded, trimmed }: WindowResult,
    read: number,
    lost: number,
  ): void {
    const { id, query } = this;
    const second = Number.isFinite(place) ? place / MICROS : 0;
    const stored = this.prepared('SELECT events FROM _precomputing_windows WHERE query = ? AND start = ?').row([
      id,
      second,
    ]);
    if (stored && lost > 0 && Number(stored[0]) > read) {
      this.kept++;
      return this.markIfShort(second, read + lost);
    }
    if (stored) this.prepared(`DELETE FROM ${rowsTable(id)} WHERE start = ?`).run([second]);
    const shown = [start, end].map((time) => (Number.isFinite(time) ? isoTime(time, zone) : null));
    const facts = [...shown, read, Number(lost > 0), folded?.keys ?? null, trimmed?.error ?? null];
    this.prepared('INSERT OR REPLACE INTO _precomputing_windows VALUES (?, ?, ?, ?, ?, ?, ?, ?)').run([
      id,
      second,
      ...facts,
    ]);
    const insert = this.prepared(`INSERT INTO ${rowsTable(id)} VALUES (?, ?${', ?'.repeat(query.items.length)})`);
    const isReal = query.items.map(({ expr }) => expr.type === 'real');
    rows.forEach((row, rank) => insert.run([second, rank, ...row.map((value, item) => toSql(value, isReal[item]))]));
  }

  /** The last run may have died with more events for windows that the end of the one before it had stored. */
  private markOvertaken(closedAt: number | null): void {
    const hops = hopsOf(this.query);
    const closed = hops && closedAt !== null ? new Ruler(hops).placeOf(closedAt) / MICROS - hops.length : -Infinity;
    const stillOpen = this.prepared('SELECT start FROM _precomputing_windows WHERE query = ? AND start > ?');
    for (const [second] of [...stillOpen.rows([this.id, closed])] as number[][]) {
      this.markIfShort(second, this.panes.eventsIn(second * MICROS).lost);
    }
  }

  private markIfShort(second: number, events: number): void {
    const sql = 'UPDATE _precomputing_windows SET partial = 1 WHERE query = ? AND start = ? AND events < ?';
    this.prepared(sql).run([this.id, second, events]);
  }

  private prepared(sql: string): Statement {
    if (!this.statements.has(sql)) this.statements.set(sql, this.store.prepare(sql));
    return this.statements.get(sql)!;
  }
}

function toSql(value: Value, isReal: boolean): SqlValue {
  if (typeof value === 'number') return !isReal && Number.isSafeInteger(value) ? BigInt(value) : value;
  return typeof value === 'object' && value !== null ? String(value) : value;
}
