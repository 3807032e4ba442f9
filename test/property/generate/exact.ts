// Exact streams, made from ordinary scenarios: the estimates go, and the events get ids, of which some come again.
import fc from 'fast-check';
import type { Field, Input, Step, Stream } from '../../reference/model.ts';
import { choice, oneOf, pick, sometimes, type Drawn } from './choices.ts';
import { scenarioOf, type Scenario } from './scenarios.ts';
import { inZone } from './zones.ts';

const exactDraft = fc.record({
  id: sometimes(90, oneOf('text', 'text', 'integer')),
  repeats: oneOf('1s', '5s', '1m', '2h', '3d', 'forever'),
  late: sometimes(55, oneOf('0s', '2s', '30s', '5m', '2h', '3d')),
  period: sometimes(
    80,
    fc.record({
      unit: oneOf('hour', 'day', 'month', 'week', 'year'),
      close: oneOf('0s', '1s', '5s', '1m', '2h', '3d'),
    }),
  ),
  rawUntilClosed: oneOf(false, true),
});

/** Some are the same id in another type, and some only look alike. */
const ODD_IDS: Input[] = [
  12,
  12n,
  '12',
  '012',
  '12.0',
  'a',
  'A',
  'a ',
  '😀',
  0,
  '-0',
  2n ** 53n + 1n,
  2n ** 53n,
  '',
  null,
];

function exactStream(stream: Stream, { id, period, ...draft }: Drawn<typeof exactDraft>): Stream {
  const ids: Field[] = id ? [{ name: 'rid', role: 'id', type: id }] : [];
  const rawUntilClosed = draft.rawUntilClosed && period && stream.raw !== undefined && stream.raw !== 'forever';
  // Most keys stay optional, or most events would be unusable.
  const fields = stream.fields.map((field, at) =>
    field.role === 'key' && at % 3 > 0 ? { ...field, optional: true } : field,
  );
  return {
    ...stream,
    fields: [...fields, ...ids],
    exact: { ...draft, period, rawUntilClosed },
    rollups: stream.rollups.map((rollup) => ({ ...rollup, quantiles: [] })),
    answers: stream.answers.filter(({ aggregate }) => !/^(distinct|p\d+)$/.test(aggregate)),
  };
}

function withIds(steps: Step[], hasId: boolean[], seed: number): Step[] {
  const draws = fc.sample(fc.tuple(choice, choice), { seed, numRuns: steps.length });
  const made: Step[] = [];
  steps.forEach((step, at) => {
    if (!step.inputs || !hasId[step.stream]) return void made.push(step);
    const [percent, drawn] = [draws[at][0] % 100, draws[at][1]];
    const earlier = made[at - 1 - (drawn % 2 === 0 ? drawn % 7 : drawn % (at + 1))];
    const canRetry = earlier?.inputs && earlier.stream === step.stream;
    if (canRetry && percent < 12) return void made.push(earlier);
    const id = canRetry && percent < 30 ? earlier.inputs![0] : percent < 40 ? pick(ODD_IDS, drawn) : BigInt(1000 + at);
    made.push({ ...step, inputs: [id, ...step.inputs] });
  });
  return made;
}

export const exactScenarios = (scenarios: fc.Arbitrary<Scenario>): fc.Arbitrary<Scenario> =>
  fc.tuple(scenarios, exactDraft, exactDraft, fc.noShrink(choice)).map(([{ policy, steps }, first, second, seed]) => {
    const drafts = [first, second];
    return scenarioOf(
      inZone(
        policy.map((stream, at) => exactStream(stream, drafts[at])),
        policy[0].zone,
      ),
      withIds(
        steps,
        drafts.map(({ id }) => id !== undefined),
        seed,
      ),
    );
  });
