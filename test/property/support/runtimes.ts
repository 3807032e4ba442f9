// Gives the same steps to either runtime.
import { COUNTED, NOT_TAKEN, REPEAT, TOO_OLD } from '../../../compiler/emit-js/contract.ts';
import type { Compiled } from '../../../compiler/index.ts';
import { toTime } from '../../../compiler/values/time.ts';
import { Engine } from '../../../runtime/engine/engine.ts';
import { encodeCell, UNUSABLE, type Events } from '../../../runtime/engine/events.ts';
import { ensureSchema } from '../../../runtime/store/schema.ts';
import { openStore } from '../../../runtime/store/sqlite.ts';
import type { Store } from '../../../runtime/store/store.ts';
import type { Input, Step } from '../../reference/model.ts';
import { quote, type Connection } from './database.ts';

/** The statement that takes a step, with its values written by `write`. */
export function sqlOf(compiled: Compiled, step: Step, write: (value: Input) => string): string {
  const { name, inputs } = compiled.policy.streams[step.stream];
  if (!step.inputs) return `UPDATE ${quote(`${name}_clock`)} SET ts = ${write(step.ts)}`;
  const columns = ['ts', ...inputs.map((input) => quote(input.name))];
  return `INSERT INTO ${quote(name)} (${columns.join(', ')}) VALUES (${[step.ts, ...step.inputs].map(write).join(', ')})`;
}

export class Triggers {
  private readonly statements = new Map<string, ReturnType<Connection['prepare']>>();

  constructor(
    readonly connection: Connection,
    private readonly compiled: Compiled,
  ) {}

  /** The message with which the step was refused, or null. Any other SQL error is thrown. */
  take(step: Step): string | null {
    const sql = sqlOf(this.compiled, step, () => '?');
    if (!this.statements.has(sql)) this.statements.set(sql, this.connection.prepare(sql));
    try {
      this.statements.get(sql)!.run([step.ts, ...(step.inputs ?? [])]);
      return null;
    } catch (error) {
      if ((error as { code?: string }).code !== 'SQLITE_CONSTRAINT_TRIGGER') throw error;
      return (error as Error).message;
    }
  }
}

export type Outcome =
  { kind: (typeof KINDS)[keyof typeof KINDS] } | { kind: 'refused'; field: string; message: string };

const KINDS = {
  [COUNTED]: 'counted',
  [TOO_OLD]: 'too old',
  [NOT_TAKEN]: 'not taken',
  [REPEAT]: 'repeat',
  [REPEAT + 1]: 'late',
  [REPEAT + 2]: 'closed',
} as const;

const TEXTS_SEARCHED = 100;

export class OpenEngine {
  readonly engine: Engine;
  private readonly store: Store;
  private readonly compiled: Compiled;
  private texts: string[] = [];

  constructor(path: string, wanted: Compiled, memoryBudget?: number) {
    this.store = openStore(path, { access: 'engine', sync: 'normal' });
    // These tests do not cut the power, and syncing would take most of their time.
    this.store.exec('PRAGMA synchronous = OFF');
    const compiled = (this.compiled = ensureSchema(this.store, wanted));
    this.engine = new Engine(this.store, compiled, memoryBudget === undefined ? undefined : { memoryBudget });
  }

  apply(steps: readonly Step[]): Outcome[] {
    const starts = steps.flatMap((step, at) => (step.stream === steps[at - 1]?.stream ? [] : [at]));
    return starts.flatMap((start, run) => this.applyToOneStream(steps.slice(start, starts[run + 1])));
  }

  close(): void {
    this.store.close();
  }

  /** In two calls, so that a call also starts in the middle of its cells. */
  private applyToOneStream(steps: readonly Step[]): Outcome[] {
    const { stream } = steps[0];
    const events = this.encode(steps);
    const codes = new Uint16Array(steps.length).fill(0xffff);
    const middle = steps.length >> 1;
    const reported =
      this.engine.apply(stream, events, 0, middle, codes) +
      this.engine.apply(stream, events, middle, steps.length, codes);
    if (reported !== codes.filter((code) => code !== COUNTED).length)
      throw new Error(`${reported} reported of ${codes}`);
    // The caller may reuse the cells, so the Engine must not depend on them.
    events.cells.fill(-1);
    events.wide.clear();
    return [...codes].map((code) =>
      code in KINDS
        ? { kind: KINDS[code as keyof typeof KINDS] }
        : { kind: 'refused', ...this.engine.refusal(stream, code) },
    );
  }

  /** Searching all of the texts would take quadratic time on a stream of distinct ones. */
  private recentPosition(text: string): number {
    return this.texts.indexOf(text, -TEXTS_SEARCHED);
  }

  private encode(steps: readonly Step[]): Events {
    const { inputs, zone } = this.compiled.policy.streams[steps[0].stream];
    const width = 1 + inputs.length;
    // The Engine caches lookups by position in `texts`, so give it both a growing array and new ones.
    if (steps.length % 3 === 0) this.texts = [];
    const events: Events = { cells: new Float64Array(steps.length * width), texts: this.texts, wide: new Map() };
    steps.forEach((step, index) => {
      events.cells[index * width] = toTime(step.ts, zone) ?? UNUSABLE;
      inputs.forEach(({ type }, at) => {
        const [cell, input] = [index * width + 1 + at, step.inputs![at]];
        const known = type === 'text' && index % 4 > 0 ? this.recentPosition(input as string) : -1;
        if (known >= 0) events.cells[cell] = known;
        else encodeCell(events, cell, type, input);
      });
    });
    return events;
  }
}
