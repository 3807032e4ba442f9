// Properties are seeded and quick. RUNS is a percentage of the usual number of cases, so for a long search:
//   SEED=7 RUNS=5000 npm run jest -- test/property
import fc from 'fast-check';

export const SEED = Number(process.env.SEED ?? 1);

/** Shrinking a large scenario may take minutes, and a half-shrunk failure is better than none. */
const SHRINK_LIMIT_MS = Number(process.env.SHRINK_MS ?? 30_000);

export const runsOf = (usual: number): number => Math.ceil((usual * Number(process.env.RUNS ?? 100)) / 100);

/** For an asynchronous property it gives a promise. */
export function check<Values>(runs: number, property: fc.IRawProperty<Values>): Promise<void> | void {
  let firstFailure = Infinity;
  const noted = (result: fc.PreconditionFailure | fc.PropertyFailure | null) => {
    if (result && !fc.PreconditionFailure.isFailure(result)) firstFailure = Math.min(firstFailure, Date.now());
    return result;
  };
  const bounded: fc.IRawProperty<Values> = Object.create(property);
  bounded.run = (values) => {
    if (Date.now() > firstFailure + SHRINK_LIMIT_MS) return null;
    const result = property.run(values);
    return result && 'then' in result ? result.then(noted) : noted(result);
  };
  return fc.assert(bounded, { seed: SEED, numRuns: runsOf(runs), includeErrorInReport: true });
}
