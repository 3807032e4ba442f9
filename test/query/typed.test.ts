// Whatever is typed as a query gives either rows or a mistake with its place.
import fc from 'fast-check';
import { compileQuery } from '../../compiler/index.ts';
import { PolicyError } from '../../grammar/diagnostics.ts';
import { Failure } from '../../runtime/errors.ts';
import { mutated } from '../property/generate/inputs.ts';
import { check } from '../property/support/check.ts';
import { ask, typedTable } from './support.ts';

const QUERIES = [
  "SELECT DISTINCT a.k, b.v AS w FROM a LEFT JOIN b ON a.k = b.k AND b.v > 1 WHERE a.k LIKE 'x%' ORDER BY w DESC LIMIT 3 OFFSET 1",
  'SELECT k, count(*) FILTER (WHERE v IN (1, 2)) AS n, p99(v) FROM a GROUP BY 1 HAVING n > 0 WINDOW HOPPING 2m EVERY 1m',
  "SELECT *, CASE WHEN v BETWEEN 1 AND 2 THEN CAST(v AS text) || 'x' END FROM a WHERE NOT k IS NULL",
];
const PIECES = [
  ...'()[]\'"`,.;=<>-+*/%|\n\0\\\ud800',
  ...'select from join left on where group by having order limit window all distinct as null not a b k v ts sum first 0 1 1e999 1mo __proto__'
    .split(' ')
    .map((word) => `${word} `),
];

function expectExplained(error: unknown) {
  if (error instanceof PolicyError) expect(error.message).toMatch(/:\d+:\d+: .*\^/s);
  else if (!(error instanceof Failure)) throw error;
}

test('a query with a few words changed', async () => {
  const table = typedTable({ ts: 'integer', k: 'text', v: 'real' }, [{ ts: 1748768400, k: 'x', v: 1.5 }]);
  await check(
    600,
    fc.asyncProperty(mutated(fc.constantFrom(...QUERIES), PIECES, /\w+\s*|./gs), async (sql) => {
      await ask(sql, { a: table, b: table }).catch(expectExplained);
      await Promise.resolve(sql).then(compileQuery).catch(expectExplained);
    }),
  );
}, 600_000);
