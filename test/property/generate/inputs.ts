// Inputs on and near the edge of what is usable.
import fc from 'fast-check';
import type { Input } from '../../reference/model.ts';
import { choice, oneOf, upTo } from './choices.ts';
import { CONVERTED, INTEGERS, REALS, TEXTS, UNUSABLE } from './values.ts';

const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((texts) => texts.join(''));
const digits = (most: number, least = 0) => upTo(most, oneOf(...'0123456789009'), least).map((all) => all.join(''));
const padded = (min: number, max: number) => fc.integer({ min, max }).map((number) => String(number).padStart(2, '0'));

/** Text with a few pieces of it removed, or replaced by `pieces`. */
export function mutated(text: fc.Arbitrary<string>, pieces: string[], unit = /./gsu): fc.Arbitrary<string> {
  const edit = fc.record({ at: choice, removed: oneOf(1, 0, 0, 1, 2, 5), added: oneOf('', '', '', ...pieces) });
  return fc.tuple(text, upTo(3, edit, 1)).map(([original, edits]) => {
    const units: string[] = original.match(unit) ?? [];
    for (const { at, removed, added } of edits) units.splice(at % (units.length + 1), removed, added);
    return units.join('');
  });
}

const year = fc.oneof(fc.integer({ min: 1690, max: 2260 }).map(String), oneOf('1699', '1700', '1970', '2249', '2250'));
const day = joined(year, oneOf('-'), padded(1, 12), oneOf('-'), padded(1, 31));
const minute = joined(oneOf('T', ' '), padded(0, 23), oneOf(':'), padded(0, 59));
const offset = joined(oneOf('+', '-'), padded(0, 23), oneOf(':', ''), padded(0, 59));
const fraction = fc.oneof(oneOf(''), joined(oneOf('.'), digits(12, 1)));

export const isoTimes = joined(day, minute, oneOf(':'), padded(0, 59), fraction, fc.oneof(oneOf('', 'Z'), offset));

const looseTimes = joined(
  oneOf('', '', ' '),
  day,
  fc.oneof(oneOf('', 't09:00', 'T24:00', 'T09', 'T23:60'), minute),
  oneOf('', ':00', ':59', ':60', ':30,5', ':30.', '.5'),
  oneOf('', '', ' ', '  '),
  fc.oneof(oneOf('', 'z', 'Z', 'UTC', 'utc', 'GMT', '+02', '-00', '+24:00', '+02:60', '+2', '+02:', '+020'), offset),
  oneOf('', '', ' ', '\n'),
);

export const nearTimes = fc.oneof(isoTimes, looseTimes, mutated(isoTimes, [...'0139-+:.,TZ \t\0é٣%', '00', '60']));

const numericText = joined(
  oneOf('', '', '', ' ', '\t', '\n', '\v', '\u00a0'),
  oneOf('', '', '-', '+'),
  fc.oneof(digits(5), digits(22), oneOf(...INTEGERS.map(String), '9223372036854775808', '9223372036854775809')),
  fc.oneof(oneOf('', '', '.', '.0'), joined(oneOf('.'), digits(20))),
  fc.oneof(oneOf(''), oneOf('', 'e'), joined(oneOf('e', 'E'), oneOf('', '-', '+'), digits(3))),
  oneOf('', '', '', '%', ' ', ' %', '% ', '\r\n'),
);

/** Epoch numbers around the magnitudes where the unit changes, and around the first and last usable time. */
const epochs = fc
  .tuple(oneOf(1e11, -8_520_336_000, 8_835_955_200, 1_700_000_000, -1e11), oneOf(1n, 1000n, 10n ** 6n, 10n ** 9n))
  .chain(([base, unit]) => fc.bigInt(-1500n, 1500n).map((off) => BigInt(base) * unit + off))
  .filter((epoch) => BigInt.asIntN(64, epoch) === epoch);

export const boundValues = fc.oneof(
  numericText,
  numericText,
  mutated(numericText, [...'09-+.e% _,x\0٣', '0x', 'Inf']),
  fc.double({ noNaN: true }),
  fc.double({ min: -2e9, max: 2e9, noNaN: true }),
  fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
  fc
    .tuple(
      epochs,
      oneOf<(epoch: bigint) => Input>(BigInt, Number, String, (epoch: bigint) => Number(epoch) + 0.4995),
    )
    .map(([epoch, as]) => as(epoch)),
  fc.string({ unit: 'binary', maxLength: 4 }),
  oneOf(...TEXTS, ...INTEGERS, ...REALS, ...Object.values(CONVERTED).flat(), ...Object.values(UNUSABLE).flat()),
);
