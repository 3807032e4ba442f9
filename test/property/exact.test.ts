import fc from 'fast-check';
import { compile } from '../../compiler/index.ts';
import { periodText } from '../reference/calendar.ts';
import { Unspecified } from '../reference/expression.ts';
import { identityOf } from '../reference/model.ts';
import { Reference } from '../reference/reference.ts';
import { oneOf } from './generate/choices.ts';
import { exactScenarios } from './generate/exact.ts';
import { policies } from './generate/policies.ts';
import { printName } from './generate/print.ts';
import { longScenarios, scenarios } from './generate/scenarios.ts';
import { engineMatchesReference, filesMatch, triggersMatchReference } from './support/agreement.ts';
import { check } from './support/check.ts';
import { connect, readTable } from './support/database.ts';
import { Triggers } from './support/runtimes.ts';
import { legs } from './support/schedule.ts';

const anyScenario = exactScenarios(scenarios(policies()));

describe('an exact stream', () => {
  test('agrees with the reference through the triggers', () => {
    check(40, fc.property(anyScenario, oneOf(1000, 40, 13), triggersMatchReference));
  });

  test('agrees with the reference through the Engine', () => {
    check(25, fc.property(anyScenario, legs('checkpoint', 'apply', 'reopen'), engineMatchesReference));
  });

  test('has the same bits from both, with crashes, handovers and eviction', () => {
    const schedule = legs('checkpoint', 'apply', 'insert', 'reopen', 'crash');
    check(30, fc.property(anyScenario, schedule, oneOf(undefined, 1, 2000), filesMatch));
  });

  test('has the same bits on long streams', () => {
    const schedule = legs('checkpoint', 'apply', 'insert', 'reopen').map((all) =>
      all.map((leg) => ({ ...leg, steps: 150 * leg.steps })),
    );
    check(3, fc.property(exactScenarios(longScenarios(policies())), schedule, oneOf(undefined, 50_000), filesMatch));
  });
});

test("a quota shows its answer's rows for the keys that have a limit, and a current row for each", () => {
  const LIMIT = 7n;
  const matches = ({ policy, text, steps }) => {
    const answer = policy[0].answers.find(({ aggregate, per }) => per && ['sum', 'count'].includes(aggregate));
    fc.pre(answer !== undefined);
    const compiled = compile(`${text} quota cap = ${printName(answer.name)}`);
    const triggers = new Triggers(connect().exec(compiled.sql), compiled);
    for (const step of steps) triggers.take(step);
    const read = (view) => [...readTable(triggers.connection, view).rows].map((row) => [...row]);
    const keysOf = (row) => row.slice(0, answer.by.length);
    const totals = read(answer.name).filter((row) => !keysOf(row).includes(null));
    const insert = triggers.connection.prepare(`REPLACE INTO cap_limit VALUES (${'?, '.repeat(answer.by.length)}?)`);
    for (const row of totals) insert.run(...keysOf(row), LIMIT);

    const now = periodText(Date.now() * 1000, answer.per, policy[0].zone);
    const expected = [
      ...totals.map((row) => [...row.slice(0, -1), 0n, row.at(-1) ?? 0n, LIMIT]),
      ...read('cap_limit').map((row) => [...keysOf(row), now, 1n, 0n, LIMIT]),
    ];
    const found = read('cap').map((row) => row.slice(0, -2));
    fc.pre(now === periodText(Date.now() * 1000, answer.per, policy[0].zone));
    expect(found.map(identityOf).sort()).toEqual(expected.map(identityOf).sort());
  };
  check(25, fc.property(scenarios(policies(), 40), matches));
});

test('over 5% of the generated streams reach each of the hard states', () => {
  const sample = fc.sample(anyScenario, { seed: 1, numRuns: 200 }).map(({ policy, steps }) => {
    const reference = new Reference(policy);
    try {
      const kinds = steps.map((step) => reference.take(step).kind);
      return reference.histories.some(({ refusals }) => refusals.reused > 0) ? [...kinds, 'reused'] : kinds;
    } catch (error) {
      if (error instanceof Unspecified) return [];
      throw error;
    }
  });
  const isRare = (state) => sample.filter((states) => states.includes(state)).length <= 0.05 * sample.length;
  expect(['counted', 'repeat', 'late', 'closed', 'reused'].filter(isRare)).toEqual([]);
});
