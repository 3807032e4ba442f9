// The triggers read inputs in SQL and the Engine reads them in JavaScript. Both must accept the same ones, as the same.
import fc from 'fast-check';
import { compile } from '../../compiler/index.ts';
import { toInteger, toReal, toText } from '../../compiler/values/number.ts';
import { toTime } from '../../compiler/values/time.ts';
import { readTime } from '../reference/inputs.ts';
import { boundValues, isoTimes, nearTimes } from './generate/inputs.ts';
import { check } from './support/check.ts';
import { connect } from './support/database.ts';
import { Triggers } from './support/runtimes.ts';

/** What the triggers keep of one event, or undefined if they refuse it. */
function triggerReader(fields, column) {
  const compiled = compile(`stream s { ${fields}  raw keep forever  future any }`);
  const connection = connect().exec(compiled.sql);
  const triggers = new Triggers(connection, compiled);
  const select = connection.prepare(`SELECT ${column} FROM s`).pluck();
  return (ts, ...inputs) => {
    connection.exec('BEGIN');
    try {
      return triggers.take({ stream: 0, ts, inputs }) === null ? select.get() : undefined;
    } finally {
      connection.exec('ROLLBACK');
    }
  };
}

/** SQLite drops the digits that do not fit 64 bits before it rounds, so it may be one bit off. */
const hasManyDigits = (value) => typeof value === 'string' && /[1-9]\d{19}/.test(value.replace('.', ''));

const widened = (integer) => (integer === undefined ? undefined : BigInt(integer));

test.each([
  ['real', toReal],
  ['integer', (value) => widened(toInteger(value))],
  ['text', toText],
])('a %s field is read alike', (type, read) => {
  const stored = triggerReader(`field x ${type}`, 'x');
  const agree = (value) => {
    const [found, expected] = [stored(0, value), value === '' && type !== 'text' ? null : read(value)];
    if (typeof expected === 'number' && hasManyDigits(value))
      expect(Math.abs(found - expected)).toBeLessThanOrEqual(Math.abs(expected) * Number.EPSILON);
    else expect(found).toBe(expected);
  };
  check(4000, fc.property(boundValues, agree));
});

test('a time is read alike', () => {
  const stored = triggerReader('', 'ts');
  const agree = (value) => {
    const [seconds, micros] = [stored(value), toTime(value)];
    expect(seconds === undefined ? undefined : Number(seconds)).toBe(micros === undefined ? undefined : micros / 1e6);
  };
  check(8000, fc.property(fc.oneof(nearTimes, nearTimes, boundValues), agree));
});

test('an ISO time means what the reference says', () => {
  check(
    3000,
    fc.property(isoTimes, (text) => void expect(toTime(text)).toBe(readTime(text))),
  );
});

test('the generated times are accepted and refused in fair shares', () => {
  const accepted = fc.sample(nearTimes, { seed: 1, numRuns: 1000 }).filter((text) => toTime(text) !== undefined);
  expect(accepted.length).toBeGreaterThan(150);
  expect(accepted.length).toBeLessThan(850);
});
