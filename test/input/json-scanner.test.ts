// The library parser reads the first lines of an input, and the scanner the rest. So lines that follow a long opening
// must give what they give alone.
import { jest } from '@jest/globals';
import fc from 'fast-check';
import { SAMPLED_RECORDS } from '../../runtime/input/json/lines.ts';
import type { ReadOptions, ReadPlan } from '../../runtime/input/plan.ts';
import { SEED } from '../property/support/check.ts';
import { readAll, untyped } from './support.ts';

const runs = (usual: number) => ({ seed: SEED, numRuns: (usual * Number(process.env.RUNS ?? 100)) / 100 });

const digits = (minLength: number, maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...'0123456789'), minLength, maxLength, size: 'max' });
const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((texts) => texts.join(''));
const maybe = (...texts: string[]) => fc.constantFrom('', '', '', ...texts);
const whole = (maxLength: number) => digits(1, maxLength).map((text) => text.replace(/^0+(?=.)/, ''));

const number = fc.oneof(
  joined(maybe('-'), whole(3)),
  joined(maybe('-'), whole(22)),
  joined(maybe('-'), whole(17), fc.constant('.'), digits(1, 25), maybe('', 'e3', 'E-7', 'e+200')),
  joined(maybe('-'), whole(9), maybe('.5', '.025'), fc.constantFrom('e', 'E+', 'e-', 'e-0'), digits(1, 2)),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.constantFrom('-0', '-0.0', '1.0', '1e999', '9007199254740992', '9007199254740993', '-9223372036854775808'),
);

const STRING_PARTS = [...'ab 1{}[],:!#é😀\x7f', '\\"', '\\\\', '\\n', '\\/', '\\u0061', '\\ud83d', '\\u0000', '\uFFFD'];
const string = fc
  .oneof(
    fc.string({ unit: fc.constantFrom(...STRING_PARTS), maxLength: 12 }),
    fc.constantFrom('', 'true', 'null', '12', '1.5%'),
  )
  .map((text) => `"${text}"`);

const time = fc.oneof(
  joined(
    fc.constant('1'),
    digits(9, 9),
    fc.oneof(
      maybe(),
      digits(1, 9).map((text) => `.${text}`),
    ),
  ),
  joined(
    fc.constant('1'),
    fc.constantFrom(12, 15, 18).chain((size) => digits(size, size)),
  ),
  joined(
    fc.constant('"2024-02-'),
    fc.constantFrom('28T', '29 ', '30T'),
    fc.constant('23:59:59'),
    maybe('.5', '.123456789'),
    maybe('Z', '+02:00', '-0930', ' UTC', 'x'),
    fc.constant('"'),
  ),
  fc.constantFrom(
    '"1748768400"',
    '"1748768400123.5"',
    '"1748768400123456789"',
    '"Fri, 13 Jun 2025 21:30:05 +0000"',
    'null',
    '""',
    'true',
    '9999999999999999999',
  ),
);

const NAMES = [
  'a',
  'b',
  'a.b',
  '',
  'ab',
  'abcdefg',
  'abcdefh',
  'a long name, of many steps',
  'é',
  '0',
  'q\\"',
  '\\u0061',
  'seq',
];

type Tree = string | { items: Tree[] } | { members: [string, Tree][] };
const { members } = fc.letrec<{ value: Tree; members: [string, Tree][] }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    string,
    number,
    number.map((text) => `"${text}"`),
    fc.constantFrom('true', 'false', 'null'),
    fc.record({ items: fc.array(tie('value'), { maxLength: 3 }) }),
    fc.record({ members: tie('members') }),
  ),
  members: fc.array(fc.tuple(fc.oneof(fc.constantFrom('a', 'b'), fc.constantFrom(...NAMES)), tie('value')), {
    maxLength: 5,
  }),
}));

const style = fc.constantFrom([',', ':', ''], [',', ':', ''], [', ', ': ', ''], [' ,\t', ' : ', ' ']);

function print(tree: Tree, style: readonly string[]): string {
  const [comma, colon, inside] = style;
  if (typeof tree === 'string') return tree;
  if ('items' in tree) return `[${inside}${tree.items.map((item) => print(item, style)).join(comma)}${inside}]`;
  const printed = tree.members.map(([name, value]) => `"${name}"${colon}${print(value, style)}`);
  return `{${inside}${printed.join(comma)}${inside}}`;
}

const DAMAGE = [...'{}[]",:\\ \t\0\x1f-+.0eEuxn'].map((text) => text.charCodeAt(0)).concat(0x80, 0xc3, 0xff);

const damage = fc.option(fc.tuple(fc.nat(), fc.nat(1), fc.option(fc.constantFrom(...DAMAGE), { freq: 3 })), {
  freq: 2,
});

function damaged(line: string, change: [number, number, number | null] | null): Buffer {
  const bytes = [...Buffer.from(line)];
  if (change) bytes.splice(change[0] % bytes.length, change[1], ...(change[2] === null ? [] : [change[2]]));
  return Buffer.from(bytes);
}

/** Lines are mostly like the opening, so that they get far into the code that is written for it. */
const input = fc
  .record({
    usual: members,
    usualStyle: style,
    lines: fc.array(
      fc.record({
        time,
        timeName: fc.constantFrom('ts', 'ts', 'ts', 'ts', 'time', 'when'),
        extra: fc.oneof(fc.constant([]), members),
        replacement: fc.option(fc.tuple(fc.nat(), members), { freq: 2 }),
        reversed: fc.boolean(),
        ownStyle: fc.option(style, { freq: 2 }),
        prefix: maybe('', '', ' ', 'web | ', '{main} ', '\u00a0'),
        suffix: maybe('', '', '', ' \t', '\u00a0', ',', '{}'),
        damage,
        end: fc.constantFrom('\n', '\n', '\r\n', '\r', '\n\n'),
      }),
      { minLength: 1, maxLength: 25, size: 'max' },
    ),
  })
  .map(({ usual, usualStyle, lines }) => {
    const seq = ['seq', '7'] as [string, Tree];
    const opening = `${print({ members: [['ts', '1748768400'], ...usual, seq] }, usualStyle)}\n`;
    const rest = lines.map((line) => {
      const all: [string, Tree][] = [[line.timeName, line.time], ...usual, seq, ...line.extra];
      const [at, [other]] = line.replacement ?? [0, []];
      if (other) all[at % all.length] = [all[at % all.length][0], other[1]];
      const text = print({ members: line.reversed ? all.reverse() : all }, line.ownStyle ?? usualStyle);
      return Buffer.concat([damaged(line.prefix + text + line.suffix, line.damage), Buffer.from(line.end)]);
    });
    return { opening, rest: Buffer.concat(rest) };
  });

const PATHS = ['a', 'b', 'a.b', '"a.b"', 'a.a.b', 'a[0]', 'b[1].a', 'a.0', 'b.length', 'abcdefg', 'é', 'ts'];
const POLICY = `stream t { key a  key k from b.a  key ab integer  value b optional  value n integer from a.b optional
  key first from a[0]  value r from abcdefg optional  raw keep 1h }`;

const PLANS: [string | ReadPlan, ReadOptions][] = [
  [untyped(PATHS), {}],
  [untyped(['*', 'b'], { timeOptional: true }), {}],
  [POLICY, {}],
  [
    POLICY,
    {
      seq: true,
      set: [
        ['k', 'preset'],
        ['n', '9007199254740993'],
      ],
    },
  ],
];

async function expectSameAsAlone(
  plan: string | ReadPlan,
  options: ReadOptions,
  opening: string,
  rest: Buffer,
  chunk?: number,
) {
  const after = async (times: number) => {
    const input = Buffer.concat([Buffer.from(opening.repeat(times)), rest]);
    const { events, lines, seqs, faults } = await readAll(plan, input, { ...options, chunk });
    // The opening may itself be refused.
    const taken = lines.filter((line) => line <= times).length;
    return {
      events: events.slice(taken),
      seqs: options.seq && seqs.slice(taken),
      lines: lines.slice(taken).map((line) => line - times),
      faults: faults.filter(({ line }) => line >= times).map((fault) => ({ ...fault, line: fault.line - times })),
    };
  };
  const alone = await after(1);
  expect(await after(SAMPLED_RECORDS)).toEqual(alone);
  return alone;
}

test('the scanner gives what the library parser gives, however the bytes are cut', async () => {
  await fc.assert(
    fc.asyncProperty(
      input,
      fc.constantFrom(...PLANS),
      fc.constantFrom(97, undefined, undefined),
      async ({ opening, rest }, [plan, options], chunk) => {
        await expectSameAsAlone(plan, options, opening, rest, chunk);
      },
    ),
    runs(500),
  );
}, 600_000);

test('every line that differs from the usual one in one byte is taken or refused as JSON.parse does', async () => {
  const line = String.raw`{"ts":1,"level":"x\n\u00e9","a":{"b":-10.5e+1,"c":0},"d":[true,{"e":null},[],false,"f"],"g":12.25}`;
  const lines = [...line].flatMap((_, at) =>
    [null, ...DAMAGE].flatMap((byte) => [0, 1].map((removed) => damaged(line, [at, removed, byte]))),
  );
  const isObject = (bytes: Buffer) => {
    const text = bytes.toString().trim();
    try {
      return JSON.parse(text.slice(text.search(/\{\s*["}]/))).constructor === Object;
    } catch {
      return false;
    }
  };
  for (const opening of [line, '{"ts":1}']) {
    const input = Buffer.concat([
      Buffer.from(`${opening}\n`.repeat(SAMPLED_RECORDS)),
      ...lines.flatMap((bytes) => [bytes, Buffer.from('\n')]),
    ]);
    const { faults } = await readAll(untyped(['a.b'], { timeOptional: true }), input);
    expect(faults.map(({ line }) => lines[line - SAMPLED_RECORDS - 1].toString())).toEqual(
      lines.filter((bytes) => !isObject(bytes)).map(String),
    );
  }
});

test('decimals of every length round as Number rounds them', async () => {
  const halfway = fc
    .tuple(fc.integer({ min: 2 ** 43, max: 2 ** 52 }), fc.constantFrom('.5', '.25', '.125', '.375', '.0625'))
    .map((parts) => parts.join(''));
  const printed = fc.tuple(fc.integer({ min: 1 }), fc.integer({ min: 1 })).map(([a, b]) => String(a / b));
  const decimal = joined(maybe('-'), fc.oneof(whole(16), fc.constant('0')), fc.constant('.'), digits(1, 24));
  const scientific = joined(
    whole(9),
    fc.constant('.'),
    digits(1, 9),
    fc.constantFrom('e', 'e-', 'E+1', 'e-1'),
    digits(1, 1),
  );
  const texts = fc.sample(fc.oneof(decimal, printed, halfway, scientific), runs(20_000));
  const { events } = await readAll(
    'stream t { value v  raw keep 1h }',
    texts.map((text) => `{"ts":1,"v":${text}}\n`).join(''),
  );
  expect(texts.filter((text, index) => events[index][1] !== Number(text))).toEqual([]);
});

test('nesting is limited to 256 levels, inside wanted and skipped values alike', async () => {
  const nested = (name: string, depth: number) =>
    `{"ts":1,"${name}":${'[{"a":'.repeat(127)}${'['.repeat(depth - 255)}${']'.repeat(depth - 255)}${'}]'.repeat(127)}}\n`;
  const rest = Buffer.from(
    nested('a', 256) + nested('z', 256) + nested('a', 257) + nested('z', 257) + nested('z', 50_000),
  );
  const { lines, faults } = await expectSameAsAlone(untyped(['a']), {}, '{"ts":1,"a":2}\n', rest);
  expect([lines, faults.map(({ line }) => line)]).toEqual([
    [1, 2],
    [3, 4, 5],
  ]);
});

test('plain lines of any shape do not reach the library parser, also after the shape has changed', async () => {
  const lines = [
    '{"ts":"2025-06-02T09:00:00.140Z","a":{"b":0.30000000000000004},"b":"x"}',
    'web | {"b": true, "new": [1, {"c": "\\"é"}], "ts": 1748768400123456789, "a": null}\r',
    '{"time":1748768400.25,"a.b":3}',
  ];
  const input = lines.map((line) => `${line}\n`.repeat(30_000)).join('');
  const parse = jest.spyOn(JSON, 'parse');
  const { events } = await readAll(untyped(['a.b', 'b']), input);
  const calls = parse.mock.calls.length;
  parse.mockRestore();
  expect([...new Set(events.map((event) => JSON.stringify(event)))]).toEqual([
    '[1748854800140000,0.30000000000000004,"x"]',
    '[1748768400123456,null,{"json":"true"}]',
    '[1748768400250000,3,null]',
  ]);
  expect([events.length, calls < 300]).toEqual([90_000, true]);
});

test('names stay out of the generated code', async () => {
  const name = '*/`${x}\\"\u2028\'); throw 1; //';
  const line = `${JSON.stringify({ ts: 1, [name]: { [name]: 2 } })}\n`;
  const plan = untyped(['v']);
  const fields = [{ ...plan.targets[0].fields[0], name, path: [name, name] }];
  const { events } = await readAll({ ...plan, targets: [{ ...plan.targets[0], fields }] }, line.repeat(100));
  expect(events).toEqual(Array(100).fill([1e6, 2]));
});
