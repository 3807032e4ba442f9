import { pathText } from '../../../compiler/check/names.ts';
import type { Query } from '../../../compiler/query.ts';
import { NamesSeen } from '../../input/absent.ts';
import { Pipeline, type PipelineOptions, type Subscription } from '../../stream/pipeline.ts';
import { ObjectCells } from './cells.ts';
import type { AbsentPath } from './rows.ts';

/** Events are passed on in runs, since much of the work is per run. */
const RUN_EVENTS = 256;

/** The names of so many events are kept, to suggest one for a path that never comes. */
const EVENTS_SURVEYED = 20;

/** A Pipeline that takes objects. */
export class Lane {
  readonly pipeline: Pipeline;
  private readonly cells: ObjectCells;
  private readonly namesSeen = new NamesSeen();
  private surveyed = 0;
  /** The inputs that have had no value yet, by their place. */
  private unseen: number[];
  private count = 0;

  constructor(subscriptions: readonly Subscription[], options: PipelineOptions) {
    this.pipeline = new Pipeline(subscriptions, options);
    this.cells = new ObjectCells(this.pipeline.inputs, RUN_EVENTS);
    this.unseen = this.pipeline.inputs.map((_, index) => index);
  }

  /** Reads an event, which may throw. It counts only once `accept` is called. */
  stage(event: object): void {
    this.cells.encode(event, this.count * this.cells.width);
    if (this.surveyed === EVENTS_SURVEYED) return;
    this.namesSeen.add(event);
    this.surveyed++;
  }

  /** Returns whether a flush is due. */
  accept(time: number): boolean {
    const { cells } = this;
    cells.events.cells[this.count++ * cells.width] = time;
    return this.count === RUN_EVENTS || cells.isFull;
  }

  flush(areStamped = false): void {
    const { count, cells } = this;
    if (count === 0) return;
    this.count = 0;
    if (this.unseen.length > 0) this.unseen = this.unseen.filter((input) => this.lacks(input, count));
    this.pipeline.write(cells.events, 0, count, areStamped);
    cells.tidy();
  }

  absentFrom({ inputs }: Query): AbsentPath[] {
    if (this.surveyed === 0) return [];
    const unseen = new Set(this.unseen.map((index) => pathText(this.pipeline.inputs[index].path)));
    return inputs.flatMap(({ path }) => {
      if (!unseen.has(pathText(path))) return [];
      const close = this.namesSeen.nearest(path);
      const nearest = close ? pathText(close) : null;
      // It is its own nearest name where events have it with null.
      return nearest === pathText(path) ? [] : { path: pathText(path), nearest };
    });
  }

  private lacks(input: number, count: number): boolean {
    const { events, width } = this.cells;
    for (let row = 0; row < count; row++) if (!Number.isNaN(events.cells[row * width + 1 + input])) return false;
    return true;
  }
}
