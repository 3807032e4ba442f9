// Agreement means little unless the generated streams reach the hard states, and a wrong view is noticed.
import fc from 'fast-check';
import { compile } from '../../compiler/index.ts';
import { judge } from '../reference/anomalies.ts';
import { isKept, secondsOf } from '../reference/calendar.ts';
import { Unspecified } from '../reference/expression.ts';
import { Reference } from '../reference/reference.ts';
import { policies } from './generate/policies.ts';
import { scenarios } from './generate/scenarios.ts';
import { connect, readTable, storedDifferences } from './support/database.ts';
import { Triggers } from './support/runtimes.ts';

function statesOf({ policy, steps }): Record<string, boolean> {
  const reference = new Reference(policy);
  const verdicts = steps.map((step) => reference.take(step).kind);
  const groups = reference.views().flatMap((view) => [...view.groups.values()]);
  const any = (holds) => reference.histories.some(holds);
  const anyEvent = (holds) => any(({ events }) => events.some(holds));
  const judgements = reference.histories.flatMap(({ stream, events }) =>
    stream.anomalies.flatMap((rule) => [...judge(stream, rule, events).values()]),
  );
  return {
    ...Object.fromEntries(verdicts.map((kind) => [kind, true])),
    'an anomaly': judgements.some((judgement) => judgement !== 'undecided'),
    undecided: judgements.includes('undecided'),
    'a confirmed leap': any(({ confirmedLeaps }) => confirmedLeaps > 0),
    'an event ahead of the clock': any(({ events, clock }) => events.some(({ micros }) => micros > clock)),
    'an expired window': any(({ stream, events, clock }) =>
      stream.rollups.some(({ window, keep }) =>
        events.some(({ micros }) => !isKept(micros, window, secondsOf(keep), clock, stream.zone)),
      ),
    ),
    'a full reservoir': groups.some(({ rows, count }) => count !== null && rows.length > count),
    'a tie': anyEvent((event, at, events) => event.micros === events[at - 1]?.micros),
    'a late event': anyEvent((event, at, events) => event.micros < events[at - 1]?.micros),
    'a time before 1970': anyEvent(({ micros }) => micros < 0),
    'a NULL key': any(({ stream, events }) =>
      stream.fields.some(({ role, name }) => role === 'key' && events.some(({ fields }) => fields.get(name) === null)),
    ),
    'an overflowing sum': any(({ stream, events }) =>
      stream.fields
        .filter(({ role, type }) => role === 'value' && type === 'integer')
        .some(({ name }) => Math.abs(events.reduce((sum, { fields }) => sum + Number(fields.get(name)), 0)) > 2 ** 63),
    ),
    'several streams': policy.length > 1,
  };
}

describe('the share of generated scenarios', () => {
  const sample = fc.sample(scenarios(policies()), { seed: 1, numRuns: 300 }).map((scenario) => {
    try {
      return statesOf(scenario);
    } catch (error) {
      if (error instanceof Unspecified) return { unspecified: true };
      throw error;
    }
  });
  const share = (state) => sample.filter((states) => states[state]).length / sample.length;

  test.each([
    ...['refused', 'too old', 'not taken', 'advanced', 'an anomaly', 'a confirmed leap', 'an event ahead of the clock'],
    ...['an expired window', 'a full reservoir', 'a tie', 'a late event', 'a time before 1970', 'a NULL key'],
    ...['an overflowing sum', 'several streams'],
  ])('with %s is over 5%%', (state) => expect(share(state)).toBeGreaterThan(0.05));

  test('that the reference cannot wholly judge is under 15%', () => {
    expect(share('undecided') + share('unspecified')).toBeLessThan(0.15);
  });
});

describe('the comparison', () => {
  const text = `
    stream s {
      key k  value v  value i integer
      raw keep 1h  rollup 1m keep 1h quantiles v  samples 2 per 1m  anomalies v z > 3 warmup 4
    }
    precompute total = sum(s.i) by k per day`;
  const policy = [
    {
      name: 's',
      fields: [
        { name: 'k', role: 'key', type: 'text' },
        { name: 'v', role: 'value', type: 'real' },
        { name: 'i', role: 'value', type: 'integer' },
      ],
      raw: '1h',
      rollups: [{ window: '1m', keep: '1h', quantiles: ['v'] }],
      samples: { count: 2, window: '1m' },
      anomalies: [{ value: 'v', log: false, change: false, threshold: 3, warmup: 4 }],
      answers: [{ name: 'total', aggregate: 'sum', field: 'i', by: ['k'], per: 'day' }],
    },
  ];
  const steps = [1.5, 2.5, 1.25, 2.75, 90.5, 2].map((v, at) => ({ stream: 0, ts: 1 + at, inputs: ['a', v, at + 1] }));
  const reference = new Reference(policy);
  steps.forEach((step) => reference.take(step));

  function fileOf(given) {
    const compiled = compile(text);
    const triggers = new Triggers(connect().exec(compiled.sql), compiled);
    given.forEach((step) => triggers.take(step));
    return triggers.connection;
  }

  const file = fileOf(steps);
  const withRows = (view, change) =>
    reference.differences((name) => {
      const table = readTable(file, name);
      return name === view ? { ...table, rows: change(table.rows) } : table;
    });

  test('passes a right file', () => expect(reference.differences((name) => readTable(file, name))).toEqual([]));

  test.each(reference.views().map((view) => [view.name, view.columns]))(
    'notices any wrong row or cell in %s',
    (view, columns) => {
      expect(withRows(view, (rows) => rows.slice(1))).not.toEqual([]);
      expect(withRows(view, (rows) => [...rows, rows[0]])).not.toEqual([]);
      columns.forEach((column, at) => {
        const factor = /_p\d+$/.test(column) ? 1.03 : column === 'z' ? 1 + 1e-5 : 1 + 1e-10;
        const nudged = (cell) =>
          ({ number: () => cell * factor, bigint: () => cell + 1n, string: () => `${cell} ` })[typeof cell]();
        for (const spoil of [nudged, () => null]) {
          expect(withRows(view, (rows) => rows.with(0, rows[0].with(at, spoil(rows[0][at]))))).not.toEqual([]);
        }
      });
    },
  );

  test('notices a sample that is kept twice', () => {
    expect(withRows('s_sample', (rows) => [rows[0], rows[0]])).not.toEqual([]);
  });

  test('of stored tables notices one bit, and an integer stored as a real', () => {
    const oneBitOff = steps.with(5, { ...steps[5], inputs: ['a', 2 + 2 * Number.EPSILON, 6] });
    expect(storedDifferences(file, fileOf(steps))).toEqual([]);
    expect(storedDifferences(file, fileOf(oneBitOff))).not.toEqual([]);
    const holding = (value) => connect().exec(`CREATE TABLE t (x); INSERT INTO t VALUES (${value})`);
    expect(storedDifferences(holding('1'), holding('1.0'))).not.toEqual([]);
  });
});
