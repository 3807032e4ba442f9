// Ways of sharing a stream of steps between an Engine and another client of the same file.
import fc from 'fast-check';
import type { Compiled } from '../../../compiler/index.ts';
import type { Step } from '../../reference/model.ts';
import { oneOf, upTo } from '../generate/choices.ts';
import { connect, type Connection } from './database.ts';
import { OpenEngine, Triggers, type Outcome } from './runtimes.ts';

/**
 * - `apply`: the Engine takes the steps and keeps them in memory.
 * - `checkpoint`: it also writes them.
 * - `reopen`: it writes them and is closed, and the next leg starts a new one.
 * - `insert`: the other client takes the steps. Events that the Engine has not yet written come after them.
 * - `crash`: the Engine takes the steps and is closed without a checkpoint, which loses all that it has not written.
 */
export type Action = 'apply' | 'checkpoint' | 'reopen' | 'insert' | 'crash';

export interface Leg {
  action: Action;
  steps: number;
}

export const legs = (...actions: Action[]): fc.Arbitrary<Leg[]> =>
  upTo(6, fc.record({ action: oneOf(...actions), steps: oneOf(1000, 1, 1, 2, 3, 5, 9, 17, 40) }), 1);

/** An `outcome` if the Engine took the step. */
export interface Taken {
  step: Step;
  refusal: string | null;
  outcome?: Outcome;
  /** The other client wrote since the Engine's last checkpoint, so the Engine may have judged age by an old clock. */
  overtaken?: boolean;
}

export interface Run {
  path: string;
  compiled: Compiled;
  steps: Step[];
  /** Repeated until the steps run out. */
  legs: Leg[];
  memoryBudget?: number;
  /** Called whenever the file has changed, with the steps that reached it, in the order that they count. */
  written(taken: Taken[], file: Connection, last: boolean): void;
}

export function runSchedule({ path, compiled, steps, legs, memoryBudget, written }: Run): void {
  let open: OpenEngine | undefined = new OpenEngine(path, compiled, memoryBudget);
  const client = new Triggers(connect(path), compiled);
  let pending: Taken[] = [];
  let overtaken = false;

  function checkpoint(last = false): void {
    open?.engine.checkpoint();
    written(
      pending.map((taken) => ({ ...taken, overtaken })),
      client.connection,
      last,
    );
    overtaken &&= pending.length === 0;
    pending = [];
  }

  function insert(some: Step[]): void {
    const taken = some.map((step) => ({ step, refusal: client.take(step) }));
    written(taken, client.connection, false);
    overtaken = open !== undefined;
  }

  function apply(some: Step[]): void {
    const advance = some.findIndex((step) => !step.inputs);
    const events = advance < 0 ? some : some.slice(0, advance);
    open ??= new OpenEngine(path, compiled, memoryBudget);
    open.apply(events).forEach((outcome, at) => {
      pending.push({ step: events[at], outcome, refusal: outcome.kind === 'refused' ? outcome.message : null });
    });
    if (open.engine.full || advance >= 0) checkpoint();
    if (advance < 0) return;
    insert([some[advance]]);
    apply(some.slice(advance + 1));
  }

  try {
    for (let [done, turn] = [0, 0]; done < steps.length; turn++) {
      const { action, steps: count } = legs[turn % legs.length];
      (action === 'insert' ? insert : apply)(steps.slice(done, (done += count)));
      if (action === 'checkpoint' || action === 'reopen') checkpoint();
      if (action === 'reopen' || action === 'crash') {
        open?.close();
        [open, pending] = [undefined, []];
      }
    }
    checkpoint(true);
  } finally {
    client.connection.close();
    open?.close();
  }
}
