import fc from 'fast-check';
import { oneOf } from './generate/choices.ts';
import { expressionPolicies, policies } from './generate/policies.ts';
import { longScenarios, scenarios } from './generate/scenarios.ts';
import { filesMatch } from './support/agreement.ts';
import { check } from './support/check.ts';
import { legs } from './support/schedule.ts';

const anyScenario = scenarios(policies({ logarithms: true }));

describe('the Engine stores the same bits as the triggers, and refuses the same events in the same words', () => {
  test('at any checkpoint spacing', () => {
    check(35, fc.property(anyScenario, legs('checkpoint', 'apply'), filesMatch));
  });

  test('when it is closed and opened again, with or without a last checkpoint', () => {
    check(20, fc.property(anyScenario, legs('reopen', 'checkpoint', 'crash'), filesMatch));
  });

  test('with handovers both ways', () => {
    check(25, fc.property(anyScenario, legs('checkpoint', 'insert', 'reopen', 'insert'), filesMatch));
  });

  test('when another client inserts between an apply and its checkpoint', () => {
    const overtaken = fc.tuple(legs('apply'), legs('insert'), legs('checkpoint', 'apply', 'insert'));
    const schedule = overtaken.map(([applied, inserted, rest]) => [
      { ...applied[0], steps: Math.min(applied[0].steps, 20) },
      inserted[0],
      ...rest,
    ]);
    check(25, fc.property(anyScenario, schedule, filesMatch));
  });

  test('with a memory budget that forces eviction', () => {
    const schedule = legs('apply', 'checkpoint', 'apply', 'insert');
    check(25, fc.property(anyScenario, schedule, oneOf(1, 500, 2000, 10_000), filesMatch));
  });

  test('on long streams', () => {
    const schedule = legs('checkpoint', 'apply', 'checkpoint', 'insert', 'reopen').map((all) =>
      all.map((leg) => ({ ...leg, steps: 150 * leg.steps })),
    );
    check(
      5,
      fc.property(longScenarios(policies({ logarithms: true })), schedule, oneOf(undefined, 50_000), filesMatch),
    );
  });

  test('in a backlog, whose past windows are written early, then sought by late events, and then expire', () => {
    // Wide events soon make the Engine take the write lock.
    const padding = Array.from({ length: 70 }, (_, index) => `field f${index}`);
    const text = `stream m { key k  value v  ${padding.join('  ')}  leap any  rollup 1h keep 30d quantiles v }`;
    const steps = Array.from({ length: 13_000 }, (_, index) => {
      const hoursLate = index % 97 === 0 ? index % 500 : 0;
      const inputs = [`k${index % 5}`, 1 + ((index * 7919) % 1000), ...padding.map(() => null)];
      return { stream: 0, ts: 1_700_000_000 + 300 * index - 3600 * hoursLate, inputs };
    });
    filesMatch({ text, steps }, [{ action: 'apply', steps: 1000 }]);
  });

  test('for expressions of every kind', () => {
    const scenario = scenarios(expressionPolicies({ logarithms: true }), 40);
    check(80, fc.property(scenario, fc.constant([{ action: 'apply' as const, steps: 1000 }]), filesMatch));
  });
});
