// Whatever is typed as a policy gives either SQL that works or a PolicyError.
import fc from 'fast-check';
import { compile } from '../../compiler/index.ts';
import { PolicyError } from '../../grammar/diagnostics.ts';
import { mutated } from './generate/inputs.ts';
import { policies } from './generate/policies.ts';
import { printPolicy } from './generate/print.ts';
import { filesMatch } from './support/agreement.ts';
import { check } from './support/check.ts';
import { connect, readTable } from './support/database.ts';

const TOKEN = /[\p{L}\p{N}_]+\s*|./gsu;

const PIECES = [
  ...'{}()[]\'"`#,.;=<>-+*/%|\n\r\0\\“\ud800',
  ...[
    'stream precompute key value field derive time from format raw keep rollup quantiles quantile accuracy samples per',
    'anomalies log change z memory warmup future leap any forever where by optional text integer real day exact zone',
    'id refuse repeats late close until closed quota month',
    'and or not is null in between like case when then else end cast as true count sum distinct p0 p101 p99999999999',
    'abs round substr coalesce least ts n w period window_start s0 s0_clock s0_1m v0 k0 v0_sum rowid _x sqlite_x __proto__',
    '0 1 -1 0.5 100 1e999 1e-999 99999999999999999999 0s 1s 1mo 0mo 999y 99999999999999999999d 60s',
  ].flatMap((words) => words.split(' ').map((word) => `${word} `)),
];

/** Runs one event through whatever compiles, since SQLite only checks a trigger when it is first used. */
function compilesOrExplains(text: string): void {
  let compiled;
  try {
    compiled = compile(text, { file: 'typed.precompute' });
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    expect(error.message).toMatch(/^typed\.precompute:\d+:\d+: .+\n.*\n.*\^/s);
    expect(error.reason).not.toMatch(/\[object |NaN/);
    return;
  }
  const connection = connect().exec(compiled.sql);
  for (const { name, columns } of compiled.views) expect(readTable(connection, name).columns).toEqual(columns);
  connection.close();
  const steps = compiled.policy.streams.map(({ inputs }, stream) => ({ stream, ts: 0, inputs: inputs.map(() => 1) }));
  filesMatch({ text, steps }, [{ action: 'apply', steps: steps.length }]);
}

test('a policy with a few words changed', () => {
  check(500, fc.property(mutated(policies().map(printPolicy), PIECES, TOKEN), compilesOrExplains));
});

test('a policy that is cut off', () => {
  const cut = fc
    .tuple(policies().map(printPolicy), fc.noBias(fc.nat()))
    .map(([text, at]) => text.slice(0, at % text.length));
  check(100, fc.property(cut, compilesOrExplains));
});

test('words in any order', () => {
  const soup = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join(''));
  const starts = fc.constantFrom(
    '',
    'stream s0 { value v0 ',
    'stream s0 { value v0  derive d = ',
    'stream s0 {} precompute ',
    'stream s0 exact { ',
  );
  check(
    1000,
    fc.property(starts, soup, fc.constantFrom('', '}'), (...parts) => compilesOrExplains(parts.join(''))),
  );
});

const derive = (expression) => `stream s { value v  field t text  derive d = ${expression}  rollup 1m keep 1h }`;
const numbered = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');

// A parser that backtracks, or an emitter that repeats operands, would take for ever on these.
describe.each([30, 250, 20_000])('%i levels or parts', (count) => {
  const nested = (open, inner, close) => derive(open.repeat(count) + inner + close.repeat(count));

  test.each([
    ['parentheses', nested('(', 'v', ')')],
    ['unclosed parentheses', nested('(', 'v', '')],
    ['calls', nested('abs(', 'v', ')')],
    ['remainders', nested('(', 'v', ' % 7.5)')],
    ['logarithms', nested('ln(', 'v', ')')],
    ['CASE subjects', nested('CASE ', 'v', ' WHEN 1 THEN 2 WHEN 2 THEN 3 END')],
    ['BETWEEN', nested('(', 'v', ' BETWEEN 0 AND 1)')],
    ['NOT', nested('NOT ', 'v > 1', '')],
    ['a long sum', nested('', 'v', ' + v')],
    ['a long OR', nested('', 'v > 1', ' OR v > 1')],
    ['a long IN', derive(`v IN (${'1, '.repeat(count)}2)`)],
    ['many arguments', derive(`coalesce(${'v, '.repeat(count)}2)`)],
    ['many branches', derive(`CASE ${'WHEN v > 1 THEN 2 '.repeat(count)}END`)],
    ['wildcards', derive(`'${'a'.repeat(60)}' || t LIKE '${'%a'.repeat(count)}b'`)],
    ['many values', `stream s { ${numbered(count, (at) => `value v${at}`)} rollup 1m keep 1h }`],
    ['many keys', `stream s { ${numbered(count, (at) => `key k${at}`)} rollup 1m keep 1h }`],
    ['chained derives', `stream s { value d0 ${numbered(count, (at) => `derive d${at + 1} = d${at} - d${at}`)} }`],
  ])('%s', (_, text) => compilesOrExplains(text));
});
