import { streamJs } from '../../compiler/emit-js/stream.ts';
import * as support from '../../compiler/emit-js/support/index.ts';
import { type Column, DECLINED, type Declined, type Refusal, type StreamProgram } from '../../compiler/ir/program.ts';
import { CLOCK } from '../../compiler/rules/clock.ts';
import { cyclesOf, dialName } from '../../compiler/rules/grid.ts';
import { dialOf } from '../../compiler/values/zone.ts';
import { refusalCounters } from '../../compiler/rules/exact.ts';
import type { Store } from '../store/store.ts';
import { AppendedTable } from './appended-table.ts';
import type { CachedTable } from './cached-table.ts';
import { evaluate } from './evaluate.ts';
import type { Events } from './events.ts';
import { IdTable } from './id-table.ts';
import { KeyNumbers } from './key-numbers.ts';
import { KeyedTable } from './keyed-table.ts';
import { SingleTable } from './single-table.ts';

const TABLE_CLASSES = {
  single: SingleTable,
  keyed: KeyedTable,
  windowed: KeyedTable,
  appended: AppendedTable,
  ids: IdTable,
};

/** Memory is tidied between runs of this many events. */
const EVENTS_PER_RUN = 2048;

interface Generated {
  apply(events: Events, from: number, to: number, outcomes: Uint16Array, now: number): number;
  horizons(): number[];
}

/** So many more events were declined for this reason than their outcomes said. It may be negative. */
export interface Revision {
  readonly stream: string;
  readonly reason: Declined;
  count: number;
}

/** One stream's generated code, and the rows that it has in memory. */
export class RunningStream {
  readonly refusals: readonly Refusal[];
  /** Cells per event. */
  readonly width: number;
  readonly revisions: Revision[] = [];
  private readonly keys = new KeyNumbers();
  /** The clock's table is last, so that saving it runs retention over all that was saved before. */
  private readonly tables: readonly CachedTable[];
  private readonly state: CachedTable;
  private readonly ids: IdTable | undefined;
  private readonly code: Generated;
  private savedDeclined: number[] = [];
  private eventsUntilTidy = EVENTS_PER_RUN;

  constructor(
    private readonly program: StreamProgram,
    store: Store,
  ) {
    const inOrder = {
      ...program,
      tables: [...program.tables.filter((table) => table !== program.state), program.state],
    };
    this.tables = inOrder.tables.map((table) => new TABLE_CLASSES[table.kind](table, this.keys, store));
    this.state = this.tables[this.tables.length - 1];
    this.ids = this.tables.find((table) => table instanceof IdTable);
    const { source, refusals } = streamJs(inOrder);
    const { stream } = program;
    const dials = Object.fromEntries(cyclesOf(stream).map((cycle) => [dialName(cycle), dialOf(stream.zone, cycle)]));
    this.code = evaluate<Generated>(source, { ...support, ...dials, tables: this.tables, keys: this.keys });
    this.refusals = refusals;
    this.width = 1 + stream.inputs.length;
  }

  get bytes(): number {
    return this.tables.reduce((sum, table) => sum + table.bytes, this.keys.bytes);
  }

  /** NaN before the first event. */
  private get clock(): number {
    return this.stateOf(CLOCK);
  }

  private stateOf({ name }: Column): number {
    return this.state.numbers[this.state.layout.places.findIndex(({ column }) => column.name === name)];
  }

  private get declined(): number[] {
    return refusalCounters(this.program.stream).map((counter) => this.stateOf(counter));
  }

  /** By reason, for an exact stream: how many events it has declined since it last read or wrote the file. */
  unsavedDeclined(): number[] {
    const { declined } = this;
    return this.savedDeclined.map((saved, index) => declined[index] - saved);
  }

  noteRevisions(reported: readonly number[]): void {
    const actual = this.unsavedDeclined();
    reported.forEach((count, index) => {
      this.revisions[index] ??= { stream: this.program.stream.name, reason: DECLINED[index], count: 0 };
      this.revisions[index].count += actual[index] - count;
    });
  }

  apply(events: Events, from: number, to: number, outcomes: Uint16Array, now: number): number {
    this.keys.useTexts(events.texts);
    let exceptions = 0;
    for (let start = from; start < to;) {
      const end = Math.min(to, start + this.eventsUntilTidy);
      this.ids?.readAhead(events, this.width, start, end);
      exceptions += this.code.apply(events, start, end, outcomes, now);
      this.eventsUntilTidy -= end - start;
      start = end;
      if (this.eventsUntilTidy > 0) break;
      this.eventsUntilTidy = EVENTS_PER_RUN;
      this.forEachTable((table, horizon, clock) => table.isUntidy && table.tidy(horizon, clock));
    }
    return exceptions;
  }

  save(): void {
    this.forEachTable((table, horizon, clock) => table.save(horizon, clock));
    this.savedDeclined = this.declined;
  }

  tidy(): void {
    this.forEachTable((table, horizon, clock) => table.tidy(horizon, clock));
  }

  /** Forgets everything, changed or not, and starts again from the file, which `isAsSaved` if nobody else wrote it. */
  reload(isAsSaved = false): void {
    this.keys.clear(isAsSaved);
    for (const table of this.tables.toReversed()) table.reload(this.clock);
    this.keys.knowsFile ||= this.tables.every((table) => !(table instanceof KeyedTable) || table.wasEmpty);
    this.savedDeclined = this.declined;
  }

  private forEachTable(action: (table: CachedTable, horizon: number, clock: number) => void): void {
    const [horizons, clock] = [this.code.horizons(), this.clock];
    this.tables.forEach((table, index) => action(table, horizons[index], clock));
  }
}
