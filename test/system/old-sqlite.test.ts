import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { compile } from '../../compiler/index.ts';
import { oneOf } from '../property/generate/choices.ts';
import { exactScenarios } from '../property/generate/exact.ts';
import { nearTimes } from '../property/generate/inputs.ts';
import { expressionPolicies, policies } from '../property/generate/policies.ts';
import { declaredQueries, untypedQueries } from '../property/generate/queries.ts';
import { scenarios } from '../property/generate/scenarios.ts';
import { assertNone, follow } from '../property/support/agreement.ts';
import { check, SEED } from '../property/support/check.ts';
import { connect, inFolder, storedDifferences, storedRows } from '../property/support/database.ts';
import { asCompiled } from '../property/support/implied.ts';
import { OpenEngine, Triggers } from '../property/support/runtimes.ts';
import { Reference } from '../reference/reference.ts';
import { mustRun, readViews, runScript, takeSteps } from './old-shell.ts';

function withFile(path, work) {
  const file = connect(path);
  try {
    return work(file);
  } finally {
    file.close();
  }
}

function engineTakes(path, compiled, steps) {
  const open = new OpenEngine(path, compiled);
  try {
    const outcomes = open.apply(steps);
    open.engine.checkpoint();
    return outcomes.map((outcome) => outcome.message ?? null);
  } finally {
    open.close();
  }
}

function currentTriggersTake(path, compiled, steps) {
  return withFile(path, (file) => {
    const triggers = new Triggers(file, compiled);
    return steps.map((step) => triggers.take(step));
  });
}

/** The Engine takes each run of events, and a client the clock advances between them. */
function currentTakes(path, compiled, steps) {
  const advance = steps.findIndex((step) => !step.inputs);
  if (advance < 0) return engineTakes(path, compiled, steps);
  return [
    ...engineTakes(path, compiled, steps.slice(0, advance)),
    ...currentTriggersTake(path, compiled, [steps[advance]]),
    ...currentTakes(path, compiled, steps.slice(advance + 1)),
  ];
}

const oldTakes = (path, compiled, steps) => takeSteps(path, compiled, steps).map(({ refusal }) => refusal);

/** `takers` take turns of `turn` steps on one file, which must end up as the Engine's own. */
function matchesEngine({ text, steps }, takers, turn = Infinity) {
  const compiled = compile(text);
  inFolder((folder) => {
    const [shared, own] = [join(folder, 'shared.db'), join(folder, 'engine.db')];
    if (takers[0] === oldTakes) mustRun(shared, compiled.sql);
    const refusals = [];
    for (let round = 0; round === 0 || refusals.length < steps.length; round++) {
      refusals.push(...takers[round % takers.length](shared, compiled, steps.slice(refusals.length).slice(0, turn)));
    }
    expect(refusals).toEqual(currentTakes(own, compiled, steps));
    withFile(own, (expected) => withFile(shared, (actual) => assertNone(storedDifferences(expected, actual))));
  });
}

function matchesReference({ policy, text, steps }) {
  const compiled = compile(text);
  inFolder((folder) => {
    const path = join(folder, 'old.db');
    mustRun(path, compiled.sql);
    const taken = takeSteps(path, compiled, steps);
    const reference = new Reference(policy);
    const views = readViews(path, reference.views());
    follow(reference, taken, (view) => views.get(view));
  });
}

describe('the triggers on SQLite 3.35', () => {
  const anyScenario = scenarios(policies({ logarithms: true }));

  test('give the views of the reference', () => {
    check(60, fc.property(scenarios(policies()), matchesReference));
  });

  test('store the same bits as the Engine', () => {
    check(60, fc.property(anyScenario, fc.constant([oldTakes]), matchesEngine));
  });

  test('hand over to the Engine and back', () => {
    const takers = oneOf([oldTakes, currentTakes], [currentTakes, oldTakes]);
    check(30, fc.property(anyScenario, takers, oneOf(50, 23, 11), matchesEngine));
  });

  test('evaluate expressions to the same bits as the Engine', () => {
    check(
      100,
      fc.property(scenarios(expressionPolicies({ logarithms: true }), 40), fc.constant([oldTakes]), matchesEngine),
    );
  });

  test('keep an exact stream as the reference and the Engine do', () => {
    const scenario = exactScenarios(scenarios(policies()));
    check(25, fc.property(scenario, matchesReference));
    check(15, fc.property(scenario, fc.constant([oldTakes]), matchesEngine));
  });

  test('read the same times as the Engine', () => {
    const steps = fc.sample(nearTimes, { seed: SEED, numRuns: 3000 }).map((ts) => ({ stream: 0, ts, inputs: [] }));
    matchesEngine({ text: 'stream m { raw keep forever  future any }', steps }, [oldTakes]);
  });

  test.each(['trades', 'latency'])('run the ready policy %s to the same bits as the Engine', (name) => {
    const text = readFileSync(new URL(`../../policies/${name}.precompute`, import.meta.url), 'utf8');
    const steps = Array.from({ length: 4000 }, (_, at) => ({
      stream: 0,
      ts: 1_748_821_000 + at * 1.25 - (at % 11 === 0 ? 70 : 0),
      inputs: [`key${at % 3}`, (at % 701 === 700 ? 9000 : 100) + Math.sin(at), BigInt(200 + (at % 400))],
    }));
    matchesEngine({ text, steps }, [oldTakes]);
  });
});

describe.each([
  ['a declared stream', declaredQueries],
  ['a stream that nobody declared', untypedQueries],
])('on SQLite 3.35, queries over %s', (_, queries) => {
  test('give the views of the reference', () => {
    check(
      40,
      fc.property(scenarios(queries(), 60), (scenario) => matchesReference(asCompiled(scenario))),
    );
  });

  test('store the same bits as the Engine, also with handovers', () => {
    const takers = oneOf([oldTakes], [oldTakes, currentTakes], [currentTakes, oldTakes]);
    const matches = (scenario, ...rest) => matchesEngine(asCompiled(scenario), ...rest);
    check(30, fc.property(scenarios(queries({ logarithms: true }), 60), takers, oneOf(50, 23), matches));
  });
});

describe('in a shell that goes on after errors', () => {
  const POLICY = 'stream m { key k  value v  raw keep 1h  rollup 1m keep 1d }  precompute total = sum(m.v)';
  const EVENTS = `INSERT INTO m VALUES (60, 'a', 1), (61, 'a', 2), (61, 'a', 4);`;
  const everything = (path) =>
    withFile(path, (file) => [
      file.prepare('SELECT name, sql FROM sqlite_master ORDER BY name').all(),
      storedRows(file),
    ]);

  /** Gives the errors of `script`, which must leave the file as `setUp` made it. */
  function errorsOfHarmless(setUp, script) {
    return inFolder((folder) => {
      const path = join(folder, 'm.db');
      mustRun(path, setUp);
      const before = everything(path);
      const { stderr } = runScript(path, script);
      expect(everything(path)).toEqual(before);
      return stderr;
    });
  }

  test('running the SQL again changes nothing', () => {
    expect(errorsOfHarmless(compile(POLICY).sql + EVENTS, compile(POLICY).sql)).toBe('');
  });

  test.each([
    ['one more answer', `${POLICY}  precompute n = count(m) by k`],
    ['one more rollup', POLICY.replace('}', 'rollup 1h keep forever quantiles v }')],
    ['other streams', 'stream other { value x  rollup 1m keep 1h }'],
  ])('the SQL of a policy with %s changes nothing and points to migrate', (_, other) => {
    expect(errorsOfHarmless(compile(POLICY).sql + EVENTS, compile(other).sql)).toMatch(/migrate/);
  });

  test.each(['m', 'total'])("a clash with the user's table %s changes nothing", (name) => {
    expect(errorsOfHarmless(`CREATE TABLE ${name} (x); INSERT INTO ${name} VALUES (1);`, compile(POLICY).sql)).not.toBe(
      '',
    );
  });

  test('an unusable INSERT changes nothing, whatever its conflict clause', () => {
    const inserts = ['IGNORE', 'FAIL', 'REPLACE'].map(
      (how) => `INSERT OR ${how} INTO m VALUES (62, 'a', 8), (62, 'a', 'n/a');\n`,
    );
    expect(errorsOfHarmless(compile(POLICY).sql + EVENTS, inserts.join('')).match(/\bv\b.*\n/g)).toHaveLength(3);
  });

  test('a quota has a row for each period with events, and one for the present', () => {
    const policy = `zone "Asia/Kolkata" ${POLICY}  precompute daily = sum(m.v) by k per day  quota cap = daily`;
    const script = `PRAGMA trusted_schema = OFF;\n${compile(policy).sql}
      INSERT INTO m VALUES (0, 'a', 7), (1, 'a', 4); INSERT INTO cap_limit VALUES ('a', 10);
      SELECT * FROM cap ORDER BY period;`;
    expect(mustRun(':memory:', script)).toMatch(/^a\|1970-01-01\|0\|11.0\|10\|-1.0\|1\na\|[-\d]+\|1\|0\|10\|10\|0$/m);
  });

  test('the schema works without being trusted', () => {
    const policy = `${POLICY}  precompute median = p50(m.v)  precompute keys = distinct(m.k) per month`;
    const script = `PRAGMA trusted_schema = OFF;\n${compile(policy).sql}${EVENTS}
      SELECT total.value, round(median.value), keys.value, window_start FROM total, median, keys, m_1m;`;
    expect(mustRun(':memory:', script)).toMatch(/^7\.0\|2\.0\|1\|1970-01-01T00:01:00Z$/m);
  });
});
