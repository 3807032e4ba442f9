import fc from 'fast-check';
import { oneOf } from './generate/choices.ts';
import { declaredQueries, untypedQueries } from './generate/queries.ts';
import { scenarios } from './generate/scenarios.ts';
import { engineMatchesReference, filesMatch, triggersMatchReference } from './support/agreement.ts';
import { check } from './support/check.ts';
import { asCompiled } from './support/implied.ts';
import { legs } from './support/schedule.ts';

const compiled =
  (property) =>
  (scenario, ...rest) =>
    property(asCompiled(scenario), ...rest);

describe.each([
  ['a declared stream', declaredQueries],
  ['a stream that nobody declared', untypedQueries],
])('queries over %s', (_, queries) => {
  test('agree with the reference through the triggers, also in the middle of a stream', () => {
    check(50, fc.property(scenarios(queries(), 60), oneOf(1000, 1000, 25), compiled(triggersMatchReference)));
  });

  test('agree with the reference through the Engine', () => {
    const schedule = legs('apply', 'checkpoint', 'reopen');
    check(10, fc.property(scenarios(queries(), 60), schedule, compiled(engineMatchesReference)));
  });

  test('store the same bits in both runtimes, at any checkpoint spacing and with handovers', () => {
    const schedule = legs('checkpoint', 'apply', 'insert', 'reopen', 'crash');
    const budget = oneOf(undefined, undefined, 1, 2000);
    check(25, fc.property(scenarios(queries({ logarithms: true }), 60), schedule, budget, compiled(filesMatch)));
  });
});
