import type { InputField } from '../../../compiler/policy.ts';
import type { Query } from '../../../compiler/query.ts';
import type { Events } from '../../engine/events.ts';
import { Grouping } from './grouping.ts';
import type { AggregationOptions, Operation } from './operation.ts';
import { type Panes, panesOf } from './panes.ts';
import type { Drift, Tally, WindowResult } from './results.ts';
import { Selection } from './selection.ts';

export type { AggregationOptions };

/** One query's open windows. The caller decides when they close. Times are microseconds since 1970. */
export class Aggregation {
  tally: Tally;
  private readonly panes: Panes;
  private readonly operation: Operation;

  /** An event's cells follow `inputs`, which has the path of each of the query's own. */
  constructor(
    readonly query: Query,
    inputs: readonly InputField[] = query.inputs,
    options: AggregationOptions = {},
  ) {
    this.panes = panesOf(query.window);
    this.operation = query.isGrouped ? new Grouping(query, inputs, this.panes, options) : new Selection(query, inputs);
    this.tally = {
      late: 0,
      partlyLate: 0,
      drift: query.drifting.map(() => ({ converted: 0, rejected: 0, firstRejected: null })),
      held: query.inputs.map(() => 0),
    };
  }

  /** The place of the earliest window that has not closed. Events before it are late. */
  get openFrom(): number {
    return this.panes.openFrom;
  }

  /** When that window ends. */
  get openUntil(): number {
    return this.endTime(this.panes.openFrom);
  }

  /** The start of the earliest open window that has events, or Infinity. */
  get nextStart(): number {
    return this.panes.timeOf(this.panes.nextStart);
  }

  get nextEnd(): number {
    return this.endTime(this.panes.nextStart);
  }

  /** For the inputs that had text where a number was wanted. */
  get drift(): Drift[] {
    return this.query.drifting
      .map(({ input }, index) => ({ input, ...this.tally.drift[index] }))
      .filter(({ converted, rejected }) => converted + rejected > 0);
  }

  /** Where the query has windows in time, each event must have a time. */
  add(events: Events, from: number, to: number): void {
    if (this.panes.openFrom === Infinity) this.tally.late += to - from;
    else this.operation.add(events, from, to, this.tally);
  }

  /** Closes the windows that end by the watermark, each as it is asked for. Only Infinity closes one over all time. */
  *close(watermark: number): Generator<WindowResult, void> {
    while (this.nextStart < Infinity && this.nextEnd <= watermark) {
      const result = this.read(this.panes.nextStart);
      this.closeThrough(result.end);
      yield result;
    }
    this.closeThrough(watermark);
  }

  /** The earliest open window that holds the time, or else the latest event, as it stands. Null if it has no events. */
  peek(time?: number): WindowResult | null {
    const start = this.panes.windowAround(time);
    return Number.isNaN(start) || this.panes.within(start).length === 0 ? null : this.read(start);
  }

  private endTime(place: number): number {
    return this.panes.timeOf(this.panes.endOf(place));
  }

  private read(place: number): WindowResult {
    const [start, end] = [this.panes.timeOf(place), this.endTime(place)];
    return { start, end, place, zone: this.query.zone, ...this.operation.read(place, this.tally) };
  }

  private closeThrough(time: number): void {
    for (const pane of this.panes.closeThrough(time)) this.operation.release(pane);
  }
}
