import assert from 'node:assert/strict';
import fc from 'fast-check';
import { compile } from '../../compiler/index.ts';
import { readRange } from '../../runtime/read/range/range.ts';
import { ensureSchema } from '../../runtime/store/schema.ts';
import { openStore } from '../../runtime/store/sqlite.ts';
import { secondsOf, wholeSeconds, windowAround } from '../reference/calendar.ts';
import { differences } from '../reference/expected.ts';
import { Unspecified } from '../reference/expression.ts';
import { settled } from '../reference/inputs.ts';
import { inputsOf, keysOf, valuesOf } from '../reference/model.ts';
import { rowsIn, serves } from '../reference/range.ts';
import { Reference } from '../reference/reference.ts';
import { keyedView } from '../reference/views.ts';
import { choice, pick, sometimes, upTo } from './generate/choices.ts';
import { policies } from './generate/policies.ts';
import { scenarios } from './generate/scenarios.ts';
import { assertNone } from './support/agreement.ts';
import { check } from './support/check.ts';
import { sqlOf } from './support/runtimes.ts';

const withRollups = policies()
  .map(([stream]) => [{ ...stream, where: stream.fields.some(({ implicit }) => implicit) ? stream.where : undefined }])
  .filter(([{ rollups }]) => rollups.length > 0);

const request = fc.record({
  rollup: choice,
  multiple: choice,
  around: choice,
  before: choice,
  after: choice,
  isAligned: fc.boolean(),
  by: choice,
  where: sometimes(30, choice),
});

/** How often the cases reached what is hard. */
const seen = { rows: 0, mixed: 0, uncovered: 0, widened: 0 };

function stepOf({ rollups }, { rollup, multiple }) {
  const { window } = pick(rollups, rollup);
  const steps = [1, 1, 2, 3, 12, 60].map((times) => window.replace(/\d+/, (count) => count * times));
  return pick([...steps, 'all', 'all', ...(86_400 % secondsOf(window) === 0 ? ['1d', '1w', '1mo'] : [])], multiple);
}

/** Seconds, also where the offset has some. */
function instant(text) {
  const [, local, sign = '+', offset = '00:00'] = /^(.{19})(?:Z|(.)(.*))$/.exec(text);
  return (Date.parse(`${local}Z`) - Number(`${sign}1`) * Date.parse(`1970-01-01T${offset}Z`)) / 1000;
}

function assertRange(store, compiled, history, drawn) {
  const { stream, events } = history;
  const step = stepOf(stream, drawn);
  const unit = step === 'all' ? pick(stream.rollups, drawn.rollup).window : step;
  const middle = wholeSeconds(pick(events, drawn.around).micros);
  const [from, to] = [-(drawn.before % 300), 1 + (drawn.after % 300)].map((share, isEnd) => {
    const time = middle + Math.ceil((Math.min(secondsOf(unit), 1e8) * share) / 40);
    return drawn.isAligned && secondsOf(unit) < 1e8
      ? windowAround(time - isEnd, unit, stream.zone)[isEnd ? 'end' : 'start']
      : time;
  });
  if (to > 8e9) return;
  const keys = keysOf(stream).map(({ name }) => name);
  const by = keys.filter((_, index) => (drawn.by >> index) & 1);
  const filtered = drawn.where !== undefined && keys.length > 0 ? pick(keys, drawn.where) : undefined;
  const wanted = [0, 1].map((nth) => pick(events, (drawn.where ?? 0) + nth).fields.get(filtered));
  const where = filtered === undefined ? undefined : { [filtered]: wanted };
  const passes = ({ fields }) => !where || wanted.includes(fields.get(filtered));
  const { columns, rows: read, coverage } = readRange(store, compiled, stream.name, { from, to, step, by, where });
  const rows = [...read];

  // What is covered is cut at the edges of steps, and must be all that any one rollup can serve.
  const gaps = coverage.uncovered.map((gap) => ({ start: instant(gap.from), end: instant(gap.to) }));
  const [first, last] = [instant(coverage.from), instant(coverage.to)];
  assert.ok(first <= from && last >= to && coverage.widened === (first < from || last > to));
  const extents = [];
  for (let start = first; start < last;) {
    const gap = gaps.find((each) => each.start <= start && start < each.end);
    const end = Math.min(step === 'all' ? last : windowAround(start, step, stream.zone).end, gap?.end ?? last);
    if (gap)
      assert.ok(!stream.rollups.some((rollup) => serves(history, rollup, { start, end })), `${start} is covered`);
    else extents.push({ start, end });
    start = end;
  }

  const places = columns.flatMap((name, at) => (at < 3 || name === 'anomalies' ? [] : [at]));
  for (const extent of extents) {
    const own = rows.filter(([w]) => w === extent.start);
    for (const row of own) assert.deepEqual([instant(row[1]), instant(row[2])], [extent.start, extent.end]);
    const shown = (value) => own.some((row) => row[columns.indexOf(`${value}_p50`)] !== null);
    const sketched = (value) =>
      shown(value) ||
      !coverage.withoutPercentiles.some((lack) => lack.value === value) ||
      stream.rollups.some(
        (rollup) =>
          valuesOf(stream).every(({ name }) => rollup.quantiles.includes(name)) && serves(history, rollup, extent),
      );
    // JavaScript has no types of number to compare.
    const expected = rowsIn(history, extent, by, passes, sketched).map((row) =>
      row.map((cell) => (typeof cell === 'number' ? { low: cell, high: cell } : cell)),
    );
    const names = places.map((at) => columns[at]);
    const actual = own.map((row) => places.map((at) => settled(row[at])));
    assertNone(
      differences(keyedView(`${step} at ${extent.start}`, names, by.length, expected), {
        columns: names,
        rows: actual,
      }),
    );
  }
  assert.ok(rows.every(([w]) => extents.some(({ start }) => start === w)));
  seen.rows += rows.length;
  seen.mixed += Number(coverage.rollups.length > 1);
  seen.uncovered += gaps.length;
  seen.widened += Number(coverage.widened);
}

function rangesMatchReference({ policy, text, steps }, requests) {
  const store = openStore(':memory:', { access: 'engine' });
  try {
    const compiled = ensureSchema(store, compile(text));
    const reference = new Reference(policy);
    const [advance, insert] = [undefined, inputsOf(policy[0]).map(() => null)].map((inputs) =>
      store.prepare(sqlOf(compiled, { stream: 0, ts: null, inputs }, () => '?')),
    );
    for (const step of steps) {
      if (reference.take(step).kind !== 'refused')
        (step.inputs ? insert : advance).run([step.ts, ...(step.inputs ?? [])]);
    }
    const [history] = reference.histories;
    fc.pre(history.events.length > 0);
    for (const drawn of requests) assertRange(store, compiled, history, drawn);
  } catch (error) {
    fc.pre(!(error instanceof Unspecified));
    throw error;
  } finally {
    store.close();
  }
}

test('a range has what a recount of its events has, and covers all that a rollup can', () => {
  check(80, fc.property(scenarios(withRollups), upTo(8, request, 4), rangesMatchReference));
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(0);
});
