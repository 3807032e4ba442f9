import { pathText } from '../../../compiler/check/names.ts';
import type { Path } from '../../../grammar/syntax.ts';
import { MISSING, UNUSABLE } from '../../engine/events.ts';
import { didYouMean, leaves, NamesSeen } from '../absent.ts';
import type { Order } from '../calendar.ts';
import { Unreadable } from '../faults.ts';
import { getter, type Getter } from '../paths.ts';
import type { ReadPlan, Target, TimeSource } from '../plan.ts';
import { looksLikeTime, NO_TIME, noteUntimed, TIME_NAMES, TimeReader } from '../times.ts';

/** What the start of an input has decided about its times, as plain data that can cross threads. */
export interface TimingState {
  readonly paths: readonly Path[];
  readonly order: Order | undefined;
  readonly lack: string | undefined;
}

/** Finds and reads the time of one target's JSON records. */
export class Timing {
  private readonly targets: readonly Target[];
  private readonly isTable: boolean;
  private readonly reader: TimeReader;
  /** Where the time may be, in order of preference. */
  private readonly candidates: Path[];
  private readonly getters: Getter[];
  /** One reason for all lines that lack a stated time, so that they are reported together. */
  private lack: string | undefined;
  /** Whether the candidates are final. */
  chosen: boolean;
  /** The cell for a time that is absent or unreadable. Undefined where that makes the line unreadable. */
  readonly substitute: number | undefined;

  constructor(
    readonly source: TimeSource,
    { targets, isTable }: ReadPlan,
    state?: TimingState,
  ) {
    [this.targets, this.isTable] = [targets, isTable === true];
    this.reader = new TimeReader(source.format, source);
    this.candidates = [...(state?.paths ?? (source.path ? [source.path] : TIME_NAMES.map((name) => [name])))];
    this.getters = this.candidates.map(getter);
    this.chosen = source.path !== null || state !== undefined;
    // Where streams differ in their times, the Engine refuses the event unless a `where` passes it by.
    const isShared = targets.every(({ time }) => JSON.stringify(time) === JSON.stringify(source));
    this.substitute = source.optional ? MISSING : isShared ? undefined : UNUSABLE;
    this.lack = state?.lack;
    if (state) this.reader.adopt(state.order);
  }

  /** The candidates, each followed by its flat name if it has one. */
  get paths(): Path[] {
    return this.candidates.flatMap((path) => (path.length === 1 ? [path] : [path, [pathText(path)]]));
  }

  /** Whether plain times can be read without it. */
  get isKnown(): boolean {
    return this.chosen && !this.reader.wary;
  }

  /** Undefined while a record to come could still change how the next is read. */
  get state(): TimingState | undefined {
    return this.isKnown && this.reader.isSettled
      ? { paths: this.candidates, order: this.reader.order, lack: this.lack }
      : undefined;
  }

  /** Says that the start of the input is over. */
  settle(): void {
    this.chosen ||= this.substitute !== undefined;
    this.reader.settle();
  }

  /** `valueAt` reads the record with every digit of its numbers. */
  timeOf(record: object, valueAt: (get: Getter) => unknown, notes: string[]): number {
    for (const [index, get] of this.getters.entries()) {
      const value = valueAt(get);
      if (value === undefined || value === null) continue;
      const name = pathText(this.candidates[index]);
      if (!this.chosen && name !== 'ts') notes.push(`the time is taken from "${name}"`);
      this.chosen = true;
      this.lack ??= describeLack(this.candidates[index], {});
      return this.read(value, notes);
    }
    if (!this.chosen && this.guess(record)) return this.timeOf(record, valueAt, notes);
    if (this.substitute !== undefined) return this.substitute;
    const { path } = this.source;
    if (!path) throw new Unreadable(this.chosen ? 'the line has no time' : NO_TIME);
    throw new Unreadable((this.lack ??= describeLack(path, record)));
  }

  read(value: unknown, notes: string[]): number {
    try {
      return this.reader.read(value);
    } catch (error) {
      if (this.substitute === undefined || !(error instanceof Unreadable)) throw error;
      if (this.isTable) noteUntimed(notes, value, error);
      return this.substitute;
    }
  }

  /** Adds the only field that looks like a time, and tells whether there is one. */
  private guess(record: object): boolean {
    const named = this.targets.flatMap(({ time, fields }) => [...(time === 'arrival' ? [] : [time]), ...fields]);
    const taken = new Set(['seq', ...named.map(({ path }) => pathText(path ?? []))]);
    const likely = [...leaves(record)].filter(([path, value]) => !taken.has(pathText(path)) && looksLikeTime(value));
    if (likely.length !== 1) return false;
    this.candidates.push(likely[0][0]);
    this.getters.push(getter(likely[0][0]));
    return true;
  }
}

function describeLack(path: Path, record: object): string {
  const names = new NamesSeen();
  names.add(record);
  const close = getter(path)(record) === undefined ? names.nearest(path) : undefined;
  return `the line has no time in "${pathText(path)}"${didYouMean(close)}`;
}
