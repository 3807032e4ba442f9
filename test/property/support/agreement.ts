// The comparisons that the properties make. Each throws at the first disagreement.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import fc from 'fast-check';
import { compile } from '../../../compiler/index.ts';
import type { Verdict } from '../../reference/admission.ts';
import type { Table } from '../../reference/expected.ts';
import { Unspecified } from '../../reference/expression.ts';
import { Reference } from '../../reference/reference.ts';
import type { Scenario } from '../generate/scenarios.ts';
import { connect, inFolder, readTable, storedDifferences } from './database.ts';
import { Triggers } from './runtimes.ts';
import { runSchedule, type Leg, type Taken } from './schedule.ts';

export function assertNone(differences: string[]): void {
  if (differences.length > 0) throw new Error(differences.slice(0, 12).join('\n'));
}

function assertVerdict(verdict: Verdict, { step, refusal, outcome, overtaken }: Taken): void {
  const report = `${fc.stringify(step)} gave ${refusal ?? outcome?.kind ?? 'no refusal'}, not ${fc.stringify(verdict)}`;
  assert.equal(refusal !== null, verdict.kind === 'refused', report);
  const settled = (kind: string) =>
    overtaken && ['too old', 'repeat', 'late', 'closed'].includes(kind) ? 'counted' : kind;
  if (outcome) assert.equal(settled(outcome.kind), settled(verdict.kind), report);
  if (verdict.kind !== 'refused' || !step.inputs) return;
  const isNamed = (field: string) =>
    refusal!.includes(field) && (outcome?.kind !== 'refused' || outcome.field === field);
  assert.ok(verdict.faulty.some(isNamed), report);
}

/** Gives the reference the same steps, then compares the views if `read` is given. Skips a case that it cannot judge. */
export function follow(reference: Reference, taken: Taken[], read?: (view: string) => Table): void {
  try {
    for (const each of taken) assertVerdict(reference.take(each.step), each);
    if (read) assertNone(reference.differences(read));
  } catch (error) {
    fc.pre(!(error instanceof Unspecified));
    throw error;
  }
}

export function triggersMatchReference({ policy, text, steps }: Scenario, readEvery: number): void {
  const compiled = compile(text);
  const reference = new Reference(policy);
  const connection = connect();
  try {
    const triggers = new Triggers(connection.exec(compiled.sql), compiled);
    const views = connection.prepare(`SELECT name FROM sqlite_master WHERE type = 'view' AND name NOT GLOB '_*'`);
    const expected = reference
      .views()
      .map(({ name }) => name)
      .filter((name) => !name.startsWith('_'));
    assert.deepEqual([...views.pluck().all()].sort(), expected.sort());
    const read = (view: string) => readTable(connection, view);
    follow(reference, [], read);
    for (let done = 0; done < steps.length; done += readEvery) {
      const taken = steps.slice(done, done + readEvery).map((step) => ({ step, refusal: triggers.take(step) }));
      follow(reference, taken, read);
    }
  } finally {
    connection.close();
  }
}

const WRITES_PER_READ = 8;

export function engineMatchesReference({ policy, text, steps }: Scenario, legs: Leg[]): void {
  const reference = new Reference(policy);
  let writes = 0;
  inFolder((folder) =>
    runSchedule({
      ...{ path: join(folder, 'engine.db'), compiled: compile(text), steps, legs },
      written(taken, file, last) {
        const due = last || writes++ % WRITES_PER_READ === 0;
        follow(reference, taken, due ? (view) => readTable(file, view) : undefined);
      },
    }),
  );
}

/** Whenever the scheduled file is written, it must equal one that got the same steps as plain statements. */
export function filesMatch(
  { text, steps }: Pick<Scenario, 'text' | 'steps'>,
  legs: Leg[],
  memoryBudget?: number,
): void {
  const compiled = compile(text);
  const twin = new Triggers(connect().exec(compiled.sql), compiled);
  try {
    inFolder((folder) =>
      runSchedule({
        ...{ path: join(folder, 'engine.db'), compiled, steps, legs, memoryBudget },
        written(taken, file) {
          for (const { step, refusal } of taken) {
            const expected = twin.take(step);
            assert.equal(refusal, expected, `${fc.stringify(step)} gave ${refusal}, but the triggers gave ${expected}`);
          }
          assertNone(storedDifferences(twin.connection, file));
        },
      }),
    );
  } finally {
    twin.connection.close();
  }
}
