// Properties are seeded and quick. RUNS is a percentage of the usual number of cases, so for a long search:
//   SEED=7 RUNS=5000 npm run jest -- test/property
import fc from 'fast-check';

export const SEED = Number(process.env.SEED ?? 1);

/** Shrinking a large scenario may take minutes, and a half-shrunk failure is better than none. */
const SHRINK_LIMIT_MS = 30_000;

export function check<Values extends [unknown, ...unknown[]]>(runs: number, property: fc.IProperty<Values>): void {
  let firstFailure = Infinity;
  const bounded: fc.IProperty<Values> = Object.create(property);
  bounded.run = (values) => {
    if (Date.now() > firstFailure + SHRINK_LIMIT_MS) return null;
    const result = property.run(values);
    if (result && !fc.PreconditionFailure.isFailure(result)) firstFailure = Math.min(firstFailure, Date.now());
    return result;
  };
  const numRuns = Math.ceil((runs * Number(process.env.RUNS ?? 100)) / 100);
  fc.assert(bounded, { seed: SEED, numRuns, includeErrorInReport: true });
}
