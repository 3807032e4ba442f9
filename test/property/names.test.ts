// A user's name must never be taken for one of the compiler's own.
import fc from 'fast-check';
import { compile } from '../../compiler/index.ts';
import { PolicyError } from '../../grammar/diagnostics.ts';
import { policies } from './generate/policies.ts';
import { printPolicy } from './generate/print.ts';
import { scenarios } from './generate/scenarios.ts';
import { filesMatch, triggersMatchReference } from './support/agreement.ts';
import { check } from './support/check.ts';

const wordsOf = (sql) =>
  new Set(
    sql
      .replace(/--.*|'[^']*'/g, '')
      .toLowerCase()
      .match(/\b[a-z_]+\b/g),
  );
const compiled = fc
  .sample(policies(), { seed: 1, numRuns: 20 })
  .map((policy) => wordsOf(compile(printPolicy(policy)).sql));

// A word that only one of the policies has is made from that policy's own names.
const recurring = compiled.flatMap((words, at) =>
  [...words].filter((word) => compiled.slice(0, at).some((earlier) => earlier.has(word))),
);
const names = [...new Set([...recurring, 'true', 'false', '_rowid_'])];

test('a word of the compiled SQL works as a name, or is refused as one', () => {
  const worksOrIsRefused = (scenario) => {
    try {
      compile(scenario.text);
    } catch (error) {
      if (!(error instanceof PolicyError)) throw error;
      expect(error.message).toMatch(/\bnames?\b/);
      fc.pre(false);
    }
    triggersMatchReference(scenario, 1000);
    filesMatch(scenario, [{ action: 'reopen', steps: 15 }]);
  };
  check(30, fc.property(scenarios(policies({ names }), 30), worksOrIsRefused));
});
