import fc from 'fast-check';
import { oneOf } from './generate/choices.ts';
import { expressionPolicies, policies } from './generate/policies.ts';
import { scenarios } from './generate/scenarios.ts';
import { engineMatchesReference, triggersMatchReference } from './support/agreement.ts';
import { check } from './support/check.ts';
import { legs } from './support/schedule.ts';

describe('the public views and the refusals agree with the reference', () => {
  test('through the triggers, also in the middle of a stream', () => {
    check(80, fc.property(scenarios(policies()), oneOf(1000, 40, 13), triggersMatchReference));
  });

  test('through the Engine, also in the middle of a stream', () => {
    check(60, fc.property(scenarios(policies()), legs('checkpoint', 'apply', 'reopen'), engineMatchesReference));
  });

  test('for expressions of every kind', () => {
    check(100, fc.property(scenarios(expressionPolicies(), 40), fc.constant(1000), triggersMatchReference));
  });
});
