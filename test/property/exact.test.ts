import fc from 'fast-check';
import { Unspecified } from '../reference/expression.ts';
import { Reference } from '../reference/reference.ts';
import { oneOf } from './generate/choices.ts';
import { exactScenarios } from './generate/exact.ts';
import { policies } from './generate/policies.ts';
import { longScenarios, scenarios } from './generate/scenarios.ts';
import { engineMatchesReference, filesMatch, triggersMatchReference } from './support/agreement.ts';
import { check } from './support/check.ts';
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
