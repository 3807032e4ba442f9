import fc from 'fast-check';
import { compileQuery } from '../../compiler/index.ts';
import { Stream } from '../../runtime/index.ts';
import { unpacker } from '../../runtime/input/batch.ts';
import { planFields } from '../../runtime/input/plan.ts';
import { Reader } from '../../runtime/input/reader.ts';
import { driftReports, rowsOf } from '../../runtime/library/stream/rows.ts';
import { Pipeline } from '../../runtime/stream/pipeline.ts';
import { parseZone } from '../../runtime/zone.ts';
import { TAILQ, workspace } from '../cli/support/cli.ts';
import { oneOf, upTo } from './generate/choices.ts';
import { printQuery } from './generate/print.ts';
import { untypedQueries } from './generate/queries.ts';
import { scenarios } from './generate/scenarios.ts';
import { check } from './support/check.ts';
import { arrivalsOf, asInCsv, assertAnswer, csvText, jsonLine, objectOf, rowsOfJson } from './support/memory.ts';

const windowed = scenarios(untypedQueries({ inMemory: true }), 60);
const overRing = scenarios(untypedQueries({ inMemory: true, overRing: true }), 60);
const limits = fc.record({ lateness: oneOf(Infinity, 0, 1, 10, 600, 86_400), ring: oneOf(1000, 1, 7, 32) });
const eventForm = oneOf('objects', 'lines');

const FORMS = { objects: objectOf, lines: jsonLine };
const span = (seconds) => (seconds === Infinity ? 'never' : `${seconds}s`);

async function streamAgrees(scenario, limits, form, lookEvery) {
  const [{ queries }, arrivals] = [scenario.policy[0], arrivalsOf(scenario)];
  const stream = new Stream({ zone: queries[0].zone, lateness: span(limits.lateness) });
  const running = queries.map((query) => stream.continuous(printQuery(query)));
  arrivals.forEach((arrival, index) => {
    stream.write(FORMS[form](arrival, index));
    if (index % lookEvery === 0) running.forEach((each) => each.current());
  });
  stream.end();
  for (const [at, query] of queries.entries()) {
    const rows = [];
    for await (const window of running[at]) rows.push(...window);
    assertAnswer(query, arrivals, limits, { rows, ...running[at].report() });
  }
}

function ringAgrees(scenario, { ring }, form) {
  const arrivals = arrivalsOf(scenario);
  const stream = new Stream({ zone: scenario.policy[0].zone, ringEvents: ring });
  arrivals.forEach((arrival, index) => stream.write(FORMS[form](arrival, index)));
  stream.end();
  const held = arrivals.slice(-ring);
  for (const query of scenario.policy[0].queries) {
    const answer = stream.query(printQuery(query));
    assertAnswer(query, held, { ring, lateness: Infinity }, { ...answer, late: 0, partlyLate: 0 });
    expect(answer.coverage).toMatchObject({ events: held.length, missing: arrivals.length - held.length });
  }
}

const FORMATS = {
  jsonl: { write: (arrivals) => arrivals.map(jsonLine).join(''), carried: (arrival) => arrival },
  csv: { write: csvText, carried: asInCsv },
};

/** `sizes` are those of the chunks, over and over. */
async function readInChunks(queries, text, format, { lateness, ring }, sizes) {
  const rows = queries.map(() => []);
  const zone = parseZone('zone', queries[0].zone);
  const pipeline = new Pipeline(
    queries.map((query, at) => ({
      query: compileQuery(printQuery(query), zone),
      onWindow: (window) => rows[at].push(...rowsOf(window)),
    })),
    { lateness: lateness * 1000, ring: { events: ring } },
  );
  const unpack = unpacker();
  const reader = new Reader(planFields(pipeline.inputs, { time: 'ts', format, zone }), {
    emit: (batch) => pipeline.take(batch, unpack(batch)[0]),
  });
  const bytes = Buffer.from(text);
  for (let [done, turn] = [0, 0]; done < bytes.length; turn++)
    await reader.push(bytes.subarray(done, (done += sizes[turn % sizes.length])));
  await reader.end();
  pipeline.end();
  return pipeline.queries.map(({ counts, drift }, at) => ({ rows: rows[at], drift: driftReports(drift), ...counts }));
}

async function chunksDoNotMatter(scenario, limits, format, sizes) {
  const [{ queries }, arrivals] = [scenario.policy[0], arrivalsOf(scenario)];
  const { write, carried } = FORMATS[format];
  const whole = await readInChunks(queries, write(arrivals), format, limits, [Infinity]);
  queries.forEach((query, at) => assertAnswer(query, arrivals.map(carried), limits, whole[at], format !== 'csv'));
  expect(await readInChunks(queries, write(arrivals), format, limits, sizes)).toEqual(whole);
}

const countIn = (notes, pattern) => Number(pattern.exec(notes)?.[1].replaceAll(',', '') ?? 0);

function driftIn(notes) {
  return [...notes.matchAll(/^type drift in (.+?): (.*)$/gm)].map(([, path, note]) => ({
    path,
    converted: countIn(note, /([\d,]+) converted/),
    rejected: countIn(note, /([\d,]+) rejected/),
    firstRejected: JSON.parse(/(".*")\)$/.exec(note)?.[1] ?? 'null'),
  }));
}

function commandAgrees(scenario, limits, format, source) {
  const [[query], arrivals] = [scenario.policy[0].queries, arrivalsOf(scenario)];
  fc.pre(arrivals.length > 0);
  const { write, carried } = FORMATS[format];
  const space = workspace(TAILQ);
  space.write('input', write(arrivals));
  const options = query.window ? ['--lateness', span(limits.lateness)] : ['--ring', String(limits.ring)];
  const words = [
    '--json',
    ...(query.zone ? ['--zone', query.zone] : []),
    ...(query.window === 'all' ? [] : options),
    printQuery(query),
  ];
  const { status, stdout, stderr } =
    source === 'file' ? space.run(...words, 'input') : space.feed(write(arrivals), ...words);
  expect({ status, stderr }).toEqual({ status: 0, stderr });
  const answer = {
    rows: rowsOfJson(stdout),
    drift: driftIn(stderr),
    late: countIn(stderr, /([\d,]+) late events? w\w+ dropped/),
    partlyLate: countIn(stderr, /([\d,]+) late events? w\w+ counted only/),
  };
  assertAnswer(query, arrivals.map(carried), limits, answer, format !== 'csv');
}

describe('rows, drift and late events agree with the reference', () => {
  const anyScenario = fc.oneof(windowed, windowed, overRing);
  const format = oneOf('jsonl', 'csv');

  test('for the continuous queries of a Stream, whenever they are looked at', () =>
    check(80, fc.asyncProperty(windowed, limits, eventForm, oneOf(1000, 1, 7), streamAgrees)));

  test("for queries over a Stream's ring", () => {
    check(80, fc.property(fc.oneof(overRing, overRing, windowed), limits, eventForm, ringAgrees));
  });

  test('for JSON lines and CSV, however they are cut into chunks', () => {
    const sizes = upTo(4, oneOf(1000, 1, 2, 7, 61, 300), 1);
    return check(60, fc.asyncProperty(anyScenario, limits, format, sizes, chunksDoNotMatter));
  });

  test('for the tailq command', () => {
    check(10, fc.property(anyScenario, limits, format, oneOf('pipe', 'file'), commandAgrees));
  });
});
