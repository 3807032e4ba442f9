import { compile } from '../../../compiler/index.ts';
import { inputsOf, type Field } from '../../reference/model.ts';
import type { Scenario } from '../generate/scenarios.ts';

/** A stream that nobody declared has only the columns that its queries name, in an order that is the compiler's own. */
export function asCompiled(scenario: Scenario): Scenario {
  const [stream] = scenario.policy;
  if (!stream.isImplied) return scenario;
  const given = inputsOf(stream);
  const { inputs } = compile(scenario.text).policy.streams[0];
  const places = inputs.map(({ name }) => given.findIndex((field) => field.name === name));
  return {
    text: scenario.text,
    policy: [{ ...stream, fields: places.map((at): Field => ({ ...given[at], role: 'field' })) }],
    steps: scenario.steps.map((step) => ({ ...step, inputs: step.inputs && places.map((at) => step.inputs![at]) })),
  };
}
