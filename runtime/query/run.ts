// What the operators of one run of a plan share.
import type { Estimator } from '../../compiler/plan/estimate.ts';
import type { Plan } from '../../compiler/plan/plan.ts';
import type { TableQuery } from '../../compiler/tables.ts';
import type { Progress } from '../progress.ts';
import type { Tally } from '../stream/groups/results.ts';
import { Loop, type Pipeline, type Stage } from './loop.ts';
import { Dictionary } from './memory/dictionary.ts';
import { asOutOfMemory, type Guard } from './memory/limit.ts';
import type { Profile } from './profile.ts';

export interface RunOptions {
  readonly guard?: Guard;
  readonly progress?: Progress;
  /** Set where the run is analysed. */
  readonly profile?: Profile;
  /** A table of up to so many rows is taken to stay in the processor's cache. */
  readonly cachedRows?: number;
}

const ROWS_PER_RANGE = 4096;

/** For rows that are all at hand. */
export function* rangesTo(end: number, start = 0): Generator<[number, number]> {
  for (let from = start; from < end; from += ROWS_PER_RANGE) yield [from, Math.min(end, from + ROWS_PER_RANGE)];
}

export const through = (pipelines: readonly Pipeline[], stage: Stage): Pipeline[] =>
  pipelines.map(({ source, stages }) => ({ source, stages: [...stages, stage] }));

export class Run {
  readonly dictionary = new Dictionary();
  readonly guard: Guard;
  readonly progress: Progress | undefined;
  readonly profile: Profile | undefined;
  readonly cachedRows: number;
  readonly tally: Pick<Tally, 'drift' | 'held'> & { untimed: number };
  /** A LIMIT has all of its rows. */
  isStopped = false;
  /** Of the rows given so far: one for each value, and one more for every 64 characters. */
  resultWeight = 0;
  /** How many conditions on text have been numbered. */
  textTests = 0;

  constructor(
    readonly checked: TableQuery,
    readonly estimator: Estimator,
    { guard = () => {}, progress, profile, cachedRows = 2 ** 16 }: RunOptions,
  ) {
    [this.guard, this.progress, this.profile, this.cachedRows] = [guard, progress, profile, cachedRows];
    const { drifting, inputs } = checked.query;
    const drift = drifting.map(() => ({ converted: 0, rejected: 0, firstRejected: null }));
    this.tally = { drift, held: inputs.map(() => 0), untimed: 0 };
  }

  /** The time from now on is that operator's. */
  turnTo(plan: Plan): void {
    this.profile?.turnTo(this.profile.of(plan));
  }

  /** Runs pipelines to their end, and then `finish`. Their sink holds `what`, should memory run out. */
  async fill<Result>(pipelines: readonly Pipeline[], sink: Stage, what: string, finish: () => Result): Promise<Result> {
    try {
      for await (const pause of this.steps(through(pipelines, sink), false)) void pause;
      this.turnTo(sink.plan);
      return finish();
    } catch (error) {
      throw asOutOfMemory(error, what);
    }
  }

  /** Pauses after each range of rows, and wherever a sink that `yields` does. */
  async *steps(pipelines: readonly Pipeline[], yields: boolean): AsyncGenerator<void> {
    for (const pipeline of pipelines) {
      const { source, stages } = pipeline;
      if (!this.isStopped) {
        this.turnTo(source.plan);
        let loop = new Loop(this, yields);
        let compiled = loop.compile(pipeline);
        for await (const [from, to] of source.ranges()) {
          if (loop.isOutgrown) compiled = (loop = new Loop(this, yields)).compile(pipeline);
          const pauses = compiled(from, to);
          if (pauses) yield* pauses;
          this.guard();
          yield;
          if (this.isStopped) break;
        }
      }
      if (this.profile && this.isStopped)
        for (const { plan } of [source, ...stages]) this.profile.of(plan).wasStopped = true;
    }
  }
}
